"""Each function of the filter builder selects what it says."""

import functools
import operator

import pytest
import widerow
from widerow import filters as f

AWKWARD = b"it's\x00\xff') OR KeyOnlyFilter(), "
EVERYTHING = "a1/x a1/y a2/x a2/z b1/n"


@pytest.fixture(scope="module")
def table():
    with widerow.connect("memory:") as db:
        table = db.create_table("t", {"f": {}, "g": {}})
        table.put("a1", {"f:x": "London", "f:y": AWKWARD}, timestamp=1)
        table.put("a2", {"f:x": "Turin"}, timestamp=2)
        table.put("a2", {"g:z": "9"}, timestamp=3)
        table.put("b1", {"g:n": (-5).to_bytes(8, "big", signed=True)}, timestamp=4)
        yield table


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        (f.value("=", AWKWARD), "a1/y"),
        (f.value("==", f.starts_with("Lon")), "a1/x"),
        (f.value("=", f.contains("URI")), "a2/x"),
        (f.value("=", f.regex("^l.*N$", ignore_case=True)), "a1/x"),
        (f.column_value("g:n", "<", f.number(0)), "b1/n"),
        (f.where("f:x", ">", "M"), "a2/x a2/z"),
        (f.where("f:x", ">", "M", keep_missing=True, exclude=True), "a2/z b1/n"),
        (f.row("!=", "a1"), "a2/x a2/z b1/n"),
        (f.prefix("b"), "b1/n"),
        (f.stop_after("a1"), "a1/x a1/y"),
        (f.fuzzy_row(("?1", "10")), "a1/x a1/y b1/n"),
        (f.row_ranges(("", "a2"), ("b", "")), "a1/x a1/y b1/n"),
        (f.random_rows(0), ""),
        (f.random_rows(1), EVERYTHING),
        (f.page(1), "a1/x a1/y"),
        (f.family("=", "g"), "a2/z b1/n"),
        (f.qualifier(">=", "y"), "a1/y a2/z"),
        (f.column_prefix("x"), "a1/x a2/x"),
        (f.column_prefix("n", "z"), "a2/z b1/n"),
        (f.column_range("x", "z", include_start=False), "a1/y"),
        (f.column_page(1, 1), "a1/y a2/z"),
        (f.prefix("a1") & f.column_page(1, "y"), "a1/y"),
        (f.dependent_column("f:x"), "a1/x a1/y a2/x"),
        (f.dependent_column("f:x", ("=", "London"), exclude=True), "a1/y"),
        (f.timestamps(2, 4), "a2/x b1/n"),
        (f.time_range(2, 4), "a2/x a2/z"),
        (f.first_key_only(), "a1/x a2/x b1/n"),
        (f.skip(f.value("!=", "9")), "a1/x a1/y b1/n"),
        (f.take_while(f.row("!=", "a2")), "a1/x a1/y"),
        ((f.prefix("a1") | f.prefix("b")) & f.family("=", "g"), "b1/n"),
        (f.family("=", "g") & "PrefixFilter('a1') OR PrefixFilter('b')", "b1/n"),
    ],
)
def test_selection(table, filter, expected):
    found = [b"%s/%s" % (key, name[2:]) for key, row in table.scan(filter=filter) for name in row]
    assert b" ".join(found).decode() == expected


def test_gets(table):
    assert table.row("a2", filter=f.key_only()) == {b"f:x": b"", b"g:z": b""}
    assert table.row("a2", filter=f.column_count(1) & f.key_only(True)) == {b"f:x": b"\0\0\0\5"}


def test_a_long_chain_is_not_too_deep(table):
    chain = functools.reduce(operator.or_, (f.prefix(f"a{n}") for n in range(2, 500)))
    assert table.count(filter=chain) == 1


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: f.value("=) OR (", "x"),
        lambda: f.where("f", "=", "x"),
        lambda: f.value("=", 5),
        lambda: f.page("1) OR (2"),
        lambda: f.all_of([]),
    ],
)
def test_mistakes_are_refused(mistake):
    with pytest.raises((TypeError, widerow.InvalidArgument)):
        mistake()
