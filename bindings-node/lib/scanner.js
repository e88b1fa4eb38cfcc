"use strict";

const { SYNC, finish, nextId } = require("./calls.js");
const { aborted, invalid } = require("./errors.js");
const { slab } = require("./page.js");

const ignore = () => {};

/** Written by hand because an async generator costs several times as much for each row. */
class Scanner {
  /** Null once no page is left to ask for. */
  #native;
  #signal;
  #page = null;
  #index = 0;
  #length = 0;
  /** The next page, while another thread reads it ahead. */
  #ahead = null;
  /** Set while a call waits for a page, so that further calls queue behind it. */
  #turning = null;
  #ended = false;
  #onAbort = null;

  constructor(native, signal) {
    this.#native = native;
    this.#signal = signal;
  }

  [Symbol.asyncIterator]() {
    return this;
  }

  next() {
    if (this.#turning !== null) {
      const retry = () => this.next();
      return this.#turning.then(retry, retry);
    }
    if (this.#index < this.#length && !this.#signal?.aborted) return Promise.resolve(this.#step());
    if (this.#isSpent()) return Promise.resolve(this.#step());
    return (this.#turning = this.#turn());
  }

  async return(value) {
    await this.close();
    return { done: true, value };
  }

  async toArray() {
    const rows = [];
    for (let step; !(step = await this.next()).done;) {
      rows.push(step.value);
      while (this.#index < this.#length) rows.push(this.#page.row(this.#index++));
    }
    return rows;
  }

  [Symbol.iterator]() {
    return {
      next: () => {
        if (this.#index >= this.#length || this.#signal?.aborted) this.#turnSync();
        return this.#step();
      },
      return: (value) => {
        this.close();
        return { done: true, value };
      },
    };
  }

  async close() {
    const native = this.#native;
    this.#ended = true;
    this.#length = 0;
    this.#page = this.#ahead = null;
    this.#letGo();
    if (native === null) return;
    const id = nextId();
    const reply = native.close(id);
    if (reply !== null) await finish(id, reply);
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  #step() {
    if (this.#index < this.#length) return { done: false, value: this.#page.row(this.#index++) };
    this.#ended = true;
    return { done: true, value: undefined };
  }

  #isSpent() {
    return this.#ended || (this.#native === null && !this.#signal?.aborted);
  }

  #checkSignal() {
    if (this.#signal?.aborted) throw aborted(this.#signal);
  }

  async #turn() {
    try {
      // The await comes first, so that `next` has set `#turning` before it is cleared.
      const page = await (this.#signal?.aborted ? null : (this.#ahead ?? this.#fetch()));
      this.#checkSignal();
      if (!this.#ended) this.#show(page);
      if (this.#ahead !== null) this.#readAhead();
    } catch (error) {
      const wasClosed = this.#ended;
      await this.close();
      this.#checkSignal();
      if (!wasClosed) throw error;
    } finally {
      this.#turning = null;
    }
    return this.#step();
  }

  #turnSync() {
    if (this.#isSpent()) return;
    if (this.#ahead !== null || this.#turning !== null) {
      throw invalid("this scan is being read with for await; start another for a plain for");
    }
    try {
      this.#checkSignal();
      this.#show(finish(SYNC, this.#native.next(SYNC, slab.memory.bytes, slab.used)));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** A page or a promise of one. It never throws. */
  #fetch() {
    const id = nextId();
    const reply = this.#native.next(id, slab.memory.bytes, slab.used);
    const page = finish(id, reply);
    if (reply === undefined) {
      this.#ahead = page;
      this.#listen();
    }
    return page;
  }

  #readAhead() {
    this.#ahead = null;
    if (this.#native === null) return;
    this.#ahead = Promise.resolve(this.#fetch());
    this.#ahead.catch(ignore);
  }

  #show(page) {
    this.#page = page;
    this.#index = 0;
    this.#length = page === null ? 0 : page.length;
    if (page === null || page.isLast) this.#letGo();
  }

  /** An abort must reach a page that a filter keeps from filling. */
  #listen() {
    if (this.#signal === null || this.#onAbort !== null) return;
    this.#onAbort = () => {
      const id = nextId();
      finish(id, this.#native.close(id));
    };
    this.#signal.addEventListener("abort", this.#onAbort, { once: true });
  }

  #letGo() {
    this.#native = null;
    if (this.#onAbort !== null) this.#signal.removeEventListener("abort", this.#onAbort);
  }
}

module.exports = { Scanner };
