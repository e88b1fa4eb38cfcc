import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.apache.hadoop.hbase.thrift2.generated.*;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;

/** Signs a guest book through HBase's Thrift2 service, then prints everyone's entries. */
public record Guestbook(THBaseService.Client client) {
  private static final ByteBuffer TABLE = bytes("guestbook");
  private static final String PREFIX = "\u00FF\0";

  public static void main(String[] args) throws TException, InterruptedException {
    if (args.length != 4) {
      System.err.println("usage: Guestbook HOST PORT ROWS GUESTS");
      System.exit(1);
    }
    int rows = Integer.parseInt(args[2]);
    int guests = Integer.parseInt(args[3]);
    try (TSocket socket = new TSocket(args[0], Integer.parseInt(args[1]))) {
      socket.open();
      Guestbook book = new Guestbook(new THBaseService.Client(new TBinaryProtocol(socket)));
      book.createTable();
      book.meet("arrived", guests);
      for (int number = 0; number < rows; number++) book.sign(number);
      book.meet("finished", guests);
      book.printEntries();
    }
  }

  private void createTable() throws TException {
    TTableDescriptor table = new TTableDescriptor(new TTableName(TABLE));
    table.addToColumns(new TColumnFamilyDescriptor(bytes("entry")));
    table.addToColumns(new TColumnFamilyDescriptor(bytes("count")));
    try {
      client.createTable(table, List.of());
    } catch (TIOError error) {
      if (!client.tableExists(table.tableName)) throw error;
    }
  }

  /** Adds to a counter and returns its new value. */
  private long add(String counter, long amount) throws TException {
    var column = new TColumnIncrement(bytes("count"), bytes(counter)).setAmount(amount);
    TResult result = client.increment(TABLE, new TIncrement(bytes("totals"), List.of(column)));
    return result.columnValues.get(0).bufferForValue().getLong();
  }

  /** Counts this guest in, and waits for the others. */
  private void meet(String counter, int guests) throws TException, InterruptedException {
    add(counter, 1);
    while (add(counter, 0) < guests) Thread.sleep(20);
  }

  private void sign(int number) throws TException {
    ByteBuffer key = ByteBuffer.allocate(10).put(bytes(PREFIX + "java")).putInt(number).flip();
    byte[] reversed = new byte[key.limit()];
    for (int i = 0; i < reversed.length; i++) reversed[i] = key.get(reversed.length - 1 - i);
    var note = new TColumnValue(bytes("entry"), bytes("note"), ByteBuffer.wrap(reversed));
    client.put(TABLE, new TPut(key, List.of(note)));
    add("entries", 1);
  }

  private void printEntries() throws TException {
    HexFormat hex = HexFormat.of();
    int scanner = client.openScanner(TABLE, new TScan().setStartRow(bytes(PREFIX)));
    for (List<TResult> page; !(page = client.getScannerRows(scanner, 100)).isEmpty(); ) {
      for (TResult row : page) {
        byte[] note = row.columnValues.get(0).getValue();
        System.out.println(hex.formatHex(row.getRow()) + " " + hex.formatHex(note));
      }
    }
    client.closeScanner(scanner);
    System.out.println("entries " + add("entries", 0));
  }

  /** One byte for each character. */
  private static ByteBuffer bytes(String text) {
    return ByteBuffer.wrap(text.getBytes(ISO_8859_1));
  }
}
