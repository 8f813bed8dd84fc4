<!-- Only for copying the jars with which Spring Boot binds its Kafka settings. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>kafkalag</groupId>
  <artifactId>spring-jars</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-kafka</artifactId>
      <version>${boot.version}</version>
    </dependency>
  </dependencies>
</project>
