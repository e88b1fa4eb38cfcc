"""Seeded sequences of Thrift calls on which widerow and HBase must agree; see `steering`."""

from random import Random

from oracle.random_filters import FAMILIES, QUALIFIERS
from oracle.random_reads import Reads
from oracle.random_writes import Writes
from oracle.steering import ALL_VERSIONS, Table

VERSIONS_KEPT = [(1, 1, 1), (1, 2, 3), (ALL_VERSIONS,) * 3, (ALL_VERSIONS,) * 3]


def episode(seed, length, as_java_sends):
    """Creates a table, makes at least `length` calls on it, and drops it."""
    random = Random(seed)
    table = Table(
        name=b"random%d" % seed,
        versions_kept=VERSIONS_KEPT[seed % len(VERSIONS_KEPT)],
        splits=[b"aa", b"b0"] if seed % 5 == 0 else [],
        qualifiers=[qualifier for qualifier in QUALIFIERS if qualifier or seed % 3 == 0],
    )
    reads, writes = Reads(random, table, as_java_sends), Writes(random, table)

    name = {"tableName": {"qualifier": table.name}}
    families = [
        {"name": family, "maxVersions": versions}
        for family, versions in zip(FAMILIES, table.versions_kept, strict=True)
    ]
    calls = [(2, "createTable", {"desc": {**name, "columns": families}, "splitKeys": table.splits})]
    calls += [writes.fill(), writes.fill()]
    while len(calls) < length:
        calls += [writes.any()] if random.random() < 0.3 else reads.any()
    return [*calls, reads.everything(), (2, "disableTable", name), (2, "deleteTable", name)]
