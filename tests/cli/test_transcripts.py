"""Runs each file in transcripts/ against the real command, on a folder and through a server.

A transcript is a list of steps, which share one scratch folder:

    ## A comment.
    $ shell db -n          the arguments of `widerow`; `db` is the store
    list                   standard input
    ----
    TABLE                  standard output, then standard error, then any exit status but 0

`$ file NAME` writes its input to a file, and `$ cat NAME` prints one. Bytes that do not show are
written <TAB>, <CR>, <BOM> or <xE9>. `REWRITE=1` replaces the expected output with the actual.
"""

import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest

TRANSCRIPTS = sorted((Path(__file__).parent / "transcripts").glob("*.txt"))
STEP = re.compile(r"^\$ (.*)\n((?:.*\n)*?)----\n((?:(?!\$ |## ).*\n)*)", re.MULTILINE)
NAMED = {b"<TAB>": b"\t", b"<CR>": b"\r", b"<BOM>": b"\xef\xbb\xbf"}


def to_bytes(text):
    data = text.encode()
    for name, value in NAMED.items():
        data = data.replace(name, value)
    return re.sub(rb"<x([0-9A-F]{2})>", lambda byte: bytes.fromhex(byte[1].decode()), data)


def to_text(data):
    for name, value in NAMED.items():
        data = data.replace(value, name)
    text = data.decode(errors="surrogateescape")
    return re.sub("[\0-\t\v-\x1f\udc80-\udcff]", lambda c: f"<x{ord(c[0]) & 0xFF:02X}>", text)


def without_what_varies(text):
    """Fixed timestamps in transcripts are before 2026, so a later one came from the clock."""
    text = re.sub(r"^Took \d+\.\d{4} seconds$", "Took", text, flags=re.MULTILINE)
    text = re.sub(r"20(2[6-9]|[3-9]\d)-\d\d-\d\dT[\d:.]+", "<now>", text)
    text = re.sub(r'"timestamp":(\d{13})\b', hide_if_recent, text)
    text = re.sub(r"^widerow \d\S*, on .*$", "widerow <version>, on db", text, flags=re.MULTILINE)
    return re.sub(r"ENCODED => '\w+'(.*) SIZE => '.*'", r"ENCODED => <id>\1 SIZE => <size>", text)


def hide_if_recent(stamp):
    return '"timestamp":<now>' if abs(int(stamp[1]) / 1000 - time.time()) < 3600 else stamp[0]


def run(binary, folder, target, command, given):
    arguments = [target if word == "db" else word for word in shlex.split(command)]
    if arguments[0] == "file":
        (folder / arguments[1]).write_bytes(to_bytes(given))
        return ""
    if arguments[0] == "cat":
        return to_text((folder / arguments[1]).read_bytes())
    done = subprocess.run(
        [binary, *arguments],
        input=to_bytes(given),
        capture_output=True,
        cwd=folder,
        env={**os.environ, "TZ": "UTC", "USER": "tester"},
    )
    status = f"[exit {done.returncode}]\n" if done.returncode else ""
    return without_what_varies(to_text(done.stdout + done.stderr)) + status


def replay(binary, folder, target, transcript):
    def step(found):
        output = run(binary, folder, target, found[1], found[2])
        return f"$ {found[1]}\n{found[2]}----\n{output}\n"

    replayed, steps = STEP.subn(step, transcript)
    assert steps == len(re.findall(r"^\$ ", transcript, re.MULTILINE)), "a step lacks its ----"
    return replayed.rstrip("\n") + "\n"


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_on_a_folder(widerow_binary, tmp_path, path):
    replayed = replay(widerow_binary, tmp_path, "db", path.read_text())
    if os.environ.get("REWRITE"):
        path.write_text(replayed)
    assert replayed == path.read_text()


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_through_a_server(widerow_binary, served, tmp_path, path):
    assert replay(widerow_binary, tmp_path, served.target, path.read_text()) == path.read_text()
