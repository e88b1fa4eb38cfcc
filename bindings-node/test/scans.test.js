"use strict";

const assert = require("node:assert/strict");
const { getEventListeners } = require("node:events");
const { Readable } = require("node:stream");
const { test } = require("node:test");
const { filters } = require("widerow");
const { key, numberedRows, open, openRemote } = require("./support.js");

const ROWS = 20_000;
const ABORTED = { name: "AbortError", code: "Cancelled" };
const keysOf = (rows) => rows.map((row) => row.keyText);

for (const opener of [open, openRemote]) {
  test(`scans (${opener.name})`, async (context) => {
    const { table } = await opener(context, { durability: "process" });
    await table.putMany(numberedRows(ROWS));
    const keys = Array.from({ length: ROWS }, (_, n) => key(n));

    await context.test("give every row once, however they are read", async () => {
      const looped = [];
      for await (const row of table.scan()) looped.push(row);
      assert.deepEqual(keysOf(looped), keys);
      assert.deepEqual(keysOf([...table.scan({ reverse: true })]), keys.toReversed());
      const streamed = await Readable.from(table.scan({ limit: 500, pageSize: 7 })).toArray();
      assert.deepEqual(keysOf(streamed), keys.slice(0, 500));
    });

    await context.test("answer calls to next in the order they were made", async () => {
      const scan = table.scan({ limit: 50, pageSize: 3 });
      const steps = await Promise.all(Array.from({ length: 52 }, () => scan.next()));
      const expected = [...keys.slice(0, 50), undefined, undefined];
      assert.deepEqual(
        steps.map((step) => step.value?.keyText),
        expected,
      );
    });

    await context.test("lose no row when a rare match moves them off the event loop", async () => {
      const filter = filters.where("f:n", "=", filters.regex("^(3|19998)$"));
      assert.deepEqual(keysOf(await table.scan({ filter }).toArray()), [key(3), key(19_998)]);
    });

    await context.test("end when a loop is left, or they are closed", async () => {
      const left = table.scan();
      for await (const row of left) if (row.keyText === key(1000)) break;
      assert.equal((await left.next()).done, true);

      const closed = table.scan({ filter: filters.value("=", "absent") });
      const waiting = closed.next();
      await closed.close();
      assert.equal((await waiting).done, true);
    });

    await context.test("stop at the next row after an abort", async () => {
      for (const last of [0, 5000]) {
        const controller = new AbortController();
        let seen = -1;
        const loop = async () => {
          for await (const row of table.scan({ signal: controller.signal })) {
            seen = Number(row.keyText);
            if (seen === last) controller.abort("enough");
          }
        };
        await assert.rejects(loop, { ...ABORTED, cause: "enough" });
        assert.equal(seen, last);
      }
    });

    await context.test("stop while they search, and leave the table usable", async () => {
      const controller = new AbortController();
      const options = { filter: filters.value("=", "absent"), signal: controller.signal };
      const searches = [table.scan(options).next(), table.count(options)];
      controller.abort();
      await Promise.all(searches.map((search) => assert.rejects(search, ABORTED)));
      await assert.rejects(table.scan(options).next(), ABORTED);
      await assert.rejects(table.compact({ signal: controller.signal }), ABORTED);
      assert.throws(() => [...table.scan(options)], ABORTED);
      assert.equal(await table.count(), ROWS);
    });

    await context.test("leave no listener on a signal", async () => {
      const { signal } = new AbortController();
      await table.scan({ signal }).toArray();
      await table.count({ signal });
      assert.deepEqual(getEventListeners(signal, "abort"), []);
    });
  });
}

test("each filter builder selects what it says", async (context) => {
  const { table } = await open(context);
  const odd = Buffer.from("'), \xff", "latin1");
  await table.put("a1", { "f:x": "Apple", "f:y": odd }, { timestamp: 1 });
  await table.put("b1", { "f:x": "berry", "g:z": "z" }, { timestamp: 2 });
  await table.put("b2", { "g:n": Buffer.of(0, 0, 0, 0, 0, 0, 1, 0) }, { timestamp: 3 });
  const f = filters;
  const [a1, b1, b2] = ["a1 f:x f:y", "b1 f:x g:z", "b2 g:n"];
  const expectations = [
    [f.where("f:y", "=", odd), a1],
    [f.where("f:x", "=", "berry", { keepMissing: true, exclude: true }), "b1 g:z", b2],
    [f.where("g:n", ">", f.number(255)), b2],
    [f.value("=", f.contains("PPL")), "a1 f:x"],
    [f.value("=", f.regex("^b", { ignoreCase: true })), "b1 f:x"],
    [f.value("=", f.comparator("binarycomponent", "1:pp")), "a1 f:x"],
    [f.row("=", f.startsWith("a")), a1],
    [
      f.allOf(f.prefix("b"), f.anyOf(f.family("=", "f"), "QualifierFilter(=, 'binary:n')")),
      "b1 f:x",
      b2,
    ],
    [f.skip(f.qualifier("!=", "z")), a1, b2],
    [f.takeWhile(f.row("!=", "b1")), a1],
    [f.stopAfter("b1"), a1, b1],
    [f.fuzzyRow("?1", Buffer.of(1, 0)), a1, b1],
    [f.page(1), a1],
    [f.randomRows(0)],
    [f.columnValue("f:x", "<", "a"), "a1 f:x"],
    [f.columnPrefix("y"), "a1 f:y"],
    [f.columnPrefix("y", "z"), "a1 f:y", "b1 g:z"],
    [f.columnRange("x", "y", { includeStart: false, includeStop: true }), "a1 f:y"],
    [f.columnPage(1, 1), "a1 f:y", "b1 g:z"],
    [f.dependentColumn("f:x", { exclude: true, op: "=", value: "berry" }), "b1 g:z"],
    [f.timestamps(1, 3n), a1, b2],
    [f.firstKeyOnly(), "a1 f:x", "b1 f:x", b2],
  ];
  const show = (row) => [row.keyText, ...row.entries().map(([column]) => column)].join(" ");
  for (const [filter, ...expected] of expectations) {
    assert.deepEqual([...table.scan({ filter })].map(show), expected, String(filter));
  }
  assert.equal(table.getSync("a1", { filter: f.keyOnly() }).text("f:x"), "");
  for (const bad of [() => f.row("~", "a"), () => f.where("f", "=", "a"), () => f.allOf()]) {
    assert.throws(bad, { code: "InvalidArgument" });
  }
});
