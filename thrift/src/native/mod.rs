//! The Thrift method `widerow`, in which [`widerow_core::Store`] requests travel whole between two
//! widerow ends. A new feature of the store therefore needs no new wire code.
//!
//! `binary widerow(1: binary request)`: each side is a version, then one MessagePack value.

mod host;
pub(crate) mod message;
mod scans;
mod service;

pub use host::Host;
pub(crate) use service::Service;

/// The method's name.
pub(crate) const METHOD: &str = "widerow";
