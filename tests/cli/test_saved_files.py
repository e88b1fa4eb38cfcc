"""A file as people save it gives the clean file's table, or a message with the cause and line."""

import json
import re

import pytest

CLEAN = 'id,name,note\n007,Zoë,"a, ""b""\nc"\n8,Bo,\n'
TABLE = {"007": {"d:name": "Zoë", "d:note": 'a, "b"\nc'}, "8": {"d:name": "Bo"}}
QUOTED = '"a, ""b""\nc"'


def saved(delimiter=",", end="\n", above=""):
    rows = [["id", "name", "note"], ["007", "Zoë", QUOTED], ["8", "Bo", ""]]
    return above + "".join(delimiter.join(row) + end for row in rows)


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": saved(end="\r\n"),
    "cr": saved(end="\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": saved(";"),
    "tabs": saved("\t"),
    "pipes": saved("|"),
    "declared delimiter": saved("~", above="sep=~\r\n"),
    "blank lines": "\n" + saved(end="\n\n  \n,,\n"),
    "title": saved(above="People, by id\n\n"),
    "title padded by a spreadsheet": saved(";", above="People;;\n;;\n"),
    "title that names the key": saved(above="sorted by,id\n"),
    "key in another case": CLEAN.replace("id", "ID"),
    "spaces around the names": CLEAN.replace("id,name,note", " id , name , note "),
    "empty columns at the right": saved(end=",,\n"),
    "delimiter after each row": f"id,name,note\n007,Zoë,{QUOTED},\n8,Bo,,\n",
    "all quoted": f'"id","name","note"\n"007","Zoë",{QUOTED}\n"8","Bo",""\n',
    "two files joined": CLEAN.replace("8,Bo", "\ufeffid,name,note\n8,Bo"),
}

# The file, the message, and the options that then give the clean table.
ASKED = {
    "windows-1252": (
        CLEAN.encode("cp1252"),
        "line 2: .* is not UTF-8",
        ["--encoding", "windows-1252"],
    ),
    "spaces after commas": (
        CLEAN.replace(",name,note", ", name, note").replace(",Zoë", ", Zoë"),
        "line 2: its values have spaces",
        ["--spaces", "trim"],
    ),
    "last empty field dropped": (
        saved(end="\r\n").replace("Bo,", "Bo"),
        "line 4: it has 2 fields",
        ["--allow-short-lines"],
    ),
    "footer": (CLEAN + "\n2 people\n", "line 6: it has 1 field", ["--skip-bad-lines"]),
    "index column": (
        "," + CLEAN.replace("\n007", "\n0,007").replace("\n8", "\n1,8"),
        'line 2: column 1 holds "0" but has no name',
        ["--ignore", "1"],
    ),
    "space before a quote": (CLEAN.replace(',"a', ', "a'), "line 2: .* space before", None),
    "backslashed quotes": (CLEAN.replace('""', '\\"'), "line 2: .* closing quote", None),
    "cut short in a quote": (CLEAN[: CLEAN.index("c")], "line 2: .* no closing quote", None),
    "unquoted comma, last field empty": (CLEAN.replace("Bo", "Bo,Jr"), "line 4: it has 4", None),
    "two keys but for case": (CLEAN.replace("id,name", "Id,ID"), "line 1: .* could mean", None),
}


def load(cli, tmp_path, content, *options, status=0):
    (tmp_path / "a.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return cli("import", "db", "t", "a.csv", "--key=id", "--family=d", *options, status=status)


def table(cli):
    rows = map(json.loads, cli("export", "db", "t").stdout.splitlines())
    return {row["key"]: {cell["column"]: cell["value"] for cell in row["cells"]} for row in rows}


@pytest.mark.parametrize("name", SAME)
def test_it_gives_the_same_table(cli, tmp_path, name):
    notes = load(cli, tmp_path, SAME[name]).stderr
    assert table(cli) == TABLE
    assert (b"left out" in notes) == ("title" in name or "joined" in name)


@pytest.mark.parametrize("name", ASKED)
def test_it_gets_a_message(cli, tmp_path, name):
    content, message, way_out = ASKED[name]
    error = load(cli, tmp_path, content, status=1).stderr.decode()
    assert re.search(message, error), error
    assert error.endswith("Nothing was written.\n")
    if way_out:
        load(cli, tmp_path, content, *way_out)
        assert table(cli) == TABLE
