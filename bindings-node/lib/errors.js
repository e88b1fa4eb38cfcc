"use strict";

const { inspect } = require("node:util");

class WiderowError extends Error {
  constructor(code, message, options) {
    super(message, options);
    this.code = code;
  }
}
WiderowError.prototype.name = "WiderowError";

function invalid(message) {
  return new WiderowError("InvalidArgument", message);
}

function wrongType(what, expected, value) {
  const shown = inspect(value, { depth: 0, maxArrayLength: 3, maxStringLength: 40 });
  return invalid(`${what} must be ${expected}, not ${shown}`);
}

/** Named as Node names its own, so that code which looks for an AbortError finds it. */
function aborted(signal) {
  const error = new WiderowError("Cancelled", "the call was aborted", { cause: signal.reason });
  return Object.assign(error, { name: "AbortError" });
}

module.exports = { WiderowError, aborted, invalid, wrongType };
