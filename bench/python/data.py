"""The shapes of data, and seeded inputs made from them."""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
Cells = dict[bytes, bytes]
Row = tuple[bytes, Cells]

KEY_BYTES = 16
BATCH_ROWS = 1000
MULTI_GET_ROWS = 100
SCAN_ROWS = 50
THREADS = 8
COUNTERS = 1000
COUNTER_COLUMN = b"f:n"


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    value_bytes: int
    sequential: bool


SHAPES = {
    "wide": Shape(rows=200_000, columns=10, value_bytes=100, sequential=False),
    "timeseries": Shape(rows=1_000_000, columns=3, value_bytes=8, sequential=True),
}


class Dataset:
    """The rows to load, and seeded inputs for the other workloads."""

    def __init__(self, shape: Shape, seed: int) -> None:
        self.shape = shape
        self.rng = random.Random(seed)
        self.columns = [b"f:c%02d" % i for i in range(shape.columns)]
        self._salt = self.rng.getrandbits(64)
        self._next = shape.rows
        self.rows: list[Row] = [
            (self.key(2 * i), {column: self.value() for column in self.columns})
            for i in range(shape.rows)
        ]

    def key(self, number: int) -> bytes:
        """Even numbers name rows; odd ones name the gaps between them."""
        if self.shape.sequential:
            return b"%016d" % number
        x = (number + self._salt) * 0x9E3779B97F4A7C15 % 2**64  # a bijection
        return b"%016x" % ((x ^ x >> 32) * 0xBF58476D1CE4E5B9 % 2**64)

    def value(self) -> bytes:
        """Half zeros, half noise: compresses to about half."""
        size = self.shape.value_bytes
        return self.rng.randbytes(size // 2).rjust(size, b"\0")

    def random_keys(self, count: int, *, present: bool = True) -> list[bytes]:
        numbers = self.rng.choices(range(self.shape.rows), k=count)
        return [self.key(2 * n + (not present)) for n in numbers]

    def new_rows(self, count: int) -> list[Row]:
        """Rows under keys never handed out before, reusing the loaded values."""
        numbers = range(self._next, self._next + count)
        self._next += count
        return [(self.key(2 * n), self.rows[n % len(self.rows)][1]) for n in numbers]


def chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[i : i + size] for i in range(0, len(items), size)]


def drain(items: Iterable[object]) -> None:
    deque(items, maxlen=0)
