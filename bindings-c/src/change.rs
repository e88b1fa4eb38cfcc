//! The changes to one row, as C describes them.

use widerow::{Check, Error, Filter, Result, RowEdit, check_that};

use crate::arguments::{Text, array, widerow_bytes};

/// Writes `value` to `column`.
pub const WIDEROW_PUT: u32 = 0;
/// Deletes `column`, or a whole family if it has no colon, up to `timestamp`.
pub const WIDEROW_DELETE: u32 = 1;
/// Deletes the whole row, up to `timestamp`.
pub const WIDEROW_DELETE_ROW: u32 = 2;
/// Deletes the version of `column` stamped `timestamp`, or with none the newest. For a family, it
/// deletes every cell stamped `timestamp`.
pub const WIDEROW_DELETE_VERSION: u32 = 3;
/// Adds `amount` to the counter in `column`.
pub const WIDEROW_INCREMENT: u32 = 4;
/// Appends `value` to the newest value of `column`.
pub const WIDEROW_APPEND: u32 = 5;

/// A column, "family:qualifier", and a value for it.
#[repr(C)]
pub struct widerow_entry {
    column: widerow_bytes,
    value: widerow_bytes,
}

/// One change to a row. Leave the fields that its kind does not use as zero.
#[repr(C)]
pub struct widerow_change {
    /// WIDEROW_PUT, WIDEROW_DELETE, and so on.
    kind: u32,
    /// Set it to make a `timestamp` of 0 count. Any other counts without it.
    has_timestamp: bool,
    column: widerow_bytes,
    value: widerow_bytes,
    /// With none, a put takes the store's clock and a delete removes every version.
    timestamp: i64,
    amount: i64,
    /// The written cell's own time to live, in milliseconds; 0 for none.
    ttl: u64,
}

/// A test of a row, made just before its changes and atomically with them: either `filter`, or
/// "the newest value of `column`, `op`, `value`", comparing bytes.
#[repr(C)]
pub struct widerow_check {
    column: widerow_bytes,
    /// "=", "!=", "<", "<=", ">" or ">=".
    op: Text,
    /// If it is empty, "=" tests that the column is absent or empty, and "!=" that it is not.
    /// Otherwise an absent column fails the test.
    value: widerow_bytes,
    /// Passes if this filter leaves some cell of the row.
    filter: widerow_bytes,
}

impl widerow_entry {
    #[inline]
    pub(crate) fn get(&self) -> Result<(&[u8], &[u8])> {
        Ok((self.column.get("a column")?, self.value.get("a value")?))
    }
}

impl widerow_check {
    pub(crate) fn get(&self) -> Result<Check> {
        let column = self.column.get("the check's column")?;
        match self.filter.unless_empty("the check's filter")? {
            Some(filter) if column.is_empty() => Filter::parse(filter).map(Check::filter),
            Some(_) => Err(Error::invalid("a check takes a column or a filter, not both")),
            None => {
                let value = self.value.get("the check's value")?;
                check_that(column, self.op.str("the check's op")?, Some(value))
            }
        }
    }
}

#[inline]
pub(crate) unsafe fn put_all(
    row: &mut RowEdit<'_, '_>,
    entries: *const widerow_entry,
    count: usize,
) -> Result<()> {
    for entry in unsafe { array(entries, count, "entries") }? {
        let (column, value) = entry.get()?;
        row.put(column, value)?;
    }
    Ok(())
}

#[inline]
pub(crate) unsafe fn apply_all(
    row: &mut RowEdit<'_, '_>,
    changes: *const widerow_change,
    count: usize,
) -> Result<()> {
    for change in unsafe { array(changes, count, "changes") }? {
        let (column, value) = (change.column.get("a column")?, change.value.get("a value")?);
        row.timestamp = (change.has_timestamp || change.timestamp != 0).then_some(change.timestamp);
        row.ttl = Some(change.ttl).filter(|&ttl| ttl > 0);
        match change.kind {
            WIDEROW_PUT => row.put(column, value),
            WIDEROW_DELETE => row.delete(column),
            WIDEROW_DELETE_ROW => row.delete_row(),
            WIDEROW_DELETE_VERSION => row.delete_version(column, row.timestamp),
            WIDEROW_INCREMENT => row.increment(column, change.amount),
            WIDEROW_APPEND => row.append(column, value),
            kind => Err(Error::invalid(format!(
                "{kind} is no kind of change; use WIDEROW_PUT, WIDEROW_DELETE and so on"
            ))),
        }?;
    }
    Ok(())
}
