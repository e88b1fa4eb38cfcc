"use strict";
// counter.js FOLDER TIMES close|exit: see test_counter.py.

const fs = require("node:fs");
const { connect } = require("widerow");

async function main(folder, times, ending) {
  const db = await connect(folder, { durability: "process" });
  const table = db.table("t");
  fs.writeSync(1, "\n");
  fs.readFileSync(0);
  for (let done = 0; done < Number(times); done++) {
    try {
      await (done % 2 ? table.increment("n", "f:n") : table.incrementSync("n", "f:n"));
      fs.writeSync(1, "+");
    } catch (error) {
      if (error.code !== "OutcomeUnknown") throw error;
      fs.writeSync(1, "?");
    }
  }
  if (ending === "close") await db.close();
  else process.exit();
}

main(...process.argv.slice(2));
