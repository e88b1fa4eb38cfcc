"""Thrift2's reads, writes and scanners."""

import struct

import pytest
from thrift_clients import t2, values

Delete, Op = t2.TDeleteType, t2.TCompareOp
KEYS = [b"a", b"b", b"c"]


def cell(column, value, timestamp=None):
    return t2.TColumnValue(*column.split(b":"), value, timestamp)


def versions(result):
    return [(cell.family + cell.qualifier, cell.timestamp) for cell in result.columnValues]


def field(number, content):
    """A protobuf field that holds fewer than 128 bytes."""
    return bytes([number << 3 | 2, len(content)]) + content


@pytest.fixture
def filled(two, table):
    """Every key has f:x at times 10 and 20, and f:y and g:z at time 10."""
    cells = [cell(b"f:x", b"1"), cell(b"f:x", b"2", 20), cell(b"f:y", b"3"), cell(b"g:z", b"4")]
    two.putMultiple(table, [t2.TPut(key, cells, timestamp=10) for key in KEYS])
    return table


def test_a_result_has_what_the_java_client_needs(two, table):
    two.put(table, t2.TPut(b"r", [cell(b"f:", b"\xff", 2**63 - 1)]))
    result = two.get(table, t2.TGet(b"r"))
    [found] = result.columnValues
    assert (result.row, result.stale, result.partial) == (b"r", False, False)
    assert (found.qualifier, found.value, found.type) == (b"", b"\xff", 4)
    assert 1e12 < found.timestamp < 1e13
    assert two.get(table, t2.TGet(b"missing")) == t2.TResult(None, [])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [(b"fx", 20), (b"fy", 10), (b"gz", 10)]),
        ({"columns": [t2.TColumn(b"f", b"x")], "maxVersions": 9}, [(b"fx", 20), (b"fx", 10)]),
        ({"columns": [t2.TColumn(b"g")]}, [(b"gz", 10)]),
        ({"timeRange": t2.TTimeRange(11, 21)}, [(b"fx", 20)]),
        ({"timeRange": t2.TTimeRange(0, 1), "timestamp": 20}, [(b"fx", 20)]),
        ({"storeLimit": 1}, [(b"fx", 20), (b"gz", 10)]),
        ({"storeLimit": -1, "storeOffset": 1}, [(b"fy", 10)]),
        ({"filterString": b"ColumnPrefixFilter('y')"}, [(b"fy", 10)]),
        ({"existence_only": True}, []),
    ],
)
def test_what_a_get_selects(two, filled, fields, expected):
    assert versions(two.get(filled, t2.TGet(b"a", **fields))) == expected


def test_filter_bytes_override_the_filter_string(two, filled):
    name = field(1, b"org.apache.hadoop.hbase.filter.ColumnPrefixFilter")
    get = t2.TGet(
        b"a", filterString=b"KeyOnlyFilter()", filterBytes=name + field(2, field(1, b"z"))
    )
    assert values(two.get(filled, get)) == {b"g:z": b"4"}


def test_many_gets_keep_their_places_and_their_own_options(two, filled):
    only_g, no_column = [t2.TColumn(b"g")], [t2.TColumn(b"g", b"none")]
    gets = [t2.TGet(b"c"), t2.TGet(b"no"), t2.TGet(b"a", only_g), t2.TGet(b"b", no_column)]
    results = two.getMultiple(filled, gets)
    found = [(result.row, len(result.columnValues)) for result in results]
    assert found == [(b"c", 3), (None, 0), (b"a", 1), (None, 0)]
    assert two.existsAll(filled, gets) == [True, False, True, False]
    assert [two.exists(filled, get) for get in gets] == [True, False, True, False]


@pytest.mark.parametrize(
    ("kind", "columns", "timestamp", "left"),
    [
        (None, None, None, []),
        (None, None, 10, [(b"fx", 20)]),
        (None, [(b"f", b"x")], 10, [(b"fy", 10), (b"gz", 10)]),
        (None, [(b"f",)], None, [(b"gz", 10)]),
        (Delete.DELETE_COLUMN, [(b"f", b"x")], None, [(b"fx", 10), (b"fy", 10), (b"gz", 10)]),
        (Delete.DELETE_COLUMN, [(b"f", b"x")] * 2, None, [(b"fy", 10), (b"gz", 10)]),
        (Delete.DELETE_COLUMNS, [(b"f", b"x", 10)], None, [(b"fx", 20), (b"fy", 10), (b"gz", 10)]),
        (Delete.DELETE_FAMILY, [(b"f", b"", 10)], None, [(b"fx", 20), (b"gz", 10)]),
        (
            Delete.DELETE_FAMILY_VERSION,
            [(b"f", None, 20), (b"g", None, 10)],
            None,
            [(b"fx", 10), (b"fy", 10)],
        ),
    ],
)
def test_what_a_delete_removes(two, filled, kind, columns, timestamp, left):
    columns = columns and [t2.TColumn(*column) for column in columns]
    two.deleteSingle(filled, t2.TDelete(b"a", columns, timestamp, kind))
    assert two.deleteMultiple(filled, [t2.TDelete(b"b", columns, timestamp, kind)]) == []
    for key in (b"a", b"b"):
        assert versions(two.get(filled, t2.TGet(key, maxVersions=3))) == left


def test_a_rows_mutations_apply_in_order_or_not_at_all(two, filled):
    clear = t2.TMutation(deleteSingle=t2.TDelete(b"a"))
    write = t2.TMutation(put=t2.TPut(b"a", [cell(b"f:n", b"new")]))
    two.mutateRow(filled, t2.TRowMutations(b"a", [clear, write]))
    stray = t2.TMutation(deleteSingle=t2.TDelete(b"b"))
    with pytest.raises(t2.TIOError, match="same row"):
        two.mutateRow(filled, t2.TRowMutations(b"a", [clear, stray]))
    assert values(two.get(filled, t2.TGet(b"a"))) == {b"f:n": b"new"}


def test_checks(two, table):
    write = t2.TPut(b"r", [cell(b"f:a", b"5")])
    assert two.checkAndPut(table, b"r", b"f", b"a", None, write)
    assert not two.checkAndPut(table, b"r", b"f", b"a", None, write)

    def passes(op, value, qualifier=b"a"):
        mutations = t2.TRowMutations(b"r", [t2.TMutation(put=write)])
        return two.checkAndMutate(table, b"r", b"f", qualifier, op, value, mutations)

    assert [passes(op, b"4") for op in range(6)] == [True, True, False, True, False, False]
    assert (passes(Op.EQUAL, None), passes(Op.EQUAL, None, b"absent")) == (False, True)
    with pytest.raises(t2.TIOError, match="compares nothing"):
        passes(Op.NO_OP, b"4")

    assert not two.checkAndDelete(table, b"r", b"f", b"a", b"4", t2.TDelete(b"r"))
    assert two.checkAndDelete(table, b"r", b"f", b"a", b"5", t2.TDelete(b"r"))
    assert not two.exists(table, t2.TGet(b"r"))


def test_increment_and_append(two, table):
    amounts = [t2.TColumnIncrement(b"f", b"a", None), t2.TColumnIncrement(b"g", b"b", -3)]
    quiet = two.increment(table, t2.TIncrement(b"r", amounts, returnResults=False))
    assert quiet == t2.TResult(None, [])
    result = two.increment(table, t2.TIncrement(b"r", amounts))
    assert values(result) == {b"f:a": struct.pack(">q", 2), b"g:b": struct.pack(">q", -6)}
    two.append(table, t2.TAppend(b"r", [cell(b"f:log", b"x")]))
    assert values(two.append(table, t2.TAppend(b"r", [cell(b"f:log", b"y")]))) == {b"f:log": b"xy"}


def test_the_ttl_attribute_expires_cells(two, table):
    for key, milliseconds in [(b"brief", 1000), (b"lasting", 2**62)]:
        ttl = {b"_ttl": struct.pack(">q", milliseconds)}
        two.put(table, t2.TPut(key, [cell(b"f:a", b"", 10)], attributes=ttl))
    assert two.existsAll(table, [t2.TGet(b"brief"), t2.TGet(b"lasting")]) == [False, True]


@pytest.mark.parametrize(
    ("fields", "keys"),
    [
        ({"startRow": b"b"}, [b"b", b"c"]),
        ({"startRow": b"b", "stopRow": b"b"}, [b"b"]),
        ({"startRow": b"c", "stopRow": b"a"}, []),
        ({"startRow": b"c", "stopRow": b"a", "reversed": True}, [b"c", b"b"]),
        ({"limit": 2}, [b"a", b"b"]),
        ({"limit": -1, "batchSize": -1, "caching": -1}, KEYS),
        ({"filterString": b"RowFilter(!=, 'binary:b')"}, [b"a", b"c"]),
    ],
)
def test_what_a_scan_selects(two, filled, fields, keys):
    assert [row.row for row in two.getScannerResults(filled, t2.TScan(**fields), 9)] == keys


def test_a_scanner_cuts_rows_and_marks_the_pieces(two, filled):
    ranges = {b"f": t2.TTimeRange(0, 20)}
    scanner = two.openScanner(filled, t2.TScan(batchSize=2, limit=2, colFamTimeRangeMap=ranges))
    results = two.getScannerRows(scanner, None) + two.getScannerRows(scanner, 9)
    pieces = [([(b"fx", 10), (b"fy", 10)], True), ([(b"gz", 10)], False)]
    assert [(versions(result), result.partial) for result in results] == pieces * 2
    two.closeScanner(scanner)
    two.closeScanner(scanner)
    with pytest.raises(t2.TIllegalArgument, match="Invalid scanner Id"):
        two.getScannerRows(scanner, 1)


@pytest.mark.parametrize(
    ("method", "argument", "cause"),
    [
        ("get", t2.TGet(b"r", [t2.TColumn(b"h")]), "NoSuchColumnFamilyException"),
        ("get", t2.TGet(None), "`row` is not set"),
        ("get", t2.TGet(b"r", timeRange=t2.TTimeRange(5, 1)), "illegal time range"),
        ("get", t2.TGet(b"r", filterBytes=b"KeyOnlyFilter()"), "filterBytes"),
        ("get", t2.TGet(b"r", authorizations=t2.TAuthorization(["secret"])), "visibility labels"),
        ("put", t2.TPut(b"r", []), "No columns"),
        ("put", t2.TPut(b"r", [cell(b"f:a", b"", -1)]), "negative"),
        ("put", t2.TPut(b"r", [cell(b"f:a", b"")], attributes={b"_ttl": b"60"}), "_ttl"),
        (
            "put",
            t2.TPut(b"r", [cell(b"f:a", b"")], cellVisibility=t2.TCellVisibility("x")),
            "labels",
        ),
        ("deleteSingle", t2.TDelete(b"r", [t2.TColumn(b"f")], deleteType=3), "needs a timestamp"),
        ("openScanner", t2.TScan(attributes={b"_raw_": b"\xff"}), "raw scans"),
        ("openScanner", t2.TScan(batchSize=1, filterString=b"PageFilter(1)"), "IncompatibleFilter"),
    ],
)
def test_bad_input_is_named_and_the_connection_carries_on(two, table, method, argument, cause):
    with pytest.raises(t2.TIOError, match=cause) as raised:
        getattr(two, method)(table, argument)
    assert raised.value.canRetry is False
    assert not two.exists(table, t2.TGet(b"r"))
