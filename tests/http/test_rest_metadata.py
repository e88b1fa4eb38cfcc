"""Schemas, namespaces, regions, status and versions."""

import struct

import pytest
from rest_client import JSON, PROTOBUF, XML, b64, message, parse

SCHEMAS = {
    JSON: {
        "name": "other",
        "owner": "a&b",
        "ColumnSchema": [{"name": "d", "VERSIONS": 5, "TTL": "60"}, {"name": "e"}],
    },
    XML: '<TableSchema owner="a&amp;b"><ColumnSchema name="d" VERSIONS="5" TTL="60"/>'
    '<ColumnSchema name="e"/></TableSchema>',
    PROTOBUF: message(
        (2, message((1, "owner"), (2, "a&b"))),
        (3, message((1, "d"), (2, message((1, "TTL"), (2, "60"))), (4, 5))),
        (3, message((1, "e"))),
    ),
}


def versions(rest):
    families = rest.get("/t/schema").json()["ColumnSchema"]
    return {family["name"]: family["VERSIONS"] for family in families}


@pytest.mark.parametrize("kind", SCHEMAS)
def test_a_schema_is_created_and_read_back_in_any_format(rest, kind):
    rest.get("/t/exists").refused(404)
    reply = rest.send("PUT", "/t/schema", SCHEMAS[kind], kind)
    assert (reply.status, reply.headers["Location"]) == (
        201,
        f"http://127.0.0.1:{rest.port}/t/schema",
    )
    assert rest.get("/t/exists").ok() == b""
    schema = rest.get("/t/schema").json()
    assert (schema["name"], schema["owner"], schema["IS_META"]) == ("t", "a&b", "false")
    assert [(f["VERSIONS"], f["TTL"]) for f in schema["ColumnSchema"]] == [
        ("5", "60"),
        ("1", "2147483647"),
    ]
    assert [f.attrib for f in rest.get("/t/schema", XML).xml()] == schema["ColumnSchema"]
    assert parse(parse(rest.get("/t/schema", PROTOBUF).ok())[3][0])[4] == [5]
    assert b"VERSIONS: 5\n" in rest.get("/t/schema", None).ok()

    assert rest.send("POST", "/copy/schema", rest.get("/t/schema", kind).ok(), kind).status == 201
    assert rest.get("/copy/schema").json() == schema | {"name": "copy"}


def test_post_merges_put_replaces_and_delete_drops(rest, table):
    table.put("a", {"d:x": "1", "e:x": "2"})
    rest.send("POST", "/t/schema", {"ColumnSchema": [{"name": "d"}, {"name": "f"}]}).ok()
    assert versions(rest) == {"d": "1", "e": "3", "f": "1"}
    assert rest.send("PUT", "/t/schema", {"ColumnSchema": [{"@name": "d"}]}).status == 201
    for body in [
        {},
        {"ColumnSchema": [{}]},
        {"ColumnSchema": [{"name": "d", "COMPRESSION": "RECORD"}]},
    ]:
        rest.send("PUT", "/t/schema", body).refused(400)
    assert (versions(rest), table.row("a")) == ({"d": "1"}, {b"d:x": b"1"})
    assert [rest.send("DELETE", "/t/schema").status for _ in range(2)] == [200, 404]


def test_stored_settings_cannot_become_markup(rest):
    value = '"/><x a="\n'
    rest.send(
        "PUT", "/t/schema", {"note": value, 'a="1" b': "\0", "ColumnSchema": [{"name": "<d>"}]}
    )
    root = rest.get("/t/schema", XML).xml()
    assert root.attrib == {"name": "t", "note": value, "IS_META": "false"}
    assert [family.get("name") for family in root] == ["<d>"]


PROPERTIES = {
    JSON: {"properties": {"k": "<v>"}},
    XML: "<NamespaceProperties><properties><entry><key>k</key><value>&lt;v&#62;</value></entry>"
    "</properties></NamespaceProperties>",
    PROTOBUF: message((1, message((1, "k"), (2, "<v>")))),
}


@pytest.mark.parametrize("kind", PROPERTIES)
def test_namespaces(rest, widerow_db, kind):
    path = "/namespaces/zoo"
    assert [rest.send(method, path).status for method in ("GET", "PUT", "DELETE")] == [
        404,
        403,
        404,
    ]
    assert [rest.send("POST", path, kind=None).status for _ in range(2)] == [201, 403]
    rest.send("PUT", path, PROPERTIES[kind], kind).ok()
    assert rest.get(path).json() == PROPERTIES[JSON]
    assert rest.get(path, PROTOBUF).ok() == PROPERTIES[PROTOBUF]
    assert rest.get(path, XML).xml().findtext("properties/entry/value") == "<v>"
    names = rest.get("/namespaces").json()["Namespace"]
    assert names == [name.text for name in rest.get("/namespaces", XML).xml()]
    assert {"default", "zoo"} <= set(names)

    widerow_db.create_table("zoo:pets", {"d": {}})
    assert rest.get(f"{path}/tables").json() == {"table": [{"name": "pets"}]}
    rest.send("DELETE", path).refused(400)
    rest.send("DELETE", "/zoo%3Apets/schema").ok()
    rest.send("DELETE", path).ok()
    rest.get(f"{path}/tables").refused(404)


def test_tables_regions_and_status(rest, widerow_db):
    widerow_db.create_table("ns:t", {"d": {}}, splits=[b"m"]).put("x", {"d:x": "1"})
    assert rest.get("/", None).ok() == b"ns:t\n"
    assert rest.get("/").json() == {"table": [{"name": "ns:t"}]}
    assert rest.get("/", XML).xml().find("table").get("name") == "ns:t"
    assert rest.get("/", PROTOBUF).ok() == message((1, "ns:t"))

    regions = rest.get("/ns:t/regions").json()["Region"]
    assert [(r["startKey"], r["endKey"]) for r in regions] == [("", b64("m")), (b64("m"), "")]
    assert rest.get("/ns:t/regions", XML).xml()[1].get("name") == regions[1]["name"]
    assert parse(parse(rest.get("/ns:t/regions", PROTOBUF).ok())[2][1])[2] == [b"m"]

    status = rest.get("/status/cluster").json()
    [node] = status.pop("LiveNodes")
    assert status == {"regions": 2, "requests": 1, "averageLoad": 2, "DeadNodes": []}
    assert [region["writeRequestsCount"] for region in node["Region"]] == [0, 1]
    assert len(rest.get("/status/cluster", XML).xml().findall("LiveNodes/Node/Region")) == 2
    assert parse(rest.get("/status/cluster", PROTOBUF).ok())[5] == [struct.pack("<d", 2)]
    assert b"regions: 2\n" in rest.get("/status/cluster", "text/plain").ok()


def test_versions(rest):
    version = rest.get("/version").json()
    assert version["Server"].startswith("widerow/")
    assert rest.get("/version", XML).xml().attrib == version
    assert parse(rest.get("/version", PROTOBUF).ok())[4] == [version["Server"].encode()]
    assert rest.get("/version/cluster").json() == {"Version": "2.6.0"}
    assert rest.get("/version/cluster", None).ok() == b"2.6.0\n"
    rest.get("/version/cluster", PROTOBUF).refused(406)
