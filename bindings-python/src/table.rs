//! `widerow.Table`.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyList};
use widerow::{BatchOptions, Durability, Query, ScanOptions};

use crate::batch::Batch;
use crate::change::{self, apply};
use crate::connection::Connection;
use crate::error::{Result, type_error};
use crate::gil::{self, slow_call};
use crate::info::{self, Dict};
use crate::input::{self, Object, at_least, bytes, owned_bytes};
use crate::output::{Layout, Scratch, only_row, with_scratch};
use crate::query::{self, CellArguments, RowArguments};
use crate::scanner::Scanner;

type Optional<'a, 'py> = Option<Object<'a, 'py>>;

/// A table. Keys, columns and values go in as bytes or str (UTF-8), and come out as bytes.
///
/// Reads share these arguments:
///
/// columns: columns (b"family:qualifier") and whole families (b"family") to read; None for all.
/// timestamp: only cells stamped before this.
/// include_timestamp: give (value, timestamp) in place of each value.
/// filter: a filter from `widerow.filters`, or text in HBase's filter language.
/// versions: give a list of up to this many versions, newest first, in place of each value.
/// time_range: only cells with min <= timestamp < max, as (min, max) or {family: (min, max)}.
/// column_after, column_limit: page through the columns of a row.
#[pyclass(frozen, weakref, module = "widerow")]
pub struct Table {
    table: widerow::Table,
    /// For writes with `wal=False`.
    unsynced: widerow::Table,
    /// The connection it belongs to.
    #[pyo3(get)]
    connection: Py<Connection>,
}

impl Table {
    pub fn new(table: widerow::Table, connection: &Bound<'_, Connection>) -> Table {
        let unsynced = table.with_durability(Durability::Process);
        Table { table, unsynced, connection: connection.clone().unbind() }
    }

    #[inline]
    fn writer(&self, wal: bool) -> &widerow::Table {
        if wal { &self.table } else { &self.unsynced }
    }

    #[inline]
    fn get<T>(
        &self,
        py: Python<'_>,
        keys: &[&[u8]],
        query: &Query,
        convert: impl FnOnce(&mut Scratch) -> Result<T>,
    ) -> Result<T> {
        with_scratch(|scratch| {
            let rows = &mut scratch.rows;
            gil::call(py, || self.table.get_into(keys, query, rows))?;
            convert(scratch)
        })
    }
}

#[pymethods]
impl Table {
    /// One row as {column: value}; empty if it is absent.
    #[pyo3(signature = (
        row, columns=None, timestamp=None, include_timestamp=false, *,
        filter=None, versions=None, time_range=None, column_after=None, column_limit=None
    ))]
    fn row<'py>(
        &self,
        row: Object<'_, 'py>,
        columns: Optional<'_, 'py>,
        timestamp: Option<i64>,
        include_timestamp: bool,
        filter: Optional<'_, 'py>,
        versions: Option<i64>,
        time_range: Optional<'_, 'py>,
        column_after: Optional<'_, 'py>,
        column_limit: Option<i64>,
    ) -> Result<Dict<'py>> {
        #[rustfmt::skip]
        let cells = CellArguments { columns, timestamp, filter, versions, time_range, column_after, column_limit };
        let layout = Layout { timestamps: include_timestamp, versions: versions.is_some() };
        let py = row.py();
        self.get(py, &[&bytes(row, "a row key")?], &cells.query()?, |Scratch { rows, names }| {
            match rows.get(0) {
                Some(row) => layout.dict(py, names, row.cells()),
                None => Ok(pyo3::types::PyDict::new(py)),
            }
        })
    }

    /// Several rows as [(key, {column: value})], in the order asked. Absent rows are left out.
    #[pyo3(signature = (
        rows, columns=None, timestamp=None, include_timestamp=false, *,
        filter=None, versions=None, time_range=None, column_after=None, column_limit=None
    ))]
    fn rows<'py>(
        &self,
        rows: Object<'_, 'py>,
        columns: Optional<'_, 'py>,
        timestamp: Option<i64>,
        include_timestamp: bool,
        filter: Optional<'_, 'py>,
        versions: Option<i64>,
        time_range: Optional<'_, 'py>,
        column_after: Optional<'_, 'py>,
        column_limit: Option<i64>,
    ) -> Result<Bound<'py, PyList>> {
        #[rustfmt::skip]
        let cells = CellArguments { columns, timestamp, filter, versions, time_range, column_after, column_limit };
        let layout = Layout { timestamps: include_timestamp, versions: versions.is_some() };
        let py = rows.py();
        // Owned references, since another thread may change the list while the GIL is released.
        let objects = input::list(rows, "rows", Ok)?;
        let keys = objects.iter().map(|key| bytes(key, "a row key")).collect::<Result<Vec<_>>>()?;
        let keys: Vec<&[u8]> = keys.iter().map(AsRef::as_ref).collect();
        self.get(py, &keys, &cells.query()?, |Scratch { rows, names }| {
            let found = PyList::empty(py);
            for row in rows.iter().filter(|row| !row.is_empty()) {
                found.append(layout.pair(py, names, row.key(), row.cells())?)?;
            }
            Ok(found)
        })
    }

    /// The versions of one column, newest first; all of them unless `versions` says how many.
    #[pyo3(signature = (
        row, column, versions=None, timestamp=None, include_timestamp=false, *, time_range=None
    ))]
    fn cells<'py>(
        &self,
        row: Object<'_, 'py>,
        column: Object<'_, 'py>,
        versions: Option<i64>,
        timestamp: Option<i64>,
        include_timestamp: bool,
        time_range: Optional<'_, 'py>,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let versions = versions.or(Some(Query::ALL_VERSIONS.into()));
        let cells = CellArguments { versions, timestamp, time_range, ..CellArguments::default() };
        let query = Query { columns: vec![query::column(column)?], ..cells.query()? };
        let layout = Layout { timestamps: include_timestamp, versions: false };
        self.get(row.py(), &[&bytes(row, "a row key")?], &query, |scratch| {
            only_row(&scratch.rows).map(|cell| layout.value(row.py(), cell)).collect()
        })
    }

    /// Whether a row has any matching cell. No value is fetched.
    #[pyo3(signature = (row, columns=None, *, filter=None, time_range=None))]
    fn exists<'py>(
        &self,
        row: Object<'_, 'py>,
        columns: Optional<'_, 'py>,
        filter: Optional<'_, 'py>,
        time_range: Optional<'_, 'py>,
    ) -> Result<bool> {
        let query = CellArguments { columns, filter, time_range, ..Default::default() }.query()?;
        let key = bytes(row, "a row key")?;
        gil::call(row.py(), || self.table.exists(&key, query.clone()))
    }

    /// Iterates over (key, {column: value}) in key order, as the table was at this call.
    ///
    /// row_start, row_stop: the first key, and the key that ends the scan and is left out. With
    ///     `reverse`, row_start is the high end.
    /// row_prefix: only keys that begin with this, in either direction.
    /// ranges: only keys in one of these (start, stop) pairs, each from low to high.
    /// after: only rows past this key; give the last key of the page before.
    /// limit: the most rows to return.
    /// batch_size: the most rows to fetch at once. It never changes an answer.
    /// scan_batching: hand out a wide row in pieces of this many cells, each counting as a row.
    /// sorted_columns: has no effect, since columns are always sorted.
    #[pyo3(signature = (
        row_start=None, row_stop=None, row_prefix=None, columns=None, filter=None, timestamp=None,
        include_timestamp=false, batch_size=None, scan_batching=None, limit=None,
        sorted_columns=false, reverse=false, *,
        after=None, ranges=None, versions=None, time_range=None, column_after=None, column_limit=None
    ))]
    fn scan<'py>(
        this: &Bound<'py, Self>,
        row_start: Optional<'_, 'py>,
        row_stop: Optional<'_, 'py>,
        row_prefix: Optional<'_, 'py>,
        columns: Optional<'_, 'py>,
        filter: Optional<'_, 'py>,
        timestamp: Option<i64>,
        include_timestamp: bool,
        batch_size: Option<i64>,
        scan_batching: Option<i64>,
        limit: Option<i64>,
        #[expect(unused_variables, reason = "happybase's argument")] sorted_columns: bool,
        reverse: bool,
        after: Optional<'_, 'py>,
        ranges: Optional<'_, 'py>,
        versions: Option<i64>,
        time_range: Optional<'_, 'py>,
        column_after: Optional<'_, 'py>,
        column_limit: Option<i64>,
    ) -> Result<Scanner> {
        #[rustfmt::skip]
        let cells = CellArguments { columns, timestamp, filter, versions, time_range, column_after, column_limit };
        let options = ScanOptions {
            reverse,
            after: owned_bytes(after, "after")?,
            limit: at_least(1, "limit", limit)?,
            page_size: at_least(1, "batch_size", batch_size)?,
            ..RowArguments { row_start, row_stop, row_prefix, ranges }.options(cells.query()?)?
        };
        let layout = Layout { timestamps: include_timestamp, versions: versions.is_some() };
        let piece_cells = at_least(1, "scan_batching", scan_batching)?;
        let table = &this.get().table;
        let scanner = gil::call(this.py(), || table.scan(options.clone()))?;
        Ok(Scanner::new(scanner, this, layout, piece_cells, options.limit))
    }

    /// Counts, inside the store, the rows that `scan` would return.
    #[pyo3(signature = (
        row_start=None, row_stop=None, row_prefix=None, columns=None, filter=None, *,
        ranges=None, time_range=None
    ))]
    fn count<'py>(
        &self,
        py: Python<'py>,
        row_start: Optional<'_, 'py>,
        row_stop: Optional<'_, 'py>,
        row_prefix: Optional<'_, 'py>,
        columns: Optional<'_, 'py>,
        filter: Optional<'_, 'py>,
        ranges: Optional<'_, 'py>,
        time_range: Optional<'_, 'py>,
    ) -> Result<u64> {
        let query = CellArguments { columns, filter, time_range, ..Default::default() }.query()?;
        let options = RowArguments { row_start, row_stop, row_prefix, ranges }.options(query)?;
        slow_call(py, || self.table.count(options.clone()))
    }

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
        wal: bool,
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
        wal: bool,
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
        wal: bool,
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
        transaction: bool,
        wal: bool,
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
        let counters = pyo3::types::PyDict::new(row.py());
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
        wal: bool,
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

    /// The column families, as {name: settings}.
    fn families<'py>(&self, py: Python<'py>) -> Result<Dict<'py>> {
        Ok(info::families(py, &gil::call(py, || self.table.describe())?)?)
    }

    /// The table's name, state, settings and families.
    fn describe<'py>(&self, py: Python<'py>) -> Result<Dict<'py>> {
        Ok(info::table(py, &gil::call(py, || self.table.describe())?)?)
    }

    /// The regions in key order, each with its keys, sizes and counters.
    fn regions<'py>(&self, py: Python<'py>) -> Result<Vec<Dict<'py>>> {
        let regions = gil::call(py, || self.table.regions())?;
        regions.iter().map(|region| Ok(info::region(py, self.table.name(), region)?)).collect()
    }

    /// Writes the memstores to store files, and returns when that is done.
    fn flush(&self, py: Python<'_>) -> Result<()> {
        slow_call(py, || self.table.flush())
    }

    /// Merges store files, and returns when that is done. A major compaction leaves no dead cell.
    #[pyo3(signature = (major=false))]
    fn compact(&self, py: Python<'_>, major: bool) -> Result<()> {
        slow_call(py, || self.table.compact(major))
    }

    /// Starts a new region at `key`, or with None splits each region at its middle.
    #[pyo3(signature = (key=None))]
    fn split(&self, py: Python<'_>, key: Optional<'_, '_>) -> Result<()> {
        let key = owned_bytes(key, "a row key")?;
        slow_call(py, || self.table.split(key.as_deref()))
    }

    /// Joins the region that starts at `key` to the one before it.
    fn merge(&self, py: Python<'_>, key: Object<'_, '_>) -> Result<()> {
        let key = bytes(key, "a row key")?;
        slow_call(py, || self.table.merge(&key))
    }

    /// The table's name.
    #[getter]
    fn name(&self) -> &[u8] {
        self.table.name().as_str().as_bytes()
    }

    /// A handle whose calls `_cancel` stops, for `widerow.aio`.
    fn _cancellable(&self, py: Python<'_>) -> Table {
        Table::new(self.table.with_cancel(gil::interruptible()), self.connection.bind(py))
    }

    fn _cancel(&self) {
        self.table.connection().call().cancel.iter().for_each(widerow::Cancel::cancel);
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (&Py<Connection>,))> {
        let open = py.import("operator")?.call_method1("methodcaller", ("table", self.name()))?;
        Ok((open, (&self.connection,)))
    }

    fn __repr__(&self) -> String {
        format!("<widerow.Table {} in {}>", self.table.name(), self.table.connection().target())
    }
}
