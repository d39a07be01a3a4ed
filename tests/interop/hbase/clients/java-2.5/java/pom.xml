<?xml version="1.0" encoding="UTF-8"?>
<!-- Only lists the jars. The `run` script compiles the sources beside it with javac. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>minicluster</groupId>
  <artifactId>java-2.5</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-client</artifactId>
      <version>2.5.13-hadoop3</version>
    </dependency>
  </dependencies>
</project>
