"use strict";
// Writes HBase's filter language, so that nobody quotes bytes by hand. A filter is a Buffer. It is
// put together from strings of one character for each byte.

const { invalid, wrongType } = require("./errors.js");
const values = require("./values.js");

const OPERATORS = ["=", "!=", "<", "<=", ">", ">="];

class Comparator {
  constructor(kind, operand) {
    this.text = `${raw(kind)}:${raw(operand)}`;
  }
}

const raw = (bytes) => values.toBuffer("a filter's argument", bytes).toString("latin1");
const built = (text) => Buffer.from(text, "latin1");
const quote = (text) => `'${text.replaceAll("'", "''")}'`;
const string = (bytes) => quote(raw(bytes));
const integer = (number) => String(values.integer("a filter's number", number));
const flag = (value) => String(values.flag("a filter's flag", value));
const term = (name, ...parts) => built(`${name}Filter(${parts.join(", ")})`);

function test(op, operand) {
  if (!OPERATORS.includes(op)) throw wrongType("the operator", `one of ${OPERATORS.join(" ")}`, op);
  const { text } = operand instanceof Comparator ? operand : new Comparator("binary", operand);
  return `${op}, ${quote(text)}`;
}

function columnParts(column) {
  const name = raw(column);
  const colon = name.indexOf(":");
  if (colon < 0) throw invalid(`"${name}" names a family; write the column as family:qualifier`);
  return `${quote(name.slice(0, colon))}, ${quote(name.slice(colon + 1))}`;
}

function join(keyword, filters) {
  if (filters.length === 0) throw invalid("there is no filter to combine; give at least one");
  return built(filters.map((filter) => `(${raw(filter)})`).join(keyword));
}

module.exports = Object.freeze({
  startsWith: (prefix) => new Comparator("binaryprefix", prefix),
  contains: (text) => new Comparator("substring", text),
  number: (value) => new Comparator("long", integer(value)),
  comparator: (kind, operand) => new Comparator(kind, operand),
  regex(pattern, options) {
    const { ignoreCase } = values.options(options, ["ignoreCase"]);
    return new Comparator(ignoreCase ? "regexstringnocase" : "regexstring", pattern);
  },

  allOf: (...filters) => join(" AND ", filters),
  anyOf: (...filters) => join(" OR ", filters),
  skip: (filter) => built(`SKIP (${raw(filter)})`),
  takeWhile: (filter) => built(`WHILE (${raw(filter)})`),

  where(column, op, operand, options) {
    const given = values.options(options, ["keepMissing", "anyVersion", "exclude"]);
    const name = given.exclude ? "SingleColumnValueExclude" : "SingleColumnValue";
    return term(
      name,
      columnParts(column),
      test(op, operand),
      !given.keepMissing,
      !given.anyVersion,
    );
  },
  row: (op, operand) => term("Row", test(op, operand)),
  prefix: (prefix) => term("Prefix", string(prefix)),
  stopAfter: (key) => term("InclusiveStop", string(key)),
  fuzzyRow: (key, mask) => term("FuzzyRow", string(key), string(mask)),
  page: (rows) => term("Page", integer(rows)),
  randomRows(chance) {
    if (typeof chance !== "number") throw wrongType("the chance", "a number", chance);
    return term("RandomRow", chance.toFixed(12));
  },

  family: (op, operand) => term("Family", test(op, operand)),
  qualifier: (op, operand) => term("Qualifier", test(op, operand)),
  value: (op, operand) => term("Value", test(op, operand)),
  columnValue: (column, op, operand) => term("ColumnValue", columnParts(column), test(op, operand)),
  columnPrefix: (...prefixes) =>
    term(prefixes.length === 1 ? "ColumnPrefix" : "MultipleColumnPrefix", ...prefixes.map(string)),
  columnRange(start, stop, options) {
    const given = values.options(options, ["includeStart", "includeStop"]);
    const { includeStart = true, includeStop = false } = given;
    return term("ColumnRange", string(start), flag(includeStart), string(stop), flag(includeStop));
  },
  columnPage: (limit, from = 0) =>
    term(
      "ColumnPagination",
      integer(limit),
      typeof from === "number" ? integer(from) : string(from),
    ),
  dependentColumn(column, options) {
    const { exclude = false, op, value } = values.options(options, ["exclude", "op", "value"]);
    const tests = op === undefined && value === undefined ? [] : [test(op, value)];
    return term("DependentColumn", columnParts(column), flag(exclude), ...tests);
  },
  timestamps: (...timestamps) => term("Timestamps", ...timestamps.map(integer)),
  keyOnly: () => term("KeyOnly"),
  firstKeyOnly: () => term("FirstKeyOnly"),
});
