"""A data source for PySpark 4.1 and later. Call `register(spark)`, then use `format("widerow")`.

Options:

target: a folder, or thrift://host:port if the workers are on other machines.
table: the table's name.
columns: for reads, JSON of {column: type}, besides the types recorded with the table.
key, family, timestamp: for writes, as in `Table.put_arrow`.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow
from pyspark.sql import SparkSession, datasource
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from ._analytics import Relation
from ._native import Connection, Table, connect

__all__ = ["WiderowSource", "register"]


def register(spark: SparkSession) -> None:
    """Makes the format "widerow" known to a session, and lets filters on the key reach it."""
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    spark.dataSource.register(WiderowSource)


class _Place:
    """Names a table. Each of Spark's processes opens it for itself."""

    def __init__(self, options: Mapping[str, str]) -> None:
        if missing := [name for name in ("target", "table") if name not in options]:
            raise ValueError(f'the format "widerow" needs the option "{missing[0]}"')
        target = options["target"]
        self.target = target if "://" in target else os.path.abspath(target)
        self.name = options["table"]
        self.declared = json.loads(options.get("columns", "{}"))

    def connect(self) -> Connection:
        return connect(self.target, create=False)

    def table(self, db: Connection) -> Table:
        return db.table(self.name)

    def relation(self, db: Connection) -> Relation:
        relation = Relation(self.table(db), self.declared)
        if not relation.types:
            advice = 'record them with set_column_types, or give the option "columns"'
            raise ValueError(f'table "{self.name}" has no column types; {advice}')
        return relation


@dataclass
class _Region(datasource.InputPartition):
    start: bytes
    stop: bytes


class _Reader(datasource.DataSourceReader):
    def __init__(self, place: _Place, schema: StructType) -> None:
        self.place = place
        self.schema = to_arrow_schema(schema)
        # The keys that the filters allow. An empty end is open.
        self.start = self.stop = b""

    def pushFilters(self, filters: list[datasource.Filter]) -> Iterable[datasource.Filter]:
        with self.place.connect() as db:
            key = self.place.relation(db).schema.names[0]
        for condition in filters:
            if getattr(condition, "attribute", None) == (key,):
                start, stop = _key_range(condition)
                self.start, self.stop = max(self.start, start), _earlier(self.stop, stop)
        # Spark checks them all again, so a range may be wider than its filter.
        return filters

    def partitions(self) -> list[_Region]:
        with self.place.connect() as db:
            regions = self.place.table(db).regions()
        parts = (
            _Region(max(region["start_key"], self.start), _earlier(region["end_key"], self.stop))
            for region in regions
        )
        return [part for part in parts if not part.stop or part.start < part.stop]

    def read(self, partition: datasource.InputPartition | None) -> Iterator[Any]:
        # With no partition left, Spark still asks once, for None.
        if isinstance(partition, _Region):
            with self.place.connect() as db:
                keys = [(partition.start, partition.stop)]
                for batch in self.place.relation(db).read(self.schema.names, ranges=keys):
                    yield batch.cast(self.schema)


def _earlier(stop: bytes, other: bytes) -> bytes:
    return min(stop, other) if stop and other else stop or other


def _key_range(condition: Any) -> tuple[bytes, bytes]:
    """Keys that include all that pass. Only text and bytes sort as their keys do."""
    given: Any = getattr(condition, "value", None)
    values = given if isinstance(condition, datasource.In) else [given]
    if not values or not all(isinstance(value, str | bytes | bytearray) for value in values):
        return b"", b""
    keys = [value.encode() if isinstance(value, str) else bytes(value) for value in values]
    low, high = min(keys), max(keys)
    match condition:
        case datasource.EqualTo() | datasource.In():
            return low, high + b"\0"
        case datasource.GreaterThan() | datasource.GreaterThanOrEqual():
            return low, b""
        case datasource.LessThan():
            return b"", high
        case datasource.LessThanOrEqual():
            return b"", high + b"\0"
        case datasource.StringStartsWith():
            # UTF-8 never holds this byte.
            return low, high + b"\xff"
    return b"", b""


class _Writer(datasource.DataSourceArrowWriter):
    def __init__(self, place: _Place, schema: StructType, options: Mapping[str, str]) -> None:
        self.place = place
        self.key, self.family = options.get("key"), options.get("family")
        # A task that runs again replaces its own cells, and adds no version.
        self.timestamp = int(options.get("timestamp", time.time_ns() // 1_000_000))
        self.schema = to_arrow_schema(schema)
        # Checks the columns and records their types, once and before any task runs.
        self.write(iter([]))

    def write(self, iterator: Iterator[Any]) -> datasource.WriterCommitMessage:
        batches = (batch.cast(self.schema) for batch in iterator)
        data = pyarrow.RecordBatchReader.from_batches(self.schema, batches)
        with self.place.connect() as db:
            self.place.table(db).put_arrow(data, self.key, self.family, timestamp=self.timestamp)
        return datasource.WriterCommitMessage()


class WiderowSource(datasource.DataSource):
    """Reads a table with one partition for each region, and writes rows to a table."""

    @classmethod
    def name(cls) -> str:
        return "widerow"

    def schema(self) -> StructType:
        place = _Place(self.options)
        with place.connect() as db:
            return from_arrow_schema(place.relation(db).schema)

    def reader(self, schema: StructType) -> datasource.DataSourceReader:
        return _Reader(_Place(self.options), schema)

    def writer(self, schema: StructType, overwrite: bool) -> datasource.DataSourceArrowWriter:
        if overwrite:
            raise ValueError('widerow writes with mode("append"); truncate the table to replace it')
        return _Writer(_Place(self.options), schema, self.options)
