//! Keeps a forked child away from its parent's sockets, locks and threads.
//!
//! A child has copies of its parent's values but none of its threads, so it must neither use nor
//! drop them: a mutex may be held for ever, and a `Drop` may join a thread or unlock a file.
//! Handlers given to `pthread_atfork` count the forks and close the listed descriptors.

#![expect(unsafe_code, reason = "pthread_atfork and close are calls into C")]

use std::cell::Cell;
use std::ops::Deref;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Once, PoisonError, RwLock, RwLockWriteGuard};
use std::{io, mem};

use once_cell::race::OnceBox;
use widerow_core::sync::Mutex;
use widerow_core::{Error, ErrorKind, Result};

static FORKS: AtomicU64 = AtomicU64::new(0);
/// Held for writing across a fork, and for reading while `PRIVATE` lags behind the truth.
static GATE: RwLock<()> = RwLock::new(());
static PRIVATE: Mutex<Vec<RawFd>> = Mutex::new(Vec::new());

thread_local! {
    static FORKING: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    let gate = GATE.write().unwrap_or_else(PoisonError::into_inner);
    let _ = FORKING.try_with(|held| held.set(Some(gate)));
}

extern "C" fn after_fork() {
    let _ = FORKING.try_with(Cell::take);
}

extern "C" fn in_child() {
    FORKS.fetch_add(1, Ordering::Relaxed);
    for descriptor in PRIVATE.lock().drain(..) {
        // SAFETY: its owner belongs to the parent now, so it is never used or dropped here.
        unsafe { libc::close(descriptor) };
    }
    after_fork();
}

/// The process that made a value. Checking it costs one load, where `getpid` is a system call.
#[derive(Debug, Clone, Copy)]
pub struct Origin(u64);

impl Origin {
    /// This process.
    pub fn here() -> Self {
        static WATCH: Once = Once::new();
        // SAFETY: the handlers are plain functions that live as long as this library does.
        WATCH.call_once(|| unsafe {
            libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(in_child));
        });
        Origin(FORKS.load(Ordering::Relaxed))
    }

    /// Whether the value was made by this process rather than inherited.
    #[inline]
    pub fn is_here(self) -> bool {
        self.0 == FORKS.load(Ordering::Relaxed)
    }
}

/// A value that a forked child can neither reach nor drop.
pub struct Local<T> {
    origin: Origin,
    value: Option<T>,
}

impl<T> Local<T> {
    /// Ties `value` to this process.
    pub fn new(value: T) -> Self {
        Local { origin: Origin::here(), value: Some(value) }
    }

    /// The value, in the process that made it.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.value.as_ref().filter(|_| self.origin.is_here())
    }

    /// The value, or in a child an error that says to make `what` again.
    #[inline]
    pub fn get_mut(&mut self, what: &str) -> Result<&mut T> {
        self.value.as_mut().filter(|_| self.origin.is_here()).ok_or_else(|| {
            let message =
                format!("{what} belongs to the parent process; open another after the fork");
            Error::new(ErrorKind::Closed, message)
        })
    }
}

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        if !self.origin.is_here() {
            mem::forget(self.value.take());
        }
    }
}

/// A value that each process makes for itself on first use. Reading it takes no lock.
pub struct PerProcess<T>(OnceBox<(Local<T>, PerProcess<T>)>);

impl<T> PerProcess<T> {
    /// A cell that no process has filled.
    pub const fn new() -> Self {
        PerProcess(OnceBox::new())
    }

    /// This process's value, if it has made one.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        let mut cell = self;
        loop {
            let (value, next) = cell.0.get()?;
            match value.get() {
                Some(value) => return Some(value),
                None => cell = next,
            }
        }
    }

    /// This process's value. Racing threads may each run `make`; one result is kept.
    pub fn get_or_make(&self, make: impl Fn() -> Result<T>) -> Result<&T> {
        let mut cell = self;
        loop {
            let link = || Ok(Box::new((Local::new(make()?), PerProcess::new())));
            let (value, next) = cell.0.get_or_try_init::<_, Error>(link)?;
            match value.get() {
                Some(value) => return Ok(value),
                None => cell = next,
            }
        }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        PerProcess::new()
    }
}

/// A value whose descriptor is closed, and so never unlocked or shut down, in a forked child. Keep
/// it inside a [`Local`] or [`PerProcess`].
pub struct Uninherited<T> {
    // Declared first, so that the descriptor leaves the list before its number can be reused.
    listing: Listing,
    value: T,
}

struct Listing(RawFd);

/// Runs `open` while no fork can happen, and lists the descriptors that it passes to its argument.
fn listed<T>(open: impl FnOnce(fn(RawFd) -> Listing) -> T) -> T {
    Origin::here();
    let _gate = GATE.read().unwrap_or_else(PoisonError::into_inner);
    open(|descriptor| {
        PRIVATE.lock().push(descriptor);
        Listing(descriptor)
    })
}

impl<T> Uninherited<T> {
    /// Opens a value that holds a descriptor among other things. Forks wait for `open`.
    pub fn holding(
        open: impl FnOnce() -> Result<T>,
        descriptor: impl FnOnce(&T) -> Option<RawFd>,
    ) -> Result<Self> {
        listed(|list| {
            let value = open()?;
            Ok(Uninherited { listing: list(descriptor(&value).unwrap_or(-1)), value })
        })
    }

    pub(crate) fn descriptor(&self) -> RawFd {
        self.listing.0
    }
}

impl<T: AsRawFd> Uninherited<T> {
    /// Opens a socket or file. Forks wait for `open`, so it must not block.
    pub fn open(open: impl FnOnce() -> io::Result<T>) -> io::Result<Self> {
        listed(|list| open().map(|value| Uninherited { listing: list(value.as_raw_fd()), value }))
    }

    /// Opens both ends of a socket pair.
    pub fn pair(open: impl FnOnce() -> io::Result<(T, T)>) -> io::Result<[Self; 2]> {
        listed(|list| {
            let ends: [T; 2] = open()?.into();
            Ok(ends.map(|value| Uninherited { listing: list(value.as_raw_fd()), value }))
        })
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        let _gate = GATE.read().unwrap_or_else(PoisonError::into_inner);
        PRIVATE.lock().retain(|&descriptor| descriptor != self.0);
    }
}

impl<T> Deref for Uninherited<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: AsFd> AsFd for Uninherited<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.value.as_fd()
    }
}
