"""Runs tests/cases/ through the Python package."""

import os
import re
from pathlib import Path

import pytest
import widerow

TARGET = os.environ.get("WIDEROW_CASES_TARGET")


def read_cases():
    cases = {}
    for path in sorted(Path(__file__).parent.with_name("cases").glob("*.cases")):
        for line in path.read_text().splitlines():
            if line.startswith("case "):
                _, name, *tags = line.split()
                steps = []
                if not (tags and os.environ.get("WIDEROW_CASES_HBASE")):
                    cases[name] = steps
            elif line.startswith("> "):
                steps[-1][1].append(line[2:])
            elif line and not line.startswith("#"):
                steps.append((line, []))
    return cases


CASES = read_cases()


def raw(text):
    return re.sub(rb"\\x(..)", lambda match: bytes([int(match[1], 16)]), text.encode())


def shown(data):
    return re.sub(rb"[^!-~]|[\\=@,]", lambda match: b"\\x%02X" % match[0][0], data).decode()


def cells(words):
    return dict(map(raw, word.split("=")) for word in words)


def families(words):
    found = {}
    for word in words:
        if "=" not in word:
            settings = found[word] = {}
        else:
            settings.update([word.split("=")])
    return found


def options(words):
    found = {}
    for index, word in enumerate(words):
        name, _, value = word.partition("=")
        parts = value.split(",")
        match name:
            case "filter":
                return found | {"filter": " ".join([value, *words[index + 1 :]])}
            case "columns":
                found["columns"] = [raw(part) for part in parts]
            case "time":
                found["time_range"] = tuple(map(int, parts))
            case "range":
                found.setdefault("ranges", []).append(tuple(map(raw, parts)))
            case "start" | "stop" | "prefix":
                found[f"row_{name}"] = raw(value)
            case "after" | "column-after":
                found[name.replace("-", "_")] = raw(value)
            case "versions" | "limit" | "column-limit":
                found[name.replace("-", "_")] = int(value)
            case _:
                found[{"timestamps": "include_timestamp", "reverse": "reverse"}[name]] = True
    return found


def row_line(key, row):
    words = [shown(key)]
    for column, values in row.items():
        for value in values if isinstance(values, list) else [values]:
            value, stamp = (value[0], f"@{value[1]}") if isinstance(value, tuple) else (value, "")
            words.append(f"{shown(column)}{stamp}={shown(value)}")
    return " ".join(words)


class Runner:
    def __init__(self, db, name):
        self.db, self.name = db, name
        self.table = self.writer = db.table(name)

    def run(self, line):
        words = line.split(" ")
        timestamp = int(words.pop(2)[1:]) if words[2:] and words[2].startswith("@") else None
        try:
            output = self.execute(words, timestamp)
        except widerow.Error as error:
            return [f"error {type(error).__name__}"]
        if output is None or isinstance(output, list):
            return output or []
        return [str(output).lower()]

    def execute(self, words, timestamp):
        db, name, table = self.db, self.name, self.table
        match words:
            case ["create", *rest]:
                db.create_table(name, families(rest))
            case ["alter", *rest]:
                db.alter_table(name, families(rest))
            case ["families"]:
                return [" ".join(map(shown, table.families()))]
            case ["disable" | "enable" | "truncate" as verb]:
                getattr(db, f"{verb}_table")(name)
            case ["flush"]:
                table.flush()
            case ["compact"]:
                table.compact(major=True)
            case ["split" | "merge" as verb, key]:
                getattr(table, verb)(raw(key))
            case ["regions"]:
                return len(table.regions())
            case ["snapshot"]:
                db.take_snapshot(name, name)
            case ["restore"]:
                db.restore_snapshot(name, disable=True)
                db.delete_snapshot(name)
            case ["batch"]:
                self.writer = table.batch()
            case ["send"]:
                batch, self.writer = self.writer, table
                batch.send()
            case ["put", key, *rest]:
                self.writer.put(raw(key), cells(rest), timestamp=timestamp)
            case ["delete", key, *rest]:
                self.writer.delete(raw(key), list(map(raw, rest)) or None, timestamp=timestamp)
            case ["delete-version", key, column]:
                table.delete_version(raw(key), raw(column), timestamp)
            case ["increment", key, column, amount]:
                return table.counter_inc(raw(key), raw(column), int(amount))
            case ["counter", key, column]:
                return table.counter_get(raw(key), raw(column))
            case ["append", key, *rest]:
                return [row_line(raw(key), table.append(raw(key), cells(rest)))]
            case ["check-put", key, column, op, expected, *rest]:
                check = raw(column), op, None if expected == "-" else raw(expected)
                return table.mutate_row(raw(key), check=check, put=cells(rest))
            case ["get", key, *rest]:
                row = table.row(raw(key), **options(rest))
                return [row_line(raw(key), row)] if row else []
            case ["get-many", *keys]:
                return [row_line(*row) for row in table.rows(map(raw, keys))]
            case ["exists", key, *rest]:
                return table.exists(raw(key), **options(rest))
            case ["scan", *rest]:
                return [row_line(*row) for row in table.scan(**options(rest))]
            case ["count", *rest]:
                return table.count(**options(rest))
            case _:
                pytest.fail(f"unknown command {words}")


@pytest.fixture(scope="module", params=[TARGET] if TARGET else ["folder", "thrift"])
def store(request, tmp_path_factory, serve):
    folder = tmp_path_factory.mktemp("cases")
    if request.param == "thrift":
        with serve(folder) as server, widerow.connect(server.target) as db:
            yield db
    else:
        with widerow.connect(TARGET or folder) as db:
            yield db


@pytest.mark.parametrize("name", CASES)
def test_case(store, name):
    runner = Runner(store, f"case_{name}")
    try:
        for line, expected in CASES[name]:
            assert runner.run(line) == expected, line
    finally:
        if store.table_exists(runner.name):
            store.delete_table(runner.name, disable=True)
