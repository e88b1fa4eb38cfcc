import static java.nio.ByteBuffer.wrap;

import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.thrift2.generated.*;
import org.apache.hadoop.hbase.util.Bytes;

/** Converts names and descriptors between Thrift2's structs and HBase's objects. */
final class Thrift2Schemas {
  static TableName name(TTableName from) {
    return TableName.valueOf(from.getNs(), from.getQualifier());
  }

  static NamespaceDescriptor namespace(TNamespaceDescriptor from) {
    var namespace = NamespaceDescriptor.create(from.name);
    if (from.isSetConfiguration()) namespace.addConfiguration(from.configuration);
    return namespace.build();
  }

  static TableDescriptor table(TTableDescriptor from) {
    var table = TableDescriptorBuilder.newBuilder(name(from.tableName));
    from.columns.forEach(family -> table.setColumnFamily(family(family)));
    Gateway.copyAttributes(from.attributes, (key, v) -> table.setValue(Bytes.toBytes(key), v));
    if (from.isSetDurability()) table.setDurability(Durability.valueOf(from.durability.name()));
    return table.build();
  }

  static ColumnFamilyDescriptor family(TColumnFamilyDescriptor from) {
    var family = ColumnFamilyDescriptorBuilder.newBuilder(from.getName());
    Gateway.copyAttributes(from.attributes, (key, v) -> family.setValue(Bytes.toBytes(key), v));
    if (from.isSetConfiguration()) from.configuration.forEach(family::setConfiguration);
    if (from.isSetMaxVersions()) family.setMaxVersions(from.maxVersions);
    if (from.isSetMinVersions()) family.setMinVersions(from.minVersions);
    if (from.isSetTimeToLive()) family.setTimeToLive(from.timeToLive);
    if (from.isSetBlockSize()) family.setBlocksize(from.blockSize);
    if (from.isSetScope()) family.setScope(from.scope);
    if (from.isSetInMemory()) family.setInMemory(from.inMemory);
    if (from.isSetBlockCacheEnabled()) family.setBlockCacheEnabled(from.blockCacheEnabled);
    if (from.isSetBloomnFilterType()) {
      family.setBloomFilterType(BloomType.valueOf(from.bloomnFilterType.name()));
    }
    if (from.isSetCompressionType()) {
      family.setCompressionType(Compression.Algorithm.valueOf(from.compressionType.name()));
    }
    if (from.isSetDataBlockEncoding()) {
      family.setDataBlockEncoding(DataBlockEncoding.valueOf(from.dataBlockEncoding.name()));
    }
    if (from.isSetKeepDeletedCells()) {
      family.setKeepDeletedCells(KeepDeletedCells.valueOf(from.keepDeletedCells.name()));
    }
    return family.build();
  }

  static TTableName describe(TableName name) {
    return new TTableName().setNs(name.getNamespace()).setQualifier(name.getQualifier());
  }

  static TTableDescriptor describe(TableDescriptor from) {
    var table = new TTableDescriptor(describe(from.getTableName()));
    for (var family : from.getColumnFamilies()) table.addToColumns(describe(family));
    from.getValues().forEach((k, v) -> table.putToAttributes(wrap(k.get()), wrap(v.get())));
    return table.setDurability(TDurability.valueOf(from.getDurability().name()));
  }

  private static TColumnFamilyDescriptor describe(ColumnFamilyDescriptor from) {
    var family = new TColumnFamilyDescriptor(wrap(from.getName()));
    from.getValues().forEach((k, v) -> family.putToAttributes(wrap(k.get()), wrap(v.get())));
    from.getConfiguration().forEach(family::putToConfiguration);
    return family
        .setBlockSize(from.getBlocksize())
        .setBloomnFilterType(TBloomFilterType.valueOf(from.getBloomFilterType().name()))
        .setCompressionType(TCompressionAlgorithm.valueOf(from.getCompressionType().name()))
        .setDfsReplication(from.getDFSReplication())
        .setDataBlockEncoding(TDataBlockEncoding.valueOf(from.getDataBlockEncoding().name()))
        .setKeepDeletedCells(TKeepDeletedCells.valueOf(from.getKeepDeletedCells().name()))
        .setMaxVersions(from.getMaxVersions())
        .setMinVersions(from.getMinVersions())
        .setScope(from.getScope())
        .setTimeToLive(from.getTimeToLive())
        .setBlockCacheEnabled(from.isBlockCacheEnabled())
        .setCacheBloomsOnWrite(from.isCacheBloomsOnWrite())
        .setCacheDataOnWrite(from.isCacheDataOnWrite())
        .setCacheIndexesOnWrite(from.isCacheIndexesOnWrite())
        .setCompressTags(from.isCompressTags())
        .setEvictBlocksOnClose(from.isEvictBlocksOnClose())
        .setInMemory(from.isInMemory());
  }
}
