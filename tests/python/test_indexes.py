import asyncio
import re

import happybase
import pytest
import widerow
from rest_client import Rest
from widerow import aio


def keys(rows):
    return b"".join(key for key, _ in rows).decode()


@pytest.fixture
def people(table):
    for key, city in zip("abcde", ["Turin", "London", "Turin", "Tunis", "Oslo"], strict=True):
        table.put(key, {"f:city": city, "g:n": key}, timestamp=5)
    table.flush()
    return table


@pytest.fixture
def indexed(people):
    people.create_index("by_city", "f:city")
    return people


def test_values_prefixes_and_ranges(indexed):
    assert keys(indexed.lookup("by_city", b"Turin")) == "ac"
    assert keys(indexed.lookup("by_city", "")) == ""
    assert keys(indexed.lookup("by_city", prefix="Tu")) == "acd"
    assert keys(indexed.lookup("by_city", start="London", stop="Turin")) == "bde"


def test_a_scans_options_apply(indexed):
    assert keys(indexed.lookup("by_city", prefix="Tu", reverse=True, limit=2)) == "dc"
    assert keys(indexed.lookup("by_city", prefix="Tu", after="a", row_stop="d")) == "c"
    found = indexed.lookup("by_city", "Oslo", columns=["g"], versions=2, include_timestamp=True)
    assert list(found) == [(b"e", {b"g:n": [(b"e", 5)]})]
    with pytest.raises(TypeError, match="'limt'"):
        indexed.lookup("by_city", "Oslo", limt=1)


def test_listing_and_dropping(indexed):
    assert indexed.indexes() == indexed.describe()["indexes"] == {"by_city": b"f:city"}
    indexed.drop_index("by_city")
    assert indexed.indexes() == {}
    with pytest.raises(widerow.NotFound, match="no index"):
        list(indexed.lookup("by_city", "Turin"))


def test_progress_may_use_the_store(people):
    seen = []
    people.create_index("i", "f:city", progress=lambda *step: seen.append((*step, people.count())))
    done, total, rows = seen[-1]
    assert (done, rows) == (total, 5)


def test_an_error_in_progress_is_raised(people):
    with pytest.raises(ZeroDivisionError):
        people.create_index("i", "f:city", progress=lambda done, total: 1 / 0)
    assert keys(people.lookup("i", "Turin")) == "ac"


def test_stock_thrift_and_rest_clients_keep_an_index(db, indexed):
    with db.serve(thrift="127.0.0.1:0", http="127.0.0.1:0") as server:
        client, rest = happybase.Connection("127.0.0.1", server.thrift_port), Rest(server.http_port)
        client.table("t").put("a", {"f:city": "Rome"})
        client.table("t").put("x", {"f:city": "Turin"})
        client.table("t").delete("c")
        client.close()
        assert keys(indexed.lookup("by_city", "Turin")) == "x"
        rest.put("/t/y", {"y": [("f:city", "Turin")], "b": [("f:city", "Rome")]}).ok()
        rest.send("DELETE", "/t/x/f:city").ok()
    for settle in (indexed.count, indexed.flush, lambda: indexed.compact(major=True)):
        settle()
        assert keys(indexed.lookup("by_city", "Turin")) == "y"
        assert keys(indexed.lookup("by_city", "Rome")) == "ab"


def test_asyncio(people):
    async def main():
        table = aio.Table(people)
        await table.create_index("by_city", "f:city")
        return [row async for row in table.lookup("by_city", "Turin")]

    assert keys(asyncio.run(main())) == "ac"


def test_a_backup_keeps_rows_and_indexes(db, indexed, tmp_path):
    steps = []
    assert db.backup(tmp_path / "b", progress=lambda *step: steps.append(step))["copied_files"] > 0
    assert steps[-1][0] == steps[-1][1] > 0
    indexed.put("z", {"f:city": "Turin"})
    assert db.backup(tmp_path / "b")["kept_files"] > 0
    with widerow.connect(tmp_path / "b") as backup:
        assert keys(backup.table("t").lookup("by_city", "Turin")) == "acz"


@pytest.mark.parametrize("page", ["indexes.md", "analytics.md"])
def test_the_guide(root, run_python, page):
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs" / page).read_text(), re.S)
    assert blocks
    run_python("\n".join(blocks))
