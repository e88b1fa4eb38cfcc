"use strict";
// The same shapes as bench/python/data.py. A row is [key, [[column, Buffer], ...]].

const SHAPES = {
  wide: { rows: 200_000, columns: 10, valueBytes: 100, sequential: false },
  timeseries: { rows: 1_000_000, columns: 3, valueBytes: 8, sequential: true },
};

/** A bijection of 32-bit numbers. */
function scramble(number) {
  let x = Math.imul(number ^ (number >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return (x ^ (x >>> 16)) >>> 0;
}

const byKey = (a, b) => (a[0] < b[0] ? -1 : 1);

/** Reads each name and both ends of each value, so that no store gains by making them lazily. */
function digest(cells) {
  let sum = 0;
  for (const [column, value] of cells) sum += column.length + digestValue(value);
  return sum;
}

function digestValue(value) {
  const end = value.length;
  return end + value[0] + value[end - 2] * 256 + value[end - 1];
}

class Dataset {
  #draws = 0;

  constructor(shape, size) {
    this.shape = shape;
    this.columns = Array.from({ length: shape.columns }, (_, i) => `f:c0${i}`);
    this.rows = Array.from({ length: Math.max(100, Math.floor(shape.rows * size)) }, (_, i) => [
      this.key(i),
      this.columns.map((column) => [column, this.#value()]),
    ]);
    this.ordered = this.rows.toSorted(byKey);
  }

  /** Sixteen characters, decoded from bytes so that V8 holds them flat. */
  key(number) {
    const hex = (x) => scramble(x).toString(16).padStart(8, "0");
    const text = this.shape.sequential ? `${number}`.padStart(16, "0") : hex(number) + hex(~number);
    return Buffer.from(text).toString();
  }

  below(limit) {
    return scramble(++this.#draws) % limit;
  }

  /** Half zeros, half noise: compresses to about half. */
  #value() {
    const value = Buffer.allocUnsafe(this.shape.valueBytes).fill(0);
    for (let i = value.length / 2; i < value.length; i++) value[i] = this.below(256);
    return value;
  }
}

module.exports = { SHAPES, Dataset, byKey, digest, digestValue };
