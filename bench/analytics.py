"""Index lookups against filtered scans, and three ways from a table to a dataframe.

Run it with the release wheel, on a quiet machine: `make bench-analytics`.
"""

from __future__ import annotations

import argparse
import multiprocessing
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import happybase
import pandas
import pyarrow
import widerow

ROWS_PER_CITY = 10
STREAM_BUDGET = 16 << 20


def timed(call: Callable[[], object], rounds: int = 3) -> tuple[float, object]:
    """The median time in seconds, and the last result."""
    times = []
    for _ in range(rounds):
        result = None
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def load(db: widerow.Connection, rows: int) -> widerow.Table:
    rng = random.Random(1)
    columns = {
        "id": [f"{n:09}" for n in range(rows)],
        "city": [f"city {rng.randrange(rows // ROWS_PER_CITY)}" for _ in range(rows)],
        "year": [str(rng.randrange(1900, 2000)) for _ in range(rows)],
        "temp": [rng.randrange(-300, 400) for _ in range(rows)],
        "quality": [rng.randrange(10) for _ in range(rows)],
    }
    table = db.create_table("t", {"w": {}})
    table.put_arrow(pyarrow.table(columns), key="id", family="w")
    table.flush()
    return table


def frame_from_rows(rows) -> pandas.DataFrame:
    records = [
        (
            key.decode(),
            row[b"w:city"].decode(),
            int.from_bytes(row[b"w:quality"], "big", signed=True),
            int.from_bytes(row[b"w:temp"], "big", signed=True),
            row[b"w:year"].decode(),
        )
        for key, row in rows
    ]
    return pandas.DataFrame(records, columns=["id", "w:city", "w:quality", "w:temp", "w:year"])


def dataframes(db: widerow.Connection, table: widerow.Table, rows: int) -> None:
    types = table.column_types()
    arrow, expected = timed(lambda: table.to_pandas(types))
    print(f"dataframe of {rows} rows: to_pandas with named columns {arrow * 1000:.0f} ms")
    with db.serve(thrift="127.0.0.1:0") as server:
        remote = happybase.Connection("127.0.0.1", server.thrift_port).table("t")
        for name, rounds, build in [
            ("to_pandas with no arguments", 3, table.to_pandas),
            ("from scan() rows", 3, lambda: frame_from_rows(table.scan())),
            ("through happybase", 1, lambda: frame_from_rows(remote.scan())),
        ]:
            seconds, frame = timed(build, rounds)
            assert all(frame[name].tolist() == expected[name].tolist() for name in expected)
            print(f"  {name}: {seconds * 1000:.0f} ms, {seconds / arrow:.1f} times as long")


def lookups(table: widerow.Table, rows: int) -> None:
    build, _ = timed(lambda: table.create_index("by_city", "w:city"), 1)
    condition = "SingleColumnValueFilter('w', 'city', =, 'binary:city 7')"
    scan, expected = timed(lambda: list(table.scan(filter=condition)))
    assert expected and list(table.lookup("by_city", "city 7")) == expected
    cities = random.Random(2).choices(range(rows // ROWS_PER_CITY), k=201)
    lookup, _ = timed(lambda: list(table.lookup("by_city", f"city {cities.pop()}")), len(cities))
    print(f"about {ROWS_PER_CITY} of {rows} rows: lookup {lookup * 1e6:.0f} us")
    print(f"  filtered scan: {scan * 1000:.1f} ms, {scan / lookup:.0f} times as long")
    print(f"  building the index: {build:.2f} s")


def resident_megabytes() -> float:
    """Now, and without mapped files. The kernel's own peak would include the parent's."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1000


def stream(folder: str) -> tuple[float, float]:
    """The megabytes read, and the most that the process grew by."""
    before = peak = resident_megabytes()
    size = 0
    with widerow.connect(folder, cache_size=STREAM_BUDGET, memstore_size=STREAM_BUDGET) as db:
        for batch in pyarrow.RecordBatchReader.from_stream(db.table("t").to_arrow(["w:noise"])):
            size += batch.nbytes
            peak = max(peak, resident_megabytes())
    return size / 1e6, peak - before


def streaming(megabytes: int) -> None:
    rng = random.Random(3)
    with tempfile.TemporaryDirectory() as folder:
        with widerow.connect(folder, durability="process") as db:
            table = db.create_table("t", {"w": {}})
            with table.batch(batch_size=1000) as batch:
                for n in range(megabytes * 1000):
                    batch.put(b"%09d" % n, {b"w:noise": rng.randbytes(1000)})
            table.flush()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            size, growth = fresh.submit(stream, folder).result()
    budget = 2 * STREAM_BUDGET / 1e6
    print(f"streamed {size:.0f} MB with a budget of {budget:.1f} MB: memory grew {growth:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="for the lookup")
    parser.add_argument("--frame-rows", type=int, default=500_000)
    parser.add_argument("--megabytes", type=int, default=500, help="to stream")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, widerow.connect(folder) as db:
        lookups(load(db, options.rows), options.rows)
    with tempfile.TemporaryDirectory() as folder, widerow.connect(folder) as db:
        dataframes(db, load(db, options.frame_rows), options.frame_rows)
    streaming(options.megabytes)


if __name__ == "__main__":
    main()
