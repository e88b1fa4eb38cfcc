"""The examples and the guide's code run, and give the right answers."""

import collections
import html
import posixpath
import re
import runpy
import subprocess
import sys

import happybase

SITE = "https://docs.python.org/"
PAGES = "/usr/share/doc/python3.11/html"


def run(*command):
    return subprocess.run([sys.executable, *command], check=True, capture_output=True, text=True)


def links_in_files(folder):
    """{page: pages that link to it}, by plain text search, sharing no code with the example."""
    pages = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.html")}
    sources = collections.defaultdict(set)
    for page, path in pages.items():
        for link in re.findall(r'<a\s[^>]*?href="([^"#?]+)', path.read_text()):
            link = re.sub(r"^https?://docs\.python\.org/", "/", html.unescape(link))
            target = posixpath.normpath(posixpath.join("/", posixpath.dirname(page), link))[1:]
            if target != page:
                sources[target].add(f"org.python.docs/{page}")
    return {page: sources[page] for page in pages}


def test_webtable_on_pythons_manual(root, require, db, widerow_server):
    folder = require(PAGES, "python3.11-doc")
    webtable = runpy.run_path(root / "examples/python/webtable.py")
    native = db.create_table("webtable", webtable["FAMILIES"])
    expected = links_in_files(folder)
    assert webtable["load"](native, folder, SITE) == len(expected) > 500
    native.flush()

    client = happybase.Connection("127.0.0.1", widerow_server.thrift_port)
    remote = client.table("webtable")
    for page, sources in expected.items():
        answer = webtable["who_links_to"](native, SITE + page)
        assert answer.keys() == sources, page
        assert webtable["who_links_to"](remote, SITE + page) == answer
    stored = remote.cells(b"org.python.docs/library/os.html", b"contents:")
    assert stored == [(folder / "library/os.html").read_bytes()]
    client.close()
    print(f"{len(expected)} pages, {sum(map(len, expected.values()))} links between them")


def test_webtable_as_a_program(root, tmp_path):
    (tmp_path / "a.html").write_text('<a href="b.html#top">to <b>B</b></a> <a href="a.html">A</a>')
    (tmp_path / "b.html").write_text('<a href="https://example.com">away</a>')
    output = run(root / "examples/python/webtable.py", tmp_path, "https://example.org/b.html")
    assert output.stdout.splitlines()[1:] == [
        "Natively: 1 pages link to org.example/b.html",
        "  org.example/a.html  'to B'",
        "Through happybase and Thrift: 1 pages, the same answer.",
    ]


def test_time_series(root, tmp_path):
    output = run(root / "examples/python/timeseries.py", tmp_path).stdout
    assert "Recorded 432 readings over three days; 144 have not expired." in output
    assert re.search("Totals remain for 7[23] hours", output)


def test_the_guide(root, run_python):
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.S)
    assert len(blocks) > 5
    run_python("\n".join(blocks))
