<?xml version="1.0" encoding="UTF-8"?>
<!--
  Puts binaries among the jar's classes, each as PLATFORM/minicluster with its SHA-256 beside it.
  With -Dminicluster.binaries=DIRECTORY they are those in that directory, which has that layout.
  Otherwise cargo builds one for this machine. Binary.java names platforms in the same way.
-->
<project default="checksums">
  <property name="bin" location="${project.build.outputDirectory}/minicluster/testkit/bin"/>
  <property name="workspace" location="../../../.."/>

  <target name="given" if="minicluster.binaries">
    <copy todir="${bin}" overwrite="true">
      <fileset dir="${minicluster.binaries}" includes="*/minicluster,*/minicluster.exe"/>
    </copy>
  </target>

  <target name="built" unless="minicluster.binaries">
    <exec executable="cargo" dir="${workspace}" failonerror="true">
      <arg line="build --release --locked --package minicluster"/>
    </exec>
    <property environment="env"/>
    <property name="env.CARGO_TARGET_DIR" location="${workspace}/target"/>
    <condition property="system" value="windows"><os family="windows"/></condition>
    <condition property="system" value="darwin" else="linux"><os family="mac"/></condition>
    <condition property="processor" value="arm64" else="amd64"><os arch="aarch64"/></condition>
    <copy todir="${bin}/${system}-${processor}" overwrite="true">
      <fileset dir="${env.CARGO_TARGET_DIR}/release" includes="minicluster,minicluster.exe"/>
    </copy>
  </target>

  <target name="clean">
    <delete dir="${bin}"/>
  </target>

  <target name="checksums" depends="clean,given,built">
    <checksum algorithm="SHA-256" fileext=".sha256">
      <fileset dir="${bin}"/>
    </checksum>
  </target>
</project>
