"""A writer killed at random moments loses no acknowledged write and never shows half a row."""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import widerow

KILLS, KEYS = 50, 400
COLUMNS = [b"%s:%d" % (family, n) for family in (b"f", b"g") for n in range(3)]
NO_SOCKET = shutil.ignore_patterns("SOCKET")

# Write n rewrites all of row n % KEYS, in both families, and is reported once acknowledged.
WRITER = f"""
import itertools, os, sys, widerow
folder, durability, first = sys.argv[1:]
db = widerow.connect(folder, durability=durability, memstore_size=32 << 10)
table = db.create_table("t", dict(f=dict(max_versions=1), g=dict()), exist_ok=True)
for n in itertools.count(int(first)):
    table.put(b"%04d" % (n % {KEYS}), dict.fromkeys({COLUMNS}, b"%08d" % n * 20))
    stats = db.stats()
    os.write(1, b"%d %d %d\\n" % (n, stats["flushes"], stats["compactions"]))
"""


def kill_a_writer(folder, durability, first, rng):
    """Returns its last acknowledged write, and how many flushes and compactions it had done."""
    command = [sys.executable, "-c", WRITER, folder, durability, str(first)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        # Counted in writes, so that a slow machine flushes and compacts as often as a fast one.
        reports = [writer.stdout.readline() for _ in range(rng.randint(1, 150))]
        time.sleep(rng.uniform(0, 0.01))
        writer.kill()
        reports += writer.stdout.readlines()
    assert writer.returncode == -9
    return map(int, reports[-1].split())


def test_fifty_kills(tmp_path):
    rng = random.Random(1)
    written = flushes = compactions = unfinished = 0
    for kill in range(KILLS):
        durability = ("disk", "process")[kill % 2]
        last, flushed, compacted = kill_a_writer(tmp_path, durability, written, rng)
        flushes, compactions = flushes + flushed, compactions + compacted

        # A copy, so that the next writer too starts with a recovery.
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(tmp_path, copy, ignore=NO_SOCKET, dirs_exist_ok=True)
            with widerow.connect(copy) as db:
                # Recovery removes the files of a flush or compaction that was under way.
                unfinished += any(
                    not Path(copy, it.name).exists() for it in tmp_path.glob("*.rows")
                )
                rows = dict(db.table("t").scan())
        written = 1 + max(int(cells[COLUMNS[0]][:8]) for cells in rows.values())
        assert written - 1 in (last, last + 1)
        assert rows == {
            b"%04d" % (n % KEYS): dict.fromkeys(COLUMNS, b"%08d" % n * 20)
            for n in range(max(0, written - KEYS), written)
        }
    print(f"{written=} {flushes=} {compactions=} {unfinished=}")
    assert flushes > KILLS
    assert compactions > 0
    assert unfinished > 0
