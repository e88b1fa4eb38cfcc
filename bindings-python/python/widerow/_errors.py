"""One class for each kind of error. The native module finds them here by the kind's name."""


class Error(Exception):
    """The base of every error that widerow raises."""


class InvalidArgument(Error, ValueError):
    """The call is malformed or past a limit. Nothing was written."""


class NotFound(Error, LookupError):
    """A store, namespace, snapshot, region or scanner does not exist."""


class TableNotFound(NotFound):
    """The table does not exist."""


class FamilyNotFound(NotFound, ValueError):
    """The table has no such column family."""


class AlreadyExists(Error, ValueError):
    """A table, family, namespace or snapshot already has that name."""


class TableDisabled(Error, RuntimeError):
    """The call needs an enabled table."""


class TableEnabled(Error, RuntimeError):
    """The call needs a disabled table."""


class ReadOnly(Error, PermissionError):
    """The connection, store or table is read-only."""


class Unsupported(Error, NotImplementedError):
    """The target lacks this feature, or its data was written by a newer version."""


class PermissionDenied(Error, PermissionError):
    """The caller may not do this."""


class Locked(Error, OSError):
    """Another process holds the folder and cannot be joined."""


class Closed(Error, ValueError):
    """The connection has been closed."""


class Cancelled(Error):
    """The caller cancelled the call."""


class Unavailable(Error, ConnectionError):
    """The store could not be reached in time. Nothing was written, so a retry is safe."""


class OutcomeUnknown(Error, OSError):
    """A write may or may not have been applied."""


class ClockSkew(Error, RuntimeError):
    """The store's clock is far ahead of the system's; see `Connection.reset_clock`."""


class Io(Error, OSError):
    """The operating system reported an error."""


class Corruption(Error, OSError):
    """Stored data is damaged."""


class Internal(Error, RuntimeError):
    """A fault in widerow itself."""
