"""How the engine holds up at size: long loads, a million-column row and a churned queue.

Run it with the release wheel, on a quiet machine: `make bench-scale`.
"""

from __future__ import annotations

import argparse
import multiprocessing
import random
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import widerow

COLUMNS = [b"f:c%02d" % n for n in range(10)]
VALUE_BYTES = 100
BATCH_ROWS = 1000


def load(megabytes: int) -> tuple[float, float, int]:
    """Loads rows under hashed keys at default settings: MB/s, peak resident MB and regions."""
    rng = random.Random(1)
    # Half noise, half zeros, and too many to repeat within a block.
    rows = [
        {column: rng.randbytes(VALUE_BYTES // 2).rjust(VALUE_BYTES, b"\0") for column in COLUMNS}
        for _ in range(10_007)
    ]
    count = megabytes * 1_000_000 // (len(COLUMNS) * VALUE_BYTES)
    with tempfile.TemporaryDirectory() as folder, widerow.connect(folder) as db:
        table = db.create_table("t", {"f": {}})
        start = time.perf_counter()
        for first in range(0, count, BATCH_ROWS):
            with table.batch() as batch:
                for n in range(first, first + BATCH_ROWS):
                    batch.put(b"%016x" % (n * 0x9E3779B97F4A7C15 % 2**64), rows[n % len(rows)])
        rate = megabytes / (time.perf_counter() - start)
        assert table.count() == count
        return rate, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000, len(table.regions())


def loads(megabytes: int) -> None:
    rates = []
    for size in (megabytes // 10, megabytes):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            rate, resident, regions = fresh.submit(load, size).result()
        rates.append(rate)
        print(f"load {size} MB: {rate:.0f} MB/s, {resident:.0f} MB resident, {regions} regions")
    print(f"  the larger load runs at {rates[1] / rates[0]:.2f} of the smaller's rate")


def microseconds(call: Callable[[int], object], count: int = 20_000) -> float:
    """The median, over five rounds, of the mean time of a call. Each gets a new number."""
    rounds = []
    for first in range(0, 5 * count, count):
        start = time.perf_counter()
        for n in range(first, first + count):
            call(n)
        rounds.append((time.perf_counter() - start) / count * 1e6)
    return statistics.median(rounds)


def compare(what: str, small: float, large: float) -> None:
    print(f"{what}: {large:.2f} us against {small:.2f} us, {large / small:.2f}x")


def wide_row(width: int) -> None:
    names = [b"f:%016x" % (n * 0x9E3779B97F4A7C15 % 2**64) for n in range(width + 200_000)]
    with (
        tempfile.TemporaryDirectory() as folder,
        widerow.connect(folder, durability="process") as db,
    ):
        table = db.create_table("t", {"f": {}})
        table.put(b"small", dict.fromkeys(names[:20], b"12345678"))
        for first in range(0, width, 1000):
            table.put(b"wide", dict.fromkeys(names[first : first + 1000], b"12345678"))
        starts = sorted(names[:20])[:10]

        def mixed(row: bytes, n: int) -> None:
            table.put(row, {names[n % (20 if row == b"small" else width)]: b"12345678"})
            after = starts[n % 10] if row == b"small" else names[n]
            table.row(row, column_after=after, column_limit=10)

        def slices(state: str) -> None:
            compare(
                f"ten columns of a row of {width}, {state}",
                microseconds(
                    lambda n: table.row(b"small", column_after=starts[n % 10], column_limit=10)
                ),
                microseconds(lambda n: table.row(b"wide", column_after=names[n], column_limit=10)),
            )

        slices("as loaded")
        keys = [b"small%d" % (n // 10) for n in range(100_000)]
        compare(
            f"a new column in a row of {width}",
            microseconds(lambda n: table.put(keys[n], {names[width + n]: b"12345678"})),
            microseconds(lambda n: table.put(b"wide", {names[width + n]: b"12345678"})),
        )
        slices("after those single puts")
        compare(
            f"a put and then ten columns, in a row of {width}",
            microseconds(lambda n: mixed(b"small", n)),
            microseconds(lambda n: mixed(b"wide", n)),
        )
        table.compact(major=True)
        slices("compacted")


def queue(jobs: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        widerow.connect(folder, durability="process") as db,
    ):
        table = db.create_table("t", {"f": {}})
        backlog, job = 100, {b"f:job": bytes(100)}

        def head(_: int) -> None:
            assert len(list(table.scan(limit=1))) == 1

        for n in range(backlog):
            table.put(b"%012d" % n, job)
        fresh = microseconds(head)
        for n in range(jobs):
            table.put(b"%012d" % (n + backlog), job)
            table.delete(b"%012d" % n)
        first = microseconds(head, count=1)
        compare(f"the head of a queue after {jobs} inserts and deletes", fresh, microseconds(head))
        print(f"  each of the first five reads took about {first / 1000:.1f} ms")


def main() -> None:
    cases = {
        "load": lambda: loads(5000),
        "wide": lambda: wide_row(1_000_000),
        "queue": lambda: queue(1_000_000),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="|".join(cases), default=list(cases))
    for name in parser.parse_args().cases:
        cases[name]()


if __name__ == "__main__":
    main()
