// HBase's Thrift1 service, as widerow serves it. Names, ids and types are those of Apache HBase 2.6,
// so a client generated from this file works against both. docs/thrift.md describes the server.

namespace java org.apache.hadoop.hbase.thrift.generated
namespace cpp apache.hadoop.hbase.thrift
namespace rb Apache.Hadoop.Hbase.Thrift
namespace py hbase
namespace perl Hbase
namespace php Hbase

typedef binary Text
typedef binary Bytes
typedef i32 ScannerID

enum TThriftServerType {
  ONE = 1,
  TWO = 2,
}

enum TPermissionScope {
  TABLE = 0,
  NAMESPACE = 1,
}

// One version of a column. Timestamps are milliseconds since 1970.
struct TCell {
  1: Bytes value,
  2: i64 timestamp,
}

// A column family. timeToLive is in seconds; zero or less means forever.
struct ColumnDescriptor {
  1: Text name,
  2: i32 maxVersions = 3,
  3: string compression = "NONE",
  4: bool inMemory = false,
  5: string bloomFilterType = "NONE",
  6: i32 bloomFilterVectorSize = 0,
  7: i32 bloomFilterNbHashes = 0,
  8: bool blockCacheEnabled = false,
  9: i32 timeToLive = 2147483647,
}

// A region, which holds the keys in [startKey, endKey). An empty bound is open.
struct TRegionInfo {
  1: Text startKey,
  2: Text endKey,
  3: i64 id,
  4: Text name,
  5: i8 version,
  6: Text serverName,
  7: i32 port,
}

// A put to family:qualifier, or a delete of that column or of a bare family.
struct Mutation {
  1: bool isDelete = false,
  2: Text column,
  3: Text value,
  4: bool writeToWAL = true,
}

// The mutations of one row. They apply in list order, all or none.
struct BatchMutation {
  1: Text row,
  2: list<Mutation> mutations,
}

struct TIncrement {
  1: Text table,
  2: Text row,
  3: Text column,
  4: i64 ammount,
}

struct TColumn {
  1: Text columnName,
  2: TCell cell,
}

// A row. A scan with sortColumns sets sortedColumns; every other read sets columns.
struct TRowResult {
  1: Text row,
  2: optional map<Text, TCell> columns,
  3: optional list<TColumn> sortedColumns,
}

// startRow is included and stopRow is not; when reversed, startRow is the high end. Only versions
// older than timestamp are read. batchSize cuts a row into results of that many cells.
struct TScan {
  1: optional Text startRow,
  2: optional Text stopRow,
  3: optional i64 timestamp,
  4: optional list<Text> columns,
  5: optional i32 caching,
  6: optional Text filterString,
  7: optional i32 batchSize,
  8: optional bool sortColumns,
  9: optional bool reversed,
  10: optional bool cacheBlocks,
}

// columns and values pair up by position.
struct TAppend {
  1: Text table,
  2: Text row,
  3: list<Text> columns,
  4: list<Text> values,
}

struct TAccessControlEntity {
  1: required string username,
  2: required TPermissionScope scope,
  4: required string actions,
  5: optional Bytes tableName,
  6: optional string nsName,
}

// message is HBase's exception class, a colon, then the cause.
exception IOError {
  1: string message,
  2: bool canRetry,
}

exception IllegalArgument {
  1: string message,
}

exception AlreadyExists {
  1: string message,
}

service Hbase {
  // Tables. Only a disabled table can be deleted.
  void enableTable(1: Bytes tableName) throws (1: IOError io)

  void disableTable(1: Bytes tableName) throws (1: IOError io)

  bool isTableEnabled(1: Bytes tableName) throws (1: IOError io)

  void compact(1: Bytes tableNameOrRegionName) throws (1: IOError io)

  void majorCompact(1: Bytes tableNameOrRegionName) throws (1: IOError io)

  list<Text> getTableNames() throws (1: IOError io)

  map<Text, bool> getTableNamesWithIsTableEnabled() throws (1: IOError io)

  map<Text, ColumnDescriptor> getColumnDescriptors(1: Text tableName) throws (1: IOError io)

  list<TRegionInfo> getTableRegions(1: Text tableName) throws (1: IOError io)

  void createTable(
    1: Text tableName,
    2: list<ColumnDescriptor> columnFamilies,
  ) throws (1: IOError io, 2: IllegalArgument ia, 3: AlreadyExists exist)

  void deleteTable(1: Text tableName) throws (1: IOError io)

  // Reads. A column is family:qualifier or a bare family. A timestamp argument selects the versions
  // older than it. Missing rows are left out.
  list<TCell> get(
    1: Text tableName,
    2: Text row,
    3: Text column,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TCell> getVer(
    1: Text tableName,
    2: Text row,
    3: Text column,
    4: i32 numVersions,
    5: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TCell> getVerTs(
    1: Text tableName,
    2: Text row,
    3: Text column,
    4: i64 timestamp,
    5: i32 numVersions,
    6: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TRowResult> getRow(
    1: Text tableName,
    2: Text row,
    3: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TRowResult> getRowWithColumns(
    1: Text tableName,
    2: Text row,
    3: list<Text> columns,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TRowResult> getRowTs(
    1: Text tableName,
    2: Text row,
    3: i64 timestamp,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TRowResult> getRowWithColumnsTs(
    1: Text tableName,
    2: Text row,
    3: list<Text> columns,
    4: i64 timestamp,
    5: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TRowResult> getRows(
    1: Text tableName,
    2: list<Text> rows,
    3: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TRowResult> getRowsWithColumns(
    1: Text tableName,
    2: list<Text> rows,
    3: list<Text> columns,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TRowResult> getRowsTs(
    1: Text tableName,
    2: list<Text> rows,
    3: i64 timestamp,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TRowResult> getRowsWithColumnsTs(
    1: Text tableName,
    2: list<Text> rows,
    3: list<Text> columns,
    4: i64 timestamp,
    5: map<Text, Text> attributes,
  ) throws (1: IOError io)

  // Writes. A timestamp argument stamps a put, and limits a delete to the versions at or before it.
  void mutateRow(
    1: Text tableName,
    2: Text row,
    3: list<Mutation> mutations,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io, 2: IllegalArgument ia)

  void mutateRowTs(
    1: Text tableName,
    2: Text row,
    3: list<Mutation> mutations,
    4: i64 timestamp,
    5: map<Text, Text> attributes,
  ) throws (1: IOError io, 2: IllegalArgument ia)

  void mutateRows(
    1: Text tableName,
    2: list<BatchMutation> rowBatches,
    3: map<Text, Text> attributes,
  ) throws (1: IOError io, 2: IllegalArgument ia)

  void mutateRowsTs(
    1: Text tableName,
    2: list<BatchMutation> rowBatches,
    3: i64 timestamp,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io, 2: IllegalArgument ia)

  i64 atomicIncrement(
    1: Text tableName,
    2: Text row,
    3: Text column,
    4: i64 value,
  ) throws (1: IOError io, 2: IllegalArgument ia)

  void deleteAll(
    1: Text tableName,
    2: Text row,
    3: Text column,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io)

  void deleteAllTs(
    1: Text tableName,
    2: Text row,
    3: Text column,
    4: i64 timestamp,
    5: map<Text, Text> attributes,
  ) throws (1: IOError io)

  void deleteAllRow(
    1: Text tableName,
    2: Text row,
    3: map<Text, Text> attributes,
  ) throws (1: IOError io)

  void increment(1: TIncrement increment) throws (1: IOError io)

  void incrementRows(1: list<TIncrement> increments) throws (1: IOError io)

  void deleteAllRowTs(
    1: Text tableName,
    2: Text row,
    3: i64 timestamp,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io)

  // Scanners. An id works on any connection, until it is closed or an hour unused.
  ScannerID scannerOpenWithScan(
    1: Text tableName,
    2: TScan scan,
    3: map<Text, Text> attributes,
  ) throws (1: IOError io)

  ScannerID scannerOpen(
    1: Text tableName,
    2: Text startRow,
    3: list<Text> columns,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io)

  ScannerID scannerOpenWithStop(
    1: Text tableName,
    2: Text startRow,
    3: Text stopRow,
    4: list<Text> columns,
    5: map<Text, Text> attributes,
  ) throws (1: IOError io)

  ScannerID scannerOpenWithPrefix(
    1: Text tableName,
    2: Text startAndPrefix,
    3: list<Text> columns,
    4: map<Text, Text> attributes,
  ) throws (1: IOError io)

  ScannerID scannerOpenTs(
    1: Text tableName,
    2: Text startRow,
    3: list<Text> columns,
    4: i64 timestamp,
    5: map<Text, Text> attributes,
  ) throws (1: IOError io)

  ScannerID scannerOpenWithStopTs(
    1: Text tableName,
    2: Text startRow,
    3: Text stopRow,
    4: list<Text> columns,
    5: i64 timestamp,
    6: map<Text, Text> attributes,
  ) throws (1: IOError io)

  list<TRowResult> scannerGet(1: ScannerID id) throws (1: IOError io, 2: IllegalArgument ia)

  list<TRowResult> scannerGetList(
    1: ScannerID id,
    2: i32 nbRows,
  ) throws (1: IOError io, 2: IllegalArgument ia)

  void scannerClose(1: ScannerID id) throws (1: IOError io, 2: IllegalArgument ia)

  // The region that holds a row. The argument reads table,row,id.
  TRegionInfo getRegionInfo(1: Text row) throws (1: IOError io)

  // Returns the new cells, in column order.
  list<TCell> append(1: TAppend append) throws (1: IOError io)

  // Puts if the column holds value. An absent or empty value expects a missing or empty cell.
  bool checkAndPut(
    1: Text tableName,
    2: Text row,
    3: Text column,
    5: Text value,
    6: Mutation mput,
    7: map<Text, Text> attributes,
  ) throws (1: IOError io, 2: IllegalArgument ia)

  // The server itself.
  TThriftServerType getThriftServerType()

  string getClusterId()

  bool grant(1: required TAccessControlEntity info) throws (1: IOError io)

  bool revoke(1: required TAccessControlEntity info) throws (1: IOError io)
}
