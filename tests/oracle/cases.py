"""Small cases in which widerow differs from HBase, or once did.

`make test` checks widerow's side of each, and `make test-oracle` HBase's. A cell is written
"row family:qualifier@timestamp=value", and cells are joined with commas.
"""

import re
from dataclasses import dataclass

from oracle.random_filters import PACKAGE, message

CELL = re.compile(rb"(\S+) (\w+):(\w*)@(\d+)=(.*)")
TABLE = b"cases"


def put(cells):
    puts = []
    for cell in cells.encode().split(b", "):
        row, family, qualifier, timestamp, value = CELL.fullmatch(cell).groups()
        column = {"family": family, "qualifier": qualifier, "value": value}
        puts.append({"row": row, "timestamp": int(timestamp), "columnValues": [column]})
    return [(2, "put", {"table": TABLE, "tput": one}) for one in puts]


def delete(row, **fields):
    return [(2, "deleteSingle", {"table": TABLE, "tdelete": {"row": row.encode(), **fields}})]


def where(text, **options):
    return {"filterString": text.encode(), **options}


def serialized(name, *fields):
    return {"filterBytes": message(PACKAGE + name, message(*fields))}


@dataclass
class Case:
    """Writes to a table whose family `f` keeps two versions, and what a scan then returns."""

    writes: list
    scan: dict
    hbase: str
    widerow: str | None = None  # If it differs.
    splits: tuple = ()

    def run(self, server):
        name = {"tableName": {"qualifier": TABLE}}
        table = {**name, "columns": [{"name": b"f", "maxVersions": 2}]}
        for call in [(2, "createTable", {"desc": table, "splitKeys": self.splits}), *self.writes]:
            assert server.send(call) is None, server.last_error
        rows = server.send(
            (2, "getScannerResults", {"table": TABLE, "tscan": self.scan, "numRows": 9})
        )
        server.send((2, "disableTable", name))
        server.send((2, "deleteTable", name))
        return b", ".join(
            b"%s %s:%s@%d=%s"
            % (row["row"], c["family"], c["qualifier"], c["timestamp"], c["value"])
            for row in rows
            for c in row["columnValues"]
        ).decode()


NULL_COMPARATOR = message(PACKAGE + b"NullComparator", b"")
TWO_ROWS = put("a f:x@1=1, b f:x@1=2")

CASES = {
    "the null comparator does not equal an empty value": Case(
        put("a f:x@1=, b f:x@1=1, c f:y@1=2"),
        serialized(b"SingleColumnValueFilter", b"f", b"x", 2, NULL_COMPARATOR, False, True),
        hbase="c f:y@1=2",
    ),
    "an excluded column goes even if another branch of OR let it through": Case(
        put("a f:x@1=1, a f:y@1=2"),
        where(
            "ValueFilter(!=, 'binary:') OR QualifierFilter(=, 'binary:y')"
            " AND SingleColumnValueExcludeFilter('f', 'x', =, 'binary:1')"
        ),
        hbase="a f:y@1=2",
    ),
    "an older put after a delete": Case(
        delete("a", timestamp=5) + put("a f:x@4=1"), {}, hbase="", widerow="a f:x@4=1"
    ),
    "a delete and a future-dated cell": Case(
        put("a f:x@99999999999999=1") + delete("a"), {}, "a f:x@99999999999999=1", widerow=""
    ),
    "a delete that names no qualifier": Case(
        put("a f:@1=1, a f:x@1=2") + delete("a", columns=[{"family": b"f"}]),
        {},
        hbase="a f:x@1=2",
        widerow="",
    ),
    "a time range below the versions kept": Case(
        put("a f:x@1=1, a f:x@2=2, a f:x@3=3"),
        {"timeRange": {"minStamp": 0, "maxStamp": 2}},
        hbase="a f:x@1=1",
        widerow="",
    ),
    "a value filter and an overwritten value": Case(
        put("a f:x@1=old, a f:x@2=new"),
        where("ValueFilter(=, 'binary:old')"),
        hbase="a f:x@1=old",
        widerow="",
    ),
    "a page over two regions": Case(
        TWO_ROWS, where("PageFilter(1)"), "a f:x@1=1, b f:x@1=2", "a f:x@1=1", splits=(b"b",)
    ),
    "a limit on a scan in pieces": Case(
        put("a f:x@1=1, a f:y@1=2, a f:z@1=3, b f:x@1=4, b f:y@1=5, b f:z@1=6"),
        {"batchSize": 2, "limit": 2, "caching": 1},
        hbase="a f:x@1=1, a f:y@1=2, a f:z@1=3, b f:x@1=4, b f:y@1=5",
        widerow="a f:x@1=1, a f:y@1=2, a f:z@1=3, b f:x@1=4, b f:y@1=5, b f:z@1=6",
    ),
    "a column seek from the empty qualifier, past a delete": Case(
        put("a f:x@1=deleted") + delete("a", timestamp=5) + put("a f:@9=1"),
        where("ColumnPrefixFilter('x')"),
        hbase="a f:x@1=deleted",
        widerow="",
    ),
    "a timestamp hint past a delete": Case(
        put("a f:x@2=deleted, a f:x@9=1")
        + delete("a", columns=[{"family": b"f", "qualifier": b"x", "timestamp": 5}]),
        serialized(b"TimestampsFilter", [2], True),
        hbase="a f:x@2=deleted",
        widerow="",
    ),
    "pagination and versions of the empty qualifier": Case(
        put("a f:@1=1, a f:@2=2, a f:x@1=3"),
        where("ColumnPaginationFilter(1, 1)"),
        hbase="a f:@1=1",
        widerow="a f:x@1=3",
    ),
    "overlapping column prefixes": Case(
        put("a f:xb@1=1"), where("MultipleColumnPrefixFilter('x', 'xa')"), "", "a f:xb@1=1"
    ),
    "a column count in a scan": Case(
        put("a f:x@1=1, a f:y@1=2, b f:x@1=3"),
        where("ColumnCountGetFilter(1)"),
        hbase="a f:x@1=1",
        widerow="a f:x@1=1, b f:x@1=3",
    ),
    "a fuzzy key longer than the rows": Case(
        TWO_ROWS,
        serialized(b"FuzzyRowFilter", message(b"bb", b"\0\0"), True),
        hbase="",
        widerow="b f:x@1=2",
    ),
    "a prefix that ends in a zero byte": Case(
        put("a f:x@1=1, a\0 f:x@1=2"), where("PrefixFilter('a\0')"), "", "a\0 f:x@1=2"
    ),
    "an open row range in reverse": Case(
        put("a f:x@1=1, b f:x@1=2, d f:x@1=3"),
        serialized(b"MultiRowRangeFilter", [message(b"a", 1, b"b", 0), message(b"c", 1, b"", 1)])
        | {"reversed": True},
        hbase="d f:x@1=3",
        widerow="d f:x@1=3, a f:x@1=1",
    ),
    "WHILE and a deleted row": Case(
        TWO_ROWS + delete("a"), where("WHILE RowFilter(!=, 'binary:a')"), "", "b f:x@1=2"
    ),
    "WHILE in reverse": Case(
        TWO_ROWS,
        where("WHILE InclusiveStopFilter('a')", reversed=True),
        hbase="",
        widerow="b f:x@1=2, a f:x@1=1",
    ),
    "OR of column seeks in reverse": Case(
        put("a f:n@1=1, a f:x@1=2, a f:y@1=3"),
        where("ColumnPrefixFilter('x') OR ColumnPrefixFilter('y')", reversed=True),
        hbase="",
        widerow="a f:x@1=2, a f:y@1=3",
    ),
    "SKIP of a prefix": Case(TWO_ROWS, where("SKIP PrefixFilter('a')"), "", "a f:x@1=1"),
    "SKIP of a row filter": Case(
        TWO_ROWS, where("SKIP RowFilter(=, 'binary:a')"), "a f:x@1=1, b f:x@1=2", "a f:x@1=1"
    ),
    "SKIP of a pagination that keeps every cell": Case(
        TWO_ROWS, where("SKIP ColumnPaginationFilter(5, 0)"), "", "a f:x@1=1, b f:x@1=2"
    ),
    "a seek past the tested column": Case(
        put("a f:age@1=1, a f:gender@1=2, a f:name@1=3"),
        where(
            "SingleColumnValueFilter('f', 'gender', =, 'binary:2', true, true)"
            " AND ColumnPrefixFilter('name')"
        ),
        hbase="",
        widerow="a f:name@1=3",
    ),
    "OR, when a row fails both branches": Case(
        put("b f:x@1=1"),
        where(
            "InclusiveStopFilter('a')"
            " OR SingleColumnValueFilter('f', 'y', =, 'binary:', true, true)"
        ),
        hbase="b f:x@1=1",
        widerow="",
    ),
    "WHILE beside a row filter": Case(
        put("a f:x@1=bad, b f:x@1=2"),
        where("WHILE ValueFilter(!=, 'binary:bad') AND RowFilter(=, 'binary:b')"),
        hbase="",
        widerow="b f:x@1=2",
    ),
    "the length of an emptied value": Case(
        put("a f:x@1=1"),
        where("KeyOnlyFilter() AND KeyOnlyFilter(true)"),
        hbase="a f:x@1=\0\0\0\0",
        widerow="a f:x@1=\0\0\0\1",
    ),
}
