<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>widerow.tests</groupId>
  <artifactId>hbase-oracle</artifactId>
  <version>0</version>
  <description>Names the jars that run Apache HBase standalone.</description>

  <properties>
    <hbase.version>2.6.4-hadoop3</hbase.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-server</artifactId>
      <version>${hbase.version}</version>
    </dependency>
  </dependencies>
</project>
