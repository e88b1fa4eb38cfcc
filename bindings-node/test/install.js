"use strict";
// Installs release builds outside the checkout, as a user would. `make test-install` runs it.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { ROOT, guideProgram, newFolder, run } = require("./support.js");

// The clone of the git install reuses the dependencies that the tarball's build compiled.
const env = { ...process.env, CARGO_TARGET_DIR: path.join(ROOT, "target") };
const npm = (cwd, ...args) => run("npm", args, { cwd, env, timeout: 3_600_000 });

async function installAndUse(...source) {
  const cwd = newFolder();
  const write = (file, text) => fs.writeFileSync(path.join(cwd, file), text);
  const node = (...args) => run(process.execPath, args, { cwd });
  write("package.json", "{}");
  await npm(cwd, "install", "--no-audit", "--no-fund", ...source);

  write("guide.mjs", guideProgram());
  assert.equal(await node("guide.mjs"), "done");
  const listTables = `require("widerow").connect("data").then((db) => db.tables()).then(console.log)`;
  assert.match(await node("-e", listTables), /'students'/);

  fs.copyFileSync(path.join(ROOT, "examples/node/inbox.mts"), path.join(cwd, "inbox.mts"));
  const types = ["--typeRoots", path.join(ROOT, "node_modules/@types")];
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", ...types];
  await node(require.resolve("typescript/bin/tsc"), ...flags, "inbox.mts");
  assert.match(await node("inbox.mjs", "mail"), /^ada has 4 unread/);
}

test("the tarball installs with no script", async () => {
  const folder = newFolder();
  await npm(ROOT, "pack", "--pack-destination", folder);
  await installAndUse("--ignore-scripts", path.join(folder, fs.readdirSync(folder)[0]));
});

test("the last commit installs from a git URL", async () => {
  await installAndUse(`git+${pathToFileURL(ROOT)}`);
});
