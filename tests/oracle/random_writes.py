"""Random Thrift1 and Thrift2 writes to one table. `steering` lists what they steer round."""

import math

from oracle.random_filters import FAMILIES, ROWS, VALUES

LATEST = 2**63 - 1
ONE_VERSION, COLUMNS, FAMILY, FAMILY_VERSION = range(4)


class Writes:
    def __init__(self, random, table):
        self.random = random
        self.table = table
        self.deleted_up_to = table.deleted_up_to

    def any(self):
        puts = [self._mutate_row1, self._mutate_rows1, self._put, self._put_multiple]
        others = [self._delete1, self._delete_single, self._delete_multiple, self._mutate_row2]
        others += [self._increment1, self._append1, self._check_and_put1]
        others += [self._increment2, self._append2, self._check2, self._check2]
        return self.random.choice(puts * 3 + others)()

    def fill(self):
        return (
            2,
            "putMultiple",
            {"table": self.table.name, "tputs": [self._tput(row) for row in ROWS]},
        )

    def _chance(self, probability):
        return self.random.random() < probability

    def _row(self):
        return self.random.choice(ROWS)

    def _value(self):
        return self.random.choice(VALUES)

    def _columns(self, most=4, families=FAMILIES):
        columns = [
            (family, qualifier) for family in families for qualifier in self.table.qualifiers
        ]
        return self.random.sample(columns, self.random.randint(1, most))

    def _counters(self):
        """Mostly columns that only increments write to, so that most increments succeed."""
        families = self.random.sample(FAMILIES, self.random.randint(1, 2))
        return [(family, b"c") for family in families] if self._chance(0.7) else self._columns(2)

    def _amount(self):
        return self.random.choice([0, 1, 1, -5, 1000, LATEST])

    def _stamp(self, cells):
        """A timestamp above every delete that covers these (row, family, qualifier), or None."""
        scopes = [cell[:length] for cell in cells for length in (1, 2, 3)]
        floor = max(self.deleted_up_to.get(scope, -1) for scope in scopes)
        if floor == math.inf or self._chance(0.2):
            return None
        return floor + self.random.randint(1, 10)

    def _delete_stamp(self, *scope):
        stamp = self.random.randint(0, 12) if self._chance(0.8) else None
        self._note_delete(scope, stamp)
        return stamp

    def _note_delete(self, scope, stamp):
        stamp = math.inf if stamp is None else stamp
        self.deleted_up_to[scope] = max(stamp, self.deleted_up_to.get(scope, -1))

    def _call1(self, method, stamp=None, **arguments):
        arguments = {"tableName": self.table.name, **arguments}
        if stamp is None:
            return 1, method, arguments
        return 1, f"{method}Ts", {**arguments, "timestamp": stamp}

    def _batches1(self, rows):
        """Each row's puts and deletes, in different families, and their one timestamp."""
        deleted_family, *put_families = self.random.sample(FAMILIES, len(FAMILIES))
        puts = [(row, *column) for row in rows for column in self._columns(4, put_families)]
        stamp = self._stamp(puts)
        batches = {row: [] for row in rows}
        for row, *column in puts:
            batches[row].append({"column": b":".join(column), "value": self._value()})
        for row in rows:
            if self._chance(0.15):
                column = self._columns(1, [deleted_family])[0][: self.random.randint(1, 2)]
                self._note_delete((row, *column), stamp)
                batches[row].append({"isDelete": True, "column": b":".join(column)})
                self.random.shuffle(batches[row])
        return batches, stamp

    def _mutate_row1(self):
        row = self._row()
        batches, stamp = self._batches1([row])
        return self._call1("mutateRow", stamp, row=row, mutations=batches[row])

    def _mutate_rows1(self):
        batches, stamp = self._batches1(self.random.sample(ROWS, 3))
        batches = [{"row": row, "mutations": mutations} for row, mutations in batches.items()]
        return self._call1("mutateRows", stamp, rowBatches=batches)

    def _delete1(self):
        row, column = self._row(), self._columns(1)[0][: self.random.randint(0, 2)]
        stamp = self._delete_stamp(row, *column)
        if column:
            return self._call1("deleteAll", stamp, row=row, column=b":".join(column))
        return self._call1("deleteAllRow", stamp, row=row)

    def _increment1(self):
        row, column, amount = self._row(), b":".join(self._counters()[0]), self._amount()
        increment = {"table": self.table.name, "row": row, "column": column, "ammount": amount}
        return self.random.choice(
            [
                self._call1("atomicIncrement", row=row, column=column, value=amount),
                (1, "increment", {"increment": increment}),
                (1, "incrementRows", {"increments": [increment]}),
            ]
        )

    def _append1(self):
        columns = [b":".join(column) for column in self._columns(3)]
        append = {"table": self.table.name, "row": self._row(), "columns": columns}
        return 1, "append", {"append": {**append, "values": [self._value() for _ in columns]}}

    def _check_and_put1(self):
        checked, written = (b":".join(self._columns(1)[0]) for _ in range(2))
        value = self._value() if self._chance(0.5) else None
        put = {"column": written, "value": self._value()}
        return self._call1("checkAndPut", row=self._row(), column=checked, value=value, mput=put)

    def _tput(self, row, families=FAMILIES):
        columns = self._columns(6, families)
        put = {"row": row, "timestamp": self._stamp([(row, *column) for column in columns])}
        put["columnValues"] = [
            {"family": family, "qualifier": qualifier, "value": self._value()}
            for family, qualifier in columns
        ]
        for cell, column in zip(put["columnValues"], columns, strict=True):
            if self._chance(0.4):
                cell["timestamp"] = self._stamp([(row, *column)]) or LATEST
        return put

    def _tdelete(self, row, families=FAMILIES):
        if families == FAMILIES and self._chance(0.2):
            return {"row": row, "timestamp": self._delete_stamp(row)}
        exact = [ONE_VERSION, ONE_VERSION, FAMILY_VERSION] * self.table.keeps_all_versions
        kind = self.random.choice([COLUMNS, COLUMNS, FAMILY, *exact])
        columns = []
        for family, qualifier in self._columns(1 if kind == FAMILY else 3, families):
            scope = (family,) if kind in (FAMILY, FAMILY_VERSION) else (family, qualifier)
            stamp = self._delete_stamp(row, *scope)
            if kind == FAMILY_VERSION and stamp is None:
                stamp = 3
            columns.append({"family": family, "qualifier": qualifier, "timestamp": stamp})
        return {"row": row, "columns": columns, "deleteType": kind}

    def _row_mutations(self, row):
        first, second, third = ([family] for family in self.random.sample(FAMILIES, 3))
        entries = [
            {"put": self._tput(row, first)},
            {"deleteSingle": self._tdelete(row, second)},
            {"put": self._tput(row, third)},
        ]
        return {"row": row, "mutations": self.random.sample(entries, self.random.randint(1, 3))}

    def _call2(self, method, **arguments):
        return 2, method, {"table": self.table.name, **arguments}

    def _put(self):
        families = [b"absent", b"f"] if self._chance(0.03) else FAMILIES
        return self._call2("put", tput=self._tput(self._row(), families))

    def _put_multiple(self):
        return self._call2("putMultiple", tputs=list(map(self._tput, self.random.sample(ROWS, 3))))

    def _delete_single(self):
        return self._call2("deleteSingle", tdelete=self._tdelete(self._row()))

    def _delete_multiple(self):
        rows = self.random.sample(ROWS, 2)
        return self._call2("deleteMultiple", tdeletes=list(map(self._tdelete, rows)))

    def _mutate_row2(self):
        return self._call2("mutateRow", trowMutations=self._row_mutations(self._row()))

    def _increment2(self):
        columns = [
            {"family": family, "qualifier": qualifier, "amount": self._amount()}
            for family, qualifier in self._counters()
        ]
        increment = {"row": self._row(), "columns": columns, "returnResults": self._chance(0.8)}
        return self._call2("increment", tincrement=increment)

    def _append2(self):
        columns = [
            {"family": family, "qualifier": qualifier, "value": self._value()}
            for family, qualifier in self._columns(3)
        ]
        append = {"row": self._row(), "columns": columns, "returnResults": self._chance(0.8)}
        return self._call2("append", tappend=append)

    def _check2(self):
        row, (family, qualifier) = self._row(), self._columns(1)[0]
        check = {"row": row, "family": family, "qualifier": qualifier, "value": self._value()}
        method = self.random.choice(["checkAndPut", "checkAndDelete"] + ["checkAndMutate"] * 3)
        if method == "checkAndMutate":
            op, mutations = self.random.randrange(6), self._row_mutations(row)
            return self._call2(method, **check, compareOp=op, rowMutations=mutations)
        if self._chance(0.5):
            check["value"] = None
        if method == "checkAndPut":
            return self._call2(method, **check, tput=self._tput(row))
        return self._call2(method, **check, tdelete=self._tdelete(row))
