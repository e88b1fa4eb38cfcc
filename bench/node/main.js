"use strict";
// Times widerow against what a Node user would pick instead, by the method of bench/python.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { parseArgs } = require("node:util");
const { SHAPES, Dataset } = require("./data.js");
const { dependencies } = require("./package.json");
const STORES = require("./stores.js");
const { checkContents, rate, workloads } = require("./workloads.js");

const BATCH_ROWS = 1000;
const UNITS = { load: "rows/s", scan_50: "scans/s", scan_all: "rows/s" };
const DEFAULTS = {
  shape: "wide",
  size: "1",
  seconds: "0.5",
  repeats: "3",
  out: ".cache/bench/results",
  stores: Object.keys(STORES).join(),
  only: "load,get_row,get_column,scan_50,scan_all,put",
};

async function run(args, data, root) {
  const [names, only] = [args.stores.split(","), args.only.split(",")];
  const open = (name) => STORES[name](path.join(root, name), data.shape);
  const samples = [];
  const record = (workload, name, figure) =>
    samples.push([workload, UNITS[workload] ?? "ops/s", name, figure]);

  const batches = [];
  for (let i = 0; i < data.rows.length; i += BATCH_ROWS) {
    batches.push(data.rows.slice(i, i + BATCH_ROWS));
  }
  for (let left = only.includes("load") ? args.repeats : 1; left-- > 0;) {
    for (const name of names) {
      console.error("load", name);
      const store = await open(name);
      const perSecond = await rate(batches, Infinity, store.putBatch);
      record("load", name, (perSecond * data.rows.length) / batches.length);
      if (left === 0) await store.compact();
      await store.close();
      if (left > 0) fs.rmSync(path.join(root, name), { recursive: true });
      execFileSync("sync");
    }
  }

  const stores = await Promise.all(names.map(open));
  for (const store of stores) await checkContents(store, data);
  for (const [workload, prepare] of Object.entries(workloads(data, Number(args.seconds)))) {
    for (let left = only.includes(workload) ? args.repeats : 0; left-- > 0;) {
      console.error(workload);
      const trial = prepare();
      for (const [i, name] of names.entries()) record(workload, name, await trial(stores[i]));
    }
  }
  for (const store of stores) await store.close();
  return samples;
}

async function main() {
  const options = Object.entries(DEFAULTS).map(([name, value]) => [
    name,
    { type: "string", default: value },
  ]);
  const args = parseArgs({ options: Object.fromEntries(options) }).values;
  const { shape, seconds, repeats } = args;
  const data = new Dataset(SHAPES[shape], Number(args.size));
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "widerow-bench-"));
  try {
    const samples = await run(args, data, root);
    const about = { rows: data.rows.length, Node: process.versions.node, ...dependencies };
    const result = { suite: "node", shape, about: { ...about, seconds, repeats }, samples };
    fs.writeFileSync(path.join(args.out, `node-${shape}.json`), JSON.stringify(result) + "\n");
  } finally {
    fs.rmSync(root, { recursive: true });
  }
}

main();
