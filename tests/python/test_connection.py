"""Opening, administration and serving."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import happybase
import pytest
import widerow


@pytest.mark.parametrize(
    ("target", "options", "error", "message"),
    [
        ("localhost:9090", {}, widerow.InvalidArgument, "write thrift://localhost:9090"),
        ("", {}, widerow.InvalidArgument, "unknown target"),
        ("data", {"durability": "maybe"}, ValueError, '"disk" or "process"'),
        ("data", {"cache_size": -1}, ValueError, "cache_size must be a whole number"),
        ("data", {"colour": "red"}, ValueError, "unknown option"),
        ("data", {"read_only": True}, widerow.NotFound, "data"),
        ("data", {"create": False}, widerow.NotFound, "data"),
    ],
)
def test_a_refused_open_creates_nothing(tmp_path, monkeypatch, target, options, error, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        widerow.connect(target, **options)
    assert os.listdir() == []


def test_a_folder_that_is_not_a_store_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(widerow.Error, match=str(tmp_path)):
        widerow.connect(tmp_path)
    assert os.listdir(tmp_path) == ["thesis.txt"]


def test_data_outlives_the_connection_and_read_only_keeps_it(tmp_path):
    with widerow.connect(tmp_path) as db:
        db.create_table("t", {"f": None}).put("k", {"f:a": "1"})
    with widerow.connect(tmp_path, read_only=True) as db:
        with pytest.raises(widerow.ReadOnly):
            db.table("t").delete("k")
        with pytest.raises(PermissionError):
            db.delete_table("t", disable=True)
        assert db.table("t").row("k") == {b"f:a": b"1"}


def test_create_and_alter(db):
    families = {"f:": {"max_versions": 7, "time_to_live": 60, "compression": "zstd"}, "old": {}}
    table = db.create_table("app:t", families, splits=["m", "g"], max_file_size=1 << 30)
    assert db.create_table("app:t", {"other": {}}, exist_ok=True).families() == table.families()
    db.alter_table("app:t", {"f": {"in_memory": True}, "new": {}}, drop=["old"], read_only=True)

    described = table.describe()
    assert (described["max_file_size"], described["read_only"]) == (1 << 30, True)
    assert list(described["families"]) == [b"f", b"new"]
    wanted = {"max_versions": 7, "time_to_live": 60, "compression": b"ZSTD", "in_memory": True}
    assert wanted.items() <= described["families"][b"f"].items()
    bounds = [(region["start_key"], region["end_key"]) for region in table.regions()]
    assert bounds == [(b"", b"g"), (b"g", b"m"), (b"m", b"")]
    assert db.tables() == [b"app:t"]


def test_deleting_a_table_needs_it_disabled(db, table):
    with pytest.raises(widerow.TableEnabled):
        db.delete_table("t")
    db.disable_table("t")
    assert not db.is_table_enabled("t")
    db.delete_table("t", disable=True)
    assert not db.table_exists("t")


def test_namespaces(db):
    db.create_namespace("app", {"owner": "ops"})
    db.alter_namespace("app", {"tier": 1})
    assert db.namespaces()["app"] == {"tier": "1"}
    db.delete_namespace("app")
    assert "app" not in db.namespaces()
    with pytest.raises(widerow.NotFound):
        db.delete_namespace("app")


def test_snapshots(db, table):
    table.put("k", {"f:a": "before"})
    db.take_snapshot("t", "monday")
    table.put("k", {"f:a": "after"})
    assert [(it["name"], it["table"]) for it in db.snapshots()] == [("monday", b"t")]
    assert db.clone_snapshot("monday", "copy").row("k") == {b"f:a": b"before"}
    with pytest.raises(widerow.TableEnabled):
        db.restore_snapshot("monday")
    assert table.row("k") == {b"f:a": b"after"}


def test_stats_follow_the_work(db, table):
    table.put("k", {"f:a": "1"})
    assert db.stats()["memstore_bytes"] > 0
    table.flush()
    assert db.stats()["flushes"] == 1
    assert table.regions()[0]["files"] == 1


def test_threads_share_a_table(table):
    with ThreadPoolExecutor(8) as pool:
        values = list(pool.map(lambda _: table.counter_inc("k", "f:n"), range(2000)))
    assert sorted(values) == list(range(1, 2001))


def test_a_server_runs_until_its_connection_closes(tmp_path):
    db = widerow.connect(tmp_path)
    table = db.create_table("t", {"f": {}})
    port = db.serve(thrift="127.0.0.1:0").thrift_port
    with pytest.raises(OSError, match="choose another address"):
        db.serve(thrift=f"127.0.0.1:{port}")
    client = happybase.Connection("127.0.0.1", port)
    client.table("t").put(b"k", {b"f:a": b"remote"})
    client.close()
    assert table.row("k") == {b"f:a": b"remote"}

    db.close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    with pytest.raises(widerow.Closed):
        db.serve(thrift="127.0.0.1:0")
