"use strict";
// The commands of tests/cases/README.md. Each gives the lines that it prints, if any.

const assert = require("node:assert/strict");

function bytes(word) {
  const text = word.replace(/\\x(..)/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  return Buffer.from(text, "latin1");
}

function show(buffer) {
  const escape = (char) => `\\x${Buffer.from(char, "latin1").toString("hex").toUpperCase()}`;
  return buffer.toString("latin1").replace(/[^!-~]|[\\=@,]/g, escape);
}

function showRows(rows, timestamps) {
  const showCell = ({ column, value, timestamp }) =>
    `${show(column)}${timestamps ? `@${timestamp}` : ""}=${show(value)}`;
  return rows.filter(Boolean).map((row) => [show(row.key), ...row.cells().map(showCell)].join(" "));
}

const cells = (words) => words.map((word) => word.split("=").map(bytes));

function stamped(words) {
  return words[0]?.startsWith("@")
    ? [BigInt(words[0].slice(1)), words.slice(1)]
    : [undefined, words];
}

function families(words) {
  const all = {};
  let family;
  for (const [name, value] of words.map((word) => word.split("="))) {
    if (value === undefined) family = all[name] = {};
    else family[name] = value;
  }
  return all;
}

function readOptions(words) {
  const [text, filter] = words.join(" ").split(/filter=(.*)/);
  const options = { filter };
  for (const [name, value] of text.split(" ").map((word) => word.split("="))) {
    const parts = value?.split(",");
    if (["start", "stop", "prefix", "after"].includes(name)) options[name] = bytes(value);
    else if (name === "versions" || name === "limit") options[name] = Number(value);
    else if (name === "columns") options.columns = parts.map(bytes);
    else if (name === "time") options.timeRange = parts.map(BigInt);
    else if (name === "column-after") options.columnAfter = bytes(value);
    else if (name === "column-limit") options.columnLimit = Number(value);
    else if (name === "reverse") options.reverse = true;
    else if (name === "range") {
      (options.ranges ??= []).push({ start: bytes(parts[0]), stop: bytes(parts[1]) });
    } else assert(name === "" || name === "timestamps", `unknown option ${name}`);
  }
  return options;
}

/** With `sync`, the commands use the blocking form of every call that has one. */
function commands(db, name, sync) {
  const table = db.table(name);
  const call = (method, ...args) => table[sync ? `${method}Sync` : method](...args);
  let batch = null;
  const write = async (method, ...args) =>
    void (batch ? batch[method](...args) : await call(method, ...args));

  return {
    create: async (...words) => void (await db.createTable(name, families(words))),
    alter: (...words) => db.alterTable(name, families(words)),
    families: async () => Object.keys((await table.describe()).families).join(" "),
    disable: () => db.disableTable(name),
    enable: () => db.enableTable(name),
    truncate: () => db.truncateTable(name),
    flush: () => table.flush(),
    compact: () => table.compact({ major: true }),
    split: (key) => table.split(bytes(key)),
    merge: (key) => table.merge(bytes(key)),
    regions: async () => (await table.regions()).length,
    snapshot: () => db.takeSnapshot(name, name),
    restore: () => db.restoreSnapshot(name, { disable: true }).then(() => db.deleteSnapshot(name)),
    put(key, ...rest) {
      const [timestamp, words] = stamped(rest);
      return write("put", bytes(key), cells(words), { timestamp });
    },
    delete(key, ...rest) {
      const [timestamp, words] = stamped(rest);
      const columns = words.length > 0 ? words.map(bytes) : undefined;
      return write("delete", bytes(key), { columns, timestamp });
    },
    "delete-version"(key, ...rest) {
      const [timestamp, [column]] = stamped(rest);
      return write("deleteVersion", bytes(key), bytes(column), timestamp);
    },
    increment: (key, column, amount) =>
      call("increment", bytes(key), bytes(column), BigInt(amount)),
    counter: (key, column) => call("counter", bytes(key), bytes(column)),
    append: async (key, ...words) => showRows([await call("append", bytes(key), cells(words))]),
    async "check-put"(key, column, op, expected, ...words) {
      const check = { column: bytes(column), op, value: expected === "-" ? null : bytes(expected) };
      return (await call("mutateRow", bytes(key), { check, put: cells(words) })).applied;
    },
    batch: () => void (batch = table.batch()),
    send: () => batch.send().finally(() => (batch = null)),
    async get(key, ...words) {
      const row = await call("get", bytes(key), readOptions(words));
      return showRows([row], words.includes("timestamps"));
    },
    "get-many": async (...keys) => showRows(await call("getMany", keys.map(bytes))),
    exists: (key, ...words) => call("exists", bytes(key), readOptions(words)),
    async scan(...words) {
      const scan = table.scan(readOptions(words));
      return showRows(sync ? [...scan] : await scan.toArray(), words.includes("timestamps"));
    },
    count: (...words) => table.count(readOptions(words)),
  };
}

module.exports = { commands };
