"use strict";
// Turns the addon's replies (src/reply.rs) into values, errors and promises.

const { performance } = require("node:perf_hooks");
const { setImmediate, setInterval } = require("node:timers");
const { WiderowError, aborted } = require("./errors.js");
const native = require("./native.js");
const { Page } = require("./page.js");

/** The id that asks for a synchronous call. */
const SYNC = 0;
const MAX_ID = 2 ** 30 - 1;
/** How long promises may go on resolving before the event loop gets a turn, in milliseconds. */
const SLICE = 3;

const awaited = new Map();
let lastId = SYNC;
let nextTurn = null;
let sliceEnd = 0;

/** A handle that keeps the process alive while it is referenced. */
const keepAlive = () => setInterval(() => {}, MAX_ID);

const whileAwaiting = keepAlive().unref();

const port = new native.Port((id, reply) => {
  const resolve = awaited.get(id);
  awaited.delete(id);
  if (awaited.size === 0) whileAwaiting.unref();
  // Node delivers up to 1,000 replies in one go, for as long as more keep arriving.
  resolve(paced(reply));
});

function nextId() {
  do lastId = (lastId % MAX_ID) + 1;
  while (awaited.size > 0 && awaited.has(lastId));
  return lastId;
}

/**
 * The value, or a promise of it once the event loop has had a turn. Without this, a loop of calls
 * that all finish inline would hold up timers and I/O for as long as it ran.
 */
function paced(value) {
  const now = performance.now();
  if (nextTurn === null) startSlice(now);
  return now < sliceEnd ? value : nextTurn.then(() => value);
}

function startSlice(now) {
  sliceEnd = now + SLICE;
  nextTurn = new Promise((resolve) => {
    setImmediate(() => {
      nextTurn = null;
      resolve();
    });
  });
}

/** A Page, parsed JSON, null for nothing, or false for a failed check. */
function unpack(reply) {
  if (typeof reply === "number") return Page.inSlab(reply);
  if (reply === null || reply === false) return reply;
  if (typeof reply === "string") return JSON.parse(reply);
  if (Array.isArray(reply)) throw new WiderowError(...reply);
  return Page.inBuffer(reply);
}

async function later(id, convert) {
  const reply = await new Promise((resolve) => {
    awaited.set(id, resolve);
    whileAwaiting.ref();
  });
  return convert(unpack(reply));
}

const same = (value) => value;

/** The converted result of the call `id`: a value or a promise, and for `SYNC` always a value. */
function finish(id, reply, convert = same) {
  if (reply === undefined) return later(id, convert);
  if (id === SYNC) return convert(unpack(reply));
  if (Array.isArray(reply)) return failure(reply);
  return paced(convert(unpack(reply)));
}

/** A loop that retries a failing call must not starve the event loop either. */
async function failure(reply) {
  unpack(await paced(reply));
}

/** JSON would drop or throw on these, which are never right in an administrative call. */
function forAddonToRefuse(_, value) {
  return typeof value === "bigint" ? Number(value) : (value ?? null);
}

/** Runs one of the requests of src/admin.rs. */
async function admin(handle, request) {
  const id = nextId();
  return finish(id, handle.admin(id, JSON.stringify(request, forAddonToRefuse)));
}

/** Awaits `start()`, and calls `cancel` if the signal aborts meanwhile. */
async function abortable(signal, cancel, start) {
  if (signal.aborted) throw aborted(signal);
  signal.addEventListener("abort", cancel);
  try {
    return await start();
  } catch (error) {
    throw signal.aborted && error.code === "Cancelled" ? aborted(signal) : error;
  } finally {
    signal.removeEventListener("abort", cancel);
  }
}

module.exports = { SYNC, abortable, admin, finish, keepAlive, nextId, paced, port, unpack };
