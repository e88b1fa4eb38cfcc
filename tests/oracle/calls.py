"""Thrift calls and replies as plain Python values, which can be compared, printed and read back.

A call is `(service, method, arguments)`, with service 1 or 2. A struct is a dict of its set fields.
"""

import time
from pathlib import Path

import thriftpy2
from thriftpy2.rpc import make_client
from thriftpy2.thrift import TApplicationException, TException, TType

IDL = Path(__file__).resolve().parents[2] / "thrift" / "idl"
SERVICES = {
    1: thriftpy2.load(str(IDL / "hbase1.thrift"), "oracle_hbase1_thrift").Hbase,
    2: thriftpy2.load(str(IDL / "hbase2.thrift"), "oracle_hbase2_thrift").THBaseService,
}
READS = ("get", "exists", "scanner", "openScanner", "closeScanner")
OPENS_SCANNER = ("scannerOpen", "openScanner")
SCANNER_ID = {1: "id", 2: "scannerId"}
INTERNAL_ERROR = {"error": "internal"}

# Timestamps in this range come from a server's clock. Calls name only ones outside it.
CLOCK = range(10**12, 10**13)


class Server:
    """A connection to each service of one server."""

    def __init__(self, thrift1_port, thrift2_port):
        self.clients = {
            service: make_client(SERVICES[service], "127.0.0.1", port, timeout=120_000)
            for service, port in ((1, thrift1_port), (2, thrift2_port))
        }
        self.scanner = None
        self.last_error = None

    def close(self):
        for client in self.clients.values():
            client.close()

    def send(self, call):
        """Returns the reply, or `{"error": ...}`. The scanner id "last" means the last opened."""
        service, method, arguments = call
        if arguments.get(SCANNER_ID[service]) == "last":
            arguments = {**arguments, SCANNER_ID[service]: self.scanner}
        request = _struct(getattr(SERVICES[service], f"{method}_args"), arguments)
        try:
            reply = getattr(self.clients[service], method)(**vars(request))
        except TApplicationException as error:
            self.last_error = error.message
            return INTERNAL_ERROR
        except TException as error:
            if not type(error).__module__.startswith("oracle_"):
                raise
            self.last_error = error.message
            return {"error": type(error).__name__}
        if not method.startswith(READS):
            # Otherwise HBase could give two writes one timestamp, and lose the second.
            time.sleep(0.002)
        if method.startswith(OPENS_SCANNER):
            self.scanner = reply
            return "opened"
        return _plain(reply)


def agree(ours, theirs):
    """Whether widerow's reply is HBase's. Bad input gets a declared error, not an internal one."""
    if theirs == INTERNAL_ERROR:
        return isinstance(ours, dict) and "error" in ours and ours != INTERNAL_ERROR
    if isinstance(ours, list) and isinstance(theirs, list):
        return _without_last_partial(ours) == _without_last_partial(theirs)
    return ours == theirs


def _without_last_partial(results):
    """HBase also marks a last piece `partial` if dead or unwanted cells are stored past it."""
    return [
        {**result, "partial": result["partial"] and result.get("row") == following.get("row")}
        if isinstance(result, dict) and "partial" in result
        else result
        for result, following in zip(results, [*results[1:], {}], strict=False)
    ]


def _struct(cls, fields):
    # Each entry is (type, name, required), with the element or struct type before the last.
    specs = {spec[1]: (spec[0], *spec[2:-1]) for spec in cls.thrift_spec.values()}
    return cls(**{name: _typed(value, *specs[name]) for name, value in fields.items()})


def _typed(value, ttype, inner=None):
    def nested(item, spec):
        return _typed(item, *spec) if isinstance(spec, tuple) else item

    if value is None:
        return None
    if ttype == TType.STRUCT:
        return _struct(inner, value)
    if ttype == TType.LIST:
        return [nested(item, inner) for item in value]
    if ttype == TType.MAP:
        return {key: nested(item, inner[1]) for key, item in value.items()}
    return value


def _plain(value):
    if hasattr(value, "thrift_spec"):
        return {name: _plain(field) for name, field in vars(value).items() if field is not None}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in sorted(value.items())}
    return "now" if isinstance(value, int) and value in CLOCK else value
