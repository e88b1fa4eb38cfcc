import contextlib

import pytest
from oracle import apache_hbase, calls


@pytest.fixture(scope="session")
def hbase():
    """The ports of a running Apache HBase. Only `check_*.py` files use it."""
    with apache_hbase.running() as ports:
        yield ports


@pytest.fixture
def theirs(hbase):
    with contextlib.closing(calls.Server(hbase["thrift1"], hbase["thrift2"])) as server:
        yield server


@pytest.fixture
def ours(served):
    with contextlib.closing(calls.Server(served.port, served.port)) as server:
        yield server
