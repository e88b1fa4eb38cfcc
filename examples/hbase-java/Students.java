import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.util.Bytes;

/** An ordinary HBase program. Each argument, NAME=VALUE, overrides a setting of hbase-site.xml. */
public final class Students {
  private static final TableName NAME = TableName.valueOf("students");
  private static final byte[] INFO = toBytes("info");
  private static final byte[] CITY = toBytes("city");

  public static void main(String[] args) throws IOException {
    Configuration conf = HBaseConfiguration.create();
    for (String setting : args) conf.set(setting.split("=")[0], setting.split("=")[1]);

    try (Connection connection = ConnectionFactory.createConnection(conf);
        Admin admin = connection.getAdmin()) {
      var family = ColumnFamilyDescriptorBuilder.newBuilder(INFO).setMaxVersions(3).build();
      admin.createTable(TableDescriptorBuilder.newBuilder(NAME).setColumnFamily(family).build());
      try (Table table = connection.getTable(NAME)) {
        use(table);
      } finally {
        admin.disableTable(NAME);
        admin.deleteTable(NAME);
      }
    }
  }

  private static void use(Table table) throws IOException {
    table.put(List.of(move("ada", "London"), move("alan", "Leeds"), move("grace", "Boston")));
    table.put(move("emmy", "Berlin"));
    table.delete(new Delete(toBytes("emmy")));

    boolean moved =
        table
            .checkAndMutate(toBytes("ada"), INFO)
            .qualifier(CITY)
            .ifEquals(toBytes("London"))
            .thenPut(move("ada", "Turin"));
    System.out.println("moved: " + moved);
    print("get", table.get(new Get(toBytes("ada"))));

    var visit = new Increment(toBytes("ada")).addColumn(INFO, toBytes("visits"), 2);
    System.out.println("visits: " + Bytes.toLong(table.increment(visit).value()));

    var endsInDs = new RegexStringComparator("ds$");
    Filter filter =
        new FilterList(
            FilterList.Operator.MUST_PASS_ONE,
            new PrefixFilter(toBytes("g")),
            new ColumnValueFilter(INFO, CITY, CompareOperator.EQUAL, endsInDs));
    try (ResultScanner rows = table.getScanner(new Scan().setFilter(filter))) {
      for (Result row : rows) print("scan", row);
    }
  }

  private static Put move(String student, String city) {
    return new Put(toBytes(student)).addColumn(INFO, CITY, toBytes(city));
  }

  private static void print(String label, Result row) {
    String city = Bytes.toString(row.getValue(INFO, CITY));
    System.out.println(label + ": " + Bytes.toString(row.getRow()) + " in " + city);
  }
}
