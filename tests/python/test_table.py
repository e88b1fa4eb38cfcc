"""What is particular to Python in reads and writes. Shared behaviour is in tests/cases/."""

import gc
import sys
import time
import types

import pytest
import widerow


def now():
    return time.time_ns() // 1_000_000


def test_text_and_buffers_go_in_and_bytes_come_out(table):
    table.put("zoë", {"f:é": "ü", b"f:a": memoryview(b"0123")[::2]})
    table.put(bytearray(b"zo\xc3\xab"), types.MappingProxyType({b"g:m": b"1"}))
    assert table.row("zoë") == {b"f:a": b"02", "f:é".encode(): "ü".encode(), b"g:m": b"1"}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t: t.put(1, {"f:a": "1"}), TypeError, "a row key must be bytes or str, not int"),
        (lambda t: t.put("k", {"f:a": "1", "f:b": 2}), TypeError, "a value must be bytes or str"),
        (lambda t: t.put("k", {"f:a": None}), TypeError, "not NoneType"),
        (lambda t: t.put("k", [("f:a", "1")]), TypeError, "must be a dict"),
        (lambda t: t.put("", {"f:a": "1"}), widerow.InvalidArgument, "at least one byte"),
        (lambda t: t.put("k" * 32768, {"f:a": ""}), ValueError, "limit of 32767"),
        (lambda t: t.put("k", {"f:a": bytes(2**26 + 1)}), ValueError, "limit of 67108864"),
        (lambda t: t.put("k", {"f:a": "1", "x:a": "1"}), widerow.FamilyNotFound, 'has "f", "g"'),
        (lambda t: t.put("k", {"f:a": "1"}, ttl_ms=0), ValueError, "ttl_ms must be at least 1"),
        (lambda t: t.delete("k", "f:a"), TypeError, "columns must be a list or tuple, not str"),
        (lambda t: t.delete_version("k", "f"), ValueError, "needs its timestamp"),
        (lambda t: t.rows("key"), TypeError, "rows must be a list"),
        (lambda t: t.row("k", time_range=(9, 1)), ValueError, "min <= max"),
        (lambda t: t.row("k", time_range=5), TypeError, "a pair"),
        (lambda t: t.row("k", timestamp=1, time_range=(0, 1)), TypeError, "not both"),
        (lambda t: t.scan(ranges=[("a",)]), TypeError, "must be a pair"),
        (lambda t: t.scan(filter="PrefixFilter("), widerow.InvalidArgument, None),
        (lambda t: t.mutate_row("k", put={"f:a": "1"}, check=("f:a", "~", "1")), ValueError, "~"),
        (lambda t: t.mutate_row("k", put={"f:a": "1"}, increment={"f:n": "1"}), TypeError, "int"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(table, call, error, message):
    with pytest.raises(error, match=message):
        call(table)
    assert table.count() == 0
    table.put("k", {"f:z": "fine"})
    assert table.row("k") == {b"f:z": b"fine"}


def test_column_names_that_look_alike_stay_apart(table):
    names = [b"f:" + b"a" * length for length in range(300)]
    names += [b"f:" + bytes(length) for length in range(1, 20)]
    names += [b"f:same-head-%05d-same-tail" % n for n in range(3000)]
    cells = {name: name for name in names}
    table.put("k", cells)
    assert table.row("k") == table.row("k") == cells
    assert list(table.row("k")) == sorted(cells)


def test_versions_give_lists(table):
    for stamp in (1, 2, 3):
        table.put("k", {"f:a": str(stamp), "g:a": str(stamp)}, timestamp=stamp)
    assert table.row("k", ["f"], versions=1) == {b"f:a": [b"3"]}
    assert table.rows(["k"], ["f"], versions=2) == [(b"k", {b"f:a": [b"3", b"2"]})]
    rows = table.scan(
        versions=widerow.ALL_VERSIONS, time_range={"f": (None, 3)}, include_timestamp=True
    )
    assert list(rows) == [
        (b"k", {b"f:a": [(b"2", 2), (b"1", 1)], b"g:a": [(b"3", 3), (b"2", 2), (b"1", 1)]})
    ]
    assert table.cells("k", "f:a", time_range=(2, None)) == [b"3", b"2"]


def test_a_cell_ttl_counts_from_its_timestamp(table):
    table.put("k", {"f:dead": "1"}, timestamp=now() - 60_000, ttl_ms=30_000)
    with table.batch(timestamp=now() - 60_000) as batch:
        batch.put("k", {"f:alive": "1"}, ttl_ms=3_600_000)
        batch.put("k", {"f:gone": "1"}, ttl_ms=1)
    assert table.row("k") == {b"f:alive": b"1"}


def test_several_counters_change_together(table):
    assert table.increment("k", {"g:b": -1, "f:a": 2**62}) == {b"f:a": 2**62, b"g:b": -1}
    table.put("k", {"f:text": "abc"})
    with pytest.raises(ValueError, match="not a long"):
        table.increment("k", {"f:a": 1, "f:text": 1})
    assert table.counter_get("k", "f:a") == 2**62


def test_mutate_row_deletes_before_it_writes(table):
    table.put("k", {"f:old": "1", "f:log": "a"})
    assert table.mutate_row(
        "k", put={"f:new": "2"}, delete=True, append={"f:log": "b"}, check=("f:old", "1")
    )
    assert table.row("k") == {b"f:log": b"b", b"f:new": b"2"}
    assert not table.mutate_row("k", delete=["f"], check=("f:old", "1"))
    assert table.mutate_row("k", delete_versions=[("f:new", None)], increment={"g:n": 1})
    assert table.row("k") == {b"f:log": b"b", b"g:n": (1).to_bytes(8, "big")}


def test_checks_by_filter_and_time_range(table):
    table.put("k", {"f:a": "x"}, timestamp=10)
    assert table.mutate_row("k", put={"g:a": "1"}, check=widerow.filters.value("=", "x"))
    assert not table.mutate_row("k", put={"g:b": "1"}, check=widerow.filters.value("=", "y"))
    assert not table.mutate_row("k", put={"g:c": "1"}, check=("f:a", "x"), check_time_range=(0, 9))
    assert table.check_and_put("k", "g:d", None, {"g:d": "1"})
    assert not table.check_and_put("k", "g:d", None, {"g:d": "2"})
    assert table.row("k", ["g"]) == {b"g:a": b"1", b"g:d": b"1"}


def test_a_scan_sees_the_table_as_it_was(table):
    keys = [b"%05d" % n for n in range(3000)]
    with table.batch() as batch:
        for key in keys:
            batch.put(key, {b"f:a": key})
    seen = []
    for key, cells in table.scan():
        if not seen:
            table.delete(keys[-1])
            table.put(b"zzz", {b"f:a": b"late"})
        assert table.row(keys[0]) == {b"f:a": keys[0]}
        seen.append((key, cells))
    assert seen == [(key, {b"f:a": key}) for key in keys]


def test_a_closed_scanner_is_empty(table):
    for key in "abc":
        table.put(key, {"f:a": key})
    with table.scan() as rows:
        assert next(rows)[0] == b"a"
    assert list(rows) == []


def test_a_batch_survives_bad_input(table):
    with table.batch() as batch:
        batch.put("a", {"f:x": "1"})
        with pytest.raises(TypeError):
            batch.put("b", {"f:x": "1", "f:y": 2})
        batch.increment("c", {"f:n": 2})
        assert batch.pending == 2
    assert [key for key, _ in table.scan()] == [b"a", b"c"]


def test_a_failed_batch_can_be_sent_again(db, table):
    batch = table.batch()
    batch.put("a", {"new:x": "1"})
    with pytest.raises(widerow.FamilyNotFound):
        batch.send()
    db.alter_table("t", {"new": {}})
    batch.send()
    assert (table.row("a"), batch.pending) == ({b"new:x": b"1"}, 0)


def test_only_writes_that_ask_for_it_sync(tmp_path):
    with widerow.connect(tmp_path) as db:
        table = db.create_table("t", {"f": {}})
        before = db.stats()["log_syncs"]
        table.put("a", {"f:x": "1"}, wal=False)
        with table.batch(wal=False) as batch:
            batch.put("b", {"f:x": "1"})
        assert db.stats()["log_syncs"] == before
        with table.batch(wal=False) as batch:
            batch.put("c", {"f:x": "1"}, wal=True)
            batch.put("d", {"f:x": "1"})
        table.put("e", {"f:x": "1"})
        assert db.stats()["log_syncs"] == before + 2


def test_calls_leak_no_references(table):
    key, column, value = (b"%s" % text for text in (b"key", b"f:column", b"value"))

    def work():
        for _ in range(300):
            table.put(key, {column: value})
            table.row(key, [column], include_timestamp=True)
            table.rows([key], versions=2)
            list(table.scan())
        gc.collect()
        return [sys.getrefcount(it) for it in (key, column, value, table)], sys.getallocatedblocks()

    (counts, blocks), (counts_later, blocks_later) = work(), work()
    assert counts_later == counts
    assert blocks_later - blocks < 100


def test_a_finalizer_may_read_in_the_middle_of_a_read(table):
    table.put("other", {"g:z": "z"})
    keys = [b"%03d" % n for n in range(500)]
    for key in keys:
        table.put(key, {b"f:a": key})
    inner = []

    def read_again(phase, info):
        inner.append(table.row("other"))

    gc.callbacks.append(read_again)
    try:
        rows = table.rows(keys * 4)
    finally:
        gc.callbacks.remove(read_again)
    assert rows == [(key, {b"f:a": key}) for key in keys * 4]
    assert inner
    assert all(row == {b"g:z": b"z"} for row in inner)
