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
import org.apache.hadoop.hbase.thrift2.generated.*;
import org.apache.thrift.TException;

/** The data calls of the Thrift2 service. */
public final class Thrift2Data {
  private final Connection hbase;
  private final Map<Integer, ResultScanner> scanners = new ConcurrentHashMap<>();
  private final AtomicInteger nextScanner = new AtomicInteger();

  Thrift2Data(Connection hbase) {
    this.hbase = hbase;
  }

  static TException error(IOException cause) {
    boolean canRetry = !(cause instanceof DoNotRetryIOException);
    return new TIOError().setMessage(cause.getMessage()).setCanRetry(canRetry);
  }

  public boolean exists(ByteBuffer table, TGet get) throws IOException {
    return table(table).exists(Thrift2Requests.get(get));
  }

  public List<Boolean> existsAll(ByteBuffer table, List<TGet> gets) throws IOException {
    List<Boolean> found = new ArrayList<>();
    for (boolean one : table(table).exists(Gateway.map(gets, Thrift2Requests::get))) found.add(one);
    return found;
  }

  public TResult get(ByteBuffer table, TGet get) throws IOException {
    return result(table(table).get(Thrift2Requests.get(get)));
  }

  public List<TResult> getMultiple(ByteBuffer table, List<TGet> gets) throws IOException {
    return results(table(table).get(Gateway.map(gets, Thrift2Requests::get)));
  }

  public void put(ByteBuffer table, TPut put) throws IOException {
    table(table).put(Thrift2Requests.put(put));
  }

  public void putMultiple(ByteBuffer table, List<TPut> puts) throws IOException {
    table(table).put(Gateway.map(puts, Thrift2Requests::put));
  }

  public void deleteSingle(ByteBuffer table, TDelete delete) throws IOException {
    table(table).delete(Thrift2Requests.delete(delete));
  }

  public List<TDelete> deleteMultiple(ByteBuffer table, List<TDelete> deletes) throws IOException {
    table(table).delete(Gateway.map(deletes, Thrift2Requests::delete));
    return List.of();
  }

  public void mutateRow(ByteBuffer table, TRowMutations mutations) throws IOException {
    table(table).mutateRow(Thrift2Requests.rowMutations(mutations));
  }

  public TResult increment(ByteBuffer table, TIncrement increment) throws IOException {
    return result(table(table).increment(Thrift2Requests.increment(increment)));
  }

  public TResult append(ByteBuffer table, TAppend append) throws IOException {
    return result(table(table).append(Thrift2Requests.append(append)));
  }

  public boolean checkAndPut(
      ByteBuffer table, ByteBuffer row, ByteBuffer f, ByteBuffer q, ByteBuffer value, TPut put)
      throws IOException {
    return expect(check(table, row, f, q), value).thenPut(Thrift2Requests.put(put));
  }

  public boolean checkAndDelete(
      ByteBuffer table, ByteBuffer row, ByteBuffer f, ByteBuffer q, ByteBuffer value, TDelete del)
      throws IOException {
    return expect(check(table, row, f, q), value).thenDelete(Thrift2Requests.delete(del));
  }

  /** An absent value is an internal error, as in HBase's gateway. */
  public boolean checkAndMutate(
      ByteBuffer table,
      ByteBuffer row,
      ByteBuffer family,
      ByteBuffer qualifier,
      TCompareOp op,
      ByteBuffer value,
      TRowMutations mutations)
      throws IOException {
    return check(table, row, family, qualifier)
        .ifMatches(CompareOperator.valueOf(op.name()), Gateway.bytes(value))
        .thenMutate(Thrift2Requests.rowMutations(mutations));
  }

  public int openScanner(ByteBuffer table, TScan scan) throws IOException {
    int id = nextScanner.getAndIncrement();
    scanners.put(id, table(table).getScanner(Thrift2Requests.scan(scan)));
    return id;
  }

  public List<TResult> getScannerRows(int id, int count) throws IOException, TIllegalArgument {
    if (!scanners.containsKey(id)) throw new TIllegalArgument().setMessage("Invalid scanner Id");
    return results(scanners.get(id).next(count));
  }

  public void closeScanner(int id) {
    ResultScanner scanner = scanners.remove(id);
    if (scanner != null) scanner.close();
  }

  public List<TResult> getScannerResults(ByteBuffer table, TScan scan, int count)
      throws IOException {
    try (ResultScanner scanner = table(table).getScanner(Thrift2Requests.scan(scan))) {
      return results(scanner.next(count));
    }
  }

  private Table table(ByteBuffer name) throws IOException {
    return hbase.getTable(Gateway.tableName(name));
  }

  private Table.CheckAndMutateBuilder check(
      ByteBuffer table, ByteBuffer row, ByteBuffer family, ByteBuffer qualifier)
      throws IOException {
    return table(table)
        .checkAndMutate(Gateway.bytes(row), Gateway.bytes(family))
        .qualifier(Gateway.bytes(qualifier));
  }

  private static Table.CheckAndMutateBuilder expect(
      Table.CheckAndMutateBuilder check, ByteBuffer value) {
    return value == null ? check.ifNotExists() : check.ifEquals(Gateway.bytes(value));
  }

  private static TResult result(Result from) {
    List<TColumnValue> cells = Arrays.stream(from.rawCells()).map(Thrift2Data::cell).toList();
    return new TResult(cells)
        .setRow(from.getRow())
        .setStale(from.isStale())
        .setPartial(from.mayHaveMoreCellsInRow());
  }

  private static List<TResult> results(Result[] from) {
    return Arrays.stream(from).map(Thrift2Data::result).toList();
  }

  private static TColumnValue cell(Cell cell) {
    return new TColumnValue()
        .setFamily(CellUtil.cloneFamily(cell))
        .setQualifier(CellUtil.cloneQualifier(cell))
        .setValue(CellUtil.cloneValue(cell))
        .setTimestamp(cell.getTimestamp())
        .setType(cell.getType().getCode());
  }
}
