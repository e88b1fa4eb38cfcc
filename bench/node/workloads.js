"use strict";
// A workload makes one repeat's inputs, and returns the trial that every store then runs on them.

const assert = require("node:assert/strict");
const { digest, digestValue } = require("./data.js");

const SCAN_ROWS = 50;
const FIRST_KEY = "0";

/** Calls per second, until time or inputs run out. A blocking store pays for no await. */
async function rate(inputs, seconds, call, check = () => true) {
  const start = performance.now();
  let done = 0;
  for (const input of inputs) {
    let answer = call(input);
    if (answer instanceof Promise) answer = await answer;
    if (!check(answer, input)) throw new Error("wrong answer");
    const isClockDue = ++done < 64 || done % 64 === 0;
    if (isClockDue && performance.now() - start >= seconds * 1000) break;
  }
  return (done * 1000) / (performance.now() - start);
}

function scans(store, inputs, limit, seconds) {
  let sum;
  const visit = (key, cells) => (sum += key.length + digest(cells));
  const scan = ({ key }) => ((sum = 0), store.scan(key, limit, visit));
  return rate(inputs, seconds, scan, (_, input) => sum === input.sum);
}

const digestRows = (rows) => rows.reduce((sum, [key, row]) => sum + key.length + digest(row), 0);
const several = (count, make) => Array.from({ length: Math.ceil(count) }, make);

function workloads(data, seconds) {
  const count = Math.max(1000, seconds * 500_000);
  const anyRow = () => data.rows[data.below(data.rows.length)];
  let unused = data.rows.length;
  return {
    get_row() {
      const inputs = several(count, anyRow).map(([key, cells]) => ({ key, sum: digest(cells) }));
      const check = (cells, { sum }) => digest(cells) === sum;
      return (store) => rate(inputs, seconds, ({ key }) => store.row(key), check);
    },
    get_column() {
      const inputs = several(count, anyRow).map(([key, cells]) => {
        const [column, value] = cells[data.below(cells.length)];
        return { key, column, sum: digestValue(value) };
      });
      const check = (value, { sum }) => digestValue(value) === sum;
      return (store) =>
        rate(inputs, seconds, ({ key, column }) => store.column(key, column), check);
    },
    scan_50() {
      const inputs = several(count / 10, () => {
        const first = data.below(data.rows.length);
        const rows = data.ordered.slice(first, first + SCAN_ROWS);
        return { key: rows[0][0], sum: digestRows(rows) };
      });
      return (store) => scans(store, inputs, SCAN_ROWS, seconds);
    },
    scan_all() {
      const inputs = new Array(64).fill({ key: FIRST_KEY, sum: digestRows(data.rows) });
      const rows = data.rows.length;
      return async (store) => rows * (await scans(store, inputs, rows + 1, seconds));
    },
    put() {
      const inputs = several(count, () => [data.key(unused++), anyRow()[1]]);
      return async (store) => {
        const figure = await rate(inputs, seconds, ([key, cells]) =>
          asPromise(store.put(key, cells)),
        );
        assert.deepEqual(await store.row(inputs[0][0]), inputs[0][1]);
        await store.flush();
        return figure;
      };
    },
  };
}

/** The put workload is a plain loop of `await put`, for every store. */
const asPromise = (answer) => Promise.resolve(answer);

/** Compares every byte of every row, which also warms the caches. */
async function checkContents(store, data) {
  let seen = 0;
  await store.scan(FIRST_KEY, data.rows.length + 1, (key, cells) => {
    const [wantedKey, wanted] = data.ordered[seen++];
    const isSame = ([column, value], i) => column === wanted[i][0] && value.equals(wanted[i][1]);
    assert(key === wantedKey && cells.length === wanted.length && cells.every(isSame));
  });
  assert.equal(seen, data.rows.length);
  assert.deepEqual(await store.row(data.key(2 ** 31 - 1)), []);
}

module.exports = { checkContents, rate, workloads };
