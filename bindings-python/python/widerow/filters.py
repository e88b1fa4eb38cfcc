"""Builds HBase filters, so that nobody quotes bytes by hand.

>>> from widerow import filters
>>> filters.value("=", "O'Fallon") & filters.key_only()
b"(ValueFilter(=, 'binary:O''Fallon')) AND (KeyOnlyFilter())"

A filter is `bytes` in HBase's filter language, so happybase takes it too. A test reads
`stored op operand`. An operand that is bytes or str is compared bytewise; the functions from
`starts_with` to `number` give other comparisons.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ._errors import InvalidArgument

Text = bytes | str
Operator = Literal["=", "==", "!=", "<", "<=", ">", ">="]

_OPERATORS = {"==": b"="} | {op: op.encode() for op in ("=", "!=", "<", "<=", ">", ">=")}


class Filter(bytes):
    """A filter. `a & b` passes what both pass, and `a | b` what either does."""

    # The keyword that joins its top-level terms, so that a long chain stays one level deep.
    _joined_by = b""

    def __and__(self, other: Text) -> Filter:
        return all_of([self, other])

    def __or__(self, other: Text) -> Filter:
        return any_of([self, other])


@dataclass(frozen=True)
class Comparator:
    """A way to compare stored bytes, such as `Comparator("bitand", b"\\x01")`."""

    kind: str
    operand: Text


Operand = Text | Comparator


def _bytes(text: Text) -> bytes:
    return text.encode() if isinstance(text, str) else bytes(memoryview(text))


def _string(text: Text) -> bytes:
    return b"'" + _bytes(text).replace(b"'", b"''") + b"'"


def _integer(number: int) -> bytes:
    return b"%d" % operator.index(number)


def _flag(flag: bool) -> bytes:
    return b"true" if flag else b"false"


def _comparison(op: Operator, operand: Operand) -> bytes:
    if op not in _OPERATORS:
        raise InvalidArgument(f"unknown operator {op!r}; use =, !=, <, <=, > or >=")
    if not isinstance(operand, Comparator):
        operand = Comparator("binary", operand)
    return _OPERATORS[op] + b", " + _string(_bytes(operand.kind) + b":" + _bytes(operand.operand))


def _column(column: Text) -> bytes:
    family, colon, qualifier = _bytes(column).partition(b":")
    if not colon:
        raise InvalidArgument(f"{column!r} names a family; write the column as family:qualifier")
    return _string(family) + b", " + _string(qualifier)


def _term(name: str, *arguments: bytes) -> Filter:
    return Filter(b"%sFilter(%s)" % (name.encode(), b", ".join(arguments)))


def _join(keyword: bytes, filters: Iterable[Text]) -> Filter:
    parts = [
        _bytes(part) if getattr(part, "_joined_by", None) == keyword else b"(%s)" % _bytes(part)
        for part in filters
    ]
    if not parts:
        raise InvalidArgument("there is no filter to combine; give at least one")
    joined = Filter(keyword.join(parts))
    joined._joined_by = keyword
    return joined


def starts_with(prefix: Text) -> Comparator:
    """Compares only the first `len(prefix)` stored bytes."""
    return Comparator("binaryprefix", prefix)


def contains(text: Text) -> Comparator:
    """Equal if the stored text contains `text`, ignoring case."""
    return Comparator("substring", text)


def regex(pattern: Text, ignore_case: bool = False) -> Comparator:
    """Equal if `pattern` matches anywhere in the stored text."""
    return Comparator("regexstringnocase" if ignore_case else "regexstring", pattern)


def number(value: int) -> Comparator:
    """Compares a stored counter as a signed number. Apache HBase's parser lacks it."""
    return Comparator("long", _integer(value))


def all_of(filters: Iterable[Text]) -> Filter:
    """Passes what every filter passes."""
    return _join(b" AND ", filters)


def any_of(filters: Iterable[Text]) -> Filter:
    """Passes what any filter passes."""
    return _join(b" OR ", filters)


def skip(filter: Text) -> Filter:
    """Drops a whole row if `filter` drops any of its cells."""
    return Filter(b"SKIP (%s)" % _bytes(filter))


def take_while(filter: Text) -> Filter:
    """Ends the scan at the first thing that `filter` drops."""
    return Filter(b"WHILE (%s)" % _bytes(filter))


def where(
    column: Text,
    op: Operator,
    operand: Operand,
    *,
    keep_missing: bool = False,
    any_version: bool = False,
    exclude: bool = False,
) -> Filter:
    """Rows whose `column` passes a test; the read must include that column.

    Rows that lack it are dropped unless `keep_missing`. `exclude` leaves it out of the result.
    """
    name = "SingleColumnValueExclude" if exclude else "SingleColumnValue"
    flags = _flag(not keep_missing), _flag(not any_version)
    return _term(name, _column(column), _comparison(op, operand), *flags)


def row(op: Operator, operand: Operand) -> Filter:
    """Rows whose key passes a test."""
    return _term("Row", _comparison(op, operand))


def prefix(prefix: Text) -> Filter:
    """Rows whose key begins with `prefix`."""
    return _term("Prefix", _string(prefix))


def stop_after(key: Text) -> Filter:
    """Rows up to and including `key`."""
    return _term("InclusiveStop", _string(key))


def fuzzy_row(*patterns: tuple[Text, Text]) -> Filter:
    """Rows whose key fits any `(key, mask)`. A mask has 0 for a fixed byte and 1 for any."""
    return _term("FuzzyRow", *(_string(part) for key, mask in patterns for part in (key, mask)))


def row_ranges(*ranges: tuple[Text, Text]) -> Filter:
    """Rows in any `(start, stop)`; the stop is left out, and an empty end is open."""
    ends = (b"%s, true, %s, false" % (_string(start), _string(stop)) for start, stop in ranges)
    return _term("MultiRowRange", *ends)


def random_rows(chance: float) -> Filter:
    """Each row with this chance, from 0 to 1."""
    return _term("RandomRow", b"%.12f" % chance)


def page(rows: int) -> Filter:
    """The first `rows` rows."""
    return _term("Page", _integer(rows))


def family(op: Operator, operand: Operand) -> Filter:
    """Cells whose family passes a test."""
    return _term("Family", _comparison(op, operand))


def qualifier(op: Operator, operand: Operand) -> Filter:
    """Cells whose qualifier passes a test."""
    return _term("Qualifier", _comparison(op, operand))


def value(op: Operator, operand: Operand) -> Filter:
    """Cells whose value passes a test."""
    return _term("Value", _comparison(op, operand))


def column_value(column: Text, op: Operator, operand: Operand) -> Filter:
    """The cells of one column whose value passes a test."""
    return _term("ColumnValue", _column(column), _comparison(op, operand))


def column_prefix(prefix: Text, *others: Text) -> Filter:
    """Cells whose qualifier begins with any of the prefixes."""
    name = "MultipleColumnPrefix" if others else "ColumnPrefix"
    return _term(name, *map(_string, (prefix, *others)))


def column_range(
    start: Text = b"", stop: Text = b"", *, include_start: bool = True, include_stop: bool = False
) -> Filter:
    """Cells whose qualifier lies in a range. An empty end is open."""
    ends = _string(start), _flag(include_start), _string(stop), _flag(include_stop)
    return _term("ColumnRange", *ends)


def column_page(limit: int, offset: int | Text = 0) -> Filter:
    """`limit` columns of each row, from a position or from a qualifier."""
    start = _integer(offset) if isinstance(offset, int) else _string(offset)
    return _term("ColumnPagination", _integer(limit), start)


def column_count(limit: int) -> Filter:
    """The first `limit` columns of a get."""
    return _term("ColumnCountGet", _integer(limit))


def dependent_column(
    column: Text, test: tuple[Operator, Operand] | None = None, *, exclude: bool = False
) -> Filter:
    """Cells stamped like a version of `column`, or like one that passes `(op, operand)`."""
    comparison = [_comparison(*test)] if test else []
    return _term("DependentColumn", _column(column), _flag(exclude), *comparison)


def timestamps(*timestamps: int) -> Filter:
    """Cells with any of these timestamps."""
    return _term("Timestamps", *map(_integer, timestamps))


def time_range(min: int, max: int) -> Filter:
    """Cells with `min <= timestamp < max`. Apache HBase lacks it."""
    return _term("TimeRange", _integer(min), _integer(max))


def key_only(length_as_value: bool = False) -> Filter:
    """Empties each value, or replaces it with its length as four big-endian bytes."""
    return _term("KeyOnly", *([_flag(True)] if length_as_value else []))


def first_key_only() -> Filter:
    """The first cell of each row."""
    return _term("FirstKeyOnly")
