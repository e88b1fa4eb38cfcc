import datetime
from decimal import Decimal

import pyarrow as pa
import pytest


@pytest.fixture
def db(widerow_db):
    return widerow_db


@pytest.fixture
def table(db):
    return db.create_table("t", {"f": {}, "g": {}})


@pytest.fixture
def every_type():
    """Three rows with every type of column, each null in the middle row."""
    moment = datetime.datetime(2020, 2, 29, 12, 30)
    columns = {
        "binary": (pa.binary(), b"\xff\0", b""),
        "bool": (pa.bool_(), True, False),
        "date": (pa.date32(), moment.date(), datetime.date(1901, 1, 1)),
        "decimal": (pa.decimal128(10, 2), Decimal("1.28"), Decimal("-1.28")),
        "float32": (pa.float32(), 1.5, float("-inf")),
        "float64": (pa.float64(), 0.1, -1e300),
        "string": (pa.string(), "Zürich", ""),
        "time": (pa.timestamp("ms"), moment, moment),
        "zoned": (pa.timestamp("us", "Europe/Rome"), moment, moment),
    }
    for bits in (8, 16, 32, 64):
        columns[f"int{bits}"] = (f"int{bits}", -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        columns[f"uint{bits}"] = (f"uint{bits}", 0, 2**bits - 1)
    arrays = {f"f:{name}": pa.array([a, None, b], kind) for name, (kind, a, b) in columns.items()}
    return pa.table({"id": ["a", "b", "c"], **dict(sorted(arrays.items())), "g:n": [1, 2, 3]})
