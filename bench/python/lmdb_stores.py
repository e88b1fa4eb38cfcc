"""LMDB, with an entry for each cell or for each row."""

from __future__ import annotations

import marshal
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import lmdb

from .data import (
    Cells,
    Row,
    Shape,
)
from .layout import (
    COLUMN_PART,
    COUNTER_SUFFIX,
    MARSHAL_VERSION,
    ROW_PART,
    WholeRow,
    by_key,
    group_cells,
    plus_one,
    version_suffix,
)
from .store import Durability, Store


class Lmdb(Store):
    """LMDB's options and housekeeping, shared by its two layouts."""

    def __init__(self, path: Path, durability: Durability, shape: Shape) -> None:
        self.path = path
        self.append = shape.sequential
        self.env = lmdb.open(
            str(path),
            map_size=1 << 35,
            sync=durability == "disk",
            writemap=durability == "process",
            meminit=False,
            max_spare_txns=1,
        )
        self.cursor: Any = None

    def open_cursor(self) -> Any:
        self.cursor = self.env.begin().cursor()
        return self.cursor

    def compact(self) -> None:
        copy = Path(tempfile.mkdtemp(dir=self.path.parent))
        self.env.copy(str(copy), compact=True)
        (copy / "data.mdb").replace(self.path / "data.mdb")
        copy.rmdir()

    def close(self) -> None:
        self.cursor = None
        self.env.close()


class LmdbCells(Lmdb):
    name, kind = "lmdb", "peer"

    def put(self, key: bytes, cells: Cells) -> None:
        self.cursor = None
        suffix = version_suffix()
        with self.env.begin(write=True) as txn:
            txn.cursor().putmulti([(key + c + suffix, v) for c, v in cells.items()])

    def put_batch(self, rows: Sequence[Row]) -> None:
        self.cursor = None
        suffix = version_suffix()
        rows = sorted(rows, key=by_key)
        entries = [(key + c + suffix, v) for key, cells in rows for c, v in cells.items()]
        with self.env.begin(write=True) as txn:
            txn.cursor().putmulti(entries, append=self.append)

    def update(self, key: bytes, cells: Cells) -> None:
        self.cursor = None
        suffix = version_suffix()
        with self.env.begin(write=True) as txn:
            for column, value in cells.items():
                txn.put(key + column + suffix, value)

    def increment(self, key: bytes, column: bytes) -> int:
        self.cursor = None
        cell = key + column + COUNTER_SUFFIX
        with self.env.begin(write=True) as txn:
            count, value = plus_one(txn.get(cell))
            txn.put(cell, value)
        return count

    def row(self, key: bytes) -> Cells:
        cursor = self.cursor or self.open_cursor()
        cells: Cells = {}
        if cursor.set_range(key):
            for cell, value in cursor:
                if cell[ROW_PART] != key:
                    break
                cells.setdefault(cell[COLUMN_PART], value)
        return cells

    def column(self, key: bytes, column: bytes) -> Cells:
        cursor = self.cursor or self.open_cursor()
        prefix = key + column
        if cursor.set_range(prefix) and cursor.key()[:-9] == prefix:
            return {column: cursor.value()}
        return {}

    def scan(self, start: bytes | None, limit: int | None) -> Iterator[Row]:
        cursor = self.cursor or self.open_cursor()
        return islice(group_cells(cursor if cursor.set_range(start or b"") else ()), limit)


class LmdbPacked(Lmdb, WholeRow):
    name, kind = "lmdb-packed", "reference"

    def put(self, key: bytes, cells: Cells) -> None:
        self.cursor = None
        with self.env.begin(write=True) as txn:
            txn.put(key, marshal.dumps(cells, MARSHAL_VERSION))

    def put_batch(self, rows: Sequence[Row]) -> None:
        self.cursor = None
        rows = sorted(rows, key=by_key)
        entries = [(key, marshal.dumps(cells, MARSHAL_VERSION)) for key, cells in rows]
        with self.env.begin(write=True) as txn:
            txn.cursor().putmulti(entries, append=self.append)

    def row(self, key: bytes) -> Cells:
        packed = (self.cursor or self.open_cursor()).get(key)
        return marshal.loads(packed) if packed else {}

    def scan(self, start: bytes | None, limit: int | None) -> Iterator[Row]:
        cursor = self.cursor or self.open_cursor()
        entries = islice(cursor if cursor.set_range(start or b"") else (), limit)
        return ((key, marshal.loads(packed)) for key, packed in entries)
