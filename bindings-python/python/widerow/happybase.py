"""happybase's `Connection` and `ConnectionPool` on any widerow target.

Change `import happybase` to `from widerow import happybase`, pass `target="data"`, and the program
runs embedded. Without a target it connects to `host` and `port`, as before.
"""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._native import Batch

__all__ = [
    "DEFAULT_HOST",
    "DEFAULT_PORT",
    "Batch",
    "Connection",
    "ConnectionPool",
    "NoConnectionsAvailable",
    "Table",
]

DEFAULT_HOST = "localhost"
DEFAULT_PORT = 9090

_Text = bytes | str
_Path = str | os.PathLike[str]
_WIRE_CHOICES = {
    "compat": ("0.90", "0.92", "0.94", "0.96", "0.98"),
    "transport": ("buffered", "framed"),
    "protocol": ("binary", "compact"),
}


def _bytes(text: _Text, what: str) -> bytes:
    if not isinstance(text, _Text):
        raise TypeError(f"{what} must be bytes or str, not {type(text).__name__}")
    return text.encode() if isinstance(text, str) else text


class Connection:
    """A connection with happybase's arguments and methods.

    target: a folder, "memory:" or "thrift://host:port". A `host` that is a path object, holds a
        slash or is "memory:" counts as one too.
    timeout: milliseconds, as in happybase.
    compat, transport, protocol: checked, and otherwise without effect.
    options: those of `widerow.connect`.
    """

    def __init__(
        self,
        host: _Path | None = DEFAULT_HOST,
        port: int | None = DEFAULT_PORT,
        timeout: float | None = None,
        autoconnect: bool = True,
        table_prefix: _Text | None = None,
        table_prefix_separator: _Text = b"_",
        compat: str = "0.98",
        transport: str = "buffered",
        protocol: str = "binary",
        *,
        target: _Path | None = None,
        **options: Any,
    ) -> None:
        for name, given in {"compat": compat, "transport": transport, "protocol": protocol}.items():
            if given not in _WIRE_CHOICES[name]:
                raise ValueError(f"{name} must be one of {', '.join(_WIRE_CHOICES[name])}")
        self.host = host or DEFAULT_HOST
        self.port = port or DEFAULT_PORT
        self.timeout = timeout
        self.compat = compat
        self.table_prefix = None if table_prefix is None else _bytes(table_prefix, "table_prefix")
        self.table_prefix_separator = _bytes(table_prefix_separator, "table_prefix_separator")
        self.target = self._target_of_host() if target is None else target
        self._options = options
        if timeout:
            self._options["timeout"] = timeout / 1000
        self._db: _native.Connection | None = None
        self._opening = threading.Lock()
        if autoconnect:
            self.open()

    def _target_of_host(self) -> _Path:
        if not isinstance(self.host, str) or "/" in self.host or self.host == "memory:":
            return self.host
        return f"thrift://{self.host}:{self.port}"

    @property
    def db(self) -> _native.Connection:
        """The widerow connection underneath, opened if need be."""
        return self._db or self._open()

    def _open(self) -> _native.Connection:
        with self._opening:
            self._db = self._db or _native.connect(self.target, **self._options)
            return self._db

    def _table_name(self, name: _Text) -> bytes:
        name = _bytes(name, "a table name")
        if self.table_prefix is None:
            return name
        return self.table_prefix + self.table_prefix_separator + name

    def open(self) -> None:
        """Opens the connection, unless it is open."""
        self._open()

    def close(self) -> None:
        """Closes the connection. `open`, or the next call, opens it again."""
        db, self._db = self._db, None
        if db:
            db.close()

    def table(self, name: _Text, use_prefix: bool = True) -> Table:
        """A handle to a table."""
        return Table(self._table_name(name) if use_prefix else name, self)

    def tables(self) -> list[bytes]:
        """The names of the tables that have this connection's prefix, without it."""
        prefix = self._table_name(b"")
        return [name.removeprefix(prefix) for name in self.db.tables() if name.startswith(prefix)]

    def create_table(self, name: _Text, families: Mapping[Any, Mapping[str, Any] | None]) -> None:
        """Creates a table from {family: settings}."""
        self.db.create_table(self._table_name(name), families)

    def delete_table(self, name: _Text, disable: bool = False) -> None:
        """Removes a table, which must be disabled unless `disable` asks for that first."""
        self.db.delete_table(self._table_name(name), disable)

    def enable_table(self, name: _Text) -> None:
        """Lets a disabled table serve again."""
        self.db.enable_table(self._table_name(name))

    def disable_table(self, name: _Text) -> None:
        """Makes a table refuse reads and writes."""
        self.db.disable_table(self._table_name(name))

    def is_table_enabled(self, name: _Text) -> bool:
        """Whether a table serves reads and writes."""
        return self.db.is_table_enabled(self._table_name(name))

    def compact_table(self, name: _Text, major: bool = False) -> None:
        """Merges a table's store files, and returns when that is done."""
        self.db.compact_table(self._table_name(name), major)


if TYPE_CHECKING:
    from ._native import Table as _Methods
else:
    _Methods = object


class Table(_Methods):  # type: ignore[misc]
    """A table with every method of `widerow.Table`. It outlives a `close` and `open`."""

    name: bytes
    connection: Any

    def __init__(self, name: _Text, connection: Connection) -> None:
        self.name = _bytes(name, "a table name")
        self.connection = connection
        self._table: _native.Table | None = None

    def __getattr__(self, method: str) -> Any:
        if method.startswith("_"):
            raise AttributeError(method)
        db, table = self.connection.db, self._table
        if table is None or table.connection is not db:
            table = self._table = db.table(self.name)
        return getattr(table, method)

    def __repr__(self) -> str:
        return f"<widerow.happybase.Table name={self.name!r}>"


class NoConnectionsAvailable(RuntimeError):
    """No connection of the pool came free in time."""


class ConnectionPool:
    """Lets `size` threads at a time use a `Connection`, which is made from `kwargs`.

    A widerow connection is safe to share between threads, so they all get the same one.
    """

    def __init__(self, size: int, **kwargs: Any) -> None:
        if not isinstance(size, int):
            raise TypeError(f"size must be an integer, not {type(size).__name__}")
        if size < 1:
            raise ValueError("size must be at least 1")
        self._free = threading.Semaphore(size)
        self._thread = threading.local()
        self._connection = _PooledConnection(**kwargs)
        self._connection.open()

    @contextlib.contextmanager
    def connection(self, timeout: float | None = None) -> Iterator[Connection]:
        """Lends a connection, waiting up to `timeout` seconds for one. Uses may be nested."""
        if getattr(self._thread, "has_one", False):
            yield self._connection
            return
        if not self._free.acquire(timeout=timeout):
            raise NoConnectionsAvailable(f"no connection came free within {timeout} seconds")
        self._thread.has_one = True
        try:
            yield self._connection
        finally:
            self._thread.has_one = False
            self._free.release()


class _PooledConnection(Connection):
    def close(self) -> None:
        """Does nothing, since other threads share it. It closes when the pool is dropped."""
