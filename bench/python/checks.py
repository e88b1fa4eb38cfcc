"""Checks of a store's answers, made before it is timed."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle

from .data import (
    COUNTER_COLUMN,
    MULTI_GET_ROWS,
    SCAN_ROWS,
    Dataset,
    Row,
)
from .store import Store


def expect(store: Store, what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise SystemExit(f"{store.name}: wrong answer from {what}")


def check_reads(store: Store, data: Dataset, ordered: Sequence[Row]) -> None:
    """A fast wrong answer is worthless. Reading every row also warms the caches."""
    seen = 0
    for seen, (got, wanted) in enumerate(zip(store.scan(None, None), cycle(ordered)), 1):  # noqa: B007
        expect(store, "a full scan", got, wanted)
    expect(store, "a full scan", seen, len(ordered))
    sample = data.rows[:: max(1, len(data.rows) // MULTI_GET_ROWS)]
    column = data.columns[-1]
    for key, cells in sample:
        expect(store, "row", store.row(key), cells)
        expect(store, "column", store.column(key, column), {column: cells[column]})
    expect(store, "rows", store.rows([key for key, _ in sample]), sample)
    expect(store, "a missing row", store.row(data.key(1)), {})
    middle = len(ordered) // 2
    found = list(store.scan(ordered[middle][0], SCAN_ROWS))
    expect(store, "a range scan", found, ordered[middle : middle + SCAN_ROWS])


def check_writes(store: Store, data: Dataset, row: Row) -> None:
    key, cells = row
    store.put(key, cells)
    expect(store, "put", store.row(key), cells)
    change = {data.columns[0]: b"changed"}
    store.update(key, change)
    expect(store, "update", store.row(key), cells | change)
    expect(store, "increment", [store.increment(key, COUNTER_COLUMN) for _ in range(2)], [1, 2])
