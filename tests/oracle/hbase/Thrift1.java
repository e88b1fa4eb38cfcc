import static java.nio.ByteBuffer.wrap;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.thrift.generated.*;
import org.apache.hadoop.hbase.thrift.generated.Mutation;
import org.apache.thrift.TException;

/** The data calls of the Thrift1 service. Attribute maps, named {@code a}, are not passed on. */
public final class Thrift1 {
  private static final long LATEST = HConstants.LATEST_TIMESTAMP;

  private record OpenScanner(ResultScanner results, boolean sorted) {}

  private final Connection hbase;
  private final Map<Integer, OpenScanner> scanners = new ConcurrentHashMap<>();
  private final AtomicInteger nextScanner = new AtomicInteger();

  Thrift1(Connection hbase) {
    this.hbase = hbase;
  }

  static TException error(IOException cause) {
    return new IOError(cause.toString(), !(cause instanceof DoNotRetryIOException));
  }

  public TThriftServerType getThriftServerType() {
    return TThriftServerType.ONE;
  }

  public List<TCell> get(ByteBuffer table, ByteBuffer row, ByteBuffer column, Object a)
      throws IOException {
    return getVerTs(table, row, column, LATEST, 1, a);
  }

  public List<TCell> getVer(ByteBuffer table, ByteBuffer row, ByteBuffer column, int n, Object a)
      throws IOException {
    return getVerTs(table, row, column, LATEST, n, a);
  }

  public List<TCell> getVerTs(
      ByteBuffer table, ByteBuffer row, ByteBuffer column, long before, int versions, Object a)
      throws IOException {
    return cells(table(table).get(toGet(row, List.of(column), before).readVersions(versions)));
  }

  public List<TRowResult> getRow(ByteBuffer table, ByteBuffer row, Object a) throws IOException {
    return getRowWithColumnsTs(table, row, null, LATEST, a);
  }

  public List<TRowResult> getRowTs(ByteBuffer table, ByteBuffer row, long before, Object a)
      throws IOException {
    return getRowWithColumnsTs(table, row, null, before, a);
  }

  public List<TRowResult> getRowWithColumns(
      ByteBuffer table, ByteBuffer row, List<ByteBuffer> columns, Object a) throws IOException {
    return getRowWithColumnsTs(table, row, columns, LATEST, a);
  }

  public List<TRowResult> getRowWithColumnsTs(
      ByteBuffer table, ByteBuffer row, List<ByteBuffer> columns, long before, Object a)
      throws IOException {
    return rows(false, table(table).get(toGet(row, columns, before)));
  }

  public List<TRowResult> getRows(ByteBuffer table, List<ByteBuffer> rows, Object a)
      throws IOException {
    return getRowsWithColumnsTs(table, rows, null, LATEST, a);
  }

  public List<TRowResult> getRowsTs(ByteBuffer table, List<ByteBuffer> rows, long before, Object a)
      throws IOException {
    return getRowsWithColumnsTs(table, rows, null, before, a);
  }

  public List<TRowResult> getRowsWithColumns(
      ByteBuffer table, List<ByteBuffer> rows, List<ByteBuffer> columns, Object a)
      throws IOException {
    return getRowsWithColumnsTs(table, rows, columns, LATEST, a);
  }

  public List<TRowResult> getRowsWithColumnsTs(
      ByteBuffer table, List<ByteBuffer> rows, List<ByteBuffer> columns, long before, Object a)
      throws IOException {
    return rows(false, table(table).get(Gateway.map(rows, row -> toGet(row, columns, before))));
  }

  public void mutateRow(ByteBuffer table, ByteBuffer row, List<Mutation> mutations, Object a)
      throws IOException {
    mutateRowTs(table, row, mutations, LATEST, a);
  }

  public void mutateRowTs(
      ByteBuffer table, ByteBuffer row, List<Mutation> mutations, long timestamp, Object a)
      throws IOException {
    Delete delete = toDelete(row, mutations, timestamp);
    Put put = toPut(row, mutations, timestamp);
    if (!delete.isEmpty()) table(table).delete(delete);
    if (!put.isEmpty()) table(table).put(put);
  }

  public void mutateRows(ByteBuffer table, List<BatchMutation> batches, Object a)
      throws IOException {
    mutateRowsTs(table, batches, LATEST, a);
  }

  public void mutateRowsTs(ByteBuffer table, List<BatchMutation> batches, long timestamp, Object a)
      throws IOException {
    List<Put> puts = Gateway.map(batches, b -> toPut(b.row, b.mutations, timestamp));
    List<Delete> deletes = Gateway.map(batches, b -> toDelete(b.row, b.mutations, timestamp));
    puts.removeIf(Put::isEmpty);
    deletes.removeIf(Delete::isEmpty);
    table(table).put(puts);
    table(table).delete(deletes);
  }

  public void deleteAll(ByteBuffer table, ByteBuffer row, ByteBuffer column, Object a)
      throws IOException {
    deleteAllTs(table, row, column, LATEST, a);
  }

  public void deleteAllTs(ByteBuffer table, ByteBuffer row, ByteBuffer column, long upTo, Object a)
      throws IOException {
    table(table).delete(toDelete(row, List.of(new Mutation(true, column, null, true)), upTo));
  }

  public void deleteAllRow(ByteBuffer table, ByteBuffer row, Object a) throws IOException {
    deleteAllRowTs(table, row, LATEST, a);
  }

  public void deleteAllRowTs(ByteBuffer table, ByteBuffer row, long upTo, Object a)
      throws IOException {
    table(table).delete(new Delete(Gateway.bytes(row), upTo));
  }

  public long atomicIncrement(ByteBuffer table, ByteBuffer row, ByteBuffer column, long amount)
      throws IOException {
    byte[][] name = split(column);
    byte[] qualifier = name.length == 1 ? new byte[0] : name[1];
    return table(table).incrementColumnValue(Gateway.bytes(row), name[0], qualifier, amount);
  }

  public void increment(TIncrement increment) throws IOException {
    byte[][] name = split(increment.column);
    table(increment.table)
        .incrementColumnValue(increment.getRow(), name[0], name[1], increment.ammount);
  }

  public void incrementRows(List<TIncrement> increments) throws IOException {
    for (TIncrement increment : increments) increment(increment);
  }

  public List<TCell> append(TAppend request) throws IOException {
    Append append = new Append(request.getRow());
    for (int i = 0; i < request.columns.size(); i++) {
      byte[][] name = split(request.columns.get(i));
      append.addColumn(name[0], name[1], Gateway.bytes(request.values.get(i)));
    }
    return cells(table(request.table).append(append));
  }

  public boolean checkAndPut(
      ByteBuffer table, ByteBuffer row, ByteBuffer column, ByteBuffer value, Mutation put, Object a)
      throws IOException {
    byte[][] name = split(column);
    var check = table(table).checkAndMutate(Gateway.bytes(row), name[0]).qualifier(name[1]);
    check = value == null ? check.ifNotExists() : check.ifEquals(Gateway.bytes(value));
    return check.thenPut(toPut(row, List.of(put.setIsDelete(false)), LATEST));
  }

  public int scannerOpen(ByteBuffer table, ByteBuffer start, List<ByteBuffer> columns, Object a)
      throws IOException {
    return scannerOpenWithStopTs(table, start, null, columns, LATEST, a);
  }

  public int scannerOpenTs(
      ByteBuffer table, ByteBuffer start, List<ByteBuffer> columns, long before, Object a)
      throws IOException {
    return scannerOpenWithStopTs(table, start, null, columns, before, a);
  }

  public int scannerOpenWithStop(
      ByteBuffer table, ByteBuffer start, ByteBuffer stop, List<ByteBuffer> columns, Object a)
      throws IOException {
    return scannerOpenWithStopTs(table, start, stop, columns, LATEST, a);
  }

  public int scannerOpenWithStopTs(
      ByteBuffer table,
      ByteBuffer start,
      ByteBuffer stop,
      List<ByteBuffer> columns,
      long before,
      Object a)
      throws IOException {
    TScan scan = new TScan().setStartRow(start).setStopRow(stop);
    return scannerOpenWithScan(table, scan.setColumns(columns).setTimestamp(before), a);
  }

  public int scannerOpenWithPrefix(
      ByteBuffer table, ByteBuffer prefix, List<ByteBuffer> columns, Object a) throws IOException {
    Scan scan = toScan(new TScan().setStartRow(prefix).setColumns(columns));
    scan.setFilter(new WhileMatchFilter(new PrefixFilter(Gateway.bytes(prefix))));
    return open(table, scan, false);
  }

  public int scannerOpenWithScan(ByteBuffer table, TScan scan, Object a) throws IOException {
    return open(table, toScan(scan), scan.sortColumns);
  }

  public List<TRowResult> scannerGet(int id) throws IOException, IllegalArgument {
    return scannerGetList(id, 1);
  }

  public List<TRowResult> scannerGetList(int id, int count) throws IOException, IllegalArgument {
    OpenScanner scanner = scanner(id);
    return rows(scanner.sorted, scanner.results.next(count));
  }

  public void scannerClose(int id) throws IllegalArgument {
    scanner(id).results.close();
    scanners.remove(id);
  }

  private Table table(ByteBuffer name) throws IOException {
    return hbase.getTable(Gateway.tableName(name));
  }

  private int open(ByteBuffer table, Scan scan, boolean sorted) throws IOException {
    int id = nextScanner.getAndIncrement();
    scanners.put(id, new OpenScanner(table(table).getScanner(scan), sorted));
    return id;
  }

  private OpenScanner scanner(int id) throws IllegalArgument {
    if (!scanners.containsKey(id)) throw new IllegalArgument("scanner ID is invalid");
    return scanners.get(id);
  }

  /** The family alone, or the family and the qualifier. */
  private static byte[][] split(ByteBuffer column) {
    return CellUtil.parseColumn(Gateway.bytes(column));
  }

  private static List<byte[][]> split(List<ByteBuffer> columns) throws IOException {
    return columns == null ? List.of() : Gateway.map(columns, column -> split(column));
  }

  private static Get toGet(ByteBuffer row, List<ByteBuffer> columns, long before)
      throws IOException {
    Get get = new Get(Gateway.bytes(row)).setTimeRange(0, before);
    for (byte[][] name : split(columns)) {
      get = name.length == 1 ? get.addFamily(name[0]) : get.addColumn(name[0], name[1]);
    }
    return get;
  }

  private static Scan toScan(TScan from) throws IOException {
    Scan scan = new Scan().setReversed(from.reversed);
    if (from.isSetStartRow()) scan.withStartRow(from.getStartRow());
    if (from.isSetStopRow()) scan.withStopRow(from.getStopRow());
    if (from.isSetTimestamp()) scan.setTimeRange(0, from.timestamp);
    if (from.isSetCaching()) scan.setCaching(from.caching);
    if (from.isSetBatchSize()) scan.setBatch(from.batchSize);
    for (byte[][] name : split(from.columns)) {
      scan = name.length == 1 ? scan.addFamily(name[0]) : scan.addColumn(name[0], name[1]);
    }
    if (from.isSetFilterString()) {
      scan.setFilter(new ParseFilter().parseFilterString(from.getFilterString()));
    }
    return scan;
  }

  private static Put toPut(ByteBuffer row, List<Mutation> mutations, long timestamp) {
    Put put = new Put(Gateway.bytes(row), timestamp);
    for (Mutation mutation : mutations) {
      byte[][] name = split(mutation.column);
      if (!mutation.isDelete) put.addColumn(name[0], name[1], mutation.getValue());
    }
    return put;
  }

  private static Delete toDelete(ByteBuffer row, List<Mutation> mutations, long upTo) {
    Delete delete = new Delete(Gateway.bytes(row));
    for (Mutation mutation : mutations) {
      if (!mutation.isDelete) continue;
      byte[][] name = split(mutation.column);
      if (name.length == 1) delete.addFamily(name[0], upTo);
      else delete.addColumns(name[0], name[1], upTo);
    }
    return delete;
  }

  private static TCell cell(Cell cell) {
    return new TCell(wrap(CellUtil.cloneValue(cell)), cell.getTimestamp());
  }

  private static List<TCell> cells(Result result) {
    return Arrays.stream(result.rawCells()).map(Thrift1::cell).toList();
  }

  private static List<TRowResult> rows(boolean sorted, Result... results) {
    List<TRowResult> rows = new ArrayList<>();
    for (Result result : results) {
      if (result.isEmpty()) continue;
      TRowResult row = new TRowResult().setRow(result.getRow());
      for (Cell cell : result.rawCells()) {
        ByteBuffer name =
            wrap(CellUtil.makeColumn(CellUtil.cloneFamily(cell), CellUtil.cloneQualifier(cell)));
        if (sorted) row.addToSortedColumns(new TColumn(name, cell(cell)));
        else row.putToColumns(name, cell(cell));
      }
      rows.add(row);
    }
    return rows;
  }
}
