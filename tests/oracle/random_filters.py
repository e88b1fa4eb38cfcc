"""Random filters, each as a filter string and as the protobuf message that `filterBytes` holds."""

import struct
from dataclasses import dataclass

ROWS = [b"\x00", b"a", b"a\x00", b"aa", b"ab", b"ab\xff", b"b", b"b'1", b"ba", b"c", b"\xff\xff"]
BOUNDS = [*ROWS, b"", b"", b"a0", b"bb", b"\xff"]
FAMILIES = [b"f", b"ff", b"g"]
QUALIFIERS = [b"", b"n", b"x", b"x:1", b"xa", b"y", b"\xfe"]
VALUES = [b"", b"1", b"10", b"9", b"a", b"Ab", b"aab", b"a\nb", b"it's", "É".encode(), b"\xff\x00"]
VALUES += [struct.pack(">q", n) for n in (-1, 7)]
REGEXES = [rb"^a", rb"b$", rb"^[0-9]+$", rb"a|1", rb"\d\d", rb"(?i)AB", rb"^.$", rb"^$", rb"a.b"]
REGEXES += [rb"^\w+$", rb"[^a-z]", rb"x\b", rb"\p{Alpha}{2}", rb"\Qx:\E", "é".encode()]
SUBSTRINGS = [b"", b"a", b"B", b"1", b"'", b"x", "é".encode()]
OPERATORS = [b"<", b"<=", b"=", b"!=", b">=", b">"]
EQUAL, NOT_EQUAL = 2, 3
PACKAGE = b"org.apache.hadoop.hbase.filter."


def _varint(n):
    return bytes([n]) if n < 0x80 else bytes([n & 0x7F | 0x80]) + _varint(n >> 7)


def message(*fields):
    """Encodes fields numbered from 1. A list repeats its field and None leaves it out."""
    encoded = b""
    for number, field in enumerate(fields, start=1):
        for value in field if isinstance(field, list) else [field]:
            if isinstance(value, bytes):
                encoded += _varint(number << 3 | 2) + _varint(len(value)) + value
            elif isinstance(value, float):
                encoded += _varint(number << 3 | 5) + struct.pack("<f", value)
            elif value is not None:
                encoded += _varint(number << 3) + _varint(int(value))
    return encoded


class Bare(bytes):
    """An argument written without quotes."""


def _argument(value):
    if isinstance(value, Bare):
        return value
    if isinstance(value, bytes):
        return b"'" + value.replace(b"'", b"''") + b"'"
    return str(value).lower().encode()


@dataclass
class Filter:
    name: str  # Such as "PageFilter", "AND" or "SKIP".
    text: bytes
    serialized: bytes
    parts: tuple = ()
    arguments: tuple = ()

    def walk(self):
        """This filter and all inside it."""
        yield self
        for part in self.parts:
            yield from part.walk()


def _filter(name, arguments, *fields):
    text = name.encode() + b"(" + b", ".join(map(_argument, arguments)) + b")"
    serialized = message(PACKAGE + name.encode(), message(*fields))
    return Filter(name, text, serialized, arguments=tuple(arguments))


def _plain(name, *arguments):
    return _filter(name, arguments, *arguments)


@dataclass
class Filters:
    random: object
    java_only: bool  # Whether to include those with no string form, whose `text` describes them.

    def any(self, depth):
        name = self.random.choice(["AND"] * 4 + ["OR"] * 3 + ["SKIP", "WHILE"] + ["leaf"] * 4)
        if depth == 0 or name == "leaf":
            return self._leaf()
        if name in ("AND", "OR"):
            parts = [self.any(depth - 1) for _ in range(self.random.randint(2, 3))]
            text = f" {name} ".encode().join(part.text for part in parts)
            java_class = b"FilterList"
            fields = [1 if name == "AND" else 2, [part.serialized for part in parts]]
        else:
            parts = [self.any(depth - 1)]
            text = name.encode() + b" " + parts[0].text
            java_class = b"SkipFilter" if name == "SKIP" else b"WhileMatchFilter"
            fields = [parts[0].serialized]
        serialized = message(PACKAGE + java_class, message(*fields))
        return Filter(name, b"(" + text + b")", serialized, tuple(parts))

    def _leaf(self):
        pick, number = self.random.choice, self.random.randint
        makers = [
            lambda: _plain("KeyOnlyFilter", self._flag()),
            lambda: _plain("FirstKeyOnlyFilter"),
            lambda: _plain("PrefixFilter", pick(ROWS)[: number(1, 2)]),
            lambda: _plain("InclusiveStopFilter", pick(ROWS)),
            lambda: _plain("PageFilter", number(0, 4)),
            lambda: _plain("ColumnPrefixFilter", pick(QUALIFIERS)),
            lambda: _plain("ColumnPaginationFilter", number(0, 3), number(0, 3)),
            lambda: _plain("ColumnCountGetFilter", number(0, 6)),
            lambda: self._compare("RowFilter", ROWS),
            lambda: self._compare("FamilyFilter", FAMILIES),
            lambda: self._compare("QualifierFilter", QUALIFIERS),
            self._column_prefixes,
            self._column_range,
            self._dependent_column,
            self._timestamps,
            *[lambda: self._compare("ValueFilter", VALUES), self._column_value] * 2,
            *[self._single_column_value] * 3,
        ]
        java_only = [
            self._fuzzy_row,
            self._row_ranges,
            self._pagination_from,
            lambda: _plain("RandomRowFilter", pick([-1.0, 2.0])),
            lambda: _plain("FirstKeyValueMatchingQualifiersFilter", pick(QUALIFIERS)),
        ]
        return pick(makers + java_only * self.java_only)()

    def _flag(self):
        return self.random.random() < 0.5

    def _column(self):
        return self.random.choice(FAMILIES), self.random.choice(QUALIFIERS)

    def _comparison(self, operands):
        """Returns the two string arguments, the operator's number and the comparator message."""
        pick = self.random.choice
        kinds = ["binary"] * 3 + ["binaryprefix", "substring", "regexstring", "regexstringnocase"]
        kind = pick(kinds + ["bit", "null"] * self.java_only)
        op = self.random.randrange(6) if kind.startswith("binary") else pick([EQUAL, NOT_EQUAL])
        operand = pick(REGEXES if "regex" in kind else SUBSTRINGS if "sub" in kind else operands)
        bit_op = self.random.randint(1, 3)
        name, fields = {
            "binary": (b"Binary", [message(operand)]),
            "binaryprefix": (b"BinaryPrefix", [message(operand)]),
            "substring": (b"Substring", [operand]),
            "regexstring": (b"RegexString", [operand, 32, b"UTF-8", b"JAVA"]),
            "regexstringnocase": (b"RegexString", [operand, 34, b"UTF-8", b"JAVA"]),
            "bit": (b"Bit", [message(operand), bit_op]),
            "null": (b"Null", []),
        }[kind]
        label = f"bit{bit_op}" if kind == "bit" else kind
        if kind == "regexstringnocase":  # A name that the 2.4 gateways' parser does not know.
            label, operand = "regexstring", b"(?i)" + operand
        arguments = [Bare(OPERATORS[op]), label.encode() + b":" + operand]
        return arguments, op, message(PACKAGE + name + b"Comparator", message(*fields))

    def _compare(self, name, operands):
        arguments, *comparison = self._comparison(operands)
        return _filter(name, arguments, message(*comparison))

    def _column_value(self):
        column, (arguments, *comparison) = self._column(), self._comparison(VALUES)
        return _filter("ColumnValueFilter", [*column, *arguments], *column, *comparison)

    def _single_column_value(self):
        column, (arguments, *comparison) = self._column(), self._comparison(VALUES)
        flags = [self._flag(), self._flag()]
        arguments = [*column, *arguments, *([] if flags == [False, True] else flags)]
        fields = [*column, *comparison, *flags]
        if self.random.random() < 0.7:
            return _filter("SingleColumnValueFilter", arguments, *fields)
        return _filter("SingleColumnValueExcludeFilter", arguments, message(*fields))

    def _dependent_column(self):
        column, drop = self._column(), self._flag()
        arguments, *comparison = self._comparison(VALUES) if self._flag() else ([], 6, None)
        arguments = [*column, drop, *arguments]
        return _filter("DependentColumnFilter", arguments, message(*comparison), *column, drop)

    def _column_prefixes(self):
        prefixes = self.random.sample(QUALIFIERS, self.random.randint(1, 3))
        return _filter("MultipleColumnPrefixFilter", prefixes, prefixes)

    def _column_range(self):
        low, high = self.random.choice(QUALIFIERS), self.random.choice(QUALIFIERS)
        flags = self._flag(), self._flag()
        arguments = [low, flags[0], high, flags[1]]
        return _filter(
            "ColumnRangeFilter", arguments, low or None, flags[0], high or None, flags[1]
        )

    def _timestamps(self):
        stamps = self.random.sample(range(16), self.random.randint(0, 6))
        can_hint = self.java_only and self._flag()
        return _filter("TimestampsFilter", stamps + ["canHint"] * can_hint, stamps, can_hint)

    def _fuzzy_row(self):
        keys = self.random.sample(ROWS, self.random.randint(1, 2))
        pairs = [(key, bytes(self._flag() for _ in key)) for key in keys]
        arguments = [part for pair in pairs for part in pair]
        return _filter("FuzzyRowFilter", arguments, [message(*pair) for pair in pairs], True)

    def _row_ranges(self):
        ranges = []
        for _ in range(self.random.randint(1, 3)):
            start, stop = sorted(self.random.sample(ROWS, 2))
            start, stop = self.random.choice([(start, stop)] * 4 + [(b"", stop), (start, b"")])
            ranges.append((start, self._flag(), stop, self._flag()))
        arguments = [part for bounds in ranges for part in bounds]
        return _filter("MultiRowRangeFilter", arguments, [message(*bounds) for bounds in ranges])

    def _pagination_from(self):
        limit, qualifier = self.random.randint(1, 3), self.random.choice(QUALIFIERS)
        return _filter("ColumnPaginationFilter", [limit, qualifier], limit, None, qualifier)
