"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { inspect } = require("node:util");
const vm = require("node:vm");
const { key, numberedRows, open } = require("./support.js");

test("a row reads like a Map of the newest values", async (context) => {
  const { table } = await open(context);
  await table.put("ada", { "f:city": "London", "g:née": "Byron" }, { timestamp: 1 });
  await table.put("ada", { "f:city": "Türin" }, { timestamp: 2 ** 40 + 5 });
  const row = await table.get("ada", { versions: Infinity });
  const [turin, byron] = [Buffer.from("Türin"), Buffer.from("Byron")];

  assert.deepEqual([row.key, row.keyText], [Buffer.from("ada"), "ada"]);
  assert.deepEqual(Object.fromEntries(row), { "f:city": turin, "g:née": byron });
  assert.deepEqual(row.values(), [turin, byron]);
  assert.deepEqual([row.text("f:city"), row.text("f:city")], ["Türin", "Türin"]);
  assert.equal(row.timestamp("f:city"), 2n ** 40n + 5n);
  assert.deepEqual(
    row.cells("f:city").map((cell) => cell.timestamp),
    [2n ** 40n + 5n, 1n],
  );
  assert.deepEqual([row.get("g:née"), row.get(Buffer.from("g:née"))], [byron, byron]);
  assert.deepEqual([row.has("f"), row.get("f:x"), row.cells("f:x")], [false, undefined, []]);
  assert.equal(inspect(row), "Row 'ada' { 'f:city': 'Türin', 'g:née': 'Byron' }");
  assert.throws(() => row.counter("f:city"), { code: "InvalidArgument" });
});

test("every column is found, in any order, however the families sort", async (context) => {
  const { db } = await open(context);
  const families = ["a", "a-", "a1", "aa", "b"];
  const table = await db.createTable("sorted", families);
  const qualifiers = ["", "!", "1", ":", ":1", "a", "a:", "a1", "é", "😀"];
  const columns = families.flatMap((family) => qualifiers.map((name) => `${family}:${name}`));
  await table.put(
    "row",
    columns.map((column) => [column, column]),
  );
  const row = await table.get("row");
  for (const column of [...columns, ...columns.toReversed()]) {
    assert.equal(row.text(column), column);
    assert.equal(row.has(`${column}?`), false);
  }
});

test("binary columns stay apart, and survive a copy", async (context) => {
  const { db, table } = await open(context);
  const cells = [0xe9, 0xff].map((byte) => [Buffer.of(0x66, 0x3a, byte), Buffer.of(byte)]);
  await table.put(Buffer.of(0, 255), new Map(cells));
  const copy = await db.createTable("copy", ["f"]);
  await copy.putMany(table.scan());
  const row = await copy.get(Buffer.of(0, 255));
  assert.equal(row.has("f:é"), false);
  assert.deepEqual(row.binaryEntries(), cells);
});

test("values of every size and source come back whole", async (context) => {
  const { table } = await open(context, { durability: "process" });
  for (const size of [0, 1, 12, 13, 32, 33, 6000, 20_000, 70_000, 2_000_000]) {
    const binary = Buffer.alloc(size + 3, `${size},`).subarray(3);
    const [ascii, wide] = ["x".repeat(size), "é€".repeat(size / 2)];
    await table.put("row", { "f:ascii": ascii, "f:binary": binary, "f:wide": wide });
    const row = await table.get("row");
    assert.deepEqual(row.values(), [Buffer.from(ascii), binary, Buffer.from(wide)]);
  }
  table.putSync("realm", vm.runInNewContext(`({ "f:x": new Uint8Array([1, 2]) })`));
  assert.deepEqual(table.getSync("realm").get("f:x"), Buffer.of(1, 2));
});

test("rows stay as they were read, and writes as they were given", async (context) => {
  const { table } = await open(context);
  await table.putMany(numberedRows(2000, "x".repeat(100)));
  const rows = Array.from({ length: 2000 }, (_, n) => table.getSync(key(n)));
  const value = rows[0].get("f:n");
  try {
    structuredClone(value, { transfer: [value.buffer] });
  } catch (error) {
    assert.equal(error.name, "DataCloneError");
  }
  rows.forEach((row, n) => assert.equal(row.text("f:n"), String(n)));

  const reused = Buffer.alloc(300_000, 1);
  const writing = table.put("reused", { "f:x": reused });
  reused.fill(2);
  await writing;
  assert.deepEqual(table.getSync("reused").get("f:x"), Buffer.alloc(300_000, 1));
});

test("a getter or iterator may call the store", async (context) => {
  const { table } = await open(context);
  await table.put("source", { "f:x": "1" });
  const cells = {
    "f:a": "a",
    get "f:b"() {
      return table.getSync("source").get("f:x");
    },
  };
  await table.put("copy", cells);
  assert.deepEqual(table.getSync("copy").toJSON().cells, { "f:a": "a", "f:b": "1" });
});

test("getMany gives one entry for each key", async (context) => {
  const { table } = await open(context);
  await table.putMany(numberedRows(3000));
  const keys = Array.from({ length: 3001 }, (_, n) => key(3000 - n));
  const found = (await table.getMany(keys)).map((row) => row?.keyText ?? null);
  assert.deepEqual(found, [null, ...keys.slice(1)]);
  assert.deepEqual(await table.getMany(new Set(["x", "y"])), [null, null]);
  assert.deepEqual(table.getManySync([]), []);
});

test("64-bit values are never rounded", async (context) => {
  const { table } = await open(context);
  await table.setCounter("row", "f:n", 2n ** 63n - 2n);
  assert.equal(await table.increment("row", "f:n"), 2n ** 63n - 1n);
  table.setCounterSync("row", "f:n", -1);
  assert.equal(table.incrementSync("row", "f:n", Number.MIN_SAFE_INTEGER), -(2n ** 53n));
  assert.equal((await table.get("row")).counter("f:n"), -(2n ** 53n));
});

test("mutateRow applies all of its changes or none", async (context) => {
  const { table } = await open(context);
  assert.equal(await table.checkAndPut("job", "f:state", null, { "f:state": "queued" }), true);
  assert.equal(table.checkAndPutSync("job", "f:state", null, { "f:state": "lost" }), false);
  const claim = {
    check: { filter: "ValueFilter(=, 'binary:queued')" },
    delete: true,
    put: { "f:owner": "ada" },
    increment: { "g:tries": 1 },
    append: { "g:log": "claimed" },
  };
  const { applied, row } = await table.mutateRow("job", claim);
  assert.deepEqual([applied, row.counter("g:tries"), row.text("g:log")], [true, 1n, "claimed"]);
  assert.deepEqual(await table.mutateRow("job", claim), { applied: false, row: null });
  const columns = table
    .getSync("job")
    .entries()
    .map(([column]) => column);
  assert.deepEqual(columns, ["f:owner", "g:log", "g:tries"]);
});

test("a cell's own time to live counts from its timestamp", async (context) => {
  const { table } = await open(context);
  const timestamp = Date.now() - 60_000;
  await table.put("short", { "f:x": "1" }, { timestamp, ttl: 1000 });
  await table.putMany([["long", { "f:x": "1" }]], { timestamp, ttl: 3_600_000 });
  assert.equal(await table.get("short"), null);
  assert.equal((await table.get("long")).timestamp("f:x"), BigInt(timestamp));
});
