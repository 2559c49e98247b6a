<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent><groupId>sluice</groupId><artifactId>sluice-workers</artifactId><version>0.1.0</version></parent>
  <artifactId>sluice-spring-boot-starter</artifactId>
  <description>@SluiceListener and SluiceTemplate, for Spring Boot 3 and 4</description>

  <dependencyManagement>
    <dependencies>
      <dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-dependencies</artifactId><version>3.5.16</version><type>pom</type><scope>import</scope></dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency><groupId>sluice</groupId><artifactId>sluice-worker</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter</artifactId></dependency>
    <dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-json</artifactId></dependency>
    <dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-actuator</artifactId><optional>true</optional></dependency>

    <!-- Spring Boot 4 has moved health, and has Jackson 3. These two are only compiled against; ./test sample runs on them. -->
    <dependency>
      <groupId>org.springframework.boot</groupId><artifactId>spring-boot-health</artifactId><version>4.2.0</version><scope>provided</scope>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
    <dependency><groupId>tools.jackson.core</groupId><artifactId>jackson-databind</artifactId><version>3.3.0</version><scope>provided</scope></dependency>

    <dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><scope>test</scope></dependency>
    <dependency><groupId>org.assertj</groupId><artifactId>assertj-core</artifactId><scope>test</scope></dependency>
    <dependency><groupId>org.awaitility</groupId><artifactId>awaitility</artifactId><scope>test</scope></dependency>
    <dependency><groupId>io.micrometer</groupId><artifactId>micrometer-tracing-bridge-brave</artifactId><scope>test</scope></dependency>
  </dependencies>

  <profiles>
    <profile>
      <!-- The tests run the server of this checkout, which a plain `mvn install` here must not need. -->
      <id>checks</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-failsafe-plugin</artifactId>
            <version>3.6.1</version>
            <configuration>
              <argLine>-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1</argLine>
              <redirectTestOutputToFile>true</redirectTestOutputToFile>
              <classpathDependencyExcludes>
                <exclude>org.springframework.boot:spring-boot-health</exclude>
                <exclude>tools.jackson.core:*</exclude>
              </classpathDependencyExcludes>
            </configuration>
            <executions>
              <execution><goals><goal>integration-test</goal><goal>verify</goal></goals></execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
