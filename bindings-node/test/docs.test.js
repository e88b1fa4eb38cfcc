"use strict";

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const ts = require("typescript");
const widerow = require("widerow");
const { ROOT, guideProgram, newFolder, open, run } = require("./support.js");

test("the guide's code gives the values it shows", async () => {
  const cwd = newFolder();
  fs.mkdirSync(path.join(cwd, "node_modules"));
  fs.symlinkSync(ROOT, path.join(cwd, "node_modules/widerow"));
  fs.writeFileSync(path.join(cwd, "guide.mjs"), guideProgram());
  assert.equal(await run(process.execPath, ["guide.mjs"], { cwd }), "done");
});

test("the inbox example pages and counts", async () => {
  const compiled = path.join(ROOT, ".cache/examples/node/inbox.mjs");
  assert.deepEqual((await run(process.execPath, [compiled, newFolder()])).split("\n"), [
    "ada has 4 unread",
    "Build 5 passed | * Build 4 passed",
    "* Build 3 passed | * Build 2 passed",
    "* Build 1 passed",
    "ada: 4",
    "bob: 1",
  ]);
});

test("import and require give the same things", async () => {
  const imported = await import("widerow");
  for (const name of Object.keys(widerow)) assert.equal(imported[name], widerow[name], name);
});

test("the types declare exactly what exists", async (context) => {
  const declarations = ["index.d.ts", "filters.d.ts"].flatMap((file) => {
    const text = fs.readFileSync(path.join(ROOT, "bindings-node/lib", file), "utf8");
    return ts.createSourceFile(file, text, ts.ScriptTarget.Latest).statements;
  });
  const find = (name) => declarations.find((statement) => statement.name?.text === name);
  const { db, table } = await open(context);
  await table.put("row", { "f:x": "1" });
  const examples = {
    BackupReport: await db.backup(newFolder()),
    Batch: table.batch(),
    Connection: db,
    Filters: widerow.filters,
    Region: (await table.regions())[0],
    Row: await table.get("row"),
    Scanner: table.scan(),
    Server: await db.serve({ thrift: "127.0.0.1:0" }),
    Stats: await db.stats(),
    Table: table,
    TableInfo: await table.describe(),
  };
  for (const [name, example] of Object.entries(examples)) {
    const declared = find(name).members.flatMap((member) => member.name?.text ?? []);
    const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(example));
    const actual = [...Object.keys(example), ...methods.filter((method) => !(method in {}))];
    assert.deepEqual(actual.sort(), declared.sort(), name);
  }

  const kinds = fs
    .readFileSync(path.join(ROOT, "core/src/error.rs"), "utf8")
    .match(/(?<=^ {4})\w+(?=,$)/gm);
  assert.deepEqual(
    find("ErrorCode").type.types.map((code) => code.literal.text),
    kinds,
  );
});
