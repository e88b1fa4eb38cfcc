"""Spark in local mode, on loopback, and the example that does one job four ways."""

import runpy
from types import SimpleNamespace

import pyarrow as pa
import pytest


@pytest.fixture(scope="module")
def example(root):
    return SimpleNamespace(**runpy.run_path(root / "examples/python/max_temperature.py"))


@pytest.fixture(scope="module")
def spark(example, require):
    require("java", "default-jdk-headless")
    with example.local_spark() as spark:
        yield spark


def test_the_highest_temperature_of_each_year(example, spark, db):
    example.load(db)
    expected = {}
    for _, year, temp, quality in example.made_up_readings():
        if temp != 9999 and quality in "01459":
            expected[year] = max(temp, expected.get(year, temp))
    assert len(expected) == 5
    for job in (example.in_a_loop, example.in_sql, example.in_polars, example.in_spark):
        assert job(db) == expected, job
    written = db.table("highest").scan(include_timestamp=True)
    assert len({row[b"w:temp"][1] for _, row in written}) == 1


def test_filters_on_the_key_choose_the_regions_and_rows(spark, db):
    table = db.create_table("t", {"f": {}}, splits=["b", "d"])
    table.put_arrow(pa.table({"id": list("abcde"), "f:n": range(5)}), key="id")
    rows = spark.read.format("widerow").load(target=db.target, table="t")
    assert rows.rdd.getNumPartitions() == 3
    assert [row.n for row in rows.where("id = 'b'").collect()] == [1]
    assert [row.n for row in rows.collect()] == [0, 1, 2, 3, 4]
    ends = rows.where("id < 'b'").union(rows.where("id LIKE 'e%'")).union(rows.where("n = 2"))
    assert [row.n for row in ends.collect()] == [0, 4, 2]

    # Reading this row would fail.
    table.put("e", {"f:n": "bad"})
    narrow = rows.where("id > 'b' AND id <= 'd'")
    assert narrow.rdd.getNumPartitions() == 2
    assert [row.n for row in narrow.collect()] == [2, 3]
