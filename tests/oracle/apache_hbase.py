"""Starts Apache HBase on loopback with its data in a temporary folder. `make oracle` runs this."""

import contextlib
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / ".cache" / "oracle"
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


def java(*arguments):
    """The command that runs a Java program with HBase's jars and our gateway."""
    jars = (BUILD / "classpath").read_text()
    return [
        "java",
        "-Xmx1g",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-Djava.net.preferIPv4Stack=true",
        f"-Djava.io.tmpdir={BUILD}",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES),
        f"--class-path={BUILD / 'classes'}:{HERE / 'hbase'}:{jars}",
        *map(str, arguments),
    ]


@contextlib.contextmanager
def running(thrift1_port=0, thrift2_port=0):
    """Yields the ports by name: thrift1, thrift2 and zookeeper."""
    log_path = BUILD / "hbase.log"
    with (
        tempfile.TemporaryDirectory(prefix="hbase-") as folder,
        log_path.open("a") as log,
        # Leaving this block closes the process's input, which stops it.
        subprocess.Popen(
            java("Oracle", folder, thrift1_port, thrift2_port),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        ready = process.stdout.readline()
        if not ready:
            raise RuntimeError(f"HBase did not start; see {log_path}")
        yield {name: int(port) for name, port in (pair.split("=") for pair in ready.split())}


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), running(*sys.argv[1:]) as ports:
        print(f"HBase is ready on 127.0.0.1: {ports}. Ctrl-C stops it.", flush=True)
        signal.pause()
