//! HBase's two Thrift services, `Hbase` and `THBaseService`, over any [`widerow_core::Store`],
//! and a [`Client`] that is one.

mod client;
pub mod gateway;
mod hbase;
mod native;
mod server;
mod wire;

pub use client::socket::poll;
pub use client::{Client, Dial, fork};
pub use native::Host;
pub use server::{Server, ServerOptions};
