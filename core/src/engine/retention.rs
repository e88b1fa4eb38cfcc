//! Which of a column's undeleted versions are alive.

use super::fragment::expiry;
use crate::FamilySchema;

/// A family's version and TTL settings, at one moment.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Retention {
    pub max_versions: u32,
    pub min_versions: u32,
    /// Cells stamped before this are past the family's TTL.
    pub cutoff: i64,
    pub now: i64,
}

impl Retention {
    /// Drops nothing, for when the clock cannot be trusted.
    pub const KEEP_ALL: Retention =
        Retention { max_versions: u32::MAX, min_versions: 0, cutoff: i64::MIN, now: i64::MIN };

    #[inline]
    pub fn new(family: &FamilySchema, now: i64) -> Self {
        let cutoff = family.time_to_live.map_or(i64::MIN, |ttl| now - i64::from(ttl) * 1000);
        Retention {
            max_versions: family.max_versions,
            min_versions: family.min_versions,
            cutoff,
            now,
        }
    }

    /// Whether a version with `newer` live ones above it is kept. If not, no lower one is.
    #[inline(always)]
    pub fn keeps(&self, newer: u32, timestamp: i64) -> bool {
        newer < self.max_versions && (timestamp >= self.cutoff || newer < self.min_versions)
    }

    /// Whether a cell is past its own TTL. Such a cell does not count as a version.
    #[inline(always)]
    pub fn has_expired(&self, timestamp: i64, ttl: Option<u64>) -> bool {
        ttl.is_some_and(|ttl| expiry(timestamp, ttl) < self.now)
    }
}
