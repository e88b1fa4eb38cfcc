import asyncio

import duckdb
import pyarrow as pa
import pytest
import widerow
from widerow import aio


@pytest.fixture(params=["folder", "server"])
def store(request, db, table, widerow_server):
    people = {"id": ["ada", "bob", "cy"], "f:age": [36, None, 7], "g:city": [1, 2, None]}
    table.put_arrow(pa.table(people), key="id")
    cities = db.create_table("geo:cities", {"c": {}})
    cities.put_arrow(pa.table({"city": [1, 2], "name": ["London", "Turin"]}), "city", "c")
    if request.param == "folder":
        return db
    return widerow.connect(f"thrift://127.0.0.1:{widerow_server.thrift_port}")


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("SELECT * FROM t", [("ada", 36, 1), ("bob", None, 2), ("cy", 7, None)]),
        ("SELECT count(*) FROM t", [(3,)]),
        ("SELECT count(*), count(age) FROM t", [(3, 2)]),
        ("SELECT id FROM t WHERE age IS NULL", [("bob",)]),
        ("SELECT city FROM t WHERE age > 10", [(1,)]),
        ("SELECT city, id FROM t WHERE id >= 'b' AND city IN (2, 5)", [(2, "bob")]),
        ("SELECT count(*) FROM t WHERE age > 10", [(1,)]),
        ("SELECT id FROM t WHERE age > 99", []),
        ("SELECT id FROM t ORDER BY age LIMIT 1", [("cy",)]),
        ("SELECT a.id, b.id FROM t a JOIN t b ON a.age > b.age", [("ada", "cy")]),
        (
            'SELECT id, name FROM t JOIN "geo:cities" USING (city) ORDER BY id',
            [("ada", "London"), ("bob", "Turin")],
        ),
    ],
)
def test_queries(store, query, answer):
    assert store.sql(query).fetchall() == answer


def test_only_the_columns_that_a_query_needs_are_read(store, table):
    table.put("ada", {"f:age": "not a number"})
    assert store.sql("SELECT sum(city) FROM t WHERE id != ?", ["bob"]).fetchall() == [(1,)]
    with pytest.raises(duckdb.Error, match='row "ada"'):
        store.sql("SELECT sum(age) FROM t").fetchall()


def test_declared_types(db, table):
    table.put("a", {"f:n": "41"})
    with pytest.raises(ValueError, match='table "t" has no column types'):
        db.sql("SELECT * FROM t")
    result = db.sql("SELECT key, n + 1 AS m FROM t", types={"t": {b"f:n": "int64_text"}})
    table.put_arrow(result, family="g")
    assert table.counter_get("a", "g:m") == 42


def test_asyncio(store):
    result = asyncio.run(aio.Connection(store).sql("SELECT max(age) AS age FROM t"))
    assert result.to_pylist() == [{"age": 36}]
