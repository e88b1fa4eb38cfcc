"""Gets, puts, deletes, checks and counters."""

import base64

import pytest
from rest_client import FORMATS, JSON, PROTOBUF, RAW, XML, b64, cell_set, message

EVERY_BYTE = bytes(range(256))


@pytest.mark.parametrize("kind", FORMATS)
def test_any_bytes_make_the_round_trip(rest, table, kind):
    cells = [(b"d:", b"", 7), (b"d:" + EVERY_BYTE, EVERY_BYTE, 2**62 + 1)]
    assert (
        rest.put("/t/unused/nofamily:", {EVERY_BYTE: cells, "b": [("e:x", "1")]}, kind).ok() == b""
    )
    assert table.row(EVERY_BYTE) == {column: value for column, value, _ in cells}
    assert table.row("b") == {b"e:x": b"1"}
    reply = rest.get("/t/" + "".join(f"%{byte:02X}" for byte in EVERY_BYTE), kind)
    assert (reply.headers["Content-Type"], reply.rows()) == (kind, [(EVERY_BYTE, cells)])
    key = base64.urlsafe_b64encode(EVERY_BYTE).decode()
    assert rest.get(f"/t/{key}/ZDo?e=b64", kind).values() == [b""]
    assert len(rest.get(f"/t/{key}", kind, {"Encoding": "base64"}).values()) == 2


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("a", "0 3 e"),
        ("a/", "0 3 e"),
        ("a/d", "0 3"),
        ("a/d:", "0"),
        ("a/d%3Ax,e?", "3 e"),
        ("a/d:x?v=5", "3 2 1"),
        ("a/d:x/30", "2"),
        ("a//20,31/?v=5", "3 2"),
        ("a+b", "space"),
        ("a%2Bb", "plus"),
        ("a+b,c", "space plus b"),
        ("a*/d:x", "3 space plus"),
        ("a%2A", "0 3 e space plus"),
        ("a?filter=QualifierFilter(=,'binary:y')", "e"),
    ],
)
def test_a_path_selects_cells(rest, table, path, expected):
    for version in (1, 2, 3):
        table.put("a", {"d:x": str(version)}, timestamp=version * 10)
    table.put("a", {"d:": "0", "e:y": "e"})
    for key, value in [("a b", "space"), ("a+b", "plus"), ("b", "b"), ("c", "c")]:
        table.put(key, {"d:x": value})
    assert rest.get(f"/t/{path}").values() == expected.encode().split()


def test_what_is_missing_is_404_and_what_is_malformed_400(rest, table):
    table.put("a", {"d:x": "1"})
    for path in ["/t/b", "/t/a/e", "/t/a/nofamily", "/none/a", "/t/x,z", "/t/z*/d", "/t"]:
        rest.get(path).refused(404, "Not found\r\n")
    rest.get("/none/a").refused(404, "TableNotFoundException")
    for path in [
        "/t/a/d/soon",
        "/t/a/d/9,1",
        "/t/a?v=0",
        "/t/a?v=x",
        "/t/a/d/1/label",
        "/t/!?e=b64",
    ]:
        rest.get(path).refused(400, "Bad request\r\n")


def test_raw_values(rest, table):
    rest.send("PUT", "/t/a/d:x", EVERY_BYTE, RAW, {"X-Timestamp": "5"}).ok()
    rest.send("POST", "/t/a/d:x", b"", RAW, {"X-Row": "b", "X-Column": "e:y"}).ok()
    assert table.row("b") == {b"e:y": b""}
    reply = rest.get("/t/a/d:x", RAW)
    assert (reply.ok(), reply.headers["X-Timestamp"]) == (EVERY_BYTE, "5")
    rest.get("/t/a", RAW).refused(400, "one column")
    rest.get("/t/a/d:y", RAW).refused(404)
    rest.send("PUT", "/t/a", b"x", RAW).refused(400, "no column")


def test_the_path_fills_in_what_the_body_leaves_out(rest, table):
    rest.send("POST", "/t/a/d:x,d:y", {"Row": [{"Cell": [{"$": b64("1")}, {"$": b64("2")}]}]}).ok()
    pretty = (
        '<?xml version="1.0"?>\n<CellSet>\n <Row><Cell>\n  YW\n  Jj\n </Cell></Row>\n</CellSet>\n'
    )
    rest.send("PUT", "/t/a/d:z", pretty, "application/xml; charset=utf-8").ok()
    assert table.row("a") == {b"d:x": b"1", b"d:y": b"2", b"d:z": b"abc"}


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        (JSON, "", "malformed"),
        (JSON, '{"Row":[{"key":"YQ==","cell":[]}]}', "unknown field"),
        (JSON, '{"Row":[{"key":"a!","Cell":[]}]}', "base64"),
        (JSON, '{"Row":[{"key":"YQ==","Cell":[]}]}', "no cell"),
        (JSON, cell_set({"a": [("d:x", "1")], "b": [("d", "1")]}), "family:qualifier"),
        (JSON, cell_set({"a": [("d:x", "1", -1)]}), "negative"),
        (JSON, cell_set({"a": [("d:x", "1", "1.5")]}), "timestamp"),
        (XML, cell_set({"a": [("d:x", "1")]}, XML)[:-10], "too soon"),
        (XML, "<Scanner/>", "<CellSet>"),
        (XML, "<CellSet><Cell/></CellSet>", "no place"),
        (XML, '<!DOCTYPE CellSet [<!ENTITY a "b">]><CellSet/>', "DOCTYPE"),
        (PROTOBUF, cell_set({"a": [("d:x", "1")]}, PROTOBUF)[:-1], "malformed"),
        (PROTOBUF, message((1, 5)), "malformed"),
    ],
)
def test_a_bad_body_writes_nothing(rest, table, kind, body, cause):
    rest.send("PUT", "/t/a", body, kind).refused(400, cause)
    assert table.count() == 0


def test_deletes(rest, table):
    for version in (1, 2, 3):
        table.put("a", {"d:x": str(version), "d:y": "y", "e:z": "z"}, timestamp=version)
    table.put("a*", {"d:x": "star"})
    for path in ["/t/a/d:x/2,3", "/t/a,b", "/t/a?check=delete"]:
        rest.send("DELETE", path).refused(400)
    rest.send("DELETE", "/t/a/d:x/2").ok()
    assert table.cells("a", "d:x") == [b"3"]
    rest.send("DELETE", "/t/a/d:y,e").ok()
    rest.send("DELETE", "/t/a*").ok()
    assert list(table.scan()) == [(b"a", {b"d:x": b"3"})]
    for _ in range(2):
        rest.send("DELETE", "/t/a").ok()
    assert table.count() == 0


@pytest.mark.parametrize("kind", FORMATS[:3])
def test_checks(rest, table, kind):
    def check(action, *cells):
        return rest.put(f"/t/a?check={action}", {"a": cells}, kind).status

    assert check("put", ("d:x", "1"), ("d:y", "y"), ("e:z", "z"), ("d:x", "")) == 200
    assert check("put", ("d:x", "2"), ("d:x", "")) == 304
    assert check("put", ("d:x", "2"), ("d:x", "1")) == 200
    assert check("put", ("d:y", "3"), ("d:x", "2")) == 400
    assert check("delete", ("d:x", "1")) == 304
    assert check("delete", ("d:x", ""), ("e", ""), ("d:y", "y")) == 200
    assert table.row("a") == {b"d:x": b"1", b"d:y": b"y"}
    assert check("delete", ("d:x", "1")) == 200
    assert table.row("a") == {b"d:y": b"y"}
    assert check("other", ("d:x", "1")) == 400
    two_rows = {"a": [("d:y", "y")], "b": [("d:y", "y")]}
    rest.put("/t/a?check=delete", two_rows, kind).refused(400, "one row")


@pytest.mark.parametrize("kind", FORMATS[:3])
def test_counters_and_appends(rest, table, kind):
    assert rest.put("/t/a?check=increment", {"a": [("d:n", "10")]}, kind).ok() == b""
    reply = rest.put("/t/a?check=increment&rr=true", {"a": [("d:n", "-3")]}, kind)
    assert reply.values() == [(7).to_bytes(8, "big")]
    rest.put("/t/a?check=increment", {"a": [("d:n", "one")]}, kind).refused(400, "decimal")
    rest.put("/t/a?check=increment&rr=maybe", {"a": [("d:n", "1")]}, kind).refused(400)
    assert table.counter_get("a", "d:n") == 7
    rest.put("/t/a?check=append", {"a": [("d:log", "x")]}, kind).ok()
    assert rest.put("/t/a?check=append&rr=true", {"a": [("d:log", "y")]}, kind).values() == [b"xy"]


@pytest.mark.parametrize("kind", FORMATS)
def test_multi_get(rest, table, kind):
    for key in "ab":
        table.put(key, {"d:x": f"old {key}"})
        table.put(key, {"d:x": key, "e:y": key.upper()})
    assert rest.get("/t/multiget?row=b&row=none&row=a", kind).keys() == ["b", "a"]
    assert rest.get("/t/multiget/e?row=b/d:x&row=a&v=2", kind).values() == [b"b", b"old b", b"A"]
    filtered = "/t/multiget/?row=YQ&row=Yg&e=b64&filter=ValueFilter(=,'binary:B')"
    assert rest.get(filtered, kind).values() == [b"B"]
    rest.get("/t/multiget?row=none", kind).refused(404)
    rest.get("/t/multiget", kind).refused(400)
