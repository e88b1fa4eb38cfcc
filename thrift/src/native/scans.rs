//! Open scans between their pages. The client holds each one's remainder, so any can be dropped.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use widerow_core::RowStream;
use widerow_core::sync::Mutex;

use super::message::Ticket;

/// Past this many, the scan that has been idle longest loses its view.
const MOST_VIEWS: usize = 4096;

pub(super) struct Scans {
    /// Tells this server's tickets from those issued before a restart.
    server: u64,
    patience: Duration,
    shelf: Arc<Mutex<Shelf>>,
}

#[derive(Default)]
struct Shelf {
    /// By ticket number, which is also the order of expiry.
    idle: BTreeMap<u64, Idle>,
    issued: u64,
    swept: bool,
}

struct Idle {
    stream: Box<dyn RowStream>,
    caller: Option<Arc<str>>,
    expires: Instant,
}

impl Scans {
    /// Keeps each scan for `patience` after its last page.
    pub fn new(patience: Duration) -> Self {
        Scans {
            server: fastrand::u64(..) ^ u64::from(std::process::id()),
            patience,
            shelf: Arc::default(),
        }
    }

    pub fn put(&self, stream: Box<dyn RowStream>, caller: Option<Arc<str>>) -> Ticket {
        let mut shelf = self.shelf.lock();
        shelf.issued += 1;
        let number = shelf.issued;
        shelf.idle.insert(number, Idle { stream, caller, expires: Instant::now() + self.patience });
        if shelf.idle.len() > MOST_VIEWS {
            shelf.idle.pop_first();
        }
        if !shelf.swept {
            let weak = Arc::downgrade(&self.shelf);
            let sweeper = thread::Builder::new().name("widerow-scans".into());
            shelf.swept = sweeper.spawn(move || sweep(&weak)).is_ok();
        }
        Ticket { server: self.server, number }
    }

    pub fn take(&self, ticket: Ticket, caller: &Option<Arc<str>>) -> Option<Box<dyn RowStream>> {
        let mut shelf = self.shelf.lock();
        let idle = shelf.idle.get(&ticket.number)?;
        if ticket.server != self.server || idle.caller != *caller {
            return None;
        }
        shelf.idle.remove(&ticket.number).map(|idle| idle.stream)
    }
}

/// Drops scans as they expire, until none is left.
fn sweep(shelf: &Weak<Mutex<Shelf>>) {
    while let Some(wait) = shelf.upgrade().and_then(|shelf| drop_expired(&mut shelf.lock())) {
        thread::sleep(wait);
    }
}

/// Returns the time until the next scan expires.
fn drop_expired(shelf: &mut Shelf) -> Option<Duration> {
    while let Some(oldest) = shelf.idle.first_entry() {
        match oldest.get().expires.checked_duration_since(Instant::now()) {
            Some(wait) => return Some(wait),
            None => drop(oldest.remove()),
        }
    }
    shelf.swept = false;
    None
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use widerow_core::{Call, Result, RowBatch, Scan};

    use super::*;

    /// A stream whose channel closes when it is dropped.
    struct Watched(#[expect(dead_code, reason = "held for its drop")] mpsc::Sender<()>);

    impl RowStream for Watched {
        fn next_page(&mut self, _: &Call, _: usize, _: &mut RowBatch) -> Result<bool> {
            Ok(false)
        }

        fn remainder(&self) -> Option<Scan> {
            None
        }
    }

    #[test]
    fn an_idle_scan_lets_go_of_its_view_with_no_other_traffic() {
        let scans = Scans::new(Duration::from_millis(10));
        for _ in 0..2 {
            let (view, released) = mpsc::channel();
            let ticket = scans.put(Box::new(Watched(view)), None);
            let released = released.recv_timeout(Duration::from_secs(30));
            assert_eq!(released, Err(mpsc::RecvTimeoutError::Disconnected));
            assert!(scans.take(ticket, &None).is_none());
        }
    }

    #[test]
    fn a_ticket_serves_once_for_its_own_caller_and_server() {
        let scans = Scans::new(Duration::from_secs(60));
        let ada = Some("ada".into());
        let ticket = scans.put(Box::new(Watched(mpsc::channel().0)), ada.clone());
        assert!(scans.take(ticket, &None).is_none());
        assert!(scans.take(Ticket { server: !ticket.server, ..ticket }, &ada).is_none());
        assert!(scans.take(ticket, &ada).is_some());
        assert!(scans.take(ticket, &ada).is_none());
    }
}
