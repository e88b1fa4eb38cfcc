"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { setImmediate: nextTurn } = require("node:timers/promises");
const { key, newFolder, numberedRows, open, openRemote, startScript } = require("./support.js");

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

/** Like `open`, on a folder that another process owns. */
async function openAttached(context, options) {
  const folder = newFolder();
  const own = async ({ connect }, folder, options) => {
    const db = await connect(folder, options);
    process.stdin.on("end", () => db.close()).resume();
    console.log("open");
  };
  const { child } = await startScript(context, own, folder, options ?? {});
  return { owner: child, ...(await open(context, options, folder)) };
}

for (const opener of [open, openRemote, openAttached]) {
  test(`writes in flight share syncs (${opener.name})`, async (context) => {
    const { db, table } = await opener(context);
    const before = (await db.stats()).logSyncs;
    // The first is large, so the others queue behind it and arrive faster than any disk syncs.
    const large = table.putMany([["large", { "f:x": Buffer.alloc(8 << 20) }]]);
    const counts = await Promise.all(times(2000, () => table.increment("row", "f:n")));
    await large;
    assert.deepEqual(
      counts,
      times(2000, (n) => BigInt(n + 1)),
    );
    const syncs = (await db.stats()).logSyncs - before;
    assert(syncs > 0 && syncs < 2000, `${syncs} syncs`);
  });

  test(`writes apply in the order they were started (${opener.name})`, async (context) => {
    // So small a memstore makes writers stall, which moves them to another thread.
    const { db, table } = await opener(context, { memstoreSize: 64 << 10, durability: "process" });
    const writes = times(300, (n) => {
      const append = { "f:log": `${n},` };
      if (n % 100 === 99) return table.appendSync("row", append);
      const padding = Buffer.alloc(n % 100 === 50 ? 200_000 : 4000);
      return table.mutateRow("row", { append, put: { "g:padding": padding } });
    });
    await Promise.all(writes);
    assert.equal((await table.get("row")).text("f:log"), times(300, (n) => `${n},`).join(""));
    assert((await db.stats()).writeStalls > 0);

    const batch = table.batch();
    for (const [row, cells] of numberedRows(5000)) batch.put(row, cells);
    await Promise.all([batch.send(), table.delete(key(4999))]);
    assert.equal(await table.count({ prefix: "0" }), 4999);
  });
}

test("no call fails when the folder's owner leaves", async (context) => {
  const { owner, table } = await openAttached(context);
  let total = 0n;
  const add = async () => {
    await table.increment("row", "f:n");
    total++;
  };
  await Promise.all(times(10, add));
  owner.stdin.end();
  while (owner.exitCode === null) await Promise.all(times(10, add));
  await Promise.all(times(10, add));
  assert.equal(await table.counter("row", "f:n"), total);
});

test("calls to a hung owner hold up neither the loop nor libuv's pool", async (context) => {
  const { owner, table } = await openAttached(context);
  await table.put("row", { "f:x": "1" });
  owner.kill("SIGSTOP");
  const reads = times(16, () => table.get("row"));
  const others = [table.put("other", { "f:x": "2" }), table.scan().next()];
  await require("node:fs/promises").stat(__filename);
  owner.kill("SIGCONT");
  await Promise.all(others);
  for (const row of await Promise.all(reads)) assert.equal(row.text("f:x"), "1");
});

test(
  "the event loop turns during any loop of awaited calls",
  { timeout: 60_000 },
  async (context) => {
    const { table } = await open(context, { durability: "process" });
    await table.putMany(numberedRows(100));
    let fired;
    function* untilFired() {
      while (!fired) yield ["row", { "f:x": "1" }];
    }
    const loops = [
      () => table.get(key(1)),
      () => table.put("row", { "f:x": "1" }),
      () => table.put("row", { "nope:x": "1" }).catch(() => {}),
      () => table.scan({ limit: 5 }).toArray(),
      () => table.putMany(untilFired()),
    ];
    for (const step of loops) {
      fired = false;
      setTimeout(() => (fired = true), 5);
      let steps = 0;
      while (!fired && steps++ < 100_000) await step();
      assert(fired, String(step));
    }
  },
);

test("small calls on an embedded store need no other thread", async (context) => {
  for (const target of [newFolder(), "memory:"]) {
    const { table } = await open(context, { durability: "process" }, target);
    await table.put("row", { "f:x": "1" });
    const calls = [
      () => table.put("row", { "f:x": "2" }),
      () => table.get("row"),
      () => table.scan().next(),
    ];
    for (const call of calls) {
      await nextTurn();
      let settled = false;
      call().then(() => (settled = true));
      // Another thread's reply could arrive only after these microtasks.
      for (let tick = 0; tick < 20; tick++) await null;
      assert(settled, `${call} on ${target}`);
    }
  }
});

test("putMany with a batch size sends as it goes", async (context) => {
  const { table } = await open(context);
  async function* failing() {
    yield* numberedRows(2500);
    throw new RangeError("the source broke");
  }
  await assert.rejects(table.putMany(failing()), RangeError);
  assert.equal(await table.count(), 0);
  await assert.rejects(table.putMany(failing(), { batchSize: 1000 }), RangeError);
  assert.equal(await table.count(), 2000);
  await table.putMany(numberedRows(2500, "x".repeat(100)), { batchSize: 1000 });
  assert.equal(await table.count(), 2500);
  const bad = [["row", { "nope:x": "1" }], ...numberedRows(10)];
  await assert.rejects(table.putMany(bad, { batchSize: 2 }), { code: "FamilyNotFound" });
});

test("close waits for the writes in flight", async (context) => {
  const { db, table } = await open(context);
  const writes = times(500, (n) => table.put(key(n), { "f:x": Buffer.alloc(n === 250 ? 1e6 : 1) }));
  await db.close();
  await Promise.all(writes);
  assert.equal(await (await open(context, {}, db.target)).table.count(), 500);
});
