"use strict";

const assert = require("node:assert/strict");
const { execFile, spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { createInterface } = require("node:readline");
const { promisify } = require("node:util");

const ROOT = path.resolve(__dirname, "../..");
const TIMEOUT = 120_000;

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "widerow-node-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

const newFolder = () => fs.mkdtempSync(path.join(scratch, "test-"));

/** A store with the table `t`, which has the families `f` and `g`. It closes after the test. */
async function open(context, options, target = newFolder()) {
  const db = await require("widerow").connect(target, options);
  context.after(() => db.close());
  return { db, table: await db.createTable("t", ["f", "g"], { existOk: true }) };
}

/** Like `open`, through a server. */
async function openRemote(context, options) {
  const { db } = await open(context, options);
  const { thriftPort } = await db.serve({ thrift: "127.0.0.1:0" });
  return open(context, options, `thrift://127.0.0.1:${thriftPort}`);
}

const key = (n) => String(n).padStart(8, "0");

function* numberedRows(count, padding = "") {
  for (let n = 0; n < count; n++) yield [key(n), { "f:n": String(n), "f:padding": padding }];
}

/** Source that calls `main(widerow, ...args)`, for another process or a worker. */
function script(main, ...args) {
  return `(${main})(require(${JSON.stringify(ROOT)}), ...${JSON.stringify(args)})`;
}

/** Runs a program to a clean end, and gives what it printed. */
async function run(program, args, options) {
  const { stdout } = await promisify(execFile)(program, args, { timeout: TIMEOUT, ...options });
  return stdout.trim();
}

const runScript = (...call) => run(process.execPath, ["-e", script(...call)]);

/** Starts a script, and waits for the first line that it prints. */
async function startScript(context, ...call) {
  const stdio = ["pipe", "pipe", "inherit"];
  const child = spawn(process.execPath, ["-e", script(...call)], { stdio, timeout: TIMEOUT });
  context.after(() => child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const { done, value } = await lines.next();
  assert(!done, "the script printed nothing");
  return { child, line: value };
}

/** The guide's code as one module, in which each `value; // => expected` is an assertion. */
function guideProgram() {
  const guide = fs.readFileSync(path.join(ROOT, "docs/node.md"), "utf8");
  const code = Array.from(guide.matchAll(/^```js\n(.*?)^```/gms), (match) => match[1]).join("\n");
  const checked = code.replace(/^(.*); \/\/ => (.*)$/gm, "assert.deepEqual($1, $2);");
  assert.notEqual(checked, code);
  return `import assert from "node:assert/strict";\n${checked}\nconsole.log("done");`;
}

module.exports = {
  ROOT,
  guideProgram,
  key,
  newFolder,
  numberedRows,
  open,
  openRemote,
  run,
  runScript,
  script,
  startScript,
};
