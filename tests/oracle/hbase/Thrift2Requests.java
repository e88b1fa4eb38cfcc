import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.ParseFilter;
import org.apache.hadoop.hbase.thrift2.generated.*;

/** Turns Thrift2's request structs into HBase's request objects. */
final class Thrift2Requests {
  private static final long LATEST = HConstants.LATEST_TIMESTAMP;

  static Get get(TGet from) throws IOException {
    Get get = new Get(from.getRow());
    if (from.isSetTimeRange()) get.setTimeRange(from.timeRange.minStamp, from.timeRange.maxStamp);
    if (from.isSetTimestamp()) get.setTimestamp(from.timestamp);
    if (from.isSetMaxVersions()) get.readVersions(from.maxVersions);
    if (from.isSetStoreLimit()) get.setMaxResultsPerColumnFamily(from.storeLimit);
    get.setRowOffsetPerColumnFamily(from.storeOffset);
    for (TColumn column : orNone(from.columns)) {
      if (column.isSetQualifier()) get.addColumn(column.getFamily(), column.getQualifier());
      else get.addFamily(column.getFamily());
    }
    return get.setFilter(filter(from.getFilterString(), from.getFilterBytes()));
  }

  @SuppressWarnings("deprecation") // The old setters make equal bounds select that one row.
  static Scan scan(TScan from) throws IOException {
    Scan scan = new Scan().readVersions(from.maxVersions).setReversed(from.reversed);
    if (from.isSetStartRow()) scan.setStartRow(from.getStartRow());
    if (from.isSetStopRow()) scan.setStopRow(from.getStopRow());
    if (from.isSetCaching()) scan.setCaching(from.caching);
    if (from.isSetBatchSize()) scan.setBatch(from.batchSize);
    if (from.isSetLimit()) scan.setLimit(from.limit);
    if (from.isSetTimeRange()) scan.setTimeRange(from.timeRange.minStamp, from.timeRange.maxStamp);
    if (from.isSetColFamTimeRangeMap()) {
      from.colFamTimeRangeMap.forEach(
          (family, range) ->
              scan.setColumnFamilyTimeRange(Gateway.bytes(family), range.minStamp, range.maxStamp));
    }
    for (TColumn column : orNone(from.columns)) {
      if (column.isSetQualifier()) scan.addColumn(column.getFamily(), column.getQualifier());
      else scan.addFamily(column.getFamily());
    }
    return scan.setFilter(filter(from.getFilterString(), from.getFilterBytes()));
  }

  static Put put(TPut from) {
    Put put = new Put(from.getRow(), from.isSetTimestamp() ? from.timestamp : LATEST);
    for (TColumnValue cell : from.columnValues) {
      long timestamp = cell.isSetTimestamp() ? cell.timestamp : put.getTimestamp();
      put.addColumn(cell.getFamily(), cell.getQualifier(), timestamp, cell.getValue());
    }
    Gateway.copyAttributes(from.attributes, put::setAttribute);
    return put;
  }

  static Delete delete(TDelete from) {
    if (!from.isSetColumns()) {
      return new Delete(from.getRow(), from.isSetTimestamp() ? from.timestamp : LATEST);
    }
    Delete delete = new Delete(from.getRow());
    for (TColumn column : from.columns) {
      byte[] family = column.getFamily();
      long timestamp = column.isSetTimestamp() ? column.timestamp : LATEST;
      switch (from.deleteType) {
        case DELETE_COLUMN -> delete.addColumn(family, column.getQualifier(), timestamp);
        case DELETE_COLUMNS -> delete.addColumns(family, column.getQualifier(), timestamp);
        case DELETE_FAMILY -> delete.addFamily(family, timestamp);
        case DELETE_FAMILY_VERSION -> {
          if (!column.isSetTimestamp()) throw new IllegalArgumentException("no timestamp");
          delete.addFamilyVersion(family, timestamp);
        }
      }
    }
    return delete;
  }

  static RowMutations rowMutations(TRowMutations from) throws IOException {
    RowMutations mutations = new RowMutations(from.getRow());
    for (TMutation entry : from.mutations) {
      Mutation mutation = entry.isSetPut() ? put(entry.getPut()) : delete(entry.getDeleteSingle());
      mutations.add(mutation);
    }
    return mutations;
  }

  static Increment increment(TIncrement from) {
    Increment increment = new Increment(from.getRow());
    from.columns.forEach(c -> increment.addColumn(c.getFamily(), c.getQualifier(), c.amount));
    Gateway.copyAttributes(from.attributes, increment::setAttribute);
    return increment.setReturnResults(!from.isSetReturnResults() || from.returnResults);
  }

  static Append append(TAppend from) {
    Append append = new Append(from.getRow());
    from.columns.forEach(c -> append.addColumn(c.getFamily(), c.getQualifier(), c.getValue()));
    Gateway.copyAttributes(from.attributes, append::setAttribute);
    return append.setReturnResults(!from.isSetReturnResults() || from.returnResults);
  }

  private static Filter filter(byte[] text, byte[] serialized) throws IOException {
    Filter parsed = text == null ? null : new ParseFilter().parseFilterString(text);
    return serialized == null ? parsed : FilterBytes.parse(serialized);
  }

  private static <T> List<T> orNone(List<T> list) {
    return Objects.requireNonNullElse(list, List.of());
  }
}
