"use strict";
// The buffer that requests are written into; src/request.rs reads it.

const { invalid, wrongType } = require("./errors.js");
const { MAX_REQUEST } = require("./native.js");
const { integer, isBytes, text } = require("./values.js");

const FIRST_SIZE = 16 << 10;
const KEPT_SIZE = 1 << 20;
/** Below these lengths a loop beats a call out of JavaScript. */
const SHORT_TEXT = 32;
const SHORT_BYTES = 12;

let spare = null;

class Encoder {
  buffer = Buffer.allocUnsafeSlow(FIRST_SIZE);
  view = new DataView(this.buffer.buffer);
  length = 0;

  /** A caller's getter or iterator may make another call meanwhile, so one in use is never shared. */
  static take() {
    const encoder = spare ?? new Encoder();
    spare = null;
    return encoder;
  }

  release() {
    this.length = 0;
    if (this.buffer.length <= KEPT_SIZE) spare = this;
  }

  tag(tag) {
    this.#reserve(1);
    this.buffer[this.length++] = tag;
    return this;
  }

  integer(what, value) {
    integer(what, value);
    this.#reserve(8);
    if (typeof value === "bigint") {
      this.view.setBigInt64(this.length, value, true);
    } else {
      this.view.setUint32(this.length, value >>> 0, true);
      this.view.setInt32(this.length + 4, Math.floor(value / 2 ** 32), true);
    }
    this.length += 8;
    return this;
  }

  bytes(what, value) {
    const size = typeof value === "string" ? this.#text(what, value) : this.#binary(what, value);
    this.view.setUint32(this.length, size, true);
    this.length += 4 + size;
    return this;
  }

  #text(what, value) {
    const count = value.length;
    if (count <= SHORT_TEXT) {
      this.#reserve(4 + count);
      const buffer = this.buffer;
      const start = this.length + 4;
      let seen = 0;
      for (let i = 0; i < count; i++) seen |= buffer[start + i] = value.charCodeAt(i);
      if (seen < 0x80) return count;
    }
    this.#reserve(4 + (count < FIRST_SIZE ? 3 * count : Buffer.byteLength(value)));
    return this.buffer.write(text(what, value), this.length + 4);
  }

  #binary(what, value) {
    if (!isBytes(value)) throw wrongType(what, "a string or a Uint8Array", value);
    const count = value.length;
    this.#reserve(4 + count);
    const buffer = this.buffer;
    const start = this.length + 4;
    if (count > SHORT_BYTES) buffer.set(value, start);
    else for (let i = 0; i < count; i++) buffer[start + i] = value[i];
    return count;
  }

  #reserve(size) {
    if (this.length + size > this.buffer.length) this.#grow(this.length + size);
  }

  #grow(needed) {
    if (needed > MAX_REQUEST) {
      throw invalid(`the request is past the limit of ${MAX_REQUEST} bytes; shorten or split it`);
    }
    const larger = Buffer.allocUnsafeSlow(Math.min(2 * needed, MAX_REQUEST));
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
    this.view = new DataView(larger.buffer);
  }
}

module.exports = { Encoder };
