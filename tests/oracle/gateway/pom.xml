<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>widerow.tests</groupId>
  <artifactId>hbase-gateway</artifactId>
  <version>0</version>
  <description>Names the jars that run HBase's Thrift gateways.</description>

  <properties>
    <hbase.version>2.4.17</hbase.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-thrift</artifactId>
      <version>${hbase.version}</version>
    </dependency>
  </dependencies>
</project>
