"""pytest fixtures, which pytest finds by itself once widerow is installed."""

from collections.abc import Iterator

import pytest

from ._native import Connection, Server, connect


@pytest.fixture
def widerow_db(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Connection]:
    """An empty store in a temporary folder. Other processes can open `widerow_db.target`."""
    with connect(tmp_path_factory.mktemp("widerow"), durability="process") as db:
        yield db


@pytest.fixture
def widerow_server(widerow_db: Connection) -> Iterator[Server]:
    """An HBase Thrift server for `widerow_db`, at 127.0.0.1 and `widerow_server.thrift_port`."""
    with widerow_db.serve(thrift="127.0.0.1:0") as server:
        yield server
