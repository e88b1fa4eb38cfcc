"use strict";
// Rows are encoded here and handed to the SDK's batch a piece at a time. A batch that fits in one
// piece goes as an ordinary write instead, which shares its sync with the others in flight.

const { finish, nextId, paced, unpack } = require("./calls.js");
const { Encoder } = require("./encoder.js");
const { wrongType } = require("./errors.js");
const native = require("./native.js");
const { slab } = require("./page.js");
const { Row } = require("./row.js");
const values = require("./values.js");
const writes = require("./writes.js");

const PIECE_SIZE = 64 << 10;
const PUT_MANY_OPTIONS = ["timestamp", "ttl", "batchSize"];

class Batch {
  #table;
  #encoder = null;
  #native = null;
  /** The reply for a piece that was refused, which `send` reports. */
  #refusal = null;
  #length = 0;

  constructor(table) {
    this.#table = table;
  }

  static async putMany(table, rows, options) {
    const { batchSize = Infinity, timestamp, ttl } = values.options(options, PUT_MANY_OPTIONS);
    if (!(batchSize >= 1)) throw wrongType("batchSize", "at least 1", batchSize);
    const stamps = timestamp === undefined && ttl === undefined ? undefined : { timestamp, ttl };
    const batch = new Batch(table);
    let sending = null;

    const sendBehind = async () => {
      await sending;
      sending = batch.send();
      sending.catch(() => {});
    };
    /** Returns a promise if the loop should wait. */
    const add = (row) => {
      if (row instanceof Row) batch.put(row.key, row, stamps);
      else batch.put(values.pair("each row", row)[0], row[1], stamps);
      if (batch.#refusal !== null) unpack(batch.#refusal);
      if (batch.#length >= batchSize) return sendBehind();
      return batch.#encoder.length === 0 ? paced(null) : null;
    };

    try {
      if (typeof rows?.[Symbol.asyncIterator] === "function") {
        for await (const row of rows) {
          const wait = add(row);
          if (wait !== null) await wait;
        }
      } else {
        for (const row of values.list("the rows", rows)) {
          const wait = add(row);
          if (wait !== null) await wait;
        }
      }
      await sendBehind();
    } finally {
      batch.clear();
      await sending;
    }
  }

  get length() {
    return this.#length;
  }

  put(key, cells, options) {
    return this.#add(writes.put, key, cells, options);
  }

  delete(key, options) {
    return this.#add(writes.deleteRow, key, options);
  }

  deleteVersion(key, column, timestamp) {
    return this.#add(writes.deleteVersion, key, column, timestamp);
  }

  clear() {
    this.#encoder?.release();
    this.#native?.clear();
    this.#encoder = this.#native = this.#refusal = null;
    this.#length = 0;
  }

  async send() {
    if (this.#length === 0) return;
    const id = nextId();
    const reply = this.#start(id);
    this.clear();
    await finish(id, reply);
  }

  #start(id) {
    const { buffer, length } = this.#encoder;
    if (this.#native === null) {
      return this.#table.write(id, buffer, length, slab.memory.bytes, slab.used);
    }
    this.#handOver();
    return this.#refusal ?? this.#native.send(id);
  }

  #add(encode, key, subject, options) {
    const out = (this.#encoder ??= Encoder.take());
    const before = out.length;
    try {
      encode(out, key, subject, options);
    } catch (error) {
      out.length = before;
      throw error;
    }
    this.#length++;
    if (out.length >= PIECE_SIZE) this.#handOver();
    return this;
  }

  #handOver() {
    this.#native ??= new native.Batch(this.#table);
    this.#refusal ??= this.#native.add(this.#encoder.buffer, this.#encoder.length);
    this.#encoder.length = 0;
  }
}

module.exports = { Batch };
