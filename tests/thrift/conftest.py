import contextlib
import itertools

import pytest
from thrift_clients import Served, t1, t2

NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def start(serve, tmp_path_factory):
    """Like `serve`, but gives a `Served`."""

    @contextlib.contextmanager
    def start(target, *flags):
        log = tmp_path_factory.mktemp("served") / "log"
        with log.open("w") as stderr, serve(target, *flags, stderr=stderr) as server:
            served = Served(server, log)
            yield served
            served.close_clients()
        assert "panic" not in log.read_text()

    return start


@pytest.fixture(scope="module")
def shared_server(start, tmp_path_factory):
    with start(tmp_path_factory.mktemp("store"), "--durability", "process") as served:
        yield served


@pytest.fixture
def served(shared_server):
    yield shared_server
    shared_server.close_clients()


@pytest.fixture(params=[("buffered", "binary"), ("framed", "compact")], ids="-".join)
def wire(request):
    return request.param


@pytest.fixture
def one(served, wire):
    return served.client(t1.Hbase, *wire)


@pytest.fixture
def two(served, wire):
    return served.client(t2.THBaseService, *wire)


@pytest.fixture
def name():
    """A name that no table or namespace has."""
    return b"t%d" % next(NUMBERS)


@pytest.fixture
def table(served, name):
    """The name of an empty table whose families `f` and `g` keep three versions."""
    families = [t1.ColumnDescriptor(name=b"f:"), t1.ColumnDescriptor(name=b"g")]
    served.client(t1.Hbase).createTable(name, families)
    return name
