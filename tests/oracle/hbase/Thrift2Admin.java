import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.thrift2.generated.*;

/** The administrative calls of the Thrift2 service. */
public final class Thrift2Admin {
  private final Connection hbase;
  private final Admin admin;

  Thrift2Admin(Connection hbase) throws IOException {
    this.hbase = hbase;
    this.admin = hbase.getAdmin();
  }

  public TThriftServerType getThriftServerType() {
    return TThriftServerType.TWO;
  }

  public String getClusterId() throws IOException {
    return admin.getClusterMetrics().getClusterId();
  }

  public void createTable(TTableDescriptor table, List<ByteBuffer> splits) throws IOException {
    byte[][] keys =
        splits == null ? null : splits.stream().map(Gateway::bytes).toArray(byte[][]::new);
    admin.createTable(Thrift2Schemas.table(table), keys);
  }

  public void modifyTable(TTableDescriptor table) throws IOException {
    admin.modifyTable(Thrift2Schemas.table(table));
  }

  public void deleteTable(TTableName table) throws IOException {
    admin.deleteTable(Thrift2Schemas.name(table));
  }

  public void truncateTable(TTableName table, boolean keepSplits) throws IOException {
    admin.truncateTable(Thrift2Schemas.name(table), keepSplits);
  }

  public void enableTable(TTableName table) throws IOException {
    admin.enableTable(Thrift2Schemas.name(table));
  }

  public void disableTable(TTableName table) throws IOException {
    admin.disableTable(Thrift2Schemas.name(table));
  }

  public boolean tableExists(TTableName table) throws IOException {
    return admin.tableExists(Thrift2Schemas.name(table));
  }

  public boolean isTableEnabled(TTableName table) throws IOException {
    return admin.isTableEnabled(Thrift2Schemas.name(table));
  }

  public boolean isTableDisabled(TTableName table) throws IOException {
    return admin.isTableDisabled(Thrift2Schemas.name(table));
  }

  public boolean isTableAvailable(TTableName table) throws IOException {
    return admin.isTableAvailable(Thrift2Schemas.name(table));
  }

  public void addColumnFamily(TTableName table, TColumnFamilyDescriptor family) throws IOException {
    admin.addColumnFamily(Thrift2Schemas.name(table), Thrift2Schemas.family(family));
  }

  public void modifyColumnFamily(TTableName table, TColumnFamilyDescriptor family)
      throws IOException {
    admin.modifyColumnFamily(Thrift2Schemas.name(table), Thrift2Schemas.family(family));
  }

  public void deleteColumnFamily(TTableName table, ByteBuffer family) throws IOException {
    admin.deleteColumnFamily(Thrift2Schemas.name(table), Gateway.bytes(family));
  }

  public TTableDescriptor getTableDescriptor(TTableName table) throws IOException {
    return Thrift2Schemas.describe(admin.getDescriptor(Thrift2Schemas.name(table)));
  }

  public List<TTableDescriptor> getTableDescriptors(List<TTableName> tables) throws IOException {
    return describe(admin.listTableDescriptors(Gateway.map(tables, Thrift2Schemas::name)));
  }

  public List<TTableDescriptor> getTableDescriptorsByPattern(String regex, boolean system)
      throws IOException {
    return describe(admin.listTableDescriptors(pattern(regex), system));
  }

  public List<TTableDescriptor> getTableDescriptorsByNamespace(String name) throws IOException {
    return describe(admin.listTableDescriptorsByNamespace(name.getBytes(UTF_8)));
  }

  public List<TTableName> getTableNamesByPattern(String regex, boolean system) throws IOException {
    return names(admin.listTableNames(pattern(regex), system));
  }

  public List<TTableName> getTableNamesByNamespace(String name) throws IOException {
    return names(admin.listTableNamesByNamespace(name));
  }

  public void createNamespace(TNamespaceDescriptor namespace) throws IOException {
    admin.createNamespace(Thrift2Schemas.namespace(namespace));
  }

  public void modifyNamespace(TNamespaceDescriptor namespace) throws IOException {
    admin.modifyNamespace(Thrift2Schemas.namespace(namespace));
  }

  public void deleteNamespace(String name) throws IOException {
    admin.deleteNamespace(name);
  }

  public TNamespaceDescriptor getNamespaceDescriptor(String name) throws IOException {
    NamespaceDescriptor namespace = admin.getNamespaceDescriptor(name);
    return new TNamespaceDescriptor(name).setConfiguration(namespace.getConfiguration());
  }

  public List<TNamespaceDescriptor> listNamespaceDescriptors() throws IOException {
    return Gateway.map(listNamespaces(), this::getNamespaceDescriptor);
  }

  public List<String> listNamespaces() throws IOException {
    return List.of(admin.listNamespaces());
  }

  public THRegionLocation getRegionLocation(ByteBuffer table, ByteBuffer row, boolean reload)
      throws IOException {
    return location(locator(table).getRegionLocation(Gateway.bytes(row), reload));
  }

  public List<THRegionLocation> getAllRegionLocations(ByteBuffer table) throws IOException {
    return Gateway.map(locator(table).getAllRegionLocations(), Thrift2Admin::location);
  }

  private RegionLocator locator(ByteBuffer table) throws IOException {
    return hbase.getRegionLocator(Gateway.tableName(table));
  }

  private static THRegionLocation location(HRegionLocation from) {
    RegionInfo region = from.getRegion();
    return new THRegionLocation(
        new TServerName(from.getHostname())
            .setPort(from.getPort())
            .setStartCode(from.getServerName().getStartCode()),
        new THRegionInfo(0, ByteBuffer.wrap(region.getTable().getName()))
            .setStartKey(region.getStartKey())
            .setEndKey(region.getEndKey())
            .setOffline(region.isOffline())
            .setSplit(region.isSplit())
            .setReplicaId(region.getReplicaId()));
  }

  private static Pattern pattern(String regex) {
    return regex == null ? null : Pattern.compile(regex);
  }

  private static List<TTableName> names(TableName[] tables) throws IOException {
    return Gateway.map(List.of(tables), Thrift2Schemas::describe);
  }

  private static List<TTableDescriptor> describe(List<? extends TableDescriptor> tables) {
    return tables.stream().map(Thrift2Schemas::describe).toList();
  }
}
