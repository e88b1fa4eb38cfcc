//! `widerow.Batch`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use widerow::RowEdit;

use crate::change;
use crate::error::Result;
use crate::gil;
use crate::input::{Object, bytes};
use crate::table::Table;

/// Changes to many rows, sent together; see `Table.batch`. It is for one thread at a time.
///
/// Changes apply in order. Each row's are atomic; the batch as a whole is not.
#[pyclass(module = "widerow")]
pub struct Batch {
    batch: widerow::Batch,
    wal: bool,
    _table: Py<Table>,
}

impl Batch {
    pub fn new(batch: widerow::Batch, table: &Bound<'_, Table>, wal: bool) -> Batch {
        Batch { batch, wal, _table: table.clone().unbind() }
    }

    #[inline]
    fn add(
        &mut self,
        key: Object<'_, '_>,
        wal: Option<bool>,
        fill: impl FnOnce(&mut RowEdit<'_, '_>) -> Result<()>,
    ) -> Result<()> {
        let durability = change::durability(wal.unwrap_or(self.wal));
        self.batch.add(&bytes(key, "a row key")?, durability, fill)?;
        if self.batch.is_due() { self.send(key.py()) } else { Ok(()) }
    }
}

#[pymethods]
impl Batch {
    /// Adds {column: value} for one row; see `Table.put`.
    #[pyo3(signature = (row, data, wal=None, *, timestamp=None, ttl_ms=None))]
    fn put(
        &mut self,
        row: Object<'_, '_>,
        data: Object<'_, '_>,
        wal: Option<bool>,
        timestamp: Option<i64>,
        ttl_ms: Option<i64>,
    ) -> Result<()> {
        self.add(row, wal, |row| {
            change::stamp(row, timestamp, ttl_ms)?;
            change::put(row, data)
        })
    }

    /// Adds a delete of a row, or of only these columns and families; see `Table.delete`.
    #[pyo3(signature = (row, columns=None, wal=None, *, timestamp=None))]
    fn delete(
        &mut self,
        row: Object<'_, '_>,
        columns: Option<Object<'_, '_>>,
        wal: Option<bool>,
        timestamp: Option<i64>,
    ) -> Result<()> {
        self.add(row, wal, |row| {
            change::stamp(row, timestamp, None)?;
            change::delete(row, columns)
        })
    }

    /// Adds a delete of one version; see `Table.delete_version`.
    #[pyo3(signature = (row, column, timestamp=None))]
    fn delete_version(
        &mut self,
        row: Object<'_, '_>,
        column: Object<'_, '_>,
        timestamp: Option<i64>,
    ) -> Result<()> {
        self.add(row, None, |row| Ok(row.delete_version(bytes(column, "a column")?, timestamp)?))
    }

    /// Adds {column: amount} to counters of one row.
    fn increment(&mut self, row: Object<'_, '_>, amounts: Object<'_, '_>) -> Result<()> {
        self.add(row, None, |row| change::increment(row, amounts))
    }

    /// Writes everything that is waiting. Bad input anywhere writes nothing.
    ///
    /// After an error, what is certainly unwritten is still waiting: send again, or `clear`.
    fn send(&mut self, py: Python<'_>) -> Result<()> {
        gil::call(py, || self.batch.send())
    }

    /// Discards everything that is waiting.
    fn clear(&mut self) {
        self.batch.clear();
    }

    /// The number of cells and deletes that are waiting.
    #[getter]
    fn pending(&self) -> usize {
        self.batch.len()
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (kind, *_rest))]
    fn __exit__(&mut self, kind: Object<'_, '_>, _rest: &Bound<'_, PyTuple>) -> Result<()> {
        let failed = !kind.is_none();
        gil::call(kind.py(), || self.batch.finish(failed))
    }
}
