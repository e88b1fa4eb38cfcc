//! Lets network clients join an open store.

use crate::{Connection, Error, Result};

/// Where to listen, as `host:port`. Port 0 picks a free one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServeOptions {
    /// The address for both of HBase's Thrift services; `127.0.0.1:9090` by default.
    pub thrift: Option<String>,
}

impl Default for ServeOptions {
    fn default() -> Self {
        ServeOptions { thrift: Some("127.0.0.1:9090".to_owned()) }
    }
}

/// Running listeners. They serve until [`Server::stop`] or until their connection closes.
#[derive(Clone)]
pub struct Server {
    thrift: Option<std::net::SocketAddr>,
}

#[derive(Default)]
pub(crate) struct Servers;

impl Servers {
    pub fn close(&self) {}
}

impl Connection {
    /// Serves this store on background threads.
    pub fn serve(&self, _options: &ServeOptions) -> Result<Server> {
        Err(Error::unsupported("there is no Thrift server"))
    }
}

impl Server {
    /// The address that Thrift clients reach.
    pub fn thrift_address(&self) -> Option<std::net::SocketAddr> {
        self.thrift
    }

    /// The port that Thrift clients reach.
    pub fn thrift_port(&self) -> Option<u16> {
        self.thrift_address().map(|address| address.port())
    }

    /// Stops listening and drops the clients. The store stays open.
    pub fn stop(&self) {}
}
