//! The `widerow` crate, as an application uses it.

#![allow(clippy::unwrap_used, clippy::expect_used, reason = "tests")]

mod batch;
mod cases;
mod client;
mod open;
mod scanner;

use widerow::{Table, TableSpec};

/// An empty table with the family `f`, in memory.
fn table() -> Table {
    let db = widerow::connect("memory:").unwrap();
    db.create_table("t", TableSpec::new().family("f", &[])).unwrap()
}
