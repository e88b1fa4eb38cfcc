"""Long calls let other threads run, and stop for Ctrl-C or a cancelled task."""

import asyncio
import contextlib
import os
import signal
import threading
import time

import pytest
import widerow
from widerow import aio, filters

ROWS = 4000
# It matches nothing, and takes many seconds to find that out.
SLOW = filters.any_of(filters.value("=", filters.contains(f"absent {n}")) for n in range(2000))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    with widerow.connect(tmp_path_factory.mktemp("slow"), durability="process") as db:
        table = db.create_table("t", {"f": {"compression": "zstd"}})
        with table.batch() as batch:
            for n in range(ROWS):
                batch.put(b"%05d" % n, {b"f:%d" % column: b"value" for column in range(20)})
        yield table


@contextlib.contextmanager
def ctrl_c_after(seconds):
    """The sender is a Python thread, so it runs only if the call releases the GIL."""
    timer = threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


@pytest.mark.parametrize(
    "call", [lambda t: t.count(filter=SLOW), lambda t: list(t.scan(filter=SLOW))]
)
def test_ctrl_c_stops_a_read(table, call):
    finished = []
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.3):
        finished.extend(map(call, [table]))
    assert finished == []
    assert table.count() == ROWS


def test_ctrl_c_stops_a_compaction(tmp_path):
    with widerow.connect(tmp_path, durability="process") as db:
        table = db.create_table("t", {"f": {"compression": "zstd"}})
        with table.batch() as batch:
            for n in range(30_000):
                batch.put(b"%05d" % n, {b"f:a": os.urandom(500).hex()})
        table.flush()
        table.delete(b"00000")
        with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.05):
            table.compact(major=True)
        assert db.stats()["compactions"] == 0
        assert table.count() == 29_999


def test_a_handler_that_does_not_raise_lets_the_call_finish(table):
    seen = []
    before = signal.signal(signal.SIGINT, lambda *_: seen.append(table.exists(b"00000")))
    try:
        with ctrl_c_after(0.05):
            rows = table.count(row_stop=b"00100", filter=SLOW | filters.prefix("0001"))
            while not seen:
                time.sleep(0.01)
    finally:
        signal.signal(signal.SIGINT, before)
    assert (rows, seen) == (10, [True])


def test_cancelling_a_task_stops_its_work(table):
    async def scan(table):
        return [row async for row in table.scan(filter=SLOW)]

    async def main():
        for work in (aio.Table(table).count(filter=SLOW), scan(aio.Table(table))):
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(work, 0.2)

    asyncio.run(main())
    for _ in range(10):
        used = time.process_time()
        time.sleep(0.2)
        if time.process_time() - used < 0.01:
            break
    else:
        pytest.fail("the workers are still busy")
    assert table.count() == ROWS
