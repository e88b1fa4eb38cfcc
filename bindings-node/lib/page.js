"use strict";
// Pages of rows, as src/page.rs lays them out. Small ones share a slab, as small Buffers share
// Node's pool, since allocating an ArrayBuffer costs more than a read.

const { markAsUntransferable } = require("node:worker_threads");
const { Row } = require("./row.js");

const SLAB_SIZE = 64 << 10;
const HEADER_WORDS = 2;
const ROW_WORDS = 4;

/** Views of a Buffer that starts its own ArrayBuffer. */
class Memory {
  constructor(bytes) {
    this.bytes = bytes;
    this.arrayBuffer = bytes.buffer;
    this.words = new Uint32Array(this.arrayBuffer, 0, bytes.length >>> 2);
    // Transferring one value's ArrayBuffer would empty every other row that shares it.
    markAsUntransferable(this.arrayBuffer);
  }
}

const newSlab = () => new Memory(Buffer.allocUnsafeSlow(SLAB_SIZE));

/** Where the addon may write the next page. */
const slab = { memory: newSlab(), used: 0 };

class Page {
  constructor(memory, at) {
    this.memory = memory;
    this.at = at;
  }

  /** The page that the addon has just written to the slab, up to `end`. */
  static inSlab(end) {
    const page = new Page(slab.memory, slab.used >>> 2);
    slab.used = end;
    return page;
  }

  static inBuffer(bytes) {
    if (bytes.length <= SLAB_SIZE / 2 && slab.used + bytes.length > SLAB_SIZE) {
      slab.memory = newSlab();
      slab.used = 0;
    }
    return new Page(new Memory(bytes), 0);
  }

  get length() {
    return this.memory.words[this.at];
  }

  get isLast() {
    return this.memory.words[this.at + 1] === 1;
  }

  /** Null for a row with no cells. */
  row(index) {
    const { words } = this.memory;
    const at = this.at + HEADER_WORDS + index * ROW_WORDS;
    return words[at + 2] === words[at + 3] ? null : new Row(this.memory, at);
  }
}

module.exports = { Page, slab };
