//! HBase's two Thrift services, `Hbase` and `THBaseService`, over any [`widerow_core::Store`].

mod hbase;
mod server;
mod wire;

#[cfg(unix)]
pub use server::UnixServer;
pub use server::{Server, ServerOptions};
