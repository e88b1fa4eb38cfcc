<?xml version="1.0"?>
<!-- These three settings send HBase's Java client to a Thrift2 server. -->
<configuration>
  <property>
    <name>hbase.client.connection.impl</name>
    <value>org.apache.hadoop.hbase.thrift2.client.ThriftConnection</value>
  </property>
  <property>
    <name>hbase.thrift.server.name</name>
    <value>127.0.0.1</value>
  </property>
  <property>
    <name>hbase.thrift.server.port</name>
    <value>9090</value>
  </property>
</configuration>
