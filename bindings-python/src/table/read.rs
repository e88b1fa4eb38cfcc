//! `widerow.Table`'s reads.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use widerow::{Query, ScanOptions};

use super::Table;
use crate::error::Result;
use crate::gil::{self, slow_call};
use crate::info::Dict;
use crate::input::{self, Object, Optional, at_least, bytes, owned_bytes, truthy};
use crate::output::{Layout, Scratch, only_row, with_scratch};
use crate::query::{self, CellArguments, RowArguments};
use crate::scanner::Scanner;

impl Table {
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
        #[pyo3(from_py_with = truthy)] include_timestamp: bool,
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
                None => Ok(PyDict::new(py)),
            }
        })
    }

    /// Several rows as [(key, {column: value})], in the order asked. Absent rows are left out.
    ///
    /// As in happybase, asking for no rows gives an empty dict.
    #[pyo3(signature = (
        rows, columns=None, timestamp=None, include_timestamp=false, *,
        filter=None, versions=None, time_range=None, column_after=None, column_limit=None
    ))]
    fn rows<'py>(
        &self,
        rows: Object<'_, 'py>,
        columns: Optional<'_, 'py>,
        timestamp: Option<i64>,
        #[pyo3(from_py_with = truthy)] include_timestamp: bool,
        filter: Optional<'_, 'py>,
        versions: Option<i64>,
        time_range: Optional<'_, 'py>,
        column_after: Optional<'_, 'py>,
        column_limit: Option<i64>,
    ) -> Result<Bound<'py, PyAny>> {
        #[rustfmt::skip]
        let cells = CellArguments { columns, timestamp, filter, versions, time_range, column_after, column_limit };
        let layout = Layout { timestamps: include_timestamp, versions: versions.is_some() };
        let py = rows.py();
        // Owned references, since another thread may change the list while the GIL is released.
        let objects = input::list(rows, "rows", Ok)?;
        if objects.is_empty() {
            return Ok(PyDict::new(py).into_any());
        }
        let keys = objects.iter().map(|key| bytes(key, "a row key")).collect::<Result<Vec<_>>>()?;
        let keys: Vec<&[u8]> = keys.iter().map(AsRef::as_ref).collect();
        self.get(py, &keys, &cells.query()?, |Scratch { rows, names }| {
            let found = PyList::empty(py);
            for row in rows.iter().filter(|row| !row.is_empty()) {
                found.append(layout.pair(py, names, row.key(), row.cells())?)?;
            }
            Ok(found.into_any())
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
        #[pyo3(from_py_with = truthy)] include_timestamp: bool,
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
        #[pyo3(from_py_with = truthy)] include_timestamp: bool,
        batch_size: Option<i64>,
        scan_batching: Option<i64>,
        limit: Option<i64>,
        #[pyo3(from_py_with = truthy)] sorted_columns: bool,
        #[pyo3(from_py_with = truthy)] reverse: bool,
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
        let _ = sorted_columns;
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
}
