"""Calls with HBase's replies, one pair a line, so that `make test` can compare without HBase."""

import ast
import gzip
from pathlib import Path

from oracle.calls import agree

PATH = Path(__file__).with_name("recorded.txt.gz")


def save(pairs):
    text = "".join(f"{pair!r}\n" for pair in pairs)
    PATH.write_bytes(gzip.compress(text.encode(), mtime=0))


def load():
    return [
        ast.literal_eval(line) for line in gzip.decompress(PATH.read_bytes()).decode().splitlines()
    ]


def disagreements(server, pairs):
    """Makes each call, and describes the replies that are not HBase's."""
    found, opening = [], None
    for call, expected in pairs:
        reply = server.send(call)
        opening = call if reply == "opened" else opening
        if not agree(reply, expected):
            calls = [opening, call] if "last" in call[2].values() else [call]
            found.append(f"{calls}\n  HBase: {expected}\n  widerow: {reply}")
    return found
