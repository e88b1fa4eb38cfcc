import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.HexFormat;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.FilterProtos;

/**
 * Reads serialized filters, one a line in hexadecimal, and writes each back as HBase's Java client
 * would send it. The two differ where a filter's constructor rewrites its arguments.
 */
public final class FilterBytes {
  static Filter parse(byte[] serialized) throws IOException {
    return ProtobufUtil.toFilter(FilterProtos.Filter.parseFrom(serialized));
  }

  public static void main(String[] args) throws IOException {
    HexFormat hex = HexFormat.of();
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = lines.readLine()) != null; ) {
      Filter filter = parse(hex.parseHex(line));
      System.out.println(hex.formatHex(ProtobufUtil.toFilter(filter).toByteArray()));
    }
  }
}
