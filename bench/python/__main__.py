"""Times widerow against what a Python user would pick instead.

A peer does the same job, with one entry per cell, keyed by row + column + inverted timestamp. A
reference has one entry per row: no versions, and changing a column rewrites the row. References run
only if --stores names them, and count toward no target.

Data is generated before any timing. Each store is loaded, compacted, reopened, checked against the
data (which also warms it), read, then written. Stores take turns, and each pays one Python adapter
call per operation.

Where there was a choice, it favours the peers: they rely on fixed-length row keys, never remove old
versions, overwrite counters in place, keep a read cursor open between writes, and in "process" mode
may be corrupted by power loss.
"""

import gc
import importlib.metadata
import platform
import sqlite3
import tempfile
from dataclasses import replace
from pathlib import Path

import widerow

from ..results import options, save
from .benchmark import Benchmark
from .data import SHAPES, Dataset
from .lmdb_stores import LmdbCells, LmdbPacked
from .rocks_stores import RocksCells, RocksEntities, RocksPacked
from .sqlite_store import Sqlite
from .store import Widerow
from .workloads import WORKLOADS

ALL = (Widerow, RocksCells, LmdbCells, Sqlite, RocksPacked, RocksEntities, LmdbPacked)
STORES = {store.name: store for store in ALL}


def main() -> None:
    parser = options(__doc__)
    usual = [store.name for store in ALL if store.kind != "reference"]
    parser.add_argument("--shape", choices=SHAPES, default="wide")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--stores", nargs="+", choices=STORES, default=usual)
    args = parser.parse_args()

    shape = replace(SHAPES[args.shape], rows=max(100, int(SHAPES[args.shape].rows * args.size)))
    stores = [STORES[name] for name in args.stores]
    data = Dataset(shape, seed=1)
    gc.freeze()
    with tempfile.TemporaryDirectory(prefix="widerow-bench-") as root:
        figures = Benchmark(Path(root), stores, data, args.only, args.seconds, args.repeats).run()

    about = {
        "rows": shape.rows,
        "Python": platform.python_version(),
        "widerow": widerow.__version__,
        "SQLite": sqlite3.sqlite_version,
    } | {name: importlib.metadata.version(name) for name in ("rocksdict", "lmdb")}
    samples = [
        (workload, WORKLOADS[workload], store, figure)
        for workload, by_store in figures.items()
        for store, repeats in by_store.items()
        for figure in repeats
    ]
    save(args, "python", args.shape, about, samples)


if __name__ == "__main__":
    main()
