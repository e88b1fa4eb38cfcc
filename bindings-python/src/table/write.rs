//! `widerow.Table`'s writes and counters.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};
use widerow::BatchOptions;

use super::Table;
use crate::batch::Batch;
use crate::change::{self, apply};
use crate::error::{Result, type_error};
use crate::gil;
use crate::info::Dict;
use crate::input::{Object, Optional, at_least, bytes, truthy};
use crate::output::{Layout, only_row, with_scratch};

impl Table {
    #[inline]
    fn writer(&self, wal: bool) -> &widerow::Table {
        if wal { &self.table } else { &self.unsynced }
    }
}

#[pymethods]
impl Table {
    /// Writes {column: value} to one row, atomically.
    ///
    /// timestamp: milliseconds by convention; None for the store's clock.
    /// wal: False does not wait for the disk, as with durability="process".
    /// ttl_ms: these cells expire this long after their timestamp.
    #[pyo3(signature = (row, data, timestamp=None, wal=true, *, ttl_ms=None))]
    fn put(
        &self,
        row: Object<'_, '_>,
        data: Object<'_, '_>,
        timestamp: Option<i64>,
        #[pyo3(from_py_with = truthy)] wal: bool,
        ttl_ms: Option<i64>,
    ) -> Result<()> {
        let outcome = apply(self.writer(wal), row, |row| {
            change::stamp(row, timestamp, ttl_ms)?;
            change::put(row, data)
        });
        outcome.map(drop)
    }

    /// Deletes a row, or only these columns and families: every version, or those stamped
    /// `timestamp` or earlier.
    #[pyo3(signature = (row, columns=None, timestamp=None, wal=true))]
    fn delete(
        &self,
        row: Object<'_, '_>,
        columns: Optional<'_, '_>,
        timestamp: Option<i64>,
        #[pyo3(from_py_with = truthy)] wal: bool,
    ) -> Result<()> {
        let outcome = apply(self.writer(wal), row, |row| {
            row.timestamp = timestamp;
            change::delete(row, columns)
        });
        outcome.map(drop)
    }

    /// Deletes the version of a column stamped `timestamp`, or with None the newest. For a family,
    /// it deletes every cell stamped `timestamp`.
    #[pyo3(signature = (row, column, timestamp=None, wal=true))]
    fn delete_version(
        &self,
        row: Object<'_, '_>,
        column: Object<'_, '_>,
        timestamp: Option<i64>,
        #[pyo3(from_py_with = truthy)] wal: bool,
    ) -> Result<()> {
        let column = bytes(column, "a column")?;
        apply(self.writer(wal), row, |row| Ok(row.delete_version(column, timestamp)?)).map(drop)
    }

    /// Starts a batch, which sends its changes together at `send` or the end of a `with` block.
    ///
    /// timestamp: the timestamp of all its puts and deletes.
    /// batch_size: also send whenever this many cells are waiting.
    /// transaction: send nothing if the `with` block raises.
    #[pyo3(signature = (timestamp=None, batch_size=None, transaction=false, wal=true))]
    fn batch(
        this: &Bound<'_, Self>,
        timestamp: Option<i64>,
        batch_size: Option<i64>,
        #[pyo3(from_py_with = truthy)] transaction: bool,
        #[pyo3(from_py_with = truthy)] wal: bool,
    ) -> Result<Batch> {
        if transaction && batch_size.is_some() {
            return Err(type_error("transaction cannot go with batch_size"));
        }
        let batch_size = at_least(1, "batch_size", batch_size)?;
        let options = BatchOptions { timestamp, batch_size, transaction };
        Ok(Batch::new(this.get().table.batch_with(options)?, this, wal))
    }

    /// A counter's value, 0 if it is absent. It writes nothing.
    fn counter_get(&self, row: Object<'_, '_>, column: Object<'_, '_>) -> Result<i64> {
        let (key, column) = (bytes(row, "a row key")?, bytes(column, "a column")?);
        gil::call(row.py(), || self.table.counter(&key, &column))
    }

    /// Sets a counter.
    #[pyo3(signature = (row, column, value=0))]
    fn counter_set(&self, row: Object<'_, '_>, column: Object<'_, '_>, value: i64) -> Result<()> {
        let (key, column) = (bytes(row, "a row key")?, bytes(column, "a column")?);
        gil::call(row.py(), || self.table.set_counter(&key, &column, value))
    }

    /// Adds to a 64-bit counter, atomically, and returns its new value.
    #[pyo3(signature = (row, column, value=1))]
    fn counter_inc(&self, row: Object<'_, '_>, column: Object<'_, '_>, value: i64) -> Result<i64> {
        let (key, column) = (bytes(row, "a row key")?, bytes(column, "a column")?);
        gil::call(row.py(), || self.table.increment(&key, &column, value))
    }

    /// Subtracts from a 64-bit counter, atomically, and returns its new value.
    #[pyo3(signature = (row, column, value=1))]
    fn counter_dec(&self, row: Object<'_, '_>, column: Object<'_, '_>, value: i64) -> Result<i64> {
        self.counter_inc(row, column, value.wrapping_neg())
    }

    /// Adds {column: amount} to counters of one row, atomically, and returns their new values.
    #[pyo3(signature = (row, amounts, *, ttl_ms=None))]
    fn increment<'py>(
        &self,
        row: Object<'_, 'py>,
        amounts: Object<'_, 'py>,
        ttl_ms: Option<i64>,
    ) -> Result<Dict<'py>> {
        let outcome = apply(&self.table, row, |row| {
            change::stamp(row, None, ttl_ms)?;
            change::increment(row, amounts)
        })?;
        let counters = PyDict::new(row.py());
        for cell in only_row(&outcome.rows) {
            counters.set_item(cell.column(), cell.counter()?)?;
        }
        Ok(counters)
    }

    /// Appends {column: bytes} to columns of one row, atomically, and returns their new values.
    #[pyo3(signature = (row, data, *, ttl_ms=None))]
    fn append<'py>(
        &self,
        row: Object<'_, 'py>,
        data: Object<'_, 'py>,
        ttl_ms: Option<i64>,
    ) -> Result<Dict<'py>> {
        let outcome = apply(&self.table, row, |row| {
            change::stamp(row, None, ttl_ms)?;
            change::append(row, data)
        })?;
        with_scratch(|it| Layout::default().dict(row.py(), &mut it.names, only_row(&outcome.rows)))
    }

    /// Writes `data` only if `column` holds `expected` or, for None, is absent or empty. Returns
    /// whether it did.
    #[pyo3(signature = (row, column, expected, data, timestamp=None, *, ttl_ms=None))]
    fn check_and_put(
        &self,
        row: Object<'_, '_>,
        column: Object<'_, '_>,
        expected: Object<'_, '_>,
        data: Object<'_, '_>,
        timestamp: Option<i64>,
        ttl_ms: Option<i64>,
    ) -> Result<bool> {
        let outcome = apply(&self.table, row, |row| {
            row.check(change::compare(column, "=", expected)?);
            change::stamp(row, timestamp, ttl_ms)?;
            change::put(row, data)
        });
        Ok(outcome?.applied())
    }

    /// Changes one row, all or nothing, and returns False if the check failed.
    ///
    /// Deletes apply first, then puts, increments and appends.
    ///
    /// delete: columns and families, or True for the whole row.
    /// delete_versions: (column, timestamp) pairs; see `delete_version`.
    /// check: (column, value) as in `check_and_put`; (column, op, value), which passes if
    ///     `stored op value` holds bytewise; or a filter, which passes if it leaves any cell.
    /// check_time_range: the check sees only cells in this (min, max).
    #[pyo3(signature = (
        row, *, put=None, delete=None, delete_versions=None, increment=None, append=None,
        check=None, check_time_range=None, timestamp=None, ttl_ms=None, wal=true
    ))]
    fn mutate_row(
        &self,
        row: Object<'_, '_>,
        put: Optional<'_, '_>,
        delete: Optional<'_, '_>,
        delete_versions: Optional<'_, '_>,
        increment: Optional<'_, '_>,
        append: Optional<'_, '_>,
        check: Optional<'_, '_>,
        check_time_range: Optional<'_, '_>,
        timestamp: Option<i64>,
        ttl_ms: Option<i64>,
        #[pyo3(from_py_with = truthy)] wal: bool,
    ) -> Result<bool> {
        let outcome = apply(self.writer(wal), row, |row| {
            change::stamp(row, timestamp, ttl_ms)?;
            change::require(row, check, check_time_range)?;
            match delete.map(|delete| delete.cast::<PyBool>().map(|flag| flag.is_true())) {
                None | Some(Ok(false)) => {}
                Some(Ok(true)) => row.delete_row()?,
                Some(Err(_)) => change::delete(row, delete)?,
            }
            delete_versions.map(|versions| change::delete_versions(row, versions)).transpose()?;
            put.map(|cells| change::put(row, cells)).transpose()?;
            increment.map(|amounts| change::increment(row, amounts)).transpose()?;
            append.map_or(Ok(()), |cells| change::append(row, cells))
        });
        Ok(outcome?.applied())
    }
}
