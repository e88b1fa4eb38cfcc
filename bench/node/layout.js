"use strict";
// A cell's key is row + column + NUL + inverted timestamp, so the newest version sorts first.

const KEY_LENGTH = 16;
const SUFFIX_LENGTH = 9;
const CACHE_BYTES = 2 ** 30;
/** Sorts after every column. */
const ROW_END = "\x7f";

const versionSuffix = () => "\0" + (36 ** 8 - 1 - Date.now()).toString(36).padStart(8, "0");

/** Turns sorted cells into rows that hold each column's newest value. */
class RowBuilder {
  #key = null;
  #cells = [];

  constructor(limit, visit) {
    this.left = limit;
    this.visit = visit;
  }

  /** False once the limit is reached. */
  add(key, column, value) {
    if (key !== this.#key) {
      this.finish();
      if (this.left-- === 0) return false;
      this.#key = key;
      this.#cells = [[column, value]];
    } else if (this.#cells[this.#cells.length - 1][0] !== column) {
      this.#cells.push([column, value]);
    }
    return true;
  }

  addEntry(cell, value) {
    return this.add(cell.slice(0, KEY_LENGTH), cell.slice(KEY_LENGTH, -SUFFIX_LENGTH), value);
  }

  finish() {
    if (this.#key !== null) this.visit(this.#key, this.#cells);
    this.#key = null;
  }
}

/** Adds a cell to the one row being read, unless it is an older version. */
function addNewest(cells, column, value) {
  if (cells.length === 0 || cells[cells.length - 1][0] !== column) cells.push([column, value]);
}

const columnOf = (cell) => cell.slice(KEY_LENGTH, -SUFFIX_LENGTH);

module.exports = { CACHE_BYTES, ROW_END, RowBuilder, addNewest, columnOf, versionSuffix };
