"""Bigtable's own example: a table of web pages, and who links to each.

    python webtable.py FOLDER_OF_HTML https://docs.example.org/os.html

A row's key is the page's host reversed, then its path, so that a site's pages lie together.
`contents:` keeps the page's last versions, and each incoming link is a column of its own,
`anchor:<source page>`, that holds the link's text. "Who links here" is then one row read: it is
made natively, and again by happybase over Thrift, from the same running store.
"""

import argparse
import tempfile
import time
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

import happybase
import widerow

FAMILIES = {"contents": {"max_versions": 3, "compression": "zstd"}, "anchor": {"max_versions": 1}}


def row_key(url):
    """https://docs.example.org/os.html#top becomes org.example.docs/os.html."""
    parts = urlsplit(url)
    return ".".join(reversed(parts.hostname.split("."))) + (parts.path or "/")


class Links(HTMLParser):
    """Collects {row key: text of the first link to it} for the other pages that a page links to."""

    def __init__(self, url, html):
        super().__init__()
        self.url, self.target, self.found = url, None, {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        if tag != "a":
            return
        self.target = None
        url = urljoin(self.url, dict(attributes).get("href") or "")
        if url.startswith(("http://", "https://")) and urlsplit(url).hostname:
            key = row_key(url)
            if key != row_key(self.url) and key not in self.found:
                self.target, self.found[key] = key, ""

    def handle_data(self, text):
        if self.target:
            self.found[self.target] += text

    def handle_endtag(self, tag):
        if tag == "a":
            self.target = None


def load(table, folder, site):
    """Stores every page under `folder` as if it had been crawled from `site`."""
    pages = sorted(Path(folder).rglob("*.html"))
    with table.batch(batch_size=10_000) as batch:
        for path in pages:
            url = urljoin(site, quote(path.relative_to(folder).as_posix()))
            source, html = row_key(url), path.read_bytes()
            batch.put(source, {"contents:": html})
            for target, text in Links(url, html.decode(errors="replace")).found.items():
                batch.put(target, {f"anchor:{source}": " ".join(text.split())})
    return len(pages)


def who_links_to(table, url):
    """{source page: link text}. `table` may be widerow's or happybase's."""
    anchors = table.row(row_key(url).encode(), columns=[b"anchor"])
    return {
        column.removeprefix(b"anchor:").decode(): text.decode()
        for column, text in sorted(anchors.items())
    }


def main():
    parser = argparse.ArgumentParser(description="Load HTML pages, and show who links to one.")
    parser.add_argument("folder", type=Path, help="a folder of HTML pages")
    parser.add_argument("url", help="the page to ask about; the folder is the root of its site")
    parser.add_argument("--store", help="keep the store in this folder")
    arguments = parser.parse_args()
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    if not urlsplit(arguments.url).hostname:
        parser.error("write the page as a full URL, such as https://docs.example.org/os.html")

    with tempfile.TemporaryDirectory() as spare, widerow.connect(arguments.store or spare) as db:
        table = db.create_table("webtable", FAMILIES, exist_ok=True)
        start = time.perf_counter()
        pages = load(table, arguments.folder, urljoin(arguments.url, "/"))
        seconds = time.perf_counter() - start
        print(f"Parsed and stored {pages} pages in {seconds:.1f} s; {table.count()} rows.")

        native = who_links_to(table, arguments.url)
        print(f"Natively: {len(native)} pages link to {row_key(arguments.url)}")
        for source, text in list(native.items())[:10]:
            print(f"  {source}  {text!r}")

        with db.serve(thrift="127.0.0.1:0") as server:
            client = happybase.Connection("127.0.0.1", server.thrift_port)
            remote = who_links_to(client.table("webtable"), arguments.url)
            client.close()
        verdict = "the same" if remote == native else "a DIFFERENT"
        print(f"Through happybase and Thrift: {len(remote)} pages, {verdict} answer.")
        return remote != native


if __name__ == "__main__":
    raise SystemExit(main())
