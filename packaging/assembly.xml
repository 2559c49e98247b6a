<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>dist</id>
  <formats><format>tar.gz</format></formats>
  <files>
    <file><source>bin/sluice</source><outputDirectory>bin</outputDirectory><fileMode>0755</fileMode></file>
    <file><source>target/sluice.jar</source></file>
    <file><source>src/main/resources/reference.conf</source><outputDirectory>conf</outputDirectory></file>
    <file><source>packaging/sluice.conf</source><outputDirectory>conf</outputDirectory></file>
    <file><source>packaging/sluice.service</source><outputDirectory>conf</outputDirectory></file>
    <file><source>target/licenses/THIRD-PARTY.txt</source><outputDirectory>licenses</outputDirectory></file>
  </files>
  <fileSets>
    <fileSet>
      <includes><include>LICENSE</include><include>README*</include><include>CHANGELOG.md</include><include>docs/**</include><include>examples/**</include></includes>
      <!-- An example that has been run holds messages and an API key. -->
      <excludes><exclude>examples/*/data/**</exclude><exclude>examples/**/target/**</exclude></excludes>
    </fileSet>
    <fileSet><directory>packaging/helm</directory><outputDirectory>helm</outputDirectory></fileSet>
    <fileSet><directory>packaging/licenses</directory><outputDirectory>licenses</outputDirectory></fileSet>
  </fileSets>
  <!-- Each library stays a jar of its own, so that the one under the LGPL can be replaced. -->
  <dependencySets>
    <dependencySet><outputDirectory>lib</outputDirectory><useProjectArtifact>false</useProjectArtifact></dependencySet>
  </dependencySets>
</assembly>
