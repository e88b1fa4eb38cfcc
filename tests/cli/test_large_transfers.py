"""Imports that span several chunks, and exports that are cut short."""

import base64
import json
import random
import re
import signal
import subprocess
import time

import pytest

ROWS = 10_000
VALUE = "x" * 1000


def csv_of(keys):
    return "key,d:a\n" + "".join(f"{key},{VALUE}\n" for key in keys)


def keys_in(cli):
    lines = cli("export", "db", "t", "--format=csv", "--filter=KeyOnlyFilter()").stdout.split()
    return [line.decode().rstrip(",") for line in lines[1:]]


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_duplicate_is_found_chunks_later_and_the_import_can_go_on(cli, shuffled):
    keys = [f"k{number:05}" for number in range(ROWS)]
    if shuffled:
        random.Random(1).shuffle(keys)
    given = csv_of([*keys, keys[0]]).encode()
    error = cli("import", "db", "t", "-", given=given, status=1).stderr.decode()
    assert f'line {ROWS + 2}: the key "{keys[0]}" is already in the table' in error
    written, next_line = re.search(r"written: ([\d,]+) rows.*--from-line (\d+)", error).groups()
    assert keys_in(cli) == sorted(keys[: int(written.replace(",", ""))])

    options = ["--from-line", next_line, "--on-duplicate", "skip"]
    assert b"skipped 1 row " in cli("import", "db", "t", "-", *options, given=given).stderr
    assert keys_in(cli) == sorted(keys)


def test_ctrl_c_says_what_was_written(cli, widerow_binary, served):
    command = [widerow_binary, "import", served.target, "t", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(csv_of(range(ROWS)).encode())
        process.stdin.flush()
        while b"does exist" not in cli("shell", served.target, "-n", given=b"exists 't'").stdout:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        error = process.stderr.read().decode()
    assert process.returncode == 1
    written = re.search(r"interrupted\nAlready written: ([\d,]+) rows", error)[1].replace(",", "")
    counted = cli("shell", served.target, "-n", given=b"count 't', 1000000").stdout.decode()
    assert counted.startswith(f"{written} row(s)")


def as_json(data):
    return {"base64": base64.b64encode(data).decode()}


def as_bytes(value):
    return value.encode() if isinstance(value, str) else base64.b64decode(value["base64"])


def cells_of(lines):
    return [
        (as_bytes(row["key"]), as_bytes(c["column"]), c["timestamp"], as_bytes(c["value"]))
        for row in map(json.loads, lines)
        for c in row["cells"]
    ]


def test_json_lines_round_trip_any_bytes_and_versions(cli):
    chance = random.Random(7)

    def data(least):
        pieces = [b"a", b"\0", b"\xff", b":", b'"', b"\\", b"\n", "é\ufeff".encode(), b"\x1b"]
        return b"".join(chance.choices(pieces, k=chance.randint(least, 4)))

    lines = []
    for key in sorted({data(1) for _ in range(300)}):
        columns = sorted({(chance.choice([b"a", b"a-", b"\xfe"]), data(0)) for _ in range(4)})
        cells = [
            {"column": as_json(b":".join(column)), "timestamp": stamp, "value": as_json(data(0))}
            for column in columns
            for stamp in sorted(chance.choices([2**63 - 2, 5, 4, 0], k=chance.randint(1, 7)))[::-1]
        ]
        lines.append(json.dumps({"key": as_json(key), "cells": cells}))
    cli("import", "db", "t", "-", given="\n".join(lines).encode())
    exported = cli("export", "db", "t").stdout
    assert cells_of(exported.splitlines()) == cells_of(lines)
    assert b"\x1b" not in exported
    cli("import", "db", "again", "-", given=exported)
    assert cli("export", "db", "again").stdout == exported


def test_later_chunks_may_bring_families_and_versions(cli):
    def line(key, column, versions):
        cells = [{"column": column, "timestamp": n, "value": VALUE} for n in range(versions, 0, -1)]
        return json.dumps({"key": key, "cells": cells})

    lines = [line(f"k{number:05}", "a:x", 1) for number in range(ROWS // 2)]
    lines += [line("y", "a:x", 9), line("z", "b:x", 5)]
    cli("import", "db", "t", "-", given="\n".join(lines).encode())
    assert cells_of(cli("export", "db", "t").stdout.splitlines()) == cells_of(lines)


def test_a_very_wide_row_takes_several_lines_and_is_one_row(cli):
    script = f"create 't', 'd'; for i in 10..27 do put 't', 'r', \"d:#{{i}}\", '{VALUE * 1000}' end"
    cli("shell", "db", "-n", given=script.encode())
    exported = cli("export", "db", "t").stdout
    assert [json.loads(line).get("continued") for line in exported.splitlines()] == [None, True]
    done = cli("import", "db", "t", "-", "--on-duplicate=replace", given=exported)
    assert done.stdout == b"imported 1 row (18 cells) into t\n"
    assert cli("export", "db", "t").stdout == exported


@pytest.mark.parametrize(
    ("arguments", "status"), [(["export", "db", "t"], 0), (["shell", "db", "-n", "scan.rb"], 141)]
)
def test_a_closed_pipe_ends_the_output_quietly(cli, widerow_binary, tmp_path, arguments, status):
    cli("import", "db", "t", "-", given=csv_of(range(1000)).encode())
    (tmp_path / "scan.rb").write_text("scan 't'")
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([widerow_binary, *arguments], cwd=tmp_path, **pipes) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == status


def test_a_mistyped_name_leaves_nothing_behind(cli, tmp_path):
    cli("export", "absent", "t", "out.csv", status=1)
    cli("import", "db", "t", "absent.csv", status=1)
    assert list(tmp_path.iterdir()) == []
