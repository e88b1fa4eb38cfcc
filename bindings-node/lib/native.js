"use strict";

const { WiderowError } = require("./errors.js");

const platform = `${process.platform}-${process.arch}`;

try {
  module.exports = require(`../widerow.${platform}.node`);
} catch (cause) {
  throw new WiderowError(
    "Unsupported",
    `cannot load widerow's addon for ${platform}; install this platform's tarball, or install ` +
      "from git with Rust present and the package's prepare script allowed",
    { cause },
  );
}
