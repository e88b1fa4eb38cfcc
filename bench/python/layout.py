"""How rows are laid out in a store of plain keys and values."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from operator import itemgetter

from .data import (
    KEY_BYTES,
    Cells,
    Row,
)
from .store import Store

MAX_TIMESTAMP = (1 << 63) - 1
MARSHAL_VERSION = 2  # no back-references, which makes it the quickest

# A cell's key is row + column + NUL + inverted timestamp, so the newest version
# sorts first. Indexing with a ready-made slice is quicker than building one.
ROW_PART = slice(KEY_BYTES)
COLUMN_PART = slice(KEY_BYTES, -9)
COUNTER_SUFFIX = bytes(9)
by_key = itemgetter(0)


def version_suffix() -> bytes:
    return (MAX_TIMESTAMP - time.time_ns()).to_bytes(9, "big")


def plus_one(old: bytes | None) -> tuple[int, bytes]:
    count = int.from_bytes(old, "big") + 1 if old else 1
    return count, count.to_bytes(8, "big")


def group_cells(entries: Iterable[tuple[bytes, bytes]]) -> Iterator[Row]:
    """Turn sorted cell entries into rows that hold each column's newest value."""
    row: bytes | None = None
    cells: Cells = {}
    for key, value in entries:
        if key[ROW_PART] == row:
            cells.setdefault(key[COLUMN_PART], value)
        else:
            if row is not None:
                yield row, cells
            row, cells = key[ROW_PART], {key[COLUMN_PART]: value}
    if row is not None:
        yield row, cells


class WholeRow(Store):
    """For layouts with one entry per row: read the row, and write all of it back."""

    def column(self, key: bytes, column: bytes) -> Cells:
        value = self.row(key).get(column)
        return {} if value is None else {column: value}

    def update(self, key: bytes, cells: Cells) -> None:
        self.put(key, self.row(key) | cells)

    def increment(self, key: bytes, column: bytes) -> int:
        cells = self.row(key)
        count, cells[column] = plus_one(cells.get(column))
        self.put(key, cells)
        return count
