//! Which cells of a row a read returns.

use serde::{Deserialize, Serialize};

use crate::{Column, Error, Filter, Result};

/// Timestamps from `min` up to, but not including, `max`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeRange {
    /// The first timestamp included.
    pub min: i64,
    /// The first timestamp left out.
    pub max: i64,
}

impl TimeRange {
    /// Every timestamp.
    pub const ALL: TimeRange = TimeRange { min: 0, max: i64::MAX };

    /// Timestamps before `max`.
    pub fn before(max: i64) -> Self {
        TimeRange { min: 0, max }
    }

    /// Exactly one timestamp.
    pub fn at(timestamp: i64) -> Self {
        TimeRange { min: timestamp, max: timestamp.saturating_add(1) }
    }

    /// Whether `timestamp` lies in the range.
    #[inline]
    pub fn contains(self, timestamp: i64) -> bool {
        self.min <= timestamp && timestamp < self.max
    }

    /// Fails if a bound is negative or the bounds are the wrong way round.
    pub fn validate(self) -> Result<()> {
        if self.min < 0 || self.max < self.min {
            return Err(Error::invalid(format!(
                "illegal time range [{}, {}): it needs 0 <= min <= max",
                self.min, self.max
            )));
        }
        Ok(())
    }
}

impl Default for TimeRange {
    fn default() -> Self {
        TimeRange::ALL
    }
}

/// The part of a get or scan that chooses cells. The default is each column's newest version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// The union of these columns and families; empty means all.
    pub columns: Vec<Column>,
    /// The most versions of each column to return; at least 1.
    pub versions: u32,
    /// Only cells stamped in this range.
    pub time_range: TimeRange,
    /// Ranges that replace `time_range` for the families they name.
    pub family_time_ranges: Vec<(Vec<u8>, TimeRange)>,
    /// Only what this filter passes.
    pub filter: Option<Filter>,
    /// Only columns that sort after this one, or after this family.
    pub column_after: Option<Column>,
    /// The most columns to return from each row.
    pub column_limit: Option<u32>,
    /// Matching cells to pass over in each family of each row (HBase's `storeOffset`).
    pub family_offset: u32,
    /// The most cells to return from each family of each row (HBase's `storeLimit`).
    pub family_limit: Option<u32>,
    /// Return only each row's first matching cell, with no value: enough to tell that it exists.
    pub existence_only: bool,
    /// Whether blocks read from disk are kept in the cache. It never changes an answer.
    pub cache_blocks: bool,
}

impl Query {
    /// The value of [`Query::versions`] that asks for every version.
    pub const ALL_VERSIONS: u32 = i32::MAX as u32;

    /// Fails if the query is malformed whatever table it is put to.
    pub fn validate(&self) -> Result<()> {
        if self.versions == 0 {
            return Err(Error::invalid("versions must be positive"));
        }
        self.time_range.validate()?;
        self.family_time_ranges.iter().try_for_each(|(_, range)| range.validate())
    }
}

impl Default for Query {
    fn default() -> Self {
        Query {
            columns: Vec::new(),
            versions: 1,
            time_range: TimeRange::ALL,
            family_time_ranges: Vec::new(),
            filter: None,
            column_after: None,
            column_limit: None,
            family_offset: 0,
            family_limit: None,
            existence_only: false,
            cache_blocks: true,
        }
    }
}
