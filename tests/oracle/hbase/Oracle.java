import java.io.File;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.LocalHBaseCluster;
import org.apache.hadoop.hbase.zookeeper.MiniZooKeeperCluster;

/**
 * Runs Apache HBase (ZooKeeper, a master and a region server) in one process, on loopback.
 *
 * <p>Its argument is a scratch folder. It prints ZooKeeper's port once it is ready, and exits when
 * its standard input closes, so it cannot outlive whoever started it.
 */
public final class Oracle {
  public static void main(String[] args) {
    int status = 0;
    try {
      run(Path.of(args[0]));
    } catch (Exception error) {
      error.printStackTrace();
      status = 1;
    }
    // The data is scratch, so there is nothing for HBase's slow shutdown hooks to save.
    Runtime.getRuntime().halt(status);
  }

  private static void run(Path folder) throws Exception {
    Configuration conf = configuration(folder);
    int zookeeper = new MiniZooKeeperCluster(conf).startup(new File(folder.toFile(), "zookeeper"));
    conf.setInt(HConstants.ZOOKEEPER_CLIENT_PORT, zookeeper);
    new LocalHBaseCluster(conf).startup();
    System.out.println(zookeeper);
    System.in.readAllBytes();
  }

  private static Configuration configuration(Path folder) {
    Configuration conf = HBaseConfiguration.create();
    conf.set("hbase.tmp.dir", folder.toString());
    conf.set("hadoop.tmp.dir", folder.toString());
    conf.set(HConstants.HBASE_DIR, folder.resolve("root").toUri().toString());
    // A local folder cannot promise what HBase asks of HDFS.
    conf.setBoolean("hbase.unsafe.stream.capability.enforce", false);
    conf.set("hbase.wal.provider", "filesystem");

    for (String setting :
        new String[] {
          "hbase.zookeeper.quorum",
          "hbase.master.hostname",
          "hbase.master.ipc.address",
          "hbase.unsafe.regionserver.hostname",
          "hbase.regionserver.ipc.address"
        }) {
      conf.set(setting, "localhost");
    }
    for (String server : new String[] {"hbase.master", "hbase.regionserver"}) {
      conf.setInt(server + ".port", 0);
      conf.setInt(server + ".info.port", -1);
    }

    // With this on, HBase refuses some reversed scans that have a filter on one column.
    conf.setBoolean("hbase.hregion.scan.loadColumnFamiliesOnDemand", false);

    // Few threads, rare heartbeats and short waits suit a small machine and change no answer.
    conf.setInt("hbase.regionserver.handler.count", 4);
    conf.setInt("hbase.regionserver.metahandler.count", 6);
    conf.setInt("hbase.regionserver.msginterval", 3000);
    conf.setInt("hbase.procedure.remote.dispatcher.delay.msec", 5);
    conf.setInt("hbase.assignment.dispatch.wait.msec", 5);
    conf.setInt("hbase.client.pause", 10);
    conf.setInt("zookeeper.session.timeout", 600_000);
    conf.setInt("hbase.zookeeper.property.tickTime", 30_000);
    return conf;
  }
}
