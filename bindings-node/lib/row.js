"use strict";
// A row is a position in a page. Nothing is made of its bytes until it is asked for.

const { inspect } = require("node:util");
const { invalid } = require("./errors.js");
const { toBuffer } = require("./values.js");

/** Makes a Buffer of an ArrayBuffer's range, as `subarray` does but without its checks. */
const View = Buffer[Symbol.species];

const CELL_WORDS = 6;
const [NAME, VALUE, TIMESTAMP] = [0, 2, 4];
const COLON = 0x3a;

/** The last name seen at each place in a row. Rows repeat them, and decoding is the dear part. */
const recentNames = new Array(256).fill("");

/** Whether the bytes are this text, and it is ASCII. */
function spells(bytes, start, length, text) {
  if (length !== text.length) return false;
  for (let i = length - 1; i >= 0; i--) {
    const code = text.charCodeAt(i);
    if (code !== bytes[start + i] || code >= 0x80) return false;
  }
  return true;
}

/** A name's bytes as characters of one byte each. */
function byteString(column) {
  let seen = typeof column === "string" ? 0 : 0x80;
  for (let i = 0; seen < 0x80 && i < column.length; i++) seen |= column.charCodeAt(i);
  return seen < 0x80 ? column : toBuffer("the column", column).toString("latin1");
}

/** The store's order: by family, then qualifier. So the colon that ends a family sorts lowest. */
function compareNames(bytes, start, length, name) {
  let inFamily = true;
  for (let i = 0; i < length && i < name.length; i++) {
    const stored = bytes[start + i];
    const wanted = name.charCodeAt(i);
    if (stored === wanted) inFamily &&= stored !== COLON;
    else if (inFamily && stored === COLON) return -1;
    else if (inFamily && wanted === COLON) return 1;
    else return stored - wanted;
  }
  return length - name.length;
}

class Row {
  #memory;
  #at;
  /** The cell after the last one found, since columns are mostly asked for in order. */
  #likely;

  constructor(memory, at) {
    this.#memory = memory;
    this.#at = at;
    this.#likely = memory.words[at + 2];
  }

  get key() {
    return this.#view(this.#at);
  }

  get keyText() {
    return this.#text(this.#at);
  }

  has(column) {
    return this.#find(column) >= 0;
  }

  get(column) {
    const cell = this.#find(column);
    return cell < 0 ? undefined : this.#view(cell + VALUE);
  }

  text(column) {
    const cell = this.#find(column);
    return cell < 0 ? undefined : this.#text(cell + VALUE);
  }

  counter(column) {
    const value = this.get(column);
    if (value === undefined || value.length === 8) return value?.readBigInt64BE();
    throw invalid(`${column} is ${value.length} bytes wide; a counter is 8 bytes, big-endian`);
  }

  timestamp(column) {
    const cell = this.#find(column);
    return cell < 0 ? undefined : this.#timestamp(cell);
  }

  cells(column) {
    const { words } = this.#memory;
    const first = column === undefined ? words[this.#at + 2] : this.#find(column);
    const found = [];
    for (let cell = first; first >= 0 && cell < words[this.#at + 3]; cell += CELL_WORDS) {
      if (column !== undefined && words[cell] !== words[first]) break;
      const value = this.#view(cell + VALUE);
      found.push({ column: this.#view(cell + NAME), value, timestamp: this.#timestamp(cell) });
    }
    return found;
  }

  values() {
    return this.#eachColumn((cell) => this.#view(cell + VALUE));
  }

  entries() {
    return this.#eachColumn((cell, place) => [this.#name(cell, place), this.#view(cell + VALUE)]);
  }

  binaryEntries() {
    return this.#eachColumn((cell) => [this.#view(cell + NAME), this.#view(cell + VALUE)]);
  }

  [Symbol.iterator]() {
    return this.entries()[Symbol.iterator]();
  }

  toJSON() {
    const texts = this.#eachColumn((cell, at) => [this.#name(cell, at), this.#text(cell + VALUE)]);
    return { key: this.keyText, cells: Object.fromEntries(texts) };
  }

  [inspect.custom](_, options) {
    const { key, cells } = this.toJSON();
    return `Row ${inspect(key, options)} ${inspect(cells, options)}`;
  }

  #eachColumn(make) {
    const { words } = this.#memory;
    const end = words[this.#at + 3];
    const made = [];
    for (let cell = words[this.#at + 2], name = -1; cell < end; cell += CELL_WORDS) {
      if (words[cell] !== name) made.push(make(cell, made.length));
      name = words[cell];
    }
    return made;
  }

  /** The position of a column's newest cell, or -1. */
  #find(column) {
    const { bytes, words } = this.#memory;
    const first = words[this.#at + 2];
    const end = words[this.#at + 3];
    let cell = this.#likely;
    const isLikely =
      typeof column === "string" &&
      cell < end &&
      spells(bytes, words[cell], words[cell + 1], column) &&
      (cell === first || words[cell - CELL_WORDS] !== words[cell]);
    if (!isLikely) cell = this.#search(byteString(column), first, end);
    if (cell >= 0) this.#likely = cell + CELL_WORDS;
    return cell;
  }

  #search(name, first, end) {
    const { bytes, words } = this.#memory;
    let found = -1;
    for (let low = 0, high = (end - first) / CELL_WORDS; low < high;) {
      const middle = (low + high) >>> 1;
      const cell = first + middle * CELL_WORDS;
      const order = compareNames(bytes, words[cell], words[cell + 1], name);
      if (order < 0) low = middle + 1;
      else high = middle;
      if (order === 0) found = cell;
    }
    return found;
  }

  #name(cell, place) {
    const { bytes, words } = this.#memory;
    const slot = place % recentNames.length;
    if (!spells(bytes, words[cell], words[cell + 1], recentNames[slot])) {
      recentNames[slot] = this.#text(cell + NAME);
    }
    return recentNames[slot];
  }

  #view(span) {
    const { arrayBuffer, words } = this.#memory;
    return new View(arrayBuffer, words[span], words[span + 1]);
  }

  #text(span) {
    const { bytes, words } = this.#memory;
    return bytes.toString(undefined, words[span], words[span] + words[span + 1]);
  }

  #timestamp(cell) {
    const { words } = this.#memory;
    return (BigInt(words[cell + TIMESTAMP + 1] | 0) << 32n) | BigInt(words[cell + TIMESTAMP]);
  }
}

module.exports = { Row };
