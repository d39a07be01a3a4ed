<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>minicluster</groupId>
    <artifactId>minicluster-kits</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>minicluster-hbase-testing-util</artifactId>
  <description>HBaseTestingUtility, on a minicluster</description>

  <dependencies>
    <dependency>
      <groupId>minicluster</groupId>
      <artifactId>minicluster-testkit</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The oldest that is served. Nothing here may use its libraries, which a shaded client renames. -->
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-client</artifactId>
      <version>2.4.18</version>
      <scope>provided</scope>
      <!-- It names a range of versions, for which Maven would ask other repositories. -->
      <exclusions>
        <exclusion>
          <groupId>com.nimbusds</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>net.bytebuddy</groupId>
      <artifactId>byte-buddy</artifactId>
      <version>1.14.19</version>
    </dependency>
    <dependency>
      <groupId>org.objenesis</groupId>
      <artifactId>objenesis</artifactId>
      <version>3.3</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <artifactSet>
            <includes>
              <include>net.bytebuddy:byte-buddy</include>
              <include>org.objenesis:objenesis</include>
            </includes>
          </artifactSet>
          <transformers>
            <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
              <resource>META-INF/NOTICE</resource>
            </transformer>
            <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
              <resource>META-INF/LICENSE</resource>
            </transformer>
          </transformers>
          <relocations>
            <relocation>
              <pattern>net.bytebuddy</pattern>
              <shadedPattern>minicluster.hbase.shaded.bytebuddy</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.objenesis</pattern>
              <shadedPattern>minicluster.hbase.shaded.objenesis</shadedPattern>
            </relocation>
          </relocations>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
