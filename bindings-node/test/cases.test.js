"use strict";

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { WiderowError, connect } = require("widerow");
const { commands } = require("./commands.js");
const { ROOT, open, openRemote } = require("./support.js");

const { WIDEROW_CASES_TARGET, WIDEROW_CASES_HBASE } = process.env;

function readCases() {
  const folder = path.join(ROOT, "tests/cases");
  const files = fs.readdirSync(folder).filter((file) => file.endsWith(".cases"));
  const lines = files.flatMap((file) =>
    fs.readFileSync(path.join(folder, file), "utf8").split("\n"),
  );
  const cases = [];
  for (const line of lines.filter((line) => line !== "" && !line.startsWith("#"))) {
    const [first, name, tag] = line.split(" ");
    if (first === "case") cases.push({ name, tag, steps: [] });
    else if (first === ">") cases.at(-1).steps.at(-1).expected.push(line.slice(2));
    else cases.at(-1).steps.push({ line, expected: [] });
  }
  assert.notEqual(cases.length, 0);
  return cases.filter(({ tag }) => !(WIDEROW_CASES_HBASE && tag === "widerow"));
}

async function output(known, line) {
  const [command, ...words] = line.split(" ");
  try {
    return [(await known[command](...words)) ?? []].flat().map(String);
  } catch (error) {
    if (!(error instanceof WiderowError)) throw error;
    return [`error ${error.code}`];
  }
}

async function openGiven(context) {
  const db = await connect(WIDEROW_CASES_TARGET);
  context.after(() => db.close());
  return { db };
}

const targets = WIDEROW_CASES_TARGET
  ? { [WIDEROW_CASES_TARGET]: openGiven }
  : { "a folder": open, "thrift://": openRemote };

for (const [target, openTarget] of Object.entries(targets)) {
  for (const sync of [false, true]) {
    test(`the behaviour cases on ${target}, ${sync ? "blocking" : "awaited"}`, async (context) => {
      const { db } = await openTarget(context);
      for (const { name, steps } of readCases()) {
        await context.test(name, async () => {
          const table = `case_${name}`;
          const known = commands(db, table, sync);
          try {
            for (const { line, expected } of steps) {
              assert.deepEqual([line, await output(known, line)], [line, expected]);
            }
          } finally {
            if (await db.tableExists(table)) await db.deleteTable(table, { disable: true });
          }
        });
      }
    });
  }
}
