<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent><groupId>sluice</groupId><artifactId>sluice-workers</artifactId><version>0.1.0</version></parent>
  <artifactId>sluice-worker</artifactId>
  <description>Takes messages from a Sluice queue and calls a handler for each</description>

  <build>
    <!-- The command `sluice work` runs on this library, so its one package is kept, and tested, with the server's sources. -->
    <sourceDirectory>../../src/main/java/sluice/worker</sourceDirectory>
    <plugins>
      <plugin>
        <!-- The source directory is the package itself, so Maven would take its package-info for that of no package. -->
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration><createMissingPackageInfoClass>false</createMissingPackageInfoClass></configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive><manifestEntries><Automatic-Module-Name>sluice.worker</Automatic-Module-Name></manifestEntries></archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
