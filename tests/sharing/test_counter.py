"""Processes in several languages add to one counter while its owners come and go.

Each program in counters/ takes FOLDER TIMES close|exit. It opens the folder, prints a newline,
waits for its input to end, and then adds 1 that many times. It prints + for each acknowledged
write and ? for each unknown outcome, and fails on any other error.
"""

import contextlib
import itertools
import subprocess
import sys
import time
from pathlib import Path

import pytest
import widerow

COUNTERS = Path(__file__).with_name("counters")


@pytest.fixture(scope="module")
def programs(require, root, tmp_path_factory):
    in_c = tmp_path_factory.mktemp("counter") / "counter"
    library = [f"-I{root}/bindings-c/include", root / "target/debug/libwiderow_c.a"]
    command = [require("cc"), COUNTERS / "counter.c", *library, "-lpthread", "-ldl", "-lm"]
    subprocess.run([*command, "-o", in_c], check=True)
    in_node = [require("node", "nodejs"), COUNTERS / "counter.js"]
    return [[sys.executable, COUNTERS / "counter.py"], in_node, [in_c]]


@contextlib.contextmanager
def counting(programs, folder, first, times):
    """Runs a process for each of `times`, and gives each one's output file."""
    outputs = {}
    languages = itertools.islice(itertools.cycle(programs), first, None)
    try:
        for number, (program, count) in enumerate(zip(languages, times, strict=False)):
            output = folder.with_name(f"output-{first}-{number}")
            command = [*program, folder, str(count), ("close", "exit")[(first + number) % 2]]
            with output.open("w") as file:
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=file)
            outputs[process] = output
            while not output.stat().st_size:
                assert process.poll() is None
                time.sleep(0.005)
        for process in outputs:
            process.stdin.close()
        yield outputs
    finally:
        for process in outputs:
            process.kill()
            process.wait()


def total(folder):
    with widerow.connect(folder) as db:
        return db.table("t").counter_get("n", "f:n")


def test_the_total_is_exact_while_owners_exit(programs, folder):
    times = [300 * number for number in range(1, 7)]
    for first in range(3):
        with counting(programs, folder, first, times) as outputs:
            assert [process.wait() for process in outputs] == [0] * len(times)
            assert [file.read_text().strip() for file in outputs.values()] == [
                "+" * n for n in times
            ]
    assert total(folder) == 3 * sum(times)


def test_killed_owners_lose_nothing_that_was_acknowledged(programs, folder, owner_of):
    printed, kills = "", 0
    for first in range(3):
        with counting(programs, folder, first, [10**9] * 6) as outputs:
            alive = {process.pid: process for process in outputs}
            while alive:
                time.sleep(0.05)
                assert all(process.poll() is None for process in alive.values())
                if owner := alive.pop(owner_of(folder), None):
                    owner.kill()
                    owner.wait()
                    kills += 1
            printed += "".join(file.read_text() for file in outputs.values())
    acknowledged, unknown = printed.count("+"), printed.count("?")
    print(f"{kills=} {acknowledged=} {unknown=} total={total(folder)}")
    # A kill leaves at most one write in doubt for each survivor, and one of the victim's own.
    assert unknown <= 3 * (5 + 4 + 3 + 2 + 1)
    assert 0 < acknowledged <= total(folder) <= acknowledged + unknown + kills
