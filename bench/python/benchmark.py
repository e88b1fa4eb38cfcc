"""The order of a run: load, compact, reopen, check, read, write."""

from __future__ import annotations

import gc
import os
import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from .checks import check_reads, check_writes
from .data import (
    BATCH_ROWS,
    Dataset,
    chunks,
    drain,
)
from .layout import (
    by_key,
)
from .store import Durability, Store
from .workloads import (
    SYNCED_WRITES,
    UNSYNCED_WRITES,
    WORKLOADS,
    make_trial,
    pieces,
    rate,
)


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def disk_megabytes(path: Path) -> float:
    """Blocks in use rather than file lengths: LMDB's file is sparse."""
    return sum(file.stat().st_blocks for file in path.rglob("*") if file.is_file()) * 512 / 1e6


Samples = dict[str, dict[str, list[float]]]  # workload -> store -> one figure per repeat


class Benchmark:
    def __init__(
        self,
        root: Path,
        stores: Sequence[type[Store]],
        data: Dataset,
        workloads: Sequence[str],
        seconds: float,
        repeats: int,
    ) -> None:
        self.root, self.stores, self.data = root, stores, data
        self.seconds, self.repeats = seconds, repeats
        self.samples: Samples = {name: {s.name: [] for s in stores} for name in workloads}

    def open(self, store: type[Store], durability: Durability = "process") -> Store:
        return store(self.root / store.name, durability, self.data.shape)

    def record(self, workload: str, store: str, figure: float) -> None:
        if workload in self.samples:
            self.samples[workload][store].append(figure)

    def run(self) -> Samples:
        self.load()
        self.time_open()
        stores = [self.open(store) for store in self.stores]
        ordered = sorted(self.data.rows, key=by_key)
        for store in stores:
            check_reads(store, self.data, ordered)
        self.measure(stores, [name for name in WORKLOADS if name.startswith(("get", "scan"))])
        (row,) = self.data.new_rows(1)
        for store in stores:
            check_writes(store, self.data, row)
        self.measure(stores, UNSYNCED_WRITES)
        for store in stores:
            store.close()
        stores = [self.open(store, "disk") for store in self.stores]
        if any(name in self.samples for name in SYNCED_WRITES):
            self.age_logs(stores)
        self.measure(stores, SYNCED_WRITES)
        for store in stores:
            store.close()
        return self.samples

    def load(self) -> None:
        """Time until the last batch is acknowledged; keep and compact the last load."""
        batches = pieces(self.data.rows, BATCH_ROWS)
        for left in reversed(range(self.repeats if "load" in self.samples else 1)):
            log("load")
            for kind in self.stores:
                store = self.open(kind)
                self.record("load", kind.name, rate(store.put_batch, batches, float("inf")))
                if not left:
                    store.compact()
                store.close()
                if left:
                    shutil.rmtree(self.root / kind.name)
                os.sync()
        for kind in self.stores:
            self.record("disk", kind.name, disk_megabytes(self.root / kind.name))

    def time_open(self) -> None:
        """Time from opening a cleanly closed store to holding its first row."""
        for _ in range(self.repeats):
            for kind in self.stores:
                start = time.perf_counter()
                store = self.open(kind)
                store.row(self.data.rows[0][0])
                self.record("open", kind.name, (time.perf_counter() - start) * 1000)
                store.close()

    def age_logs(self, stores: Sequence[Store]) -> None:
        """Roll the logs twice: a store that reuses log files then does so, as in service."""
        for count in (int(self.seconds * self.repeats * 25_000) + 1, 1):
            batches = chunks(self.data.new_rows(count), BATCH_ROWS)
            for store in stores:
                drain(map(store.put_batch, batches))
                store.flush()
        os.sync()

    def measure(self, stores: Sequence[Store], workloads: Iterable[str]) -> None:
        for name in filter(self.samples.__contains__, workloads):
            log(name)
            for _ in range(self.repeats):
                trial = make_trial(name, self.data, self.seconds)
                gc.freeze()  # the collector should not walk our inputs on a store's time
                for store in stores:
                    self.record(name, store.name, trial(store))
                    if name in UNSYNCED_WRITES:
                        store.flush()
                        os.sync()
