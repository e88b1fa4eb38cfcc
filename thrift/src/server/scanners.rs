//! A server's open scanners, by id. They belong to no connection, so a timer reclaims them.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use widerow_core::sync::Mutex;
use widerow_core::{Error, ErrorKind, Result};

use super::scanner::Scanner;
use super::session::Session;
use crate::wire::Writer;

/// With more scanners than this, some client is not closing them, and idle ones are closed early.
const CROWD: usize = 100_000;

#[derive(Default)]
pub(super) struct Scanners(Mutex<Table>);

#[derive(Default)]
struct Table {
    open: HashMap<i32, Arc<Mutex<Lease>>>,
    next_id: i32,
}

struct Lease {
    scanner: Scanner,
    renewed: Instant,
}

impl Scanners {
    /// Keeps `scanner` and returns its id.
    pub fn add(&self, scanner: Scanner) -> i32 {
        let lease = Arc::new(Mutex::new(Lease { scanner, renewed: Instant::now() }));
        let mut table = self.0.lock();
        loop {
            let id = table.next_id;
            table.next_id = id.checked_add(1).unwrap_or(0);
            if let Entry::Vacant(free) = table.open.entry(id) {
                free.insert(lease);
                return id;
            }
        }
    }

    /// See [`Scanner::fetch`].
    pub fn fetch(
        &self,
        id: i32,
        session: &mut Session,
        wanted: i32,
        reply: &mut Writer,
    ) -> Result<()> {
        let lease = self.0.lock().open.get(&id).cloned().ok_or_else(|| unknown(id))?;
        let mut lease = lease.lock();
        let fetched = lease.scanner.fetch(session, wanted, reply);
        lease.renewed = Instant::now();
        fetched
    }

    pub fn close(&self, id: i32) -> Result<()> {
        let closed = self.0.lock().open.remove(&id);
        closed.map(drop).ok_or_else(|| unknown(id))
    }

    /// Parks the scanners unused for `idle`, and closes those unused for `longest`.
    pub fn sweep(&self, idle: Duration, longest: Duration) {
        let open = self.0.lock().open.clone();
        let longest = if open.len() > CROWD { idle.min(longest) } else { longest };
        for (id, lease) in open {
            // One that is locked is in use.
            let Some(mut lease) = lease.try_lock() else { continue };
            match lease.renewed.elapsed() {
                unused if unused >= longest => drop(self.close(id)),
                unused if unused >= idle => lease.scanner.park(),
                _ => {}
            }
        }
    }
}

fn unknown(id: i32) -> Error {
    let message =
        format!("scanner {id} is closed, has expired or was never opened; open a new one");
    Error::new(ErrorKind::NotFound, message)
}
