//! The native half of the Node package; `lib/` is the half that users see.
//!
//! A Node-API call costs about as much as a cached read, and making a Buffer through it costs
//! several. So a request arrives as bytes in one reused Buffer (`request`), and rows leave as one
//! page of bytes (`page`). A call that should not block runs on JavaScript's thread (`inline`).
//! Any other runs on a thread of ours (`pool`), and answers through the `port` under the id that
//! JavaScript gave it.

#![expect(missing_docs, reason = "napi's macros make public items; the API is lib/index.d.ts")]

mod admin;
mod batch;
mod inline;
mod page;
mod pool;
mod port;
mod reply;
mod request;
mod scanner;
mod session;
mod table;

pub use batch::Batch;
pub use port::Port;
pub use request::{Field, MAX_REQUEST, Step};
pub use scanner::Scanner;
pub use session::Connection;
pub use table::Table;
