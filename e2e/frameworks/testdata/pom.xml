<!-- Only for copying the jars of Spring Cloud Stream's Kafka binder, which bring Spring Boot and Spring for Apache Kafka. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>kafkalag</groupId>
  <artifactId>binder-jars</artifactId>
  <version>0</version>
  <dependencies>
    <!-- Kafka's client would bring a version that Spring Boot's logging refuses. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.17</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.cloud</groupId>
      <artifactId>spring-cloud-stream-binder-kafka</artifactId>
      <version>${binder.version}</version>
    </dependency>
  </dependencies>
</project>
