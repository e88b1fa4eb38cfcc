//! Releases the GIL only once the store says that it will block, and lets Ctrl-C stop a call.
//!
//! A cached read costs less than handing the GIL over, and beside a busy thread getting it back
//! takes 5 ms. Signal handlers never run inside the store, where one that used it could deadlock:
//! the call is cancelled, the handler runs, and unless that raises, the call is made again.

#![allow(unsafe_code, reason = "pyo3 cannot release the GIL part of the way through a closure")]

use std::cell::Cell;
use std::ffi::c_ulong;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use pyo3::marker::Ungil;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use pyo3::{ffi, wrap_pyfunction};
use widerow::{Cancel, ErrorKind, blocking};

use crate::error::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(40);

static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);

/// This thread's state while a call has released the GIL.
struct Released {
    state: Cell<*mut ffi::PyThreadState>,
    last_poll: Cell<Option<Instant>>,
    interrupted: Cell<bool>,
}

thread_local! {
    static RELEASED: Released = const {
        Released {
            state: Cell::new(null_mut()),
            last_poll: Cell::new(None),
            interrupted: Cell::new(false),
        }
    };
}

/// Makes a call to the store. `Ungil` keeps Python objects out of it.
#[inline]
pub fn call<T>(py: Python<'_>, mut work: impl FnMut() -> widerow::Result<T> + Ungil) -> Result<T> {
    loop {
        let hook = Hook::set();
        let result = work();
        if !hook.finish() {
            return Ok(result?);
        }
        match result {
            Err(error) => {
                py.check_signals()?;
                if error.kind() != ErrorKind::Cancelled {
                    return Err(error.into());
                }
            }
            // The handler runs as soon as the interpreter resumes.
            Ok(value) => return Ok(value),
        }
    }
}

/// [`call`] for work that is known to be slow.
pub fn slow_call<T>(
    py: Python<'_>,
    mut work: impl FnMut() -> widerow::Result<T> + Send,
) -> Result<T> {
    call(py, move || {
        blocking::announce();
        work()
    })
}

/// [`call`] for work that cannot fail or be cancelled.
pub fn cleanup(_py: Python<'_>, work: impl FnOnce() + Ungil) {
    let _hook = Hook::set();
    work();
}

/// Runs Python code from inside a [`call`], at a point where the store holds no lock.
pub fn call_back<T>(work: impl FnOnce(Python<'_>) -> T) -> T {
    // The code may make calls of its own, which use the hook and the state.
    let hook = blocking::set_hook(None);
    let state = RELEASED.with(|it| it.state.replace(null_mut()));
    if !state.is_null() {
        // SAFETY: `state` is what this thread's `PyEval_SaveThread` returned.
        unsafe { ffi::PyEval_RestoreThread(state) };
    }
    let result = Python::attach(work);
    if !state.is_null() {
        // SAFETY: the GIL was taken just above.
        RELEASED.with(|it| it.state.set(unsafe { ffi::PyEval_SaveThread() }));
    }
    blocking::set_hook(hook);
    result
}

/// A token that Ctrl-C cancels, for the length of one [`call`].
pub fn interruptible() -> Cancel {
    Cancel::polling(|| RELEASED.with(Released::poll))
}

/// While it lives, the store's first announcement releases the GIL.
struct Hook;

impl Hook {
    #[inline]
    fn set() -> Hook {
        // SAFETY: the hook runs at most once, inside `call`, whose caller holds the GIL.
        let release = || RELEASED.with(|it| it.state.set(unsafe { ffi::PyEval_SaveThread() }));
        blocking::set_hook(Some(release));
        Hook
    }

    /// Takes the GIL back if need be, and returns whether Ctrl-C was pressed.
    #[inline]
    fn finish(self) -> bool {
        std::mem::forget(self);
        blocking::set_hook(None).is_none() && RELEASED.with(Released::restore)
    }
}

impl Drop for Hook {
    /// Also reached by a panic, which pyo3 needs the GIL to report.
    fn drop(&mut self) {
        Hook.finish();
    }
}

impl Released {
    fn restore(&self) -> bool {
        let state = self.state.replace(null_mut());
        if !state.is_null() {
            // SAFETY: `state` is what this thread's `PyEval_SaveThread` returned.
            unsafe { ffi::PyEval_RestoreThread(state) };
        }
        self.last_poll.set(None);
        let interrupted = self.interrupted.take();
        if interrupted {
            // SAFETY: callable at any time. It puts back the signal that `poll` consumed.
            unsafe { ffi::PyErr_SetInterrupt() };
        }
        interrupted
    }

    fn poll(&self) -> bool {
        let state = self.state.get();
        if state.is_null() || current_thread() != MAIN_THREAD.load(Ordering::Relaxed) {
            return false;
        }
        match self.last_poll.get() {
            _ if self.interrupted.get() => return true,
            Some(last) if last.elapsed() < POLL_INTERVAL => return false,
            // SAFETY: the GIL is taken with this thread's own state, and given back at once.
            Some(_) => unsafe {
                ffi::PyEval_RestoreThread(state);
                self.interrupted.set(ffi::PyOS_InterruptOccurred() != 0);
                ffi::PyEval_SaveThread();
            },
            None => {}
        }
        self.last_poll.set(Some(Instant::now()));
        self.interrupted.get()
    }
}

fn current_thread() -> usize {
    // SAFETY: it needs no GIL.
    (unsafe { ffi::PyThread_get_thread_ident() }) as usize
}

#[pyfunction]
fn become_main_thread() {
    MAIN_THREAD.store(current_thread(), Ordering::Relaxed);
}

/// Tracks which thread receives signals; in a forked child it is the one that forked.
pub fn watch_main_thread(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    let main = py.import("threading")?.call_method0("main_thread")?;
    MAIN_THREAD.store(main.getattr("ident")?.extract::<c_ulong>()? as usize, Ordering::Relaxed);
    let hooks = [("after_in_child", wrap_pyfunction!(become_main_thread, module)?)];
    py.import("os")?.call_method("register_at_fork", (), Some(&hooks.into_py_dict(py)?))?;
    Ok(())
}
