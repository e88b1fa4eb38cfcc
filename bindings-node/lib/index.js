"use strict";

const { Batch } = require("./batch.js");
const { Connection, connect } = require("./connection.js");
const { WiderowError } = require("./errors.js");
const filters = require("./filters.js");
const { Row } = require("./row.js");
const { Scanner } = require("./scanner.js");
const { Server } = require("./server.js");
const { Table } = require("./table.js");

// Node finds the names for `import { connect }` by reading this line, so it stays a plain literal.
module.exports = { Batch, Connection, Row, Scanner, Server, Table, WiderowError, connect, filters };
