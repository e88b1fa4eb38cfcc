import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.thrift.TBaseHelper;
import org.apache.thrift.TException;
import org.apache.thrift.TProcessor;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TTransportException;

/**
 * A Thrift server that turns each call into the matching call of HBase's Java client.
 *
 * <p>This is not HBase's own gateway. Cells, versions, filters and errors come from the real HBase;
 * how a Thrift argument maps to a Get, Scan or Put is our reading of that gateway, oddities
 * included.
 */
final class Gateway {
  /** A conversion that may fail as HBase's client does. */
  interface Conversion<A, B> {
    B apply(A from) throws IOException;
  }

  /** Serves buffered binary Thrift on loopback, and returns the port. */
  static int serve(TProcessor processor, int port) throws TTransportException {
    var socket = new TServerSocket(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    var server = new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(processor));
    new Thread(server::serve).start();
    return socket.getServerSocket().getLocalPort();
  }

  /**
   * Implements a service with the same-named methods of the handlers. An IOException becomes the
   * service's declared error; Thrift reports any other as an internal error.
   */
  static <T> T implement(
      Class<T> service, Function<IOException, TException> declared, Object... handlers) {
    InvocationHandler dispatch =
        (proxy, wanted, args) -> {
          for (Object handler : handlers) {
            for (Method method : handler.getClass().getMethods()) {
              if (!method.getName().equals(wanted.getName())) continue;
              try {
                return method.invoke(handler, args);
              } catch (InvocationTargetException failure) {
                Throwable cause = failure.getCause();
                throw cause instanceof IOException io ? declared.apply(io) : cause;
              }
            }
          }
          throw new UnsupportedOperationException(wanted.getName());
        };
    return service.cast(
        Proxy.newProxyInstance(service.getClassLoader(), new Class<?>[] {service}, dispatch));
  }

  static byte[] bytes(ByteBuffer buffer) {
    return buffer == null ? null : TBaseHelper.byteBufferToByteArray(buffer);
  }

  static TableName tableName(ByteBuffer name) {
    return TableName.valueOf(bytes(name));
  }

  static void copyAttributes(Map<ByteBuffer, ByteBuffer> from, BiConsumer<String, byte[]> to) {
    if (from == null) return;
    from.forEach((name, value) -> to.accept(Bytes.toString(bytes(name)), bytes(value)));
  }

  static <A, B> List<B> map(Iterable<A> items, Conversion<A, B> conversion) throws IOException {
    List<B> converted = new ArrayList<>();
    for (A item : items) converted.add(conversion.apply(item));
    return converted;
  }
}
