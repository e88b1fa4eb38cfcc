//! A fragment: one family's part of one row, encoded the same way in log, memstore and file.
//!
//! Its entries are sorted by qualifier; within a column, markers come first and then versions,
//! newest first. A fragment is already resolved in itself: its markers hide cells of *older*
//! fragments only. So order of writing needs no sequence number per cell. `docs/formats.md` has
//! the byte layout.

mod builder;
mod view;

pub(crate) use builder::FragmentBuilder;
pub(crate) use view::{Fragment, Layout};

/// Hides older cells of every column, up to a timestamp.
const FAMILY_MARKER: u8 = 1;
/// The row goes on in the first fragment of the next block.
const CONTINUES: u8 = 1 << 1;
/// The row began in an earlier block.
const CONTINUED: u8 = 1 << 2;
/// The qualifiers are those of an earlier fragment in the block.
const SHARED_QUALIFIERS: u8 = 1 << 3;
const TIMESTAMP_EACH: u8 = 1 << 4;
const KIND_EACH: u8 = 1 << 5;
const TTL_EACH: u8 = 1 << 6;
/// One version a column, no column marker and no cell TTL, so a lone fragment needs no merge.
const PLAIN: u8 = 1 << 7;

/// Stands for "no TTL" in a fragment's array of them.
const NO_TTL: u64 = u64::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A version.
    Put = 0,
    /// A version that takes the place of the latest older one with its timestamp.
    Replace = 1,
    /// Hides the column's older cells up to its timestamp.
    DeleteUpTo = 2,
    /// Hides the column's older cells at exactly its timestamp.
    DeleteAt = 3,
}

impl Kind {
    #[inline]
    pub fn is_marker(self) -> bool {
        matches!(self, Kind::DeleteUpTo | Kind::DeleteAt)
    }
}

/// A version or a column marker.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub qualifier: &'a [u8],
    pub timestamp: i64,
    pub kind: Kind,
    pub ttl: Option<u64>,
    pub value: &'a [u8],
}

/// The last moment at which a cell with a TTL of its own is alive.
#[inline]
pub(crate) fn expiry(timestamp: i64, ttl: u64) -> i64 {
    timestamp.saturating_add_unsigned(ttl)
}
