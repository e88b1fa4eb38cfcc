"""A Bigtable/HBase region store that embeds like SQLite and serves like HBase.

>>> import widerow
>>> with widerow.connect("memory:") as db:
...     students = db.create_table("students", {"courses": {}})
...     students.put(b"ada", {b"courses:math": b"M1"})
...     students.row(b"ada")
{b'courses:math': b'M1'}
"""

from . import _exit, filters  # noqa: F401
from ._errors import (
    AlreadyExists,
    Cancelled,
    ClockSkew,
    Closed,
    Corruption,
    Error,
    FamilyNotFound,
    Internal,
    InvalidArgument,
    Io,
    Locked,
    NotFound,
    OutcomeUnknown,
    PermissionDenied,
    ReadOnly,
    TableDisabled,
    TableEnabled,
    TableNotFound,
    Unavailable,
    Unsupported,
)
from ._native import (
    ALL_VERSIONS,
    ArrowStream,
    Batch,
    Connection,
    Scanner,
    Server,
    Table,
    __version__,
    connect,
)

__all__ = [
    "ALL_VERSIONS",
    "AlreadyExists",
    "ArrowStream",
    "Batch",
    "Cancelled",
    "ClockSkew",
    "Closed",
    "Connection",
    "Corruption",
    "Error",
    "FamilyNotFound",
    "Internal",
    "InvalidArgument",
    "Io",
    "Locked",
    "NotFound",
    "OutcomeUnknown",
    "PermissionDenied",
    "ReadOnly",
    "Scanner",
    "Server",
    "Table",
    "TableDisabled",
    "TableEnabled",
    "TableNotFound",
    "Unavailable",
    "Unsupported",
    "__version__",
    "connect",
    "filters",
]
