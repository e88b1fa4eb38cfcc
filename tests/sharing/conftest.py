"""Other processes for the tests to direct."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
import widerow


class Peer:
    """A Python process with `db` open on a folder, and its table `t` as `table`."""

    def __init__(self, folder, **options):
        command = [sys.executable, Path(__file__).with_name("peer.py")]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.pid = self.process.pid
        self.send(f"db = widerow.connect({str(folder)!r}, **{options}); table = db.table('t')")
        self.opened = self.answer()

    def send(self, code):
        print(repr(code), file=self.process.stdin, flush=True)

    def answer(self):
        return ast.literal_eval(self.process.stdout.readline())

    def __call__(self, code):
        """The value of the code's last expression, or a widerow error as `Kind: message`."""
        self.send(code)
        return self.answer()

    def exit(self):
        self.process.stdin.close()
        assert self.process.wait(60) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def folder(tmp_path):
    """A store that nobody has open, with the table `t` and its family `f`."""
    with widerow.connect(tmp_path / "data") as db:
        db.create_table("t", {"f": {}})
    return tmp_path / "data"


@pytest.fixture
def owner_of():
    """`owner_of(folder)` gives the pid of the process that owns it, or that last did."""

    def owner_of(folder):
        try:
            return int((folder / "OWNER").read_text())
        except (FileNotFoundError, ValueError):
            return None

    return owner_of


@pytest.fixture
def start():
    """`start(folder, **options)` gives a `Peer`, which is killed after the test."""
    peers = []

    def start(folder, **options):
        peers.append(Peer(folder, **options))
        return peers[-1]

    yield start
    for peer in peers:
        with peer.process:
            peer.kill()
