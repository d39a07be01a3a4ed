<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <!-- Logs an error for every bad flag, which the differential test sends on purpose. -->
  <logger name="org.apache.zookeeper.CreateMode" level="OFF"/>
  <root level="${log.level:-WARN}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
