"""Runs the Ruby, C++ and Java examples, which Apache's Thrift compiler generates from our IDL."""

import contextlib
import subprocess
import time

import pytest
import widerow

ROWS = 200
EXAMPLES = ["ruby", "cpp", "java"]
GUESTS = ["python", *EXAMPLES]
PREFIX = b"\xff\x00"


@pytest.fixture(scope="module")
def start(root, require):
    """`with start(language, port, guests) as process:` runs an example, built beforehand."""
    require("thrift", "thrift-compiler")
    require("ruby", "ruby-thrift")
    require("g++")
    require("/usr/include/thrift/Thrift.h", "libthrift-dev and libboost-dev")
    require("mvn", "maven")

    def make(language):
        return ["make", "--silent", "--directory", root / "examples" / f"thrift-{language}"]

    builds = [subprocess.Popen(make(language)) for language in EXAMPLES]
    assert [build.wait() for build in builds] == [0] * len(builds)

    def start(language, port, guests):
        command = [*make(language), "run", f"ARGS=127.0.0.1 {port} {ROWS} {guests}"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    return start


def keys(guest):
    return [PREFIX + guest.encode() + number.to_bytes(4, "big") for number in range(ROWS)]


def assert_prints_entries(process, guests):
    entries = [f"{key.hex()} {key[::-1].hex()}" for guest in sorted(guests) for key in keys(guest)]
    output, _ = process.communicate(timeout=120)
    assert output.splitlines() == [*entries, f"entries {len(entries)}"]
    assert process.returncode == 0


def meet(table, counter, others):
    table.counter_inc(b"totals", counter)
    while table.counter_get(b"totals", counter) < len(GUESTS):
        assert not any(other.poll() for other in others), "an example failed"
        time.sleep(0.005)


@pytest.mark.parametrize("language", EXAMPLES)
def test_each_example_runs_alone_on_an_empty_store(start, served, language):
    assert_prints_entries(start(language, served.port, 1), [language])


def test_four_languages_share_one_embedded_store(start, tmp_path):
    # The store closes first, which ends any example that a failure has left waiting.
    with contextlib.ExitStack() as processes, widerow.connect(tmp_path / "data") as db:
        table = db.create_table("guestbook", {"entry": {}, "count": {}})
        port = db.serve(thrift="127.0.0.1:0").thrift_port
        others = [processes.enter_context(start(name, port, len(GUESTS))) for name in EXAMPLES]

        meet(table, b"count:arrived", others)
        for key in keys("python"):
            table.put(key, {b"entry:note": key[::-1]})
            table.counter_inc(b"totals", b"count:entries")
        meet(table, b"count:finished", others)

        for other in others:
            assert_prints_entries(other, GUESTS)
        assert list(table.scan(row_prefix=PREFIX)) == [
            (key, {b"entry:note": key[::-1]}) for guest in sorted(GUESTS) for key in keys(guest)
        ]
        assert table.counter_get(b"totals", b"count:entries") == ROWS * len(GUESTS)
