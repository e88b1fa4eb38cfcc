"use strict";
// Encodes the changes to one row. Each function takes an encoder, a key, its subject and options.

const { invalid } = require("./errors.js");
const { Step } = require("./native.js");
const { Row } = require("./row.js");
const values = require("./values.js");

const { End, Put } = Step;
const { hasOwnProperty } = Object.prototype;

const PUT_OPTIONS = ["timestamp", "ttl"];
const DELETE_OPTIONS = ["columns", "timestamp"];
const CHANGES = ["check", "delete", "put", "increment", "append", "timestamp", "ttl"];
const CHECK_OPTIONS = ["column", "op", "value", "filter"];

function begin(out, key, { timestamp, ttl }) {
  out.bytes("the row key", key);
  if (timestamp !== undefined) out.tag(Step.Timestamp).integer("timestamp", timestamp);
  if (ttl !== undefined) out.tag(Step.Ttl).integer("ttl", ttl);
}

function cell(out, step, column, value) {
  out.tag(step).bytes("a column", column);
  if (step === Step.Increment) out.integer("an amount", value);
  else out.bytes("a value", value);
}

function cells(out, step, given) {
  if (values.isList(given)) {
    // A row's own iterator gives names as text, which would alter a binary qualifier.
    for (const entry of given instanceof Row ? given.binaryEntries() : given) {
      const [column, value] = values.pair("each cell", entry);
      cell(out, step, column, value);
    }
  } else {
    for (const column in values.record("the cells", given)) {
      if (hasOwnProperty.call(given, column)) cell(out, step, column, given[column]);
    }
  }
}

function deletes(out, columns) {
  for (const column of values.list("the columns", columns)) {
    out.tag(Step.Delete).bytes("a column", column);
  }
}

function check(out, given) {
  const { column, op = "=", value, filter } = values.options(given, CHECK_OPTIONS);
  if (filter === undefined) {
    out.tag(Step.Check).bytes("the check's column", column).bytes("the check's op", op);
    out.bytes("the expected value (null for none)", value === null ? "" : value);
  } else if (column === undefined) {
    out.tag(Step.CheckFilter).bytes("the filter", filter);
  } else {
    throw invalid("a check takes a column or a filter, not both");
  }
}

function put(out, key, given, options) {
  begin(out, key, values.options(options, PUT_OPTIONS));
  cells(out, Put, given);
  out.tag(End);
}

function deleteRow(out, key, given) {
  const options = values.options(given, DELETE_OPTIONS);
  begin(out, key, options);
  if (options.columns === undefined) out.tag(Step.DeleteRow);
  else deletes(out, options.columns);
  out.tag(End);
}

function deleteVersion(out, key, column, timestamp) {
  begin(out, key, { timestamp });
  out.tag(Step.DeleteVersion).bytes("the column", column).tag(End);
}

function increment(out, key, column, amount) {
  cell(out.bytes("the row key", key), Step.Increment, column, amount);
  out.tag(End);
}

function append(out, key, given) {
  cells(out.bytes("the row key", key), Step.Append, given);
  out.tag(End);
}

function setCounter(out, key, column, value) {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigInt64BE(BigInt(values.integer("the value", value)));
  put(out, key, [[column, bytes]]);
}

function mutateRow(out, key, given) {
  const changes = values.options(given, CHANGES);
  begin(out, key, changes);
  if (changes.check !== undefined) check(out, changes.check);
  if (changes.delete === true) out.tag(Step.DeleteRow);
  else if (changes.delete !== undefined) deletes(out, changes.delete);
  if (changes.put !== undefined) cells(out, Put, changes.put);
  if (changes.increment !== undefined) cells(out, Step.Increment, changes.increment);
  if (changes.append !== undefined) cells(out, Step.Append, changes.append);
  out.tag(End);
}

module.exports = { append, deleteRow, deleteVersion, increment, mutateRow, put, setCounter };
