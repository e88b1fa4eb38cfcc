"""Both kinds of scanner, with both kinds of filter."""

import base64
import gzip
import http.client
import json
from urllib.parse import quote
from xml.sax.saxutils import escape

import pytest
from rest_client import FORMATS, JSON, PROTOBUF, RAW, XML, b64, message, read_rows


@pytest.fixture
def filled(table):
    """Rows a1, a2 and b1, whose columns d:x and d:y hold the key and the qualifier."""
    for timestamp, key in enumerate(["a1", "a2", "b1"], 1):
        table.put(key, {"d:x": f"{key}x", "d:y": f"{key}y"}, timestamp=timestamp)
    return table


def text(reply):
    return b" ".join(reply.values()).decode()


def unframe(body):
    rows = []
    while body:
        end = 2 + int.from_bytes(body[:2], "big")
        rows, body = rows + read_rows(body[2:end], PROTOBUF), body[end:]
    return rows


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("*?column=d:x", "a1x a2x b1x"),
        ("a*?column=d:x,e&column=d:y", "a1x a1y a2x a2y"),
        ("*?startrow=a2&endrow=b1", "a2x a2y"),
        ("*?startrow=a2&endrow=b1&includeStartRow=false&includeStopRow=true", "b1x b1y"),
        ("*?reversed=true&startrow=b1&endrow=a1&column=d:y", "b1y a2y"),
        ("a*?reversed=true&limit=1&cacheblocks=false", "a2x a2y"),
        ("*?starttime=2&endtime=3", "a2x a2y"),
        ("z*", ""),
        (
            "*?filter=x&filter_b64=" + base64.urlsafe_b64encode(b"PrefixFilter('b')").decode(),
            "b1x b1y",
        ),
    ],
)
def test_stateless_parameters(rest, filled, path, expected):
    assert text(rest.get(f"/t/{path}")) == text(rest.get(f"/t/{path}", XML)) == expected


def test_stateless_versions_and_pieces(rest, filled):
    filled.put("b1", {"d:x": "new"})
    assert text(rest.get("/t/b*")) == "new b1y"
    reply = rest.get("/t/b*?maxversions=2&batchsize=2")
    assert (reply.keys(), text(reply)) == (["b1", "b1"], "new b1x b1y")
    rest.get("/none/*").refused(404)


def test_a_long_scan_is_streamed_whole(rest, table):
    rows = [(b"%05d" % i, [(b"d:x", b"%d" % i * 50, 1)]) for i in range(5000)]
    with table.batch(timestamp=1) as batch:
        for key, [(column, value, _)] in rows:
            batch.put(key, {column: value})
    for kind in FORMATS[:3]:
        reply = rest.get("/t/0,9", kind)
        assert (reply.headers["Transfer-Encoding"], reply.rows()) == ("chunked", rows)
    assert unframe(rest.get("/t/*", PROTOBUF).ok()) == rows
    zipped = rest.get("/t/*", headers={"Accept-Encoding": "gzip"})
    assert read_rows(gzip.decompress(zipped.ok()), JSON) == rows

    table.put("last", {"d:x": bytes(70_000)})
    with pytest.raises(http.client.IncompleteRead):
        rest.get("/t/*", PROTOBUF)
    rest.get("/t/last*", PROTOBUF).refused(400, "64 KiB")


def test_a_wide_row_is_cut_to_fit_protobuf_frames(rest, table):
    table.put("a", {f"d:{i}": bytes([i]) * 30_000 for i in range(5)})
    rows = unframe(rest.get("/t/*", PROTOBUF).ok())
    assert [(key, [value[0] for _, value, _ in cells]) for key, cells in rows] == [
        (b"a", [0, 1]),
        (b"a", [2, 3]),
        (b"a", [4]),
    ]


SCANNERS = {
    JSON: {"batch": 3, "startRow": b64("a2"), "column": [b64("d")], "caching": 9},
    XML: f'<Scanner batch="3" startRow="{b64("a2")}"><column>{b64("d")}</column></Scanner>',
    PROTOBUF: message((1, "a2"), (3, "d"), (4, 3), (9, 9)),
}


@pytest.mark.parametrize("kind", SCANNERS)
def test_a_scanner_counts_cells_and_keeps_its_view(rest, filled, kind):
    scanner = rest.scanner("t", SCANNERS[kind], kind)
    filled.put("c", {"d:x": "too late"})
    first = rest.get(scanner, kind)
    assert (first.keys(), text(first)) == (["a2", "b1"], "a2x a2y b1x")
    rest.get(scanner.replace("/t/", "/other/"), kind).refused(404)
    assert text(rest.get(scanner, kind)) == "b1y"
    assert [rest.get(scanner, kind).status for _ in range(2)] == [204, 204]
    assert [rest.send("DELETE", scanner).status for _ in range(2)] == [200, 200]
    rest.get(scanner, kind).refused(404)


def test_scanner_reads(rest, filled):
    scanner = rest.scanner("t", None)
    reply = rest.get(scanner, RAW)
    headers = [reply.headers[name] for name in ("X-Row", "X-Column", "X-Timestamp")]
    assert (reply.ok(), headers) == (b"a1x", [b64("a1"), b64("d:x"), "1"])
    assert rest.send("HEAD", scanner).status == 405
    assert text(rest.get(f"{scanner}?n=2")) == "a1y a2x a2y"
    assert text(rest.get(f"{scanner}?c=1")) == "b1x"
    assert text(rest.get(scanner)) == "b1y"
    assert rest.get(scanner, RAW).status == 204


def test_scanner_fields(rest, filled, widerow_db):
    filled.put("a1", {"d:x": "new"}, timestamp=9)
    for fields, expected in [
        ({"limit": 1}, "new a1x a1y"),
        ({"endRow": b64("a1"), "includeStopRow": True, "maxVersions": "1"}, "new a1y"),
        ({"startRow": b64("a2"), "includeStartRow": False}, "b1x b1y"),
        ({"startRow": b64("a2"), "endRow": b64("a2")}, "a2x a2y"),
        ({"startTime": 2, "endTime": 3, "cacheBlocks": False}, "a2x a2y"),
        ({"filter": {"type": "PrefixFilter", "value": b64("b")}}, "b1x b1y"),
    ]:
        assert text(rest.get(rest.scanner("t", fields))) == expected
    for fields in [{"stopRow": "YQ=="}, {"labels": ["secret"]}, {"batch": "x"}, {"startRow": "!"}]:
        rest.send("POST", "/t/scanner/", fields).refused(400)
    rest.send("POST", "/t/scanner", "<Scanner>" + "<a>" * 100_000, XML).refused(400, "deep")
    rest.send("PUT", "/none/scanner", {}).refused(404)
    widerow_db.disable_table("t")
    rest.send("PUT", "/t/scanner", {}).refused(503, "TableNotEnabledException")


def test_a_scanner_with_no_batch_bounds_its_replies(rest, table):
    for i in range(24):
        table.put(f"{i:02}", {"d:x": bytes(1 << 20)})
    scanner = rest.scanner("t", {})
    first, second = rest.get(scanner, PROTOBUF).keys(), rest.get(scanner, PROTOBUF).keys()
    assert first + second == [f"{i:02}" for i in range(24)]


def named(kind, **fields):
    return {"type": f"{kind}Filter", **fields}


def compare(kind, op, comparator, value, **fields):
    operand = {"type": f"{comparator}Comparator", "value": value}
    return named(kind, op=op, comparator=operand, **fields)


X = {"family": b64("d"), "qualifier": b64("x")}
B = named("Prefix", value=b64("b"))
NOT_A2X = compare("Value", "NOT_EQUAL", "Binary", b64("a2x"))
FILTERS = [
    ("PrefixFilter('a') AND ValueFilter(>, 'binary:a2x')", "a2y"),
    (B, "b1x b1y"),
    (compare("Row", "LESS", "Binary", b64("a2")), "a1x a1y"),
    (compare("Row", "GREATER", "BinaryPrefix", b64("a")), "b1x b1y"),
    (compare("Row", "NO_OP", "Binary", b64("a2")), ""),
    (compare("Family", "GREATER_OR_EQUAL", "Binary", b64("e")), ""),
    (compare("Qualifier", "LESS_OR_EQUAL", "Binary", b64("x")), "a1x a2x b1x"),
    (compare("Value", "EQUAL", "RegexString", "^a.y"), "a1y a2y"),
    (compare("Value", "EQUAL", "Substring", "1X"), "a1x b1x"),
    (named("Value", op="EQUAL", comparator={"type": "NullComparator"}), ""),
    (
        named(
            "Row",
            op="EQUAL",
            comparator={"type": "BitComparator", "op": "AND", "value": b64("\0\2")},
        ),
        "a2x a2y",
    ),
    (compare("SingleColumnValue", "EQUAL", "Binary", b64("a2x"), **X, ifMissing=True), "a2x a2y"),
    (
        compare(
            "SingleColumnValueExclude", "EQUAL", "Binary", b64("a2x"), **X, latestVersion=False
        ),
        "a2y",
    ),
    (named("DependentColumn", **X, dropDependentColumn=True), "a1y a2y b1y"),
    (named("ColumnPrefix", value=b64("y")), "a1y a2y b1y"),
    (named("MultipleColumnPrefix", prefixes=[b64("q"), b64("x")]), "a1x a2x b1x"),
    (named("InclusiveStop", value=b64("a1")), "a1x a1y"),
    (named("Page", value="1"), "a1x a1y"),
    (named("RandomRow", chance=0.0), ""),
    (named("Timestamps", timestamps=[2, 7]), "a2x a2y"),
    (named("ColumnCountGet", limit=1), "a1x a2x b1x"),
    (named("ColumnPagination", limit=1, offset=1), "a1y a2y b1y"),
    (
        named(
            "ColumnRange",
            minColumn=b64("x"),
            minColumnInclusive=False,
            maxColumn=b64("y"),
            maxColumnInclusive=True,
        ),
        "a1y a2y b1y",
    ),
    (named("MultiRowRange", ranges=[{"startRow": b64("a2"), "stopRow": b64("b1")}]), "a2x a2y"),
    (named("FuzzyRow", fuzzyKeys=[{"key": b64("?2"), "mask": b64("\1\0")}]), "a2x a2y"),
    (named("FirstKeyOnly"), "a1x a2x b1x"),
    ({"type": "FilterList", "op": "MUST_PASS_ALL", "filters": [B, named("KeyOnly")]}, " "),
    (
        {"type": "FilterList", "op": "MUST_PASS_ONE", "filters": [B, named("FirstKeyOnly")]},
        "a1x a2x b1x b1y",
    ),
    (named("Skip", filters=[NOT_A2X]), "a1x a1y b1x b1y"),
    (named("WhileMatch", filters=[NOT_A2X]), "a1x a1y"),
]
MALFORMED = [
    "PrefixFilter('a'",
    "NoSuchFilter()",
    '{"type":"PrefixFilter"',
    '{"type":"SkipFilter","filters":[' * 200,
    {},
    named("NoSuch"),
    named("Prefix"),
    named("Prefix", value="not base64!"),
    named("Page", value=-1),
    named("Skip", filters=[]),
    named("Row", op="EQUAL"),
    {"type": "FilterList", "op": "ALL", "filters": [B]},
    compare("Row", "SAME", "Binary", ""),
    compare("Row", "EQUAL", "NoSuch", ""),
    compare("Row", "EQUAL", "RegexString", "("),
    compare("Row", "LESS", "Substring", "a"),
    compare("SingleColumnValue", "EQUAL", "Binary", "", **X, ifmissing=True),
]


def each_way(given):
    """The path of a stateless scan with this filter, and a scanner's body in each format."""
    given = given if isinstance(given, str) else json.dumps(given)
    xml = f"<Scanner><filter>{escape(given)}</filter></Scanner>"
    bodies = {JSON: {"filter": given}, XML: xml, PROTOBUF: message((8, given))}
    return f"/t/*?filter={quote(given)}", bodies.items()


@pytest.mark.parametrize(("given", "expected"), FILTERS)
def test_every_filter_in_every_kind_of_scan(rest, filled, given, expected):
    path, bodies = each_way(given)
    assert text(rest.get(path)) == expected
    for kind, body in bodies:
        reply = rest.get(rest.scanner("t", body, kind), kind)
        assert text(reply) == expected if expected else reply.status == 204


@pytest.mark.parametrize("given", MALFORMED, ids=range(len(MALFORMED)))
def test_a_malformed_filter_is_refused(rest, filled, given):
    path, bodies = each_way(given)
    rest.get(path).refused(400)
    for kind, body in bodies:
        rest.send("PUT", "/t/scanner", body, kind).refused(400)
