//! The plain values that requests and replies are made of.

pub mod admin;
pub mod column;
pub mod info;
pub mod limits;
pub mod mutation;
pub mod name;
pub mod query;
pub mod rows;
pub mod scan;
pub mod schema;
mod settings;
pub mod text;
