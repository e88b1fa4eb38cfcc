//! Tells the calling thread's host that a call is about to block.
//!
//! Releasing Python's GIL costs more than a cached read, and getting it back can take
//! milliseconds. So the binding installs a hook, and everything that may wait (file and network
//! I/O, a contended lock, a long loop) calls [`announce`] first.

use std::cell::Cell;

thread_local! {
    static HOOK: Cell<Option<fn()>> = const { Cell::new(None) };
}

/// Sets the function that this thread's next [`announce`] runs, and returns the one it replaces.
#[inline]
pub fn set_hook(hook: Option<fn()>) -> Option<fn()> {
    HOOK.replace(hook)
}

/// Runs and clears this thread's hook. Call it before anything that may take long.
#[inline]
pub fn announce() {
    if let Some(hook) = HOOK.take() {
        hook();
    }
}
