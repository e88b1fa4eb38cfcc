"""Random Thrift1 and Thrift2 reads of one table. `steering` lists what they steer round."""

from random import Random

from oracle.random_filters import BOUNDS, FAMILIES, QUALIFIERS, ROWS, Filters
from oracle.steering import ALL_VERSIONS, Read, known_difference


class Reads:
    def __init__(self, random, table, as_java_sends):
        self.random = random
        self.table = table
        self.as_java_sends = as_java_sends

    def any(self):
        """One call, or the calls that open, read and close a scanner."""
        makers = [self._cells1, self._rows1, self._short_scan1, self._scan1, self._scan1]
        makers += [self._get2] * 6 + [self._scan_results2] * 12 + [self._scan2]
        return self.random.choice(makers)()

    def everything(self):
        scan = {"maxVersions": ALL_VERSIONS}
        return 2, "getScannerResults", {"table": self.table.name, "tscan": scan, "numRows": 100}

    def _chance(self, probability):
        return self.random.random() < probability

    def _sometimes(self, probability, **fields):
        return fields if self._chance(probability) else {}

    def _column(self):
        column = self.random.choice(FAMILIES), self.random.choice(QUALIFIERS)
        return column[: self.random.randint(1, 2)]

    def _columns(self):
        return [self._column() for _ in range(self.random.randint(0, 4))]

    def _columns1(self):
        return [b":".join(column) for column in self._columns()]

    def _before1(self):
        return self._sometimes(
            0.4 * self.table.keeps_all_versions, timestamp=self.random.randint(0, 15)
        )

    def _time_range(self):
        low, high = sorted(self.random.choices([*range(15), 2**63 - 1], k=2))
        return {"minStamp": low, "maxStamp": high}

    def _filter(self, options, is_scan, java=False):
        read = Read(self.table, options, is_scan)
        # With a generator of its own, a new steering rule changes no other call.
        filters, depth = Filters(Random(self.random.random()), java), self.random.randint(0, 2)
        made = filters.any(depth)
        while known_difference(made, read):
            made = filters.any(depth)
        return {"filterBytes": self.as_java_sends(made)} if java else {"filterString": made.text}

    def _call1(self, method, **arguments):
        method += "Ts" if "timestamp" in arguments else ""
        return 1, method, {"tableName": self.table.name, **arguments}

    def _cells1(self):
        cell = {"row": self.random.choice(ROWS), "column": b":".join(self._column())}
        if self._chance(0.3):
            return [self._call1("get", **cell)]
        versions = self.random.randint(0, 4)
        return [self._call1("getVer", **cell, numVersions=versions, **self._before1())]

    def _rows1(self):
        rows = self.random.choices([*ROWS, b"absent"], k=self.random.randint(1, 4))
        method, keys = self.random.choice(
            [("getRow", {"row": rows[0]}), ("getRows", {"rows": rows})]
        )
        columns = self._sometimes(0.6, columns=self._columns1())
        method += "WithColumns" if columns else ""
        return [self._call1(method, **keys, **columns, **self._before1())]

    def _drain1(self, opening):
        first = (1, "scannerGet", {"id": "last"})
        if self._chance(0.7):
            first = (1, "scannerGetList", {"id": "last", "nbRows": self.random.randint(0, 4)})
        rest = (1, "scannerGetList", {"id": "last", "nbRows": 500})
        return [opening, first, rest, (1, "scannerClose", {"id": "last"})]

    def _bounds(self, reverse):
        bounds = self.random.choices(BOUNDS, k=2)
        if self._chance(0.9):
            bounds.sort(reverse=reverse)
        return self._sometimes(0.4, startRow=bounds[0]) | self._sometimes(0.4, stopRow=bounds[1])

    def _short_scan1(self):
        start, stop = sorted(self.random.sample(sorted(set(BOUNDS)), 2))
        method, arguments = self.random.choice(
            [
                ("scannerOpen", {"startRow": start, **self._before1()}),
                ("scannerOpenWithStop", {"startRow": start, "stopRow": stop, **self._before1()}),
                ("scannerOpenWithPrefix", {"startAndPrefix": start}),
            ]
        )
        return self._drain1(self._call1(method, **arguments, columns=self._columns1()))

    def _scan_options(self):
        reverse = self._chance(0.25)
        return (
            {"reversed": reverse, **self._bounds(reverse)}
            | self._sometimes(0.1, batchSize=self.random.randint(1, 4))
            | self._sometimes(0.2, caching=self.random.randint(1, 4))
        )

    def _scan1(self):
        scan = self._scan_options() | self._before1()
        if scan.get("startRow") == scan.get("stopRow"):
            scan.pop("stopRow", None)
        scan |= self._sometimes(0.3, columns=self._columns1())
        scan |= self._sometimes(0.3, sortColumns=True)
        if self._chance(0.8):
            scan |= self._filter(scan, is_scan=True)
        return self._drain1(self._call1("scannerOpenWithScan", scan=scan))

    def _query2(self, options, is_scan):
        versions = self.random.choice([1, 1, 2, ALL_VERSIONS, ALL_VERSIONS])
        columns = [dict(zip(("family", "qualifier"), c, strict=False)) for c in self._columns()]
        query = options | {"maxVersions": versions} | self._sometimes(0.25, columns=columns)
        query |= self._sometimes(0.25 * self.table.keeps_all_versions, timeRange=self._time_range())
        if self._chance(0.8):
            query |= self._filter(query, is_scan, java=self._chance(0.5))
        return query

    def _tget(self):
        get = {"row": self.random.choice([*ROWS, b"absent"])}
        get |= self._sometimes(
            0.1 * self.table.keeps_all_versions, timestamp=self.random.randint(0, 12)
        )
        get |= self._sometimes(0.1, storeLimit=self.random.choice([-1, 1, 2, 3]))
        get |= self._sometimes(0.1, storeOffset=self.random.randint(0, 2))
        return self._query2(get, is_scan=False)

    def _get2(self):
        method = self.random.choice(["get", "get", "get", "exists", "getMultiple", "existsAll"])
        if method in ("get", "exists"):
            return [(2, method, {"table": self.table.name, "tget": self._tget()})]
        return [(2, method, {"table": self.table.name, "tgets": [self._tget(), self._tget()]})]

    def _tscan(self):
        scan = self._scan_options()
        ranges = {self.random.choice(FAMILIES): self._time_range()}
        scan |= self._sometimes(0.1 * self.table.keeps_all_versions, colFamTimeRangeMap=ranges)
        scan |= self._sometimes(0.1, limit=self.random.choice([-1, 1, 2, 4]))
        if "batchSize" in scan:
            scan.pop("limit", None)
        return self._query2(scan, is_scan=True)

    def _scan_results2(self):
        count = self.random.choice([2, 500, 500, 500])
        arguments = {"table": self.table.name, "tscan": self._tscan(), "numRows": count}
        return [(2, "getScannerResults", arguments)]

    def _scan2(self):
        return [
            (2, "openScanner", {"table": self.table.name, "tscan": self._tscan()}),
            (2, "getScannerRows", {"scannerId": "last", "numRows": self.random.randint(1, 4)}),
            (2, "getScannerRows", {"scannerId": "last", "numRows": 500}),
            (2, "closeScanner", {"scannerId": "last"}),
        ]
