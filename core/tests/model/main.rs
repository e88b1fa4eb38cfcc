//! What the engine answers: worked cases, and random work checked against a plain model, through
//! crashes and damage. The defaults are quick; each module names the variables that lengthen it:
//!
//! ```text
//! WIDEROW_STEPS=1000000 cargo test --release -p widerow-core --test model with_inline
//! ```
#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a test fails by panicking")]

mod agreement;
mod contents;
mod crashes;
mod damage;
mod disk;
mod faults;
mod filters;
mod harness;
mod reference;
mod script;
mod workload;
