"""Starts Apache HBase on loopback with its data in a temporary folder. `make oracle` runs this."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / ".cache" / "oracle"
QUICK_START = ["-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
# For benchmarks.
FULL_SPEED = ["-Xmx4g"]
OPENED_PACKAGES = [
    "java.io",
    "java.lang",
    "java.lang.reflect",
    "java.nio",
    "java.util",
    "java.util.concurrent",
    "jdk.internal.misc",
    "jdk.internal.ref",
    "sun.nio.ch",
]


def java(*arguments, part="hbase", settings=HERE):
    """The command that runs a Java program with the jars of HBase, or of its gateways."""
    jars = (BUILD / f"{part}.classpath").read_text()
    return [
        "java",
        *(FULL_SPEED if os.environ.get("ORACLE_FULL_SPEED") else QUICK_START),
        "-Djava.net.preferIPv4Stack=true",
        f"-Djava.io.tmpdir={BUILD}",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES),
        f"--class-path={settings}:{BUILD / 'classes'}:{HERE / 'hbase'}:{jars}",
        *map(str, arguments),
    ]


@contextlib.contextmanager
def gateway(package, port, settings, log):
    """Runs one of HBase's own Thrift gateways, and yields its port once it listens."""
    with socket.create_server(("127.0.0.1", int(port))) as probe:
        port = probe.getsockname()[1]
    main = f"org.apache.hadoop.hbase.{package}.ThriftServer"
    options = ["--bind", "127.0.0.1", "--port", port, "start"]
    command = java(main, *options, part="gateway", settings=settings)
    with subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            while not listens(port):
                if process.poll() is not None:
                    raise RuntimeError(f"the {package} gateway did not start; see {log.name}")
                time.sleep(0.2)
            yield port
        finally:
            process.kill()


def write_gateway_settings(folder, zookeeper):
    settings = {
        "hbase.zookeeper.quorum": "127.0.0.1",
        "hbase.zookeeper.property.clientPort": zookeeper,
        # Its status page would otherwise listen on every interface.
        "hbase.thrift.info.port": -1,
        "hbase.thrift.info.bindAddress": "127.0.0.1",
        "hbase.thrift.server.socket.read.timeout": 0,
        "hbase.client.retries.number": 6,
        "hbase.client.pause": 20,
    }
    entry = "<property><name>{}</name><value>{}</value></property>"
    entries = "".join(entry.format(*setting) for setting in settings.items())
    Path(folder, "hbase-site.xml").write_text(f"<configuration>{entries}</configuration>")


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(thrift1_port=0, thrift2_port=0):
    """Yields the ports by name: thrift1, thrift2 and zookeeper."""
    log_path = BUILD / "hbase.log"
    with (
        tempfile.TemporaryDirectory(prefix="hbase-") as folder,
        log_path.open("a") as log,
        # Leaving this block closes the process's input, which stops it.
        subprocess.Popen(
            java("Oracle", folder),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        ready = process.stdout.readline()
        if not ready:
            raise RuntimeError(f"HBase did not start; see {log_path}")
        zookeeper = int(ready)
        write_gateway_settings(folder, zookeeper)
        with (
            gateway("thrift", thrift1_port, folder, log) as thrift1,
            gateway("thrift2", thrift2_port, folder, log) as thrift2,
        ):
            yield {"thrift1": thrift1, "thrift2": thrift2, "zookeeper": zookeeper}


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), running(*sys.argv[1:]) as ports:
        print(f"HBase is ready on 127.0.0.1: {ports}. Ctrl-C stops it.", flush=True)
        signal.pause()
