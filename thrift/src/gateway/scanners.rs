//! A server's open scanners, by id. They belong to no connection, so a timer reclaims them.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use widerow_core::sync::Mutex;
use widerow_core::{Error, ErrorKind, Result};

use super::Cursor;

/// With more scanners than this, some client is not closing them, and idle ones are closed early.
const CROWD: usize = 100_000;

/// Open scanners, each a [`Cursor`] with whatever else its gateway needs.
pub struct Scanners<S>(Mutex<Table<S>>);

struct Table<S> {
    open: HashMap<i32, Arc<Mutex<Lease<S>>>>,
    next_id: i32,
}

struct Lease<S> {
    scanner: S,
    renewed: Instant,
}

impl<S> Default for Scanners<S> {
    fn default() -> Self {
        // A client that outlives a restart should not find another's scanner under its old id.
        Scanners(Mutex::new(Table { open: HashMap::new(), next_id: fastrand::i32(0..) }))
    }
}

impl<S: AsMut<Cursor>> Scanners<S> {
    /// Keeps `scanner` and returns its id.
    pub fn add(&self, scanner: S) -> i32 {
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

    /// Runs `fetch` on the scanner `id`, and renews its lease.
    pub fn with<T>(&self, id: i32, fetch: impl FnOnce(&mut S) -> Result<T>) -> Result<T> {
        let lease = self.0.lock().open.get(&id).cloned().ok_or_else(|| unknown(id))?;
        let mut lease = lease.lock();
        let fetched = fetch(&mut lease.scanner);
        lease.renewed = Instant::now();
        fetched
    }

    /// Forgets the scanner `id`, or fails if there is none.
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
                unused if unused >= idle => lease.scanner.as_mut().park(),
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
