"""SQLite, with a record for each cell."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from .data import (
    Cells,
    Row,
    Shape,
)
from .layout import (
    MAX_TIMESTAMP,
    by_key,
)
from .store import CACHE_BYTES, Durability, Store


class Sqlite(Store):
    name, kind = "sqlite", "peer"

    INSERT = "INSERT INTO cells VALUES (?, ?, ?, ?)"

    def __init__(self, path: Path, durability: Durability, shape: Shape) -> None:
        path.mkdir(exist_ok=True)
        self.db = sqlite3.connect(path / "cells.db", isolation_level=None, check_same_thread=False)
        self.db.executescript(f"""
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = {"FULL" if durability == "disk" else "OFF"};
            PRAGMA wal_autocheckpoint = {1000 if durability == "disk" else 20000};
            PRAGMA cache_size = {-CACHE_BYTES // 1024};
            PRAGMA mmap_size = {CACHE_BYTES};
            CREATE TABLE IF NOT EXISTS cells (
                row BLOB, col BLOB, age INTEGER, value BLOB, PRIMARY KEY (row, col, age)
            ) WITHOUT ROWID;
        """)
        self.cursor = self.db.cursor()
        self.lock = threading.Lock()  # SQLite has one writer; this beats its busy-wait

    def insert(self, entries: list[tuple[bytes, bytes, int, bytes]]) -> None:
        with self.lock, self.db:
            self.cursor.execute("BEGIN")
            self.cursor.executemany(self.INSERT, entries)

    def put(self, key: bytes, cells: Cells) -> None:
        age = MAX_TIMESTAMP - time.time_ns()
        self.insert([(key, c, age, v) for c, v in cells.items()])

    def put_batch(self, rows: Sequence[Row]) -> None:
        age = MAX_TIMESTAMP - time.time_ns()
        rows = sorted(rows, key=by_key)
        self.insert([(key, c, age, v) for key, cells in rows for c, v in cells.items()])

    def update(self, key: bytes, cells: Cells) -> None:
        if len(cells) > 1:
            return self.put(key, cells)
        for column, value in cells.items():  # one statement is its own transaction
            self.cursor.execute(self.INSERT, (key, column, MAX_TIMESTAMP - time.time_ns(), value))

    def increment(self, key: bytes, column: bytes) -> int:
        sql = (
            "INSERT INTO cells VALUES (?, ?, 0, 1)"
            " ON CONFLICT DO UPDATE SET value = value + 1 RETURNING value"
        )
        return self.cursor.execute(sql, (key, column)).fetchall()[0][0]

    def row(self, key: bytes) -> Cells:
        # Oldest version first, so that dict() keeps the newest.
        sql = "SELECT col, value FROM cells WHERE row = ? ORDER BY col DESC, age DESC"
        return dict(self.cursor.execute(sql, (key,)))

    def column(self, key: bytes, column: bytes) -> Cells:
        sql = "SELECT value FROM cells WHERE row = ? AND col = ? ORDER BY age LIMIT 1"
        found = self.cursor.execute(sql, (key, column)).fetchone()
        return {column: found[0]} if found else {}

    def scan(self, start: bytes | None, limit: int | None) -> Iterator[Row]:
        return islice(self.rows_from(start or b""), limit)

    def rows_from(self, start: bytes) -> Iterator[Row]:
        sql = "SELECT row, col, value FROM cells WHERE row >= ? ORDER BY row, col, age"
        row: bytes | None = None
        cells: Cells = {}
        for key, column, value in self.db.execute(sql, (start,)):
            if key == row:
                cells.setdefault(column, value)
            else:
                if row is not None:
                    yield row, cells
                row, cells = key, {column: value}
        if row is not None:
            yield row, cells

    def compact(self) -> None:
        self.db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

    def close(self) -> None:
        self.db.close()
