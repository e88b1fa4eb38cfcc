"""Times each of widerow's other calls at a usual size and at ten times that, through Python.

A case is given an empty store and a size. It sets up, and returns the call to time and the units of
work in one call: 1 if the call should not depend on the size. Figures are time per unit, so they
should be level. Each call returns True if its answer is right.
"""

import itertools
import sys
import tempfile
import time

import widerow

from .results import options, save

VALUE = bytes(range(100))
CASES = {}


def case(usual_size):
    def register(function):
        CASES[function.__name__] = function, usual_size
        return function

    return register


def key(number):
    return b"%012d" % number


def empty(db, splits=None, **family):
    return db.create_table("t", {"f": family}, splits=splits)


def filled(db, rows, splits=None):
    table = empty(db, splits)
    with table.batch() as batch:
        for number in range(rows):
            batch.put(key(number), {b"f:a": VALUE, b"f:b": key(number)})
    table.flush()
    return table


def cells(count):
    return {b"f:" + key(number): VALUE for number in range(count)}


def one_row(db, columns):
    table = empty(db)
    table.put(b"row", cells(columns))
    table.flush()
    return table


def at_each_row(rows, call):
    """Calls with the key of another row each time. It should not matter how many there are."""
    keys = itertools.cycle([key(number * 7919 % rows) for number in range(min(rows, 1000))])
    return lambda: call(next(keys)), 1


@case(10_000)
def exists(db, size):
    return at_each_row(size, filled(db, size).exists)


@case(10_000)
def delete(db, size):
    table = filled(db, size)
    return at_each_row(size, lambda row: table.delete(row) or not table.exists(row))


@case(10_000)
def check_and_put(db, size):
    table = filled(db, size)
    return at_each_row(size, lambda row: table.check_and_put(row, b"f:b", row, {b"f:a": VALUE}))


@case(10_000)
def mutate_row(db, size):
    table = filled(db, size)
    changes = {"put": {b"f:c": VALUE}, "delete": [b"f:a"], "increment": {b"f:n": 1}}
    return at_each_row(size, lambda row: table.mutate_row(row, check=(b"f:b", row), **changes))


@case(10_000)
def prefix_scan(db, size):
    table = filled(db, size)
    return at_each_row(size, lambda row: len(list(table.scan(row_prefix=row))) == 1)


@case(1000)
def increment_of_a_hot_counter(db, size):
    table, counts = empty(db), itertools.count(size + 1)
    for _ in range(size):
        table.counter_inc(b"row", b"f:n")
    return lambda: table.counter_inc(b"row", b"f:n") == next(counts), 1


@case(10_000)
def append_bytes(db, size):
    table, half = empty(db), {b"f:a": bytes(size)}
    return lambda: table.put(b"r", half) or len(table.append(b"r", half)[b"f:a"]) == 2 * size, size


@case(1000)
def put_columns(db, size):
    table, row = empty(db), cells(size)
    return lambda: table.put(b"row", row) or table.exists(b"row", [b"f:" + key(0)]), size


@case(1000)
def get_named_columns(db, size):
    table, row = one_row(db, 2 * size), cells(size)
    return lambda: table.row(b"row", columns=row) == row, size


@case(1000)
def get_one_of_many_columns(db, size):
    table = one_row(db, size)
    return at_each_row(size, lambda name: len(table.row(b"row", [b"f:" + name])) == 1)


@case(100)
def delete_named_columns(db, size):
    table, row = empty(db), cells(size)
    return lambda: table.put(b"r", row) or table.delete(b"r", row) or not table.row(b"r"), size


@case(100)
def increment_columns(db, size):
    table, amounts = empty(db), dict.fromkeys(cells(size), 1)
    return lambda: len(table.increment(b"row", amounts)) == size, size


def versioned(db, versions):
    table = empty(db, max_versions=widerow.ALL_VERSIONS)
    for timestamp in range(versions):
        table.put(b"row", {b"f:a": key(timestamp)}, timestamp)
    table.flush()
    return table


@case(1000)
def get_versions(db, size):
    table = versioned(db, size)
    return lambda: len(table.cells(b"row", b"f:a", versions=size)) == size, size


@case(1000)
def get_newest_of_many_versions(db, size):
    table, newest = versioned(db, size), {b"f:a": key(size - 1)}
    return lambda: table.row(b"row") == newest, 1


@case(1000)
def get_rows(db, size):
    table, keys = filled(db, size), list(map(key, reversed(range(size))))
    return lambda: len(table.rows(keys)) == size, size


@case(1000)
def batch_rows(db, size):
    table, keys = empty(db), list(map(key, range(size)))

    def call():
        with table.batch() as batch:
            for row in keys:
                batch.put(row, {b"f:a": VALUE})
        return table.exists(keys[-1])

    return call, size


@case(10_000)
def count_rows(db, size):
    table = filled(db, size)
    return lambda: table.count() == size, size


@case(100)
def scan_ranges(db, size):
    table, ranges = filled(db, 4 * size), [(key(4 * n), key(4 * n + 1)) for n in range(size)]
    return lambda: len(list(table.scan(ranges=ranges))) == size, size


@case(20)
def filter_terms(db, size):
    table = filled(db, 10)
    text = " AND ".join(f"RowFilter(!=, 'binary:x{number}')" for number in range(size))
    return lambda: table.count(filter=text) == 10, size


@case(10_000)
def compact_rows(db, size):
    table = filled(db, size)
    change = {b"f:a": VALUE}
    return lambda: table.put(key(0), change) or table.compact(True) or table.exists(key(0)), size


@case(10_000)
def split_and_merge(db, size):
    table, middle = filled(db, size), key(size // 2)
    return lambda: table.split(middle) or table.merge(middle) or len(table.regions()) == 1, size


@case(10_000)
def snapshot_clone_restore(db, size):
    filled(db, size)

    def call():
        db.take_snapshot("t", "s")
        is_cloned = db.clone_snapshot("s", "clone").exists(key(size - 1))
        db.restore_snapshot("s", disable=True)
        db.delete_table("clone", disable=True)
        db.delete_snapshot("s")
        return is_cloned

    return call, 1


@case(10_000)
def disable_enable_alter(db, size):
    table, lives = filled(db, size), itertools.count(10**6)

    def call():
        db.disable_table("t")
        db.enable_table("t")
        db.alter_table("t", {"f": {"time_to_live": next(lives)}})
        return table.exists(key(0))

    return call, 1


def with_regions(db, count):
    return filled(db, 10 * count, [key(10 * number) for number in range(1, count)])


@case(10)
def list_regions(db, size):
    table = with_regions(db, size)
    return lambda: len(table.regions()) == size, size


@case(10)
def get_among_regions(db, size):
    return at_each_row(10 * size, with_regions(db, size).exists)


def with_tables(db, count):
    for number in range(count):
        db.create_table(key(number), {"f": {}})


@case(10)
def list_tables(db, size):
    with_tables(db, size)
    return lambda: len(db.tables()) == size, size


@case(10)
def create_truncate_drop_among_tables(db, size):
    with_tables(db, size)

    def call():
        empty(db)
        db.truncate_table("t")
        db.delete_table("t", disable=True)
        return not db.table_exists("t")

    return call, 1


def nanoseconds(call, seconds):
    done, start = 0, time.perf_counter()
    while not done or time.perf_counter() - start < seconds:
        if not call():
            raise SystemExit("wrong answer")
        done += 1
    return (time.perf_counter() - start) / done * 1e9


def main():
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    args = parser.parse_args()
    samples = []
    for name in args.only:
        print(name, file=sys.stderr, flush=True)
        set_up, usual = CASES[name]
        for label, factor in (("usual", 1), ("tenfold", 10)):
            with (
                tempfile.TemporaryDirectory(prefix="widerow-bench-") as folder,
                widerow.connect(folder, durability="process") as db,
            ):
                call, units = set_up(db, max(2, int(usual * args.size)) * factor)
                nanoseconds(call, 0)
                unit = "ns a call" if units == 1 else "ns an item"
                for _ in range(args.repeats):
                    figure = nanoseconds(call, args.seconds / args.repeats) / units
                    samples.append((name, unit, label, figure))
    save(args, "calls", "python", {"size": args.size}, samples)


if __name__ == "__main__":
    main()
