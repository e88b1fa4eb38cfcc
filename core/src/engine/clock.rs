//! The store's clock: the system's, except that it never steps back.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::{Error, ErrorKind, Result};

/// How far the store's clock may be ahead of the system's, in milliseconds.
const LARGEST_SKEW: i64 = 60 * 60 * 1000;

/// A source of time.
pub trait Clock: Send + Sync {
    /// Milliseconds since 1970.
    fn now(&self) -> i64;
}

/// The system's clock.
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> i64 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
    }
}

pub(crate) struct StoreClock {
    system: Arc<dyn Clock>,
    floor: AtomicI64,
}

impl StoreClock {
    pub fn new(system: Arc<dyn Clock>, floor: i64) -> Self {
        StoreClock { system, floor: AtomicI64::new(floor) }
    }

    /// The highest reading so far.
    pub fn floor(&self) -> i64 {
        self.floor.load(SeqCst)
    }

    pub fn raise(&self, floor: i64) {
        self.floor.fetch_max(floor, SeqCst);
    }

    pub fn reset(&self) {
        self.floor.store(self.system.now().max(0), SeqCst);
    }

    #[inline]
    pub fn now(&self) -> Result<i64> {
        let (floor, system) = (self.floor(), self.system.now());
        if system > floor {
            self.raise(system);
        } else if floor.saturating_sub(system) > LARGEST_SKEW {
            return Err(Error::new(
                ErrorKind::ClockSkew,
                format!(
                    "the store's clock ({floor} ms since 1970) is over an hour ahead of the \
                     system's ({system}); correct the system's clock or, if it is right now, run \
                     `widerow reset-clock` on the store"
                ),
            ));
        }
        Ok(floor.max(system))
    }
}
