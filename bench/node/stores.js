"use strict";
// Each store uses its quickest form of a call, blocking or not. None syncs its writes.
// Only close() is called after compact().

const fs = require("node:fs");
const path = require("node:path");
const { byKey } = require("./data.js");
const { CACHE_BYTES, ROW_END, RowBuilder } = require("./layout.js");
const { addNewest, columnOf, versionSuffix } = require("./layout.js");

async function widerow(folder) {
  const { connect } = require("widerow/lib");
  const isNew = !fs.existsSync(folder);
  const db = await connect(folder, { durability: "process", cacheSize: CACHE_BYTES });
  const table = isNew ? await db.createTable("t", { f: { maxVersions: 1 } }) : db.table("t");
  return {
    put: (key, cells) => table.put(key, cells),
    putBatch: (rows) => table.putMany(rows),
    row: (key) => table.getSync(key)?.entries() ?? [],
    column: (key, column) => table.getSync(key, { columns: [column] })?.get(column),
    scan(start, limit, visit) {
      for (const row of table.scan({ start, limit })) visit(row.keyText, row.entries());
    },
    flush: () => table.flush(),
    compact: () => table.flush().then(() => table.compact({ major: true })),
    close: () => db.close(),
  };
}

function lmdb(folder, shape) {
  const db = require("lmdb").open(folder, {
    noSync: true,
    useWritemap: true,
    noMemInit: true,
    overlappingSync: false,
    mapSize: 2 ** 35,
    keyEncoder: {
      writeKey: (key, target, start) => start + target.latin1Write(key, start),
      readKey: (source, start, end) => source.latin1Slice(start, end),
    },
    // A slice of Node's pool is much cheaper than the new Buffer that "binary" makes.
    encoder: {
      encode: (value) => value,
      decode(bytes, size) {
        const value = Buffer.allocUnsafe(size);
        if (size > 32) value.set(new Uint8Array(bytes.buffer, bytes.byteOffset, size));
        else for (let i = 0; i < size; i++) value[i] = bytes[i];
        return value;
      },
    },
  });
  function write(rows, options) {
    const suffix = versionSuffix();
    db.transactionSync(() => {
      for (const [key, cells] of rows) {
        for (const [column, value] of cells) db.putSync(key + column + suffix, value, options);
      }
    });
  }
  return {
    put: (key, cells) => write([[key, cells]]),
    putBatch: (rows) =>
      write(rows.toSorted(byKey), shape.sequential ? { append: true } : undefined),
    row(start) {
      const cells = [];
      for (const { key, value } of db.getRange({ start, end: start + ROW_END })) {
        addNewest(cells, columnOf(key), value);
      }
      return cells;
    },
    column(key, column) {
      const start = key + column;
      for (const { value } of db.getRange({ start, end: start + "\x01", limit: 1 })) return value;
    },
    scan(start, limit, visit) {
      const rows = new RowBuilder(limit, visit);
      for (const { key, value } of db.getRange({ start })) if (!rows.addEntry(key, value)) break;
      rows.finish();
    },
    flush() {},
    async compact() {
      const copy = fs.mkdtempSync(`${folder}-copy-`);
      await db.backup(copy, true);
      fs.renameSync(path.join(copy, "data.mdb"), path.join(folder, "data.mdb"));
    },
    close: () => db.close(),
  };
}

async function classicLevel(folder, shape) {
  const { ClassicLevel } = require("classic-level");
  const db = new ClassicLevel(folder, {
    valueEncoding: "buffer",
    cacheSize: CACHE_BYTES,
    writeBufferSize: 64 << 20,
    maxFileSize: 64 << 20,
  });
  await db.open();
  function write(rows) {
    const [batch, suffix] = [db.batch(), versionSuffix()];
    for (const [key, cells] of rows) {
      for (const [column, value] of cells) batch.put(key + column + suffix, value);
    }
    return batch.write();
  }
  const read = (gte, lt, limit) => db.iterator({ gte, lt, limit, fillCache: true }).all();
  return {
    put: (key, cells) => write([[key, cells]]),
    putBatch: (rows) => write(rows.toSorted(byKey)),
    async row(key) {
      const cells = [];
      for (const [cell, value] of await read(key, key + ROW_END)) {
        addNewest(cells, columnOf(cell), value);
      }
      return cells;
    },
    column: async (key, column) => (await read(key + column, key + column + "\x01", 1))[0]?.[1],
    async scan(gte, limit, visit) {
      const rows = new RowBuilder(limit, visit);
      const cursor = db.iterator({ gte, fillCache: true, highWaterMarkBytes: 1 << 20 });
      const pageSize = Math.min(limit * shape.columns + 1, 1000);
      for (let more = true; more;) {
        const page = await cursor.nextv(pageSize);
        more = page.length > 0 && page.every(([cell, value]) => rows.addEntry(cell, value));
      }
      rows.finish();
      await cursor.close();
    },
    // Compacting an empty range flushes the memtable and waits for that.
    flush: () => db.compactRange("\0", "\0"),
    compact: () => db.compactRange("\0", ROW_END),
    close: () => db.close(),
  };
}

function betterSqlite3(folder) {
  fs.mkdirSync(folder, { recursive: true });
  const db = require("better-sqlite3")(path.join(folder, "cells.db"));
  db.exec(`
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    PRAGMA wal_autocheckpoint = 20000;
    PRAGMA cache_size = ${-CACHE_BYTES / 1024};
    PRAGMA mmap_size = ${CACHE_BYTES};
    CREATE TABLE IF NOT EXISTS cells (
      row TEXT, col TEXT, age INTEGER, value BLOB, PRIMARY KEY (row, col, age)
    ) WITHOUT ROWID;
  `);
  const insert = db.prepare("INSERT INTO cells VALUES (?, ?, ?, ?)");
  const select = (what, where) =>
    db.prepare(`SELECT ${what} FROM cells WHERE ${where} ORDER BY row, col, age`);
  const oneRow = select("col, value", "row = ?").raw();
  const oneColumn = select("value", "row = ? AND col = ?").pluck();
  const rowsFrom = select("row, col, value", "row >= ?").raw();
  const write = db.transaction((rows) => {
    const age = -Date.now();
    for (const [key, cells] of rows) {
      for (const [column, value] of cells) insert.run(key, column, age, value);
    }
  });
  return {
    put: (key, cells) => write([[key, cells]]),
    putBatch: (rows) => write(rows.toSorted(byKey)),
    row(key) {
      const cells = [];
      for (const [column, value] of oneRow.all(key)) addNewest(cells, column, value);
      return cells;
    },
    column: (key, column) => oneColumn.get(key, column),
    scan(start, limit, visit) {
      const rows = new RowBuilder(limit, visit);
      for (const cell of rowsFrom.iterate(start)) if (!rows.add(cell[0], cell[1], cell[2])) break;
      rows.finish();
    },
    flush() {},
    compact: () => db.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);"),
    close: () => db.close(),
  };
}

module.exports = { widerow, lmdb, "classic-level": classicLevel, "better-sqlite3": betterSqlite3 };
