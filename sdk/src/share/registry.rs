//! The folders that this process has open, so that a second open shares the first one's engine and
//! an exit hands each folder on.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};

use widerow_thrift::fork::PerProcess;

use super::seat::{FolderId, Seat};
use crate::Result;
use crate::sync::Mutex;

#[derive(Default)]
struct Registry {
    /// Each seat, and how many connections use it.
    seats: Mutex<BTreeMap<FolderId, (Arc<Seat>, usize)>>,
    exiting: AtomicBool,
}

static REGISTRY: PerProcess<Registry> = PerProcess::new();

fn registry() -> Result<&'static Registry> {
    static AT_EXIT: Once = Once::new();
    #[expect(unsafe_code, reason = "atexit is a call into C")]
    // SAFETY: the handler is a plain function, and is run no later than this library's unloading.
    AT_EXIT.call_once(|| unsafe {
        libc::atexit(at_exit);
    });
    REGISTRY.get_or_make(|| Ok(Registry::default()))
}

/// The process's one seat at the folder. Give it back with [`leave_seat`].
pub(super) fn take_seat(path: &Path) -> Result<Arc<Seat>> {
    let new = Seat::new(path)?;
    let mut seats = registry()?.seats.lock();
    let (seat, users) = seats.entry(new.id()).or_insert_with(|| (Arc::new(new), 0));
    *users += 1;
    Ok(seat.clone())
}

pub(super) fn leave_seat(seat: &Seat) -> Result<()> {
    let mut seats = registry()?.seats.lock();
    if let Some((_, users @ 2..)) = seats.get_mut(&seat.id()) {
        *users -= 1;
        return Ok(());
    }
    seats.remove(&seat.id());
    drop(seats);
    seat.close()
}

pub(super) fn is_exiting() -> bool {
    REGISTRY.get().is_some_and(|registry| registry.exiting.load(Ordering::SeqCst))
}

extern "C" fn at_exit() {
    prepare_exit();
}

/// Answers the other processes that are attached to this one's folders, and serves them no more,
/// so that none of their writes is left in doubt when it ends. They wait until it has.
///
/// A normal exit runs this by itself. Call it just before leaving through `_exit` or `exec`.
pub fn prepare_exit() {
    let Some(registry) = REGISTRY.get() else { return };
    registry.exiting.store(true, Ordering::SeqCst);
    let seats: Vec<_> = registry.seats.lock().values().map(|(seat, _)| seat.clone()).collect();
    seats.iter().for_each(|seat| seat.stop_serving());
}
