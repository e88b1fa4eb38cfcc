//! The standard library's locks, without poisoning, and announcing when they have to wait.
//!
//! They keep no global state, so a forked child can open a store of its own. `parking_lot`'s table
//! of parked threads would still list the parent's.

use std::sync::{self, PoisonError, TryLockError, TryLockResult};
pub use std::sync::{MutexGuard, RwLockReadGuard, RwLockWriteGuard};

use crate::blocking;

#[inline]
fn taken<G>(attempt: TryLockResult<G>) -> Option<G> {
    match attempt {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

#[cold]
fn wait<G>(lock: impl FnOnce() -> sync::LockResult<G>) -> G {
    blocking::announce();
    lock().unwrap_or_else(PoisonError::into_inner)
}

/// A mutual-exclusion lock.
#[derive(Debug, Default)]
pub struct Mutex<T>(sync::Mutex<T>);

impl<T> Mutex<T> {
    /// An unlocked mutex.
    pub const fn new(value: T) -> Self {
        Mutex(sync::Mutex::new(value))
    }

    /// Waits for the lock.
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.try_lock().unwrap_or_else(|| wait(|| self.0.lock()))
    }

    /// Takes the lock if it is free.
    #[inline]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        taken(self.0.try_lock())
    }
}

/// A lock for many readers or one writer.
#[derive(Debug, Default)]
pub struct RwLock<T>(sync::RwLock<T>);

impl<T> RwLock<T> {
    /// An unlocked lock.
    pub const fn new(value: T) -> Self {
        RwLock(sync::RwLock::new(value))
    }

    /// Waits for shared access.
    #[inline]
    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        taken(self.0.try_read()).unwrap_or_else(|| wait(|| self.0.read()))
    }

    /// Waits for sole access.
    #[inline]
    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        taken(self.0.try_write()).unwrap_or_else(|| wait(|| self.0.write()))
    }
}
