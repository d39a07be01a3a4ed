<?xml version="1.0" encoding="UTF-8"?>
<!-- Only lists the jars. The `run` script compiles the sources beside it with javac. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>minicluster</groupId>
  <artifactId>asynchbase</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.hbase</groupId>
      <artifactId>asynchbase</artifactId>
      <version>1.8.2</version>
      <!-- ZooKeeper's older Netty has the same classes as asynchbase's own. -->
      <exclusions>
        <exclusion>
          <groupId>org.jboss.netty</groupId>
          <artifactId>netty</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
