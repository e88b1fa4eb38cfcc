"use strict";

const { clearInterval } = require("node:timers");
const { admin, keepAlive } = require("./calls.js");

/** Each running server and its connection, which must not be collected meanwhile. */
const running = new Map();

class Server {
  #connection;
  #id;
  #alive = keepAlive();

  constructor(connection, { id, ...ports }) {
    this.#connection = connection;
    this.#id = id;
    Object.assign(this, ports);
    running.set(this, connection);
  }

  /** Forgets the servers of a connection that has closed, which stopped them. */
  static forgetAll(connection) {
    for (const [server, owner] of running) if (owner === connection) server.#forget();
  }

  ref() {
    this.#alive.ref();
    return this;
  }

  unref() {
    this.#alive.unref();
    return this;
  }

  async stop() {
    await admin(this.#connection, { stopServer: this.#id });
    this.#forget();
  }

  [Symbol.asyncDispose]() {
    return this.stop();
  }

  #forget() {
    clearInterval(this.#alive);
    running.delete(this);
  }
}

module.exports = { Server };
