"""The same calls on widerow's own Table and on happybase's over Thrift give the same results."""

import os
import subprocess
import sys
import threading

import happybase
import pytest
import widerow
from widerow import happybase as embedded

KEYS = [b"a", b"b1", b"b2", b"b\xff", b"c"]
READS = [
    lambda t: t.row(b"a"),
    lambda t: t.row(b"absent"),
    lambda t: t.row(b"a", [b"f:y", b"g"], 20, True),
    lambda t: t.row(b"a", [], include_timestamp=1),
    lambda t: t.rows([b"c", b"absent", b"a", b"c"], (b"f",), 11, True),
    lambda t: t.rows([]),
    lambda t: t.cells(b"a", b"f:x"),
    lambda t: t.cells(b"a", b"f:x", 1, 30, True),
    lambda t: t.cells(b"a", b"f"),
    lambda t: list(t.scan()),
    lambda t: list(t.scan(b"b1", b"c", None, [b"g"], None, 30, True, 2)),
    lambda t: list(t.scan(row_prefix=b"b", limit=2, sorted_columns=True)),
    lambda t: list(t.scan(row_start=b"b2", row_stop=b"a", reverse=True)),
    lambda t: list(t.scan(scan_batching=2)),
    lambda t: list(t.scan(scan_batching=2, limit=3)),
    lambda t: list(t.scan(filter=widerow.filters.qualifier("=", "y") & widerow.filters.key_only())),
    lambda t: t.counter_get(b"n", b"f:n"),
]
MISTAKES = [
    (TypeError, lambda t: t.row(b"a", 123)),
    (TypeError, lambda t: t.row(b"a", timestamp="soon")),
    (TypeError, lambda t: t.cells(b"a", b"f:x", versions="many")),
    (ValueError, lambda t: t.cells(b"a", b"f:x", versions=0)),
    (TypeError, lambda t: list(t.scan(row_prefix=b"a", row_start=b"a"))),
    (ValueError, lambda t: list(t.scan(batch_size=0))),
    (ValueError, lambda t: list(t.scan(limit=0))),
    (ValueError, lambda t: list(t.scan(scan_batching=0))),
    (TypeError, lambda t: t.batch(timestamp="soon")),
    (ValueError, lambda t: t.batch(batch_size=0)),
    (TypeError, lambda t: t.batch(batch_size=5, transaction=True)),
]


@pytest.fixture
def tables(db, widerow_server):
    client = happybase.Connection("127.0.0.1", widerow_server.thrift_port)
    client.create_table("remote", {"f": {}, "g": {}})
    yield db.create_table("native", {"f": {}, "g": {}}), client.table("remote")
    client.close()


def write(table):
    for stamp in (10, 20, 30):
        with table.batch(timestamp=stamp, batch_size=4) as batch:
            for key in KEYS:
                batch.put(key, {b"f:x": b"%d" % stamp, b"f:y": key, b"g:": b""}, wal=False)
    table.delete(b"b1", [b"f:x", b"g"], 20)
    table.delete(b"b2", timestamp=10)
    table.delete(b"c", [])
    table.put(b"c", {})
    for transaction, key in ((True, b"discarded"), (False, b"sent")):
        with pytest.raises(KeyError), table.batch(40, transaction=transaction) as batch:
            batch.put(key, {b"f:x": b"1"})
            raise KeyError


def test_reads_and_writes_agree(tables):
    native, remote = tables
    write(native)
    write(remote)
    assert [key for key, _ in native.scan()] == [*KEYS, b"sent"]
    for number, read in enumerate(READS):
        assert read(native) == read(remote), number


def test_counters_agree(tables):
    for table in tables:
        table.counter_set(b"n", b"f:n", 10)
        assert [table.counter_inc(b"n", b"f:n"), table.counter_dec(b"n", b"f:n", 20)] == [11, -9]
        assert table.counter_inc(b"n", b"g", 2) == table.counter_get(b"n", b"g:") == 2


def test_a_batch_size_counts_cells(tables):
    for table in tables:
        batch = table.batch(batch_size=3)
        batch.put(b"a", {b"f:x": b"1", b"f:y": b"1"})
        assert list(table.scan()) == []
        batch.put(b"b", {b"f:x": b"1"})
        assert len(list(table.scan())) == 2


def test_descriptions_hold_happybases_fields(db, tables):
    native, remote = db.table("remote"), tables[1]
    assert remote.families()[b"f"].items() <= native.families()[b"f"].items()
    assert remote.regions()[0].keys() <= native.regions()[0].keys()
    assert remote.regions()[0]["name"] == native.regions()[0]["name"]


def test_mistakes_raise_the_same_errors(tables):
    for table in tables:
        for error, mistake in MISTAKES:
            with pytest.raises(error):
                mistake(table)


def test_a_program_runs_embedded_with_one_import_changed(tmp_path):
    connection = embedded.Connection(target=tmp_path, table_prefix="app", autoconnect=False)
    table = connection.table("users")
    connection.open()
    connection.create_table("users", {"f": dict(max_versions=1), "g": None})
    connection.db.create_table("unrelated", {"f": {}})
    table.put(b"ada", {b"f:city": b"London"})
    connection.close()

    connection.open()
    assert (connection.tables(), table.name) == ([b"users"], b"app_users")
    assert table.row(b"ada") == {b"f:city": b"London"}
    connection.delete_table("users", disable=True)
    assert connection.tables() == []
    connection.close()


def test_happybases_own_suite_passes_embedded(happybase_source, tmp_path):
    # The pool's test is left out: it reaches into the Thrift transport to break it.
    program = """if True:
        import builtins, sys, pytest, widerow.happybase
        sys.modules["happybase"], builtins.assert_raises = widerow.happybase, pytest.raises
        sys.exit(pytest.main(["tests/test_api.py", "-k", "not pool or construct or exhaust"]))
    """
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=happybase_source,
        env=os.environ | {"HAPPYBASE_HOST": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert "24 passed" in done.stdout


def test_without_a_target_it_reaches_host_and_port(table, widerow_server):
    table.put("k", {"f:a": "1"})
    connection = embedded.Connection("127.0.0.1", widerow_server.thrift_port, timeout=20_000)
    assert connection.table("t").row(b"k") == {b"f:a": b"1"}
    connection.close()


def test_a_pool_shares_one_store_and_runs_dry():
    pool = embedded.ConnectionPool(1, host="memory:")
    outcomes = []

    def borrow():
        try:
            with pool.connection(timeout=0.01) as connection:
                outcomes.append(connection.tables())
        except embedded.NoConnectionsAvailable:
            outcomes.append("dry")

    def borrow_elsewhere():
        thread = threading.Thread(target=borrow)
        thread.start()
        thread.join()

    with pool.connection() as connection:
        connection.create_table("t", {"f": {}})
        borrow()
        borrow_elsewhere()
    borrow_elsewhere()
    assert outcomes == [[b"t"], "dry", [b"t"]]
