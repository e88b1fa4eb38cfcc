"""Thrift1's reads, writes and scanners."""

import struct

import pytest
from thrift_clients import put, t1, values

KEYS = [b"a", b"b", b"b\xff", b"c"]


def delete(column):
    return t1.Mutation(isDelete=True, column=column)


def stamped(cells):
    return [(cell.value, cell.timestamp) for cell in cells]


@pytest.fixture
def filled(one, table):
    """Every key has f:x and g:y at time 10, and a newer f:x at time 20."""
    old = [t1.BatchMutation(key, [put(b"f:x", b"old"), put(b"g:y", key)]) for key in KEYS]
    one.mutateRowsTs(table, old, 10, {})
    for key in KEYS:
        one.mutateRowTs(table, key, [put(b"f:x", b"new")], 20, {})
    return table


def test_cells_come_newest_first_and_a_timestamp_is_exclusive(one, filled):
    assert stamped(one.get(filled, b"a", b"f:x", {})) == [(b"new", 20)]
    assert stamped(one.getVer(filled, b"a", b"f", 5, {})) == [(b"new", 20), (b"old", 10)]
    assert stamped(one.getVerTs(filled, b"a", b"f:x", 20, 5, {})) == [(b"old", 10)]
    assert one.get(filled, b"a", b"f:", {}) == []
    with pytest.raises(t1.IOError, match="versions must be positive"):
        one.getVer(filled, b"a", b"f:x", -1, {})


def test_every_form_of_get_row(one, filled):
    forms = [
        ("", [], {b"f:x": b"new", b"g:y": b"a"}),
        ("WithColumns", [[b"f"]], {b"f:x": b"new"}),
        ("Ts", [20], {b"f:x": b"old", b"g:y": b"a"}),
        ("WithColumnsTs", [[b"f:x"], 20], {b"f:x": b"old"}),
    ]
    for suffix, arguments, expected in forms:
        [row] = getattr(one, "getRow" + suffix)(filled, b"a", *arguments, {})
        assert (row.row, values(row), row.sortedColumns) == (b"a", expected, None)
        assert getattr(one, "getRow" + suffix)(filled, b"missing", *arguments, {}) == []
        rows = getattr(one, "getRows" + suffix)(filled, [b"c", b"no", b"a", b"a"], *arguments, {})
        assert [row.row for row in rows] == [b"c", b"a", b"a"]
        assert values(rows[1]) == expected


def test_a_column_named_after_its_family_narrows_it(one, table):
    one.mutateRow(table, b"r", [put(b"f:a", b"1"), put(b"f:b", b"2"), put(b"g:c", b"3")], {})

    def read(*columns):
        return sorted(values(one.getRowWithColumns(table, b"r", list(columns), {})[0]))

    assert read(b"f", b"g", b"f:a") == [b"f:a", b"g:c"]
    assert read(b"f:a", b"f") == [b"f:a", b"f:b"]


def test_mutations_apply_in_list_order(one, table):
    one.mutateRow(table, b"r", [put(b"f:a", b"1"), delete(b"f"), put(b"f:b", None)], {})
    one.mutateRows(table, [t1.BatchMutation(b"r", [delete(b"g:c"), put(b"g:c", b"2")])], {})
    one.mutateRow(table, b"r", [], {})
    assert values(one.getRow(table, b"r", {})[0]) == {b"f:b": b"", b"g:c": b"2"}


def test_deletes_include_their_timestamp(one, filled):
    one.deleteAllTs(filled, b"a", b"f:x", 10, {})
    assert stamped(one.getVer(filled, b"a", b"f:x", 5, {})) == [(b"new", 20)]
    one.deleteAll(filled, b"a", b"f", {})
    one.deleteAllRowTs(filled, b"b", 10, {})
    one.deleteAllRow(filled, b"c", {})
    rows = one.getRows(filled, [b"a", b"b", b"c"], {})
    assert [values(row) for row in rows] == [{b"g:y": b"a"}, {b"f:x": b"new"}]


def test_a_delete_that_lacks_an_argument_deletes_nothing(one, filled):
    with pytest.raises(t1.IOError, match="`timestamp` is not set"):
        one.deleteAllRowTs(filled, b"a", None, {})
    with pytest.raises(t1.IOError, match="`column` is not set"):
        one.deleteAll(filled, b"a", None, {})
    assert len(one.getRow(filled, b"a", {})[0].columns) == 2


def test_counters(one, table):
    assert one.atomicIncrement(table, b"r", b"f:n", 5) == 5
    one.increment(t1.TIncrement(table, b"r", b"f:n", -7))
    one.incrementRows([t1.TIncrement(table, row, b"f:n", 1) for row in (b"r", b"s", b"r")])
    assert one.atomicIncrement(table, b"r", b"f:n", 0) == 0
    assert one.get(table, b"s", b"f:n", {})[0].value == struct.pack(">q", 1)
    assert one.atomicIncrement(table, b"r", b"g", -(2**63)) == -(2**63)
    assert b"g:" in one.getRow(table, b"r", {})[0].columns
    one.mutateRow(table, b"r", [put(b"f:text", b"abc")], {})
    with pytest.raises(t1.IOError, match="Field is not a long"):
        one.atomicIncrement(table, b"r", b"f:text", 1)


def test_append_returns_cells_in_column_order(one, table):
    one.append(t1.TAppend(table, b"r", [b"f:a"], [b"1"]))
    cells = one.append(t1.TAppend(table, b"r", [b"g:b", b"f:a"], [b"x", b"2"]))
    assert [cell.value for cell in cells] == [b"12", b"x"]
    with pytest.raises(t1.IOError, match="one value for each"):
        one.append(t1.TAppend(table, b"r", [b"f:a", b"f:b"], [b"1"]))


def test_check_and_put(one, table):
    assert one.checkAndPut(table, b"r", b"f:a", None, put(b"f:a", b"1"), {})
    assert not one.checkAndPut(table, b"r", b"f:a", None, put(b"f:a", b"2"), {})
    assert one.checkAndPut(table, b"r", b"f:a", b"1", put(b"g:b", b"3", isDelete=True), {})
    assert values(one.getRow(table, b"r", {})[0]) == {b"f:a": b"1", b"g:b": b"3"}


@pytest.mark.parametrize(
    ("row", "mutation", "exception", "cause"),
    [
        (b"s", put(b"h:a", b""), t1.IOError, "NoSuchColumnFamilyException"),
        (b"s", put(b"f", b""), t1.IllegalArgument, "family:qualifier"),
        (b"s", put(None, b""), t1.IllegalArgument, "`column` is not set"),
        (b"", put(b"f:a", b""), t1.IllegalArgument, "Row length is 0"),
        (b"s" * 32768, put(b"f:a", b""), t1.IllegalArgument, "limit of 32767"),
    ],
    ids=["family", "bare-family", "no-column", "empty-key", "long-key"],
)
def test_a_bad_batch_writes_nothing(one, table, row, mutation, exception, cause):
    batch = [t1.BatchMutation(b"r", [put(b"f:a", b"1")]), t1.BatchMutation(row, [mutation])]
    with pytest.raises(exception, match=cause):
        one.mutateRows(table, batch, {})
    assert one.getRow(table, b"r", {}) == []


def test_every_way_to_open_a_scanner(one, filled):
    def scanned(scanner):
        return [(row.row, *values(row).values()) for row in one.scannerGetList(scanner, 10)]

    def expect(value, *keys):
        return [(key, value) for key in keys]

    columns = [b"f"]
    assert scanned(one.scannerOpen(filled, b"b\0", columns, {})) == expect(b"new", b"b\xff", b"c")
    assert scanned(one.scannerOpenTs(filled, b"c", columns, 20, {})) == expect(b"old", b"c")
    assert scanned(one.scannerOpenWithStop(filled, b"", b"b", columns, {})) == expect(b"new", b"a")
    scanner = one.scannerOpenWithStopTs(filled, b"b", b"c", columns, 20, {})
    assert scanned(scanner) == expect(b"old", b"b", b"b\xff")
    scanner = one.scannerOpenWithPrefix(filled, b"b\xff", columns, {})
    assert scanned(scanner) == expect(b"new", b"b\xff")
    scan = t1.TScan(startRow=b"b\xff", stopRow=b"a", timestamp=20, columns=columns, reversed=True)
    assert scanned(one.scannerOpenWithScan(filled, scan, {})) == expect(b"old", b"b\xff", b"b")


def test_a_scanner_outlives_its_connection_and_keeps_its_view(served, one, filled):
    opener = served.client(t1.Hbase)
    scanner = opener.scannerOpen(filled, b"", [], {})
    opener.close()
    one.deleteAllRow(filled, b"c", {})
    assert [row.row for row in one.scannerGet(scanner)] == KEYS[:1]
    assert one.scannerGetList(scanner, 0) == []
    assert [row.row for row in one.scannerGetList(scanner, 2**31 - 1)] == KEYS[1:]
    assert one.scannerGet(scanner) == []
    one.scannerClose(scanner)
    for call in (one.scannerGet, one.scannerClose):
        with pytest.raises(t1.IllegalArgument, match="scanner ID is invalid"):
            call(scanner)


@pytest.mark.parametrize("fetch", [1, 2, 3, 100])
@pytest.mark.parametrize("batch", [1, 2, 7])
def test_batch_size_cuts_rows_whatever_the_fetch_size(one, table, batch, fetch):
    rows = {b"r%d" % n: [b"f:%02d" % c for c in range(w)] for n, w in enumerate([1, 7, 2, 16, 3])}
    for key, columns in rows.items():
        one.mutateRow(table, key, [put(column, b"") for column in columns], {})
    expected = [(k, c[at : at + batch]) for k, c in rows.items() for at in range(0, len(c), batch)]

    scanner = one.scannerOpenWithScan(table, t1.TScan(batchSize=batch, sortColumns=True), {})
    for start in range(0, len(expected) + fetch, fetch):
        page = one.scannerGetList(scanner, fetch)
        pieces = [(row.row, [column.columnName for column in row.sortedColumns]) for row in page]
        assert pieces == expected[start : start + fetch]
        assert all(row.columns is None for row in page)


def test_a_fetch_larger_than_the_stores_page_is_whole(one, table):
    keys = [b"%03d" % number for number in range(300)]
    one.mutateRows(table, [t1.BatchMutation(key, [put(b"f:a", key * 10000)]) for key in keys], {})
    rows = one.scannerGetList(one.scannerOpen(table, b"", [], {}), 299)
    assert [(row.row, values(row)) for row in rows] == [(k, {b"f:a": k * 10000}) for k in keys[:-1]]
