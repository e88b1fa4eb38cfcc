"use strict";
// Encodes gets and scans.

const { Field } = require("./native.js");
const values = require("./values.js");

const GET_OPTIONS = [
  "columns",
  "versions",
  "timeRange",
  "filter",
  "columnAfter",
  "columnLimit",
  "cacheBlocks",
];
const SCAN_OPTIONS = [
  "start",
  "stop",
  "prefix",
  "ranges",
  "reverse",
  "after",
  "limit",
  "lookup",
  "pageSize",
  "signal",
  ...GET_OPTIONS,
];

const MAX_INTEGER = 2n ** 63n - 1n;
const RANGE_OPTIONS = ["start", "stop"];
const LOOKUP_OPTIONS = ["index", "value", "prefix", "start", "stop"];

const unlessInfinite = (count) => (count === Infinity ? MAX_INTEGER : count);

function queryFields(out, options) {
  const { columns, versions, timeRange, filter, columnAfter, columnLimit, cacheBlocks } = options;
  if (columns != null) {
    for (const column of values.list("columns", columns)) {
      out.tag(Field.Column).bytes("a column", column);
    }
  }
  if (versions != null) out.tag(Field.Versions).integer("versions", unlessInfinite(versions));
  if (timeRange != null) {
    const [min, max] = values.pair("timeRange", timeRange);
    out
      .tag(Field.TimeRange)
      .integer("a timestamp", min)
      .integer("a timestamp", unlessInfinite(max));
  }
  if (filter != null) out.tag(Field.Filter).bytes("filter", filter);
  if (columnAfter != null) out.tag(Field.ColumnAfter).bytes("columnAfter", columnAfter);
  if (columnLimit != null) out.tag(Field.ColumnLimit).integer("columnLimit", columnLimit);
  if (cacheBlocks != null) out.tag(Field.CacheBlocks).tag(+values.flag("cacheBlocks", cacheBlocks));
}

function query(out, options) {
  if (options !== undefined) queryFields(out, values.options(options, GET_OPTIONS));
  return out.tag(Field.End);
}

function get(out, key, options) {
  query(out, options).bytes("the row key", key);
}

function getMany(out, keys, options) {
  query(out, options);
  for (const key of keys) out.bytes("a row key", key);
}

function exists(out, key, options) {
  get(out.tag(Field.Exists), key, options);
}

function counter(out, key, column) {
  get(out.tag(Field.Counter).bytes("the column", column), key);
}

function lookup(out, given) {
  const { index, value, prefix, start, stop } = values.options(given, LOOKUP_OPTIONS);
  // A value that is named but undefined is an error, or a missing e-mail would find every user.
  const hasValue = "value" in given;
  out.tag(Field.Lookup).bytes("the index's name", index);
  out.tag(+hasValue).bytes("the value to look up", hasValue ? value : "");
  for (const bound of [prefix, start, stop]) out.bytes("a lookup's bound", bound ?? "");
}

function scan(out, given) {
  const options = values.options(given, SCAN_OPTIONS);
  const { start, stop, prefix, ranges, reverse, after, limit, pageSize } = options;
  if (start != null) out.tag(Field.Start).bytes("start", start);
  if (stop != null) out.tag(Field.Stop).bytes("stop", stop);
  if (prefix != null) out.tag(Field.Prefix).bytes("prefix", prefix);
  if (ranges != null) {
    const all = [...values.list("ranges", ranges)];
    out.tag(Field.Ranges).integer("the number of ranges", all.length);
    for (const range of all) {
      const ends = values.options(values.record("each range", range), RANGE_OPTIONS);
      out.bytes("a range's start", ends.start ?? "").bytes("a range's stop", ends.stop ?? "");
    }
  }
  if (reverse != null) out.tag(Field.Reverse).tag(+values.flag("reverse", reverse));
  if (after != null) out.tag(Field.After).bytes("after", after);
  if (limit != null) out.tag(Field.Limit).integer("limit", unlessInfinite(limit));
  if (pageSize != null) out.tag(Field.PageSize).integer("pageSize", pageSize);
  if (options.lookup != null) lookup(out, options.lookup);
  queryFields(out, options);
  out.tag(Field.End);
}

module.exports = { counter, exists, get, getMany, scan };
