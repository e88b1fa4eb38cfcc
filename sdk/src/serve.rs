//! Lets network clients join an open store.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use widerow_thrift::ServerOptions;

use crate::{Connection, Error, ErrorKind, Result};

/// Where to listen, as `host:port`. Port 0 picks a free one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServeOptions {
    /// The address for both of HBase's Thrift services; `127.0.0.1:9090` by default.
    pub thrift: Option<String>,
    /// The address for the REST gateway, the status page and metrics; off by default.
    pub http: Option<String>,
}

impl Default for ServeOptions {
    fn default() -> Self {
        ServeOptions { thrift: Some(ServerOptions::default().address), http: None }
    }
}

impl ServeOptions {
    /// Only Thrift, at `address`.
    pub fn thrift(address: impl Into<String>) -> Self {
        ServeOptions { thrift: Some(address.into()), http: None }
    }

    /// Only HTTP, at `address`.
    pub fn http(address: impl Into<String>) -> Self {
        ServeOptions { thrift: None, http: Some(address.into()) }
    }

    /// Sets a listener's address by name. `off` or `none` turns it off.
    pub fn set(&mut self, name: &str, address: &str) -> Result<()> {
        let off = ["off", "none"].iter().any(|word| address.eq_ignore_ascii_case(word));
        let address = (!off).then(|| address.to_owned());
        match name {
            "thrift" => self.thrift = address,
            "http" => self.http = address,
            _ => {
                return Err(Error::invalid(format!(
                    "unknown listener {name:?}; use thrift or http"
                )));
            }
        }
        Ok(())
    }
}

/// Running listeners. They serve until [`Server::stop`] or until their connection closes.
#[derive(Clone)]
pub struct Server {
    listeners: Arc<Listeners>,
    connection: Connection,
}

struct Listeners {
    thrift: Option<widerow_thrift::Server>,
    http: Option<widerow_http::Server>,
    process: u32,
}

impl Listeners {
    fn stop(self: Arc<Self>) {
        if self.process != std::process::id() {
            // A forked child has none of the threads, and shares the sockets with its parent.
            return std::mem::forget(self);
        }
        self.http.iter().for_each(widerow_http::Server::stop);
        self.thrift.iter().for_each(widerow_thrift::Server::stop);
    }
}

/// The listeners of one connection; `None` once it has closed.
pub(crate) struct Servers(Mutex<Option<Vec<Arc<Listeners>>>>);

impl Default for Servers {
    fn default() -> Self {
        Servers(Mutex::new(Some(Vec::new())))
    }
}

impl Servers {
    fn lock(&self) -> MutexGuard<'_, Option<Vec<Arc<Listeners>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn close(&self) {
        let running = self.lock().take();
        running.into_iter().flatten().for_each(Listeners::stop);
    }
}

impl Connection {
    /// Serves this store on background threads. Clients' writes get this handle's durability.
    ///
    /// ```
    /// let db = widerow::connect("memory:")?;
    /// let server = db.serve(&widerow::ServeOptions::thrift("127.0.0.1:0"))?;
    /// assert!(server.thrift_port().is_some_and(|port| port > 0));
    /// # Ok::<(), widerow::Error>(())
    /// ```
    pub fn serve(&self, options: &ServeOptions) -> Result<Server> {
        if options.thrift.is_none() && options.http.is_none() {
            return Err(Error::invalid("every listener is off; give one an address"));
        }
        let durability = self.call().durability;
        let at = |address: &String| ServerOptions {
            address: address.clone(),
            durability,
            ..ServerOptions::default()
        };
        let store = self.store();
        let http = options
            .http
            .as_ref()
            .map(|address| widerow_http::Server::start(store.clone(), at(address)));
        let http = http.transpose()?;
        // Thrift calls are timed only when there is somewhere to show the figures.
        let store =
            http.as_ref().map_or_else(|| store.clone(), widerow_http::Server::metered_store);
        let thrift = options
            .thrift
            .as_ref()
            .map(|address| widerow_thrift::Server::start(store, at(address)));
        let listeners =
            Arc::new(Listeners { thrift: thrift.transpose()?, http, process: std::process::id() });
        let added = self.shared.servers.lock().as_mut().map(|all| all.push(listeners.clone()));
        added.ok_or_else(|| Error::new(ErrorKind::Closed, "the connection is closed"))?;
        Ok(Server { listeners, connection: self.clone() })
    }
}

impl Server {
    /// The address that Thrift clients reach.
    pub fn thrift_address(&self) -> Option<SocketAddr> {
        self.listeners.thrift.as_ref().map(widerow_thrift::Server::local_addr)
    }

    /// The port that Thrift clients reach.
    pub fn thrift_port(&self) -> Option<u16> {
        self.thrift_address().map(|address| address.port())
    }

    /// The address of the REST gateway, the status page and metrics.
    pub fn http_address(&self) -> Option<SocketAddr> {
        self.listeners.http.as_ref().map(widerow_http::Server::local_addr)
    }

    /// The port of the REST gateway, the status page and metrics.
    pub fn http_port(&self) -> Option<u16> {
        self.http_address().map(|address| address.port())
    }

    /// Stops listening and drops the clients. The store stays open.
    pub fn stop(&self) {
        self.listeners.clone().stop();
        if let Some(running) = self.connection.shared.servers.lock().as_mut() {
            running.retain(|listeners| !Arc::ptr_eq(listeners, &self.listeners));
        }
    }
}
