"use strict";
// Checks that JavaScript values have the types that the addon needs, and converts them.

const { isUint8Array } = require("node:util").types;
const { invalid, wrongType } = require("./errors.js");

function isBytes(value) {
  return value instanceof Uint8Array || isUint8Array(value);
}

function isList(value) {
  return (
    typeof value?.[Symbol.iterator] === "function" && typeof value !== "string" && !isBytes(value)
  );
}

function text(what, value) {
  if (typeof value !== "string") throw wrongType(what, "a string", value);
  // UTF-8 would turn every lone surrogate into U+FFFD, and so merge different keys.
  if (!value.isWellFormed()) throw invalid(`${what} has a lone surrogate, which UTF-8 cannot hold`);
  return value;
}

function toBuffer(what, value) {
  if (typeof value === "string") return Buffer.from(text(what, value));
  if (!isBytes(value)) throw wrongType(what, "a string or a Uint8Array", value);
  return Buffer.from(value.buffer, value.byteOffset, value.length);
}

function integer(what, value) {
  if (
    typeof value === "bigint" ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value)
  ) {
    return value;
  }
  throw wrongType(what, "a safe integer or a BigInt that fits 64 bits", value);
}

function flag(what, value) {
  if (typeof value !== "boolean") throw wrongType(what, "true or false", value);
  return value;
}

function list(what, value) {
  if (!isList(value)) throw wrongType(what, "an array or another iterable", value);
  return value;
}

function pair(what, value) {
  if (!Array.isArray(value) || value.length !== 2) throw wrongType(what, "a pair", value);
  return value;
}

function record(what, value) {
  if (
    typeof value !== "object" ||
    value === null ||
    Symbol.iterator in value ||
    value instanceof Promise
  ) {
    throw wrongType(what, "a plain object", value);
  }
  return value;
}

const NO_OPTIONS = Object.freeze({});

/** A misspelt option must not be ignored: `{ colums }` in a delete would remove the whole row. */
function options(given, known) {
  if (given === undefined) return NO_OPTIONS;
  for (const name in record("the options", given)) {
    if (!known.includes(name)) throw invalid(`unknown option "${name}"; use ${known.join(", ")}`);
  }
  return given;
}

/** Settings as pairs of text, which the SDK parses. */
function settings(what, given = NO_OPTIONS) {
  const named = Object.entries(record(what, given)).filter(([, value]) => value !== undefined);
  return named.map(([name, value]) => [name, String(value)]);
}

function abortSignal(signal) {
  if (signal == null || typeof signal.addEventListener === "function") return signal ?? null;
  throw wrongType("signal", "an AbortSignal", signal);
}

module.exports = {
  abortSignal,
  flag,
  integer,
  isBytes,
  isList,
  list,
  options,
  pair,
  record,
  settings,
  text,
  toBuffer,
};
