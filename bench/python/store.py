"""What the benchmark asks of a store, and widerow's answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Literal

import widerow

from .data import (
    Cells,
    Row,
    Shape,
)

Durability = Literal["process", "disk"]
Kind = Literal["subject", "peer", "reference"]

CACHE_BYTES = 1 << 30


class Store(ABC):
    """One open store. Constructing it opens `path`, or creates a store there."""

    name: ClassVar[str]
    kind: ClassVar[Kind]

    @abstractmethod
    def __init__(self, path: Path, durability: Durability, shape: Shape) -> None: ...

    @abstractmethod
    def put(self, key: bytes, cells: Cells) -> None:
        """Write a new row atomically. Must be safe to call from several threads."""

    @abstractmethod
    def put_batch(self, rows: Sequence[Row]) -> None: ...

    def update(self, key: bytes, cells: Cells) -> None:
        """Change some columns of an existing row and keep the others."""
        self.put(key, cells)

    @abstractmethod
    def increment(self, key: bytes, column: bytes) -> int:
        """Atomically add one and return the new count."""

    @abstractmethod
    def row(self, key: bytes) -> Cells: ...

    @abstractmethod
    def column(self, key: bytes, column: bytes) -> Cells: ...

    def rows(self, keys: Sequence[bytes]) -> list[Row]:
        row = self.row
        return [(key, cells) for key in keys if (cells := row(key))]

    @abstractmethod
    def scan(self, start: bytes | None, limit: int | None) -> Iterator[Row]: ...

    def flush(self) -> None:  # noqa: B027 - not every store has background work
        """Finish background work, so that it does not slow the next store."""

    @abstractmethod
    def compact(self) -> None:
        """Make the store as small as it gets. Only close() is called afterwards."""

    @abstractmethod
    def close(self) -> None: ...


class Widerow(Store):
    name, kind = "widerow", "subject"

    def __init__(self, path: Path, durability: Durability, shape: Shape) -> None:
        new = not path.exists()
        self.db = widerow.connect(str(path), durability=durability, cache_size=CACHE_BYTES)
        if new:
            self.table = self.db.create_table("t", {"f": {"max_versions": 1}})
        else:
            self.table = self.db.table("t")

    def put(self, key: bytes, cells: Cells) -> None:
        self.table.put(key, cells)

    update = put

    def put_batch(self, rows: Sequence[Row]) -> None:
        with self.table.batch() as batch:
            for key, cells in rows:
                batch.put(key, cells)

    def increment(self, key: bytes, column: bytes) -> int:
        return self.table.counter_inc(key, column, 1)

    def row(self, key: bytes) -> Cells:
        return self.table.row(key)

    def column(self, key: bytes, column: bytes) -> Cells:
        return self.table.row(key, columns=[column])

    def rows(self, keys: Sequence[bytes]) -> list[Row]:
        return self.table.rows(keys)

    def scan(self, start: bytes | None, limit: int | None) -> Iterator[Row]:
        return self.table.scan(row_start=start, limit=limit)

    def flush(self) -> None:
        self.table.flush()

    def compact(self) -> None:
        self.table.flush()
        self.table.compact(major=True)

    def close(self) -> None:
        self.db.close()
