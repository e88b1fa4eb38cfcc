"use strict";

const assert = require("node:assert/strict");
const { once } = require("node:events");
const { test } = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");
const { Worker } = require("node:worker_threads");
const support = require("./support.js");

const { newFolder, numberedRows, open, run, runScript, script, startScript } = support;

for (const ending of ["return", "exit", "throw", "kill"]) {
  test(`ending by ${ending}, with no close, loses nothing`, async (context) => {
    const main = async ({ connect }, folder, ending) => {
      const db = await connect(folder, { durability: "process" });
      const table = await db.createTable("t", ["f"]);
      for (let n = 0; n < 500; n++) await table.put(`kept${n}`, { "f:x": "1" });
      (await db.serve({ thrift: "127.0.0.1:0" })).unref();
      const scan = table.scan({ pageSize: 1 });
      for (let n = 0; n < 10; n++) await scan.next();
      table.put("unawaited", { "f:x": Buffer.alloc(1e6) });
      if (ending === "exit") process.exit(7);
      if (ending === "throw") throw new Error("the end");
      if (ending === "kill") process.kill(process.pid, "SIGKILL");
    };
    const folder = newFolder();
    const status = await runScript(main, folder, ending).then(
      () => 0,
      (error) => error.signal ?? error.code,
    );
    assert.equal(status, { return: 0, exit: 7, throw: 1, kill: "SIGKILL" }[ending]);
    const { table } = await open(context, {}, folder);
    assert.equal(await table.count({ prefix: "kept" }), 500);
    if (ending === "return") assert.equal(await table.exists("unawaited"), true);
  });
}

test("a server keeps its process and its connection alive", async (context) => {
  const main = async ({ connect }) => {
    const { thriftPort } = await (await connect("memory:")).serve({ thrift: "127.0.0.1:0" });
    require("node:v8").setFlagsFromString("--expose-gc");
    setTimeout(() => {
      require("node:vm").runInNewContext("gc")();
      setImmediate(() => console.log(`thrift://127.0.0.1:${thriftPort}`));
    });
  };
  const { line } = await startScript(context, main);
  const { table } = await open(context, {}, line);
  assert.equal(await table.increment("row", "f:n"), 1n);
});

test("workers share a folder, and end without closing it", async (context) => {
  const { db, table } = await open(context);
  const main = async ({ connect }, folder) => {
    const table = (await connect(folder)).table("t");
    await Promise.all(Array.from({ length: 200 }, () => table.increment("row", "f:n")));
  };
  const workers = [1, 2, 3].map(() => new Worker(script(main, db.target), { eval: true }));
  assert.deepEqual(await Promise.all(workers.map((worker) => once(worker, "exit"))), [
    [0],
    [0],
    [0],
  ]);
  assert.equal(await table.counter("row", "f:n"), 600n);
});

async function busy({ connect }, folder) {
  const { parentPort, workerData } = require("node:worker_threads");
  const db = await connect(folder);
  const table = db.table("t");
  await db.serve({ thrift: "127.0.0.1:0" });
  const forever = async (step) => {
    for (;;) await step();
  };
  for (let n = 0; n < 20; n++) {
    forever(() => table.increment("row", "f:n").then(() => Atomics.add(workerData, 0, 1)));
  }
  forever(() => table.scan().toArray());
  forever(() => table.count());
  forever(() => table.putMany([["large", { "g:x": Buffer.alloc(200_000) }]]));
  await table.increment("other", "f:n");
  parentPort.postMessage("busy");
}

test("terminating a busy worker neither crashes nor loses a write", async (context) => {
  const { db, table } = await open(context);
  await table.putMany(numberedRows(3000));
  await db.close();
  const acknowledged = new Int32Array(new SharedArrayBuffer(4));
  for (let round = 0; round < 8; round++) {
    const worker = new Worker(script(busy, db.target), { eval: true, workerData: acknowledged });
    await once(worker, "message");
    await sleep(round * 5);
    assert.equal(await worker.terminate(), 1);
  }
  const total = await (await open(context, {}, db.target)).table.counter("row", "f:n");
  assert(acknowledged[0] > 0 && total >= acknowledged[0] && total <= acknowledged[0] + 8 * 20);
});

test("the process exits cleanly under a busy worker that alone loaded the addon", async (context) => {
  const { db } = await open(context);
  await db.close();
  const main = (source, terminate) => {
    const { Worker } = require("node:worker_threads");
    const workerData = new Int32Array(new SharedArrayBuffer(4));
    const worker = new Worker(source, { eval: true, workerData });
    worker.on("message", () => (terminate ? worker.terminate() : process.exit()));
  };
  for (const terminate of [true, false]) {
    const source = `(${main})(${JSON.stringify(script(busy, db.target))}, ${terminate})`;
    await assert.doesNotReject(run(process.execPath, ["-e", source]));
  }
});
