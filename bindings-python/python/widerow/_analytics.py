"""pandas and DuckDB over Arrow streams. Their libraries are imported only when they are used."""

import functools
import importlib
from collections.abc import Iterator, Mapping
from typing import Any

from ._native import ArrowStream, Connection, Table

Types = Mapping[Any, str]


def _library(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        message = f"this call needs {error.name}; run: pip install 'widerow[{extra}]'"
        raise ModuleNotFoundError(message, name=error.name) from error


def batches(stream: ArrowStream) -> Iterator[Any]:
    """The stream's pyarrow batches. A failure is raised as widerow's own error."""
    pyarrow = importlib.import_module("pyarrow")
    with pyarrow.RecordBatchReader.from_stream(stream) as reader:
        try:
            yield from reader
            return
        except (pyarrow.ArrowException, OSError) as error:
            failure = error
    stream._check()
    raise failure


def to_pandas(stream: ArrowStream) -> Any:
    pandas, pyarrow = _library("pandas", "pandas"), _library("pyarrow", "pandas")
    table = pyarrow.Table.from_batches([batch for batch in batches(stream)], pyarrow.schema(stream))
    # NumPy's types would copy, and turn integers into floats wherever one is missing.
    return table.to_pandas(types_mapper=pandas.ArrowDtype)


class Relation:
    """A table as SQL sees it: every row, and the columns that have a type, by their short names."""

    def __init__(self, table: Table, declared: Types | None = None) -> None:
        self.table = table
        text = {_text(column): name for column, name in (declared or {}).items()}
        self.types = table.column_types() | text
        if families := [column for column in self.types if ":" not in column]:
            raise ValueError(f"declare the columns of {families[0]!r} as family:qualifier")
        stream = table.to_arrow(self.types, short_names=True)
        self._arrow = importlib.import_module("pyarrow")
        self.schema = self._arrow.schema(stream)

    def read(self, names: list[str], **options: Any) -> Iterator[Any]:
        """Batches of the named fields. No other column is fetched."""
        key, *fields = self.schema.names
        columns = {f: c for f, c in zip(fields, self.types, strict=True) if f in names}
        types = {column: self.types[column] for column in columns.values()}
        for batch in batches(self.table.to_arrow(types, keep_empty_rows=True, **options)):
            yield batch.rename_columns([key, *columns]).select(names)

    def where(self, names: list[str], condition: Any) -> Iterator[Any]:
        """`read`, for the rows that pass a pyarrow expression."""
        text = str(condition)
        others = [name for name in self.schema.names if name not in names and name in text]
        for batch in self.read(names + [name for name in others if self._uses(condition, name)]):
            yield from self._arrow.table(batch).filter(condition).select(names).to_batches()

    def _uses(self, condition: Any, name: str) -> bool:
        """An expression does not list its fields, but fails without one of them."""
        try:
            self.schema.empty_table().drop_columns(name).filter(condition)
        except self._arrow.ArrowInvalid:
            return True
        return False


def _text(name: bytes | str) -> str:
    return name.decode() if isinstance(name, bytes) else name


@functools.cache
def _dataset_class() -> Any:
    pyarrow = _library("pyarrow", "sql")

    # DuckDB says which columns it needs only to what it takes for a pyarrow dataset.
    class Dataset(_library("pyarrow.dataset", "sql").Dataset):  # type: ignore[misc]
        def __init__(self, relation: Relation) -> None:
            self.relation = relation

        @property
        def schema(self) -> Any:
            return self.relation.schema

        def scanner(self, columns: list[str] | None = None, filter: Any = None) -> "Scanner":
            return Scanner(self.relation, self.schema.names if columns is None else columns, filter)

    class Scanner:
        def __init__(self, relation: Relation, names: list[str], condition: Any) -> None:
            self.schema = pyarrow.schema(map(relation.schema.field, names))
            self.batches = (
                relation.read(names) if condition is None else relation.where(names, condition)
            )

        def to_reader(self) -> Any:
            return pyarrow.RecordBatchReader.from_batches(self.schema, self.batches)

    return Dataset


def sql(db: Connection, query: str, parameters: Any, types: Mapping[Any, Types] | None) -> Any:
    duckdb, dataset = _library("duckdb", "sql"), _dataset_class()
    declared = {_text(name): columns for name, columns in (types or {}).items()}
    session = duckdb.connect(config={"python_enable_replacements": False})
    untyped = []
    for name in sorted({*map(_text, db.tables()), *declared}):
        relation = Relation(db.table(name), declared.get(name))
        if relation.types:
            session.register(name, dataset(relation))
        else:
            untyped.append(name)
    try:
        return session.sql(query, params=parameters)
    except duckdb.CatalogException as error:
        if named := [name for name in untyped if f"name {name} " in str(error)]:
            advice = "record them with set_column_types, or pass types="
            raise ValueError(f'table "{named[0]}" has no column types; {advice}') from error
        raise
