<?xml version="1.0" encoding="UTF-8"?>
<!-- Only lists the jars. The `run` script compiles the sources beside it with javac. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>minicluster</groupId>
  <artifactId>accumulo-interop</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- It brings the client, the shell, the servers and JUnit. -->
    <dependency>
      <groupId>org.apache.accumulo</groupId>
      <artifactId>accumulo-test</artifactId>
      <version>2.1.4</version>
      <exclusions>
        <exclusion>
          <groupId>org.slf4j</groupId>
          <artifactId>slf4j-reload4j</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- ZooKeeper's server expects its host to bring it. -->
    <dependency>
      <groupId>io.dropwizard.metrics</groupId>
      <artifactId>metrics-core</artifactId>
      <version>4.1.12.1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-slf4j2-impl</artifactId>
      <version>2.24.3</version>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-console</artifactId>
      <version>1.12.1</version>
    </dependency>
  </dependencies>
</project>
