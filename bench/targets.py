"""How many times better than its peers widerow should be."""

from typing import NamedTuple

SUITES = {
    "python": "Python",
    "node": "Node",
    "c": "C",
    "wide": "Beside RocksDB",
    "calls": "Calls at ten times the size",
    "thrift": "Thrift",
}
SCANS = {"scan_50", "scan_all"}
# Suites and workloads whose figure has a ceiling of its own, in its own unit.
CEILINGS = {("python", "open"): 10, ("thrift", "ready"): 100}


class Target(NamedTuple):
    """The subject should be `ratio` times better than the best of `peers`; None sets no target."""

    peers: tuple[str, ...]
    ratio: float | None
    subject: str = "widerow"


def python(shape, workload):
    doubled = {"get_row", "get_100", "put_fsync_8", *SCANS}
    if shape == "wide":
        doubled |= {"load", "put", "update"}
    level = {"put_fsync": 0.95, "disk": 1 / 1.1, "open": None}
    ratio = 2 if workload in doubled else level.get(workload, 1)
    return [Target(("rocksdict", "lmdb", "sqlite"), ratio)]


def doubled_if_wide(shape, workload):
    return 2 if shape == "wide" and workload in {"load", "get_row", *SCANS} else 1


def node(shape, workload):
    return [Target(("lmdb", "classic-level", "better-sqlite3"), doubled_if_wide(shape, workload))]


def c(shape, workload):
    is_free = shape == "timeseries" and workload == "load"
    return [
        Target(("rocksdb", "pigeonhole"), 2),
        Target(("lmdb",), None if is_free else doubled_if_wide(shape, workload)),
    ]


def thrift(shape, workload):
    is_latency = workload.endswith("p99")
    return [
        Target(("echo",), None if is_latency else 0.5),
        Target(("hbase",), 10 if workload == "memory" else 5),
    ]


def wide(shape, workload):
    # A store may gain less from a second thread and still be the faster with two.
    return [Target(("rocksdb",), None if workload.endswith("gain") else 1)]


def calls(shape, workload):
    # Times are per unit of work. Up to twice allows for logarithms and the processor's caches.
    return [Target(("usual",), 0.5, subject="tenfold")]


TARGETS = {rule.__name__: rule for rule in (python, node, c, wide, calls, thrift)}
