"""What is timed."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from .data import (
    COUNTER_COLUMN,
    COUNTERS,
    MULTI_GET_ROWS,
    SCAN_ROWS,
    THREADS,
    Dataset,
    Row,
    T,
    chunks,
    drain,
)
from .store import Store

# name -> unit, in the order they run. Rates are better high, the rest low.
WORKLOADS = {
    "load": "rows/s",
    "disk": "MB",
    "open": "ms",
    "get_row": "ops/s",
    "get_column": "ops/s",
    "get_100": "rows/s",
    "get_missing": "ops/s",
    "scan_50": "scans/s",
    "scan_all": "rows/s",
    "put": "ops/s",
    "update": "ops/s",
    "increment": "ops/s",
    "put_fsync": "ops/s",
    "put_fsync_8": "ops/s",
}
UNSYNCED_WRITES = ("put", "update", "increment")
SYNCED_WRITES = ("put_fsync", "put_fsync_8")

Trial = Callable[[Store], float]


def rate(run: Callable[[T], object], work: Iterable[tuple[int, T]], seconds: float) -> float:
    """Run (operation count, piece) pairs until time or work runs out; return ops/s."""
    done = 0
    start = now = time.perf_counter()
    for count, piece in work:
        run(piece)
        done += count
        now = time.perf_counter()
        if now - start >= seconds:
            break
    return done / (now - start)


def pieces(items: Sequence[T], size: int) -> list[tuple[int, Sequence[T]]]:
    return [(len(piece), piece) for piece in chunks(items, size)]


def each(method: str, *arguments: Sequence[object], seconds: float, size: int = 250) -> Trial:
    """A trial that calls a store's method once per position in `arguments`."""
    parts = zip(*(chunks(argument, size) for argument in arguments), strict=True)
    work = [(len(part[0]), part) for part in parts]

    def trial(store: Store) -> float:
        call = getattr(store, method)
        return rate(lambda part: drain(map(call, *part)), work, seconds)

    return trial


def make_trial(name: str, data: Dataset, seconds: float) -> Trial:
    """Generate one repeat's inputs, which every store then gets."""
    count = max(1000, int(seconds * 500_000))  # a faster store just finishes early
    if name == "get_row":
        return each("row", data.random_keys(count), seconds=seconds)
    if name == "get_missing":
        return each("row", data.random_keys(count, present=False), seconds=seconds)
    if name == "get_column":
        columns = data.rng.choices(data.columns, k=count)
        return each("column", data.random_keys(count), columns, seconds=seconds)
    if name == "get_100":
        groups = pieces(data.random_keys(count), MULTI_GET_ROWS)
        return lambda store: rate(store.rows, groups, seconds)
    if name == "scan_50":
        starts = [(1, key) for key in data.random_keys(count // 5)]
        return lambda store: rate(lambda key: drain(store.scan(key, SCAN_ROWS)), starts, seconds)
    if name == "scan_all":  # whole passes only, so this may overrun its time
        passes = [(len(data.rows), None)] * 1000
        return lambda store: rate(lambda key: drain(store.scan(key, None)), passes, seconds)
    if name == "put":
        return each("put", *zip(*data.new_rows(count), strict=True), seconds=seconds)
    if name == "update":
        changes = [{column: data.value()} for column in data.rng.choices(data.columns, k=1000)]
        cells = list(islice(cycle(changes), count))
        return each("update", data.random_keys(count), cells, seconds=seconds)
    if name == "increment":
        keys = data.rng.choices([key for key, _ in data.rows[:COUNTERS]], k=count)
        return each("increment", keys, [COUNTER_COLUMN] * count, seconds=seconds)
    threads = {"put_fsync": 1, "put_fsync_8": THREADS}[name]
    rows = data.new_rows(count // 2)
    return lambda store: threaded_puts(store, rows, threads, seconds)


def threaded_puts(store: Store, rows: Sequence[Row], threads: int, seconds: float) -> float:
    def worker(share: Sequence[Row]) -> int:
        done = 0
        for key, cells in share:
            store.put(key, cells)
            done += 1
            if time.perf_counter() - start >= seconds:
                break
        return done

    shares = [rows[i::threads] for i in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        return sum(pool.map(worker, shares)) / (time.perf_counter() - start)
