<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>minicluster</groupId>
    <artifactId>minicluster-kits</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>minicluster-accumulo</artifactId>
  <description>MiniAccumuloCluster on a minicluster, and a host for Accumulo's iterators</description>

  <properties>
    <!-- As Accumulo 2.1 requires. -->
    <maven.compiler.release>11</maven.compiler.release>
  </properties>

  <dependencies>
    <dependency>
      <groupId>minicluster</groupId>
      <artifactId>minicluster-testkit</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The artifact that this one replaces brings it along too. -->
    <dependency>
      <groupId>org.apache.accumulo</groupId>
      <artifactId>accumulo-core</artifactId>
      <version>2.1.4</version>
    </dependency>
  </dependencies>
</project>
