//! Runs calls on JavaScript's thread, where they must not wait for long.
//!
//! The store announces before it waits, and looks for a cancellation during long waits and loops.
//! An inline call counts as cancelled from its first announcement. So it either finishes soon or
//! gives way, having changed nothing, and is then repeated on another thread.

use std::cell::Cell;
use std::time::{Duration, Instant};

use widerow::{ErrorKind, Result, blocking};

thread_local! {
    static INLINE: Cell<bool> = const { Cell::new(false) };
    static ANNOUNCED: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Resets the thread even if the call panics.
struct Watch;

impl Drop for Watch {
    fn drop(&mut self) {
        blocking::set_hook(None);
        INLINE.set(false);
        ANNOUNCED.set(None);
    }
}

/// Runs `call`, and says how long it went on after announcing a wait, if it announced one.
#[inline]
pub fn watch<T>(call: impl FnOnce() -> T) -> (T, Option<Duration>) {
    let _watch = Watch;
    blocking::set_hook(Some(|| ANNOUNCED.set(Some(Instant::now()))));
    (call(), ANNOUNCED.get().map(|since| since.elapsed()))
}

/// Like [`watch`], for a call that must give way rather than wait.
#[inline]
pub fn attempt<T>(call: impl FnOnce() -> T) -> (T, Option<Duration>) {
    INLINE.set(true);
    watch(call)
}

/// What every cancellation token polls.
pub fn must_give_way() -> bool {
    INLINE.get() && ANNOUNCED.get().is_some()
}

pub fn gave_way<T>(result: &Result<T>) -> bool {
    result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled)
}
