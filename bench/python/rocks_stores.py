"""RocksDB, with an entry for each cell or for each row."""

from __future__ import annotations

import marshal
import threading
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import rocksdict

from .data import (
    KEY_BYTES,
    Cells,
    Row,
    Shape,
)
from .layout import (
    COLUMN_PART,
    COUNTER_SUFFIX,
    MARSHAL_VERSION,
    WholeRow,
    by_key,
    group_cells,
    plus_one,
    version_suffix,
)
from .store import CACHE_BYTES, Durability, Store


class Rocks(Store):
    """RocksDB's options and housekeeping, shared by its three layouts."""

    def __init__(self, path: Path, durability: Durability, shape: Shape) -> None:
        self.lib = lib = rocksdict
        table = lib.BlockBasedOptions()
        table.set_bloom_filter(10, False)
        table.set_block_cache(lib.Cache.new_hyper_clock_cache(CACHE_BYTES, 4096))
        options = lib.Options(raw_mode=True)
        options.create_if_missing(True)
        options.set_compression_type(lib.DBCompressionType.lz4())
        options.set_write_buffer_size(64 << 20)
        options.set_max_write_buffer_number(4)
        options.set_allow_concurrent_memtable_write(False)
        options.set_max_file_opening_threads(1)
        if durability == "disk":  # syncing an overwrite is quicker than syncing an append
            options.set_recycle_log_file_num(2)
            options.set_wal_recovery_mode(lib.DBRecoveryMode.point_in_time())
        if self.kind == "peer":  # filter on the row, which is what readers seek to
            options.set_prefix_extractor(lib.SliceTransform.create_fixed_prefix(KEY_BYTES))
            table.set_index_type(lib.BlockBasedIndexType.hash_search())
        else:
            table.set_data_block_index_type(lib.DataBlockIndexType.binary_and_hash())
        options.set_block_based_table_factory(table)
        # Unless the family is named, a reopen ignores these options' block cache.
        self.db = lib.Rdict(str(path), options, {"default": options})
        write = lib.WriteOptions()
        write.sync = durability == "disk"
        self.db.set_write_options(write)
        self.one_row = lib.ReadOptions()
        self.one_row.set_prefix_same_as_start(True)
        self.all_rows = lib.ReadOptions()
        self.all_rows.set_total_order_seek(True)
        self.cursor: Any = None
        self.lock = threading.Lock()  # rocksdict has no merge operator or transaction

    def flush(self) -> None:
        self.db.flush()
        busy = ("rocksdb.compaction-pending", "rocksdb.num-running-compactions")
        deadline = time.monotonic() + 30
        while any(map(self.db.property_int_value, busy)) and time.monotonic() < deadline:
            time.sleep(0.005)

    def compact(self) -> None:
        self.db.flush()
        self.db.compact_range(None, None)

    def close(self) -> None:
        self.cursor = None
        self.db.close()


class RocksCells(Rocks):
    name, kind = "rocksdict", "peer"

    def put(self, key: bytes, cells: Cells) -> None:
        self.cursor = None
        suffix = version_suffix()
        batch = self.lib.WriteBatch(True)
        for column, value in cells.items():
            batch[key + column + suffix] = value
        self.db.write(batch)

    def put_batch(self, rows: Sequence[Row]) -> None:
        self.cursor = None
        suffix = version_suffix()
        batch = self.lib.WriteBatch(True)
        for key, cells in sorted(rows, key=by_key):
            for column, value in cells.items():
                batch[key + column + suffix] = value
        self.db.write(batch)

    def update(self, key: bytes, cells: Cells) -> None:
        if len(cells) > 1:
            return self.put(key, cells)
        self.cursor = None
        for column, value in cells.items():  # one cell needs no batch
            self.db[key + column + version_suffix()] = value

    def increment(self, key: bytes, column: bytes) -> int:
        self.cursor = None
        cell = key + column + COUNTER_SUFFIX
        with self.lock:
            count, self.db[cell] = plus_one(self.db.get(cell))
        return count

    def open_cursor(self) -> Any:
        self.cursor = self.db.iter(self.one_row)
        return self.cursor

    def row(self, key: bytes) -> Cells:
        cursor = self.cursor or self.open_cursor()
        cursor.seek(key)
        cells: Cells = {}
        while cell := cursor.key():
            cells.setdefault(cell[COLUMN_PART], cursor.value())
            cursor.next()
        return cells

    def column(self, key: bytes, column: bytes) -> Cells:
        cursor = self.cursor or self.open_cursor()
        cursor.seek(key + column)
        cell = cursor.key()
        return {column: cursor.value()} if cell and cell[COLUMN_PART] == column else {}

    def scan(self, start: bytes | None, limit: int | None) -> Iterator[Row]:
        return islice(group_cells(self.db.items(from_key=start, read_opt=self.all_rows)), limit)


class RocksPacked(Rocks, WholeRow):
    name, kind = "rocksdict-packed", "reference"

    def put(self, key: bytes, cells: Cells) -> None:
        self.db[key] = marshal.dumps(cells, MARSHAL_VERSION)

    def put_batch(self, rows: Sequence[Row]) -> None:
        batch = self.lib.WriteBatch(True)
        for key, cells in sorted(rows, key=by_key):
            batch[key] = marshal.dumps(cells, MARSHAL_VERSION)
        self.db.write(batch)

    def row(self, key: bytes) -> Cells:
        packed = self.db.get(key)
        return marshal.loads(packed) if packed else {}

    def rows(self, keys: Sequence[bytes]) -> list[Row]:
        found = zip(keys, self.db.get(keys), strict=True)
        return [(key, marshal.loads(packed)) for key, packed in found if packed]

    def scan(self, start: bytes | None, limit: int | None) -> Iterator[Row]:
        entries = islice(self.db.items(from_key=start), limit)
        return ((key, marshal.loads(packed)) for key, packed in entries)


class RocksEntities(Rocks, WholeRow):
    name, kind = "rocksdict-entity", "reference"

    def put(self, key: bytes, cells: Cells) -> None:
        self.db.put_entity(key, list(cells), list(cells.values()))

    def put_batch(self, rows: Sequence[Row]) -> None:
        batch = self.lib.WriteBatch(True)
        batch.set_default_column_family(self.db.get_column_family_handle("default"))
        for key, cells in sorted(rows, key=by_key):
            batch.put_entity(key, list(cells), list(cells.values()))
        self.db.write(batch)

    def row(self, key: bytes) -> Cells:
        try:
            return dict(self.db.get_entity(key))
        except Exception as error:  # rocksdict reports a missing entity this way
            if str(error).startswith("NotFound"):
                return {}
            raise

    def scan(self, start: bytes | None, limit: int | None) -> Iterator[Row]:
        entries = islice(self.db.entities(from_key=start), limit)
        return ((key, dict(columns)) for key, columns in entries)
