//! Closes what is still open when the interpreter ends, so that other processes that share a
//! folder see an orderly hand-over and not a death.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

/// Locked only under the GIL, or after the interpreter has ended, so never across a fork.
static OPEN: Mutex<BTreeMap<u64, widerow::Connection>> = Mutex::new(BTreeMap::new());
/// The process in which [`close_before_worker_exits`] has done its work.
static WATCHED_WORKER: Mutex<u32> = Mutex::new(0);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A connection's place among the open ones.
pub struct Registration(u64);

impl Registration {
    pub fn new(connection: &widerow::Connection) -> Registration {
        let mut open = lock(&OPEN);
        let id = open.last_key_value().map_or(0, |(last, _)| last + 1);
        open.insert(id, connection.clone());
        Registration(id)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&OPEN).remove(&self.0);
    }
}

fn open_connections() -> Vec<widerow::Connection> {
    lock(&OPEN).values().cloned().collect()
}

fn close(connections: Vec<widerow::Connection>) {
    for connection in connections {
        // Acknowledged writes are already in the log, and nobody is left to tell.
        let _ = connection.close();
    }
}

/// `Py_AtExit` runs after every `atexit` handler, so those may still use the store.
#[allow(unsafe_code, reason = "pyo3 does not wrap Py_AtExit")]
pub fn install() {
    extern "C" fn at_exit() {
        close(open_connections());
    }
    // SAFETY: the function uses no Python API.
    unsafe { pyo3::ffi::Py_AtExit(Some(at_exit)) };
}

#[pyfunction]
fn close_all(py: Python<'_>) {
    let connections = open_connections();
    py.detach(|| close(connections));
}

/// A `multiprocessing` worker leaves through `os._exit`, after running only its own finalizers.
pub fn close_before_worker_exits(py: Python<'_>) -> PyResult<()> {
    let pid = std::process::id();
    let modules = py.import("sys")?.getattr("modules")?;
    if *lock(&WATCHED_WORKER) == pid || !modules.contains("multiprocessing.util")? {
        return Ok(());
    }
    if !py.import("multiprocessing")?.call_method0("parent_process")?.is_none() {
        let arguments = (py.None(), wrap_pyfunction!(close_all, py)?);
        let last = [("exitpriority", i32::MIN)].into_py_dict(py)?;
        py.import("multiprocessing.util")?.call_method("Finalize", arguments, Some(&last))?;
        *lock(&WATCHED_WORKER) = pid;
    }
    Ok(())
}
