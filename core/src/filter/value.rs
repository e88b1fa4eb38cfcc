//! The filters, as plain values.

use super::Comparison;
use crate::model::text::quoted;
use crate::{Error, Result, RowRange, TimeRange};

/// A filter. Each variant is HBase's class of that name with `Filter` added.
///
/// Reads refuse one that fails [`Filter::validate`]. It is serialised as its text.
#[derive(Debug, Clone, PartialEq)]
pub enum Filter {
    /// Empties every value.
    KeyOnly {
        /// Give each value's length instead, as four big-endian bytes.
        length_as_value: bool,
    },
    /// The first cell it is shown in each row.
    FirstKeyOnly,
    /// Each row's cells up to and including the first with one of these qualifiers.
    FirstKeyValueMatchingQualifiers(Vec<Vec<u8>>),
    /// Rows that start with these bytes.
    Prefix(Vec<u8>),
    /// Rows up to and including this one, in the scan's direction.
    InclusiveStop(Vec<u8>),
    /// This many rows.
    Page(u64),
    /// Rows whose key passes.
    Row(Comparison),
    /// Rows whose leading bytes fit any of these keys.
    FuzzyRow(Vec<FuzzyKey>),
    /// Rows in any of these ranges; see [`Filter::row_range`].
    MultiRowRange(Vec<RowRange>),
    /// Each row with this probability.
    RandomRow(f32),
    /// Cells whose family passes.
    Family(Comparison),
    /// Cells whose qualifier passes.
    Qualifier(Comparison),
    /// Cells whose value passes.
    Value(Comparison),
    /// Qualifiers that start with these bytes.
    ColumnPrefix(Vec<u8>),
    /// Qualifiers that start with any of these, which must be distinct. None passes all.
    MultipleColumnPrefix(Vec<Vec<u8>>),
    /// Qualifiers in a range.
    ColumnRange {
        /// The low end; empty for none.
        min: Vec<u8>,
        /// Whether `min` itself passes.
        min_inclusive: bool,
        /// The high end; empty for none.
        max: Vec<u8>,
        /// Whether `max` itself passes.
        max_inclusive: bool,
    },
    /// A slice of each row's columns, one version each.
    ColumnPagination {
        /// The most columns to keep.
        limit: u32,
        /// The columns to pass over first.
        offset: u32,
    },
    /// `ColumnPaginationFilter` with a qualifier for its offset.
    ColumnPaginationFrom {
        /// The most columns to keep.
        limit: u32,
        /// The slice starts at the first qualifier at or above this.
        qualifier: Vec<u8>,
    },
    /// The first columns of each row, one version each.
    ColumnCountGet(u32),
    /// Cells stamped with one of these.
    Timestamps(Vec<i64>),
    /// Cells stamped in this range. HBase has no such filter.
    TimeRange(TimeRange),
    /// Whole rows, judged by one column.
    SingleColumnValue(ColumnTest),
    /// The same, leaving that column out.
    SingleColumnValueExclude(ColumnTest),
    /// The versions of one column that pass, and no other cell.
    ColumnValue {
        /// The column's family.
        family: Vec<u8>,
        /// The column's qualifier.
        qualifier: Vec<u8>,
        /// The test of its value.
        comparison: Comparison,
    },
    /// Cells that share a timestamp with a version of one column.
    DependentColumn {
        /// The column's family.
        family: Vec<u8>,
        /// The column's qualifier.
        qualifier: Vec<u8>,
        /// Whether to leave the column itself out.
        drop: bool,
        /// Only versions that pass this count.
        comparison: Option<Comparison>,
    },
    /// Nothing passes.
    FilterAll,
    /// `a AND b`, HBase's `FilterList` with `MUST_PASS_ALL`. An empty list passes everything.
    And(Vec<Filter>),
    /// `a OR b`, HBase's `FilterList` with `MUST_PASS_ONE`. An empty list passes everything.
    Or(Vec<Filter>),
    /// `SKIP a`: drops each row in which a cell fails.
    Skip(Box<Filter>),
    /// `WHILE a`, HBase's `WhileMatchFilter`: ends the scan at the first failure.
    While(Box<Filter>),
}

/// How [`Filter::SingleColumnValue`] judges a row.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnTest {
    /// The column's family.
    pub family: Vec<u8>,
    /// The column's qualifier.
    pub qualifier: Vec<u8>,
    /// The test of its value.
    pub comparison: Comparison,
    /// Whether a row without the column is dropped. HBase's default is false.
    pub filter_if_missing: bool,
    /// Whether only the newest version is tested, rather than any. HBase's default is true.
    pub latest_only: bool,
}

/// A row key with gaps, for [`Filter::FuzzyRow`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FuzzyKey {
    /// The bytes to match.
    pub key: Vec<u8>,
    /// For each byte of the key, 0 if it is fixed and 1 if any byte will do.
    pub mask: Vec<u8>,
}

impl Filter {
    /// One range of a [`Filter::MultiRowRange`], from HBase's form of it. An empty end is open.
    pub fn row_range(
        start: &[u8],
        start_inclusive: bool,
        stop: &[u8],
        stop_inclusive: bool,
    ) -> Result<RowRange> {
        if !stop.is_empty() && start > stop {
            let (start, stop) = (quoted(start), quoted(stop));
            return Err(Error::invalid(format!("a range starts at {start}, past its stop {stop}")));
        }
        Ok(bounded(start, start_inclusive, stop, stop_inclusive))
    }

    /// The filters directly inside this one.
    pub(super) fn children(&self) -> &[Filter] {
        match self {
            Filter::And(list) | Filter::Or(list) => list,
            Filter::Skip(inner) | Filter::While(inner) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    pub(super) fn comparison(&self) -> Option<&Comparison> {
        match self {
            Filter::Row(comparison)
            | Filter::Family(comparison)
            | Filter::Qualifier(comparison)
            | Filter::Value(comparison)
            | Filter::ColumnValue { comparison, .. }
            | Filter::SingleColumnValue(ColumnTest { comparison, .. })
            | Filter::SingleColumnValueExclude(ColumnTest { comparison, .. }) => Some(comparison),
            Filter::DependentColumn { comparison, .. } => comparison.as_ref(),
            _ => None,
        }
    }
}

/// The byte strings between two ends, of which an empty one is open.
pub(super) fn bounded(low: &[u8], with_low: bool, high: &[u8], with_high: bool) -> RowRange {
    let bound = |key: &[u8], above: bool| {
        if above && !key.is_empty() { RowRange::successor(key) } else { key.to_vec() }
    };
    RowRange::new(bound(low, !with_low), bound(high, with_high))
}
