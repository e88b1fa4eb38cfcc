//! The state that calls work with: the server's, and each connection's own.

use std::net::SocketAddr;
use std::sync::Arc;

use widerow_core::{
    Admin, Call, Cancel, Durability, Mutations, Outcome, Query, Result, RowBatch, Store, TableName,
};

use super::ServerOptions;
use super::connection::Peer;
use super::dispatch::Service;
use super::scanners::Scanners;

/// What all connections of one server share.
pub(super) struct Shared {
    pub store: Arc<dyn Store>,
    pub options: ServerOptions,
    /// Where the server listens, unless that is a Unix socket.
    pub address: Option<SocketAddr>,
    pub scanners: Scanners,
    /// Set when no new call should start.
    pub stopping: Cancel,
    /// Set when calls in progress should give up.
    pub cancel: Cancel,
}

impl Shared {
    pub fn new(store: Arc<dyn Store>, options: ServerOptions, address: Option<SocketAddr>) -> Self {
        Shared {
            store,
            options,
            address,
            scanners: Scanners::default(),
            stopping: Cancel::default(),
            cancel: Cancel::default(),
        }
    }
}

/// One connection's state. Its buffers are reused, so that a call need not allocate.
pub(super) struct Session<'a> {
    pub shared: &'a Shared,
    pub peer: Peer,
    pub call: Call,
    /// The service that the client last showed it speaks.
    pub service: Service,
    pub rows: RowBatch,
    mutations: Mutations,
    last_table: Option<TableName>,
}

impl<'a> Session<'a> {
    pub fn new(shared: &'a Shared, peer: Peer) -> Self {
        let cancel = Some(shared.cancel.clone());
        Session {
            shared,
            peer,
            call: Call { caller: None, durability: shared.options.durability, cancel },
            service: Service::Two,
            rows: RowBatch::new(),
            mutations: Mutations::new(),
            last_table: None,
        }
    }

    pub fn release_buffers(&mut self) {
        self.rows = RowBatch::new();
        self.mutations = Mutations::new();
    }

    pub fn admin(&self) -> Admin<'_> {
        Admin::new(&*self.shared.store, &self.call)
    }

    /// Reads `keys` into [`Session::rows`], one row for each.
    pub fn get(&mut self, table: &[u8], keys: &[&[u8]], query: &Query) -> Result<&RowBatch> {
        let table = checked(&mut self.last_table, table)?;
        self.rows.clear();
        self.shared.store.get(&self.call, table, keys, query, &mut self.rows)?;
        Ok(&self.rows)
    }

    /// Applies what `fill` adds, at the server's durability unless one is given.
    pub fn mutate(
        &mut self,
        table: &[u8],
        durability: Option<Durability>,
        fill: impl FnOnce(&mut Mutations) -> Result<()>,
    ) -> Result<Outcome> {
        let table = checked(&mut self.last_table, table)?;
        self.mutations.clear();
        fill(&mut self.mutations)?;
        let usual = self.shared.options.durability;
        self.call.durability = durability.unwrap_or(usual);
        let outcome = self.shared.store.mutate(&self.call, table, &self.mutations);
        self.call.durability = usual;
        outcome
    }
}

/// Checks a table's name, unless it is the one checked last.
fn checked<'a>(last: &'a mut Option<TableName>, name: &[u8]) -> Result<&'a TableName> {
    let same = last.take().filter(|last| last.as_str().as_bytes() == name);
    Ok(last.insert(same.map_or_else(|| TableName::new(name), Ok)?))
}
