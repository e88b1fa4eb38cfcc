"""Where widerow is known to differ from HBase, so that random calls keep clear.

docs/migration.md describes each difference. Those of filters are the functions below. The others
are avoided by how calls are made:

- A put's timestamp is above every earlier delete that covers it, and no cell is future-dated.
- Writes are two milliseconds apart. One call never names a column twice, nor puts to a family
  that it deletes from.
- Time ranges and deletes of one version are used only on tables that keep every version.
- A Thrift1 put and a Thrift2 delete always name a qualifier, and `checkAndMutate` a value.
- Only a one-row write names a missing family. A scan's `limit` is never 0, and is left out
  when it has a batch size.
- Nothing is written while a scanner is open, and nothing expires.
"""

from dataclasses import dataclass, field
from itertools import combinations, permutations

from oracle.random_filters import ROWS

ALL_VERSIONS = 1000


@dataclass
class Table:
    name: bytes
    versions_kept: tuple
    splits: list
    qualifiers: list
    # The highest timestamp deleted so far, by (row,), (row, family) or (row, family, qualifier).
    deleted_up_to: dict = field(default_factory=dict)

    @property
    def keeps_all_versions(self):
        return min(self.versions_kept) == ALL_VERSIONS


@dataclass
class Read:
    table: Table
    options: dict  # The TGet or TScan so far.
    is_scan: bool

    @property
    def is_reversed(self):
        return self.options.get("reversed", False)


def _names(short_names):
    return {name if name.isupper() else f"{name}Filter" for name in short_names.split()}


COLUMN_TESTS = _names("SingleColumnValue SingleColumnValueExclude")
PRUNING = _names("SingleColumnValueExclude DependentColumn")
WRAPPERS = _names("SKIP WHILE")
ROW_KEY = _names("Prefix InclusiveStop Row FuzzyRow MultiRowRange RandomRow Page")
COUNTING = _names("ColumnPagination ColumnCountGet")
FIRST_CELLS = _names("FirstKeyOnly FirstKeyValueMatchingQualifiers")
COLUMN_SEEKS = _names("ColumnPrefix MultipleColumnPrefix ColumnRange Timestamps ColumnPagination")
JUMPING = COLUMN_SEEKS | COUNTING | FIRST_CELLS | _names("Family ColumnValue WHILE")
WATCHING = COLUMN_TESTS | PRUNING | WRAPPERS | COUNTING | FIRST_CELLS
WHOLE_ROW = COLUMN_TESTS | PRUNING | WRAPPERS | _names("Page RandomRow")


def _find(tree, names):
    return [node for node in tree.walk() if node.name in names]


def _inside(tree, outer, names):
    return any(_find(part, names) for node in _find(tree, outer) for part in node.parts)


def _siblings(tree, operator, first, second, pairs=permutations):
    return any(
        _find(a, first) and _find(b, second)
        for node in _find(tree, {operator})
        for a, b in pairs(node.parts, 2)
    )


def overwritten_values(tree, read):
    any_version = [test for test in _find(tree, COLUMN_TESTS) if test.arguments[-1] is False]
    by_value = any_version or _find(tree, _names("Value ColumnValue DependentColumn"))
    by_value = by_value or _inside(tree, WRAPPERS, FIRST_CELLS)
    return by_value and read.options.get("maxVersions", 1) < max(read.table.versions_kept)


def evicted_versions(tree, read):
    return not read.table.keeps_all_versions and _find(tree, _names("Timestamps"))


def restart_in_each_region(tree, read):
    return read.is_scan and read.table.splits and _find(tree, _names("Page WHILE"))


def batch_of_whole_rows(tree, read):
    """Both refuse this, but HBase's client retries it at length."""
    return "batchSize" in read.options and _find(tree, WHOLE_ROW)


def column_count_ends_the_scan(tree, read):
    return read.is_scan and _find(tree, _names("ColumnCountGet"))


def seek_from_the_empty_qualifier(tree, read):
    return b"" in read.table.qualifiers and _find(tree, COLUMN_SEEKS | COUNTING)


def timestamp_hint_past_a_delete(tree, read):
    return read.table.deleted_up_to and any("canHint" in node.arguments for node in tree.walk())


def overlapping_prefixes(tree, read):
    lists = [node.arguments for node in _find(tree, _names("MultipleColumnPrefix"))]
    return any(a.startswith(b) for prefixes in lists for a, b in permutations(prefixes, 2))


def fuzzy_key_longer_than_a_row(tree, read):
    return read.is_scan and any(
        len(row) < len(key)
        and all(a == b or free for a, b, free in zip(row, key, mask, strict=False))
        for node in _find(tree, _names("FuzzyRow"))
        for key, mask in zip(node.arguments[::2], node.arguments[1::2], strict=True)
        for row in ROWS
    )


def fuzzy_beside_a_jump(tree, read):
    """HBase can fail with a NullPointerException."""
    return _siblings(tree, "AND", _names("FuzzyRow"), JUMPING)


def prefix_ending_in_zero(tree, read):
    prefixes = [node.arguments[0] for node in _find(tree, _names("Prefix"))]
    return read.is_scan and any(len(prefix) > 1 and prefix[-1] == 0 for prefix in prefixes)


def while_meets_an_unseen_row(tree, read):
    narrowed = {"columns", "timeRange", "timestamp", "colFamTimeRangeMap"} & read.options.keys()
    some_unseen = read.is_scan and (narrowed or read.table.deleted_up_to)
    return some_unseen and _inside(tree, {"WHILE"}, ROW_KEY - _names("Page InclusiveStop"))


def wrong_in_reverse(tree, read):
    return read.is_reversed and (
        _find(tree, _names("FuzzyRow"))
        or any(b"" in node.arguments for node in _find(tree, _names("MultiRowRange")))
        or _inside(tree, WRAPPERS, _names("Prefix InclusiveStop MultiRowRange"))
        or _inside(tree, {"OR"}, COLUMN_SEEKS)
    )


def wrapper_misreads_its_filter(tree, read):
    return _inside(tree, {"SKIP"}, ROW_KEY | {"WHILE"}) or _inside(tree, WRAPPERS, COUNTING)


def jump_hides_cells(tree, read):
    cut_short = read.options.get("storeLimit", -1) >= 0 or read.options.get("storeOffset")
    return _siblings(tree, "AND", WATCHING, JUMPING, combinations) or (
        cut_short and _find(tree, WATCHING)
    )


def rejected_row_still_counts(tree, read):
    """One branch has turned the row down by its key, yet it or its neighbour goes on judging."""
    never_vetoes = _names("InclusiveStop FuzzyRow MultiRowRange RandomRow WHILE")
    return (
        _siblings(tree, "OR", never_vetoes, WHOLE_ROW)
        or (_inside(tree, {"OR"}, PRUNING) and _inside(tree, {"OR"}, ROW_KEY))
        or _siblings(tree, "AND", {"WHILE"}, ROW_KEY)
    )


def length_of_a_replaced_value(tree, read):
    return any(node.arguments[0] for node in _find(tree, _names("KeyOnly"))[1:])


DIFFERENCES = [
    overwritten_values,
    evicted_versions,
    restart_in_each_region,
    batch_of_whole_rows,
    column_count_ends_the_scan,
    seek_from_the_empty_qualifier,
    timestamp_hint_past_a_delete,
    overlapping_prefixes,
    fuzzy_key_longer_than_a_row,
    fuzzy_beside_a_jump,
    prefix_ending_in_zero,
    while_meets_an_unseen_row,
    wrong_in_reverse,
    wrapper_misreads_its_filter,
    jump_hides_cells,
    rejected_row_still_counts,
    length_of_a_replaced_value,
]


def known_difference(tree, read):
    return any(applies(tree, read) for applies in DIFFERENCES)
