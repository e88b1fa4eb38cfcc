//! `widerow.Table`'s secondary indexes.

use pyo3::prelude::*;
use widerow::{IndexValues, RowRange};

use super::Table;
use crate::error::Result;
use crate::gil::{self, slow_call};
use crate::info::{self, Dict};
use crate::input::{Object, Optional, bytes, owned_bytes, truthy};
use crate::output::Layout;
use crate::progress;
use crate::query::scan_keywords;
use crate::scanner::Scanner;

#[pymethods]
impl Table {
    /// Indexes a column for `lookup`, and returns once the existing rows are covered.
    ///
    /// Reads and writes go on meanwhile, and repeating a call is harmless.
    /// progress: called now and then with the bytes done and the bytes in all.
    #[pyo3(signature = (name, column, *, progress=None))]
    fn create_index(
        &self,
        name: &str,
        column: Object<'_, '_>,
        progress: Option<Py<PyAny>>,
    ) -> Result<()> {
        let (py, column) = (column.py(), bytes(column, "a column")?);
        progress::reporting(py, progress, |cancel, report| {
            let table = self.table.with_cancel(cancel);
            table.create_index(name, &column, |step| report(step.done, step.total))
        })
    }

    /// Removes an index.
    fn drop_index(&self, py: Python<'_>, name: &str) -> Result<()> {
        slow_call(py, || self.table.drop_index(name))
    }

    /// The indexes, as {name: column}.
    fn indexes<'py>(&self, py: Python<'py>) -> Result<Dict<'py>> {
        Ok(info::indexes(py, &gil::call(py, || self.table.describe())?)?)
    }

    /// Iterates, in key order, over the rows whose newest value in an indexed column is `value`.
    ///
    /// prefix: values that begin with this.
    /// start, stop: values from `start` up to, but not including, `stop`.
    /// options: those of `scan`, such as columns, filter, row_prefix, reverse, after and limit.
    #[pyo3(signature = (
        index, value=None, *, prefix=None, start=None, stop=None, include_timestamp=false, **options
    ))]
    fn lookup<'py>(
        this: &Bound<'py, Self>,
        index: &str,
        value: Optional<'_, 'py>,
        prefix: Optional<'_, 'py>,
        start: Optional<'_, 'py>,
        stop: Optional<'_, 'py>,
        #[pyo3(from_py_with = truthy)] include_timestamp: bool,
        options: Option<&Dict<'py>>,
    ) -> Result<Scanner> {
        let bound = |given, what| owned_bytes(given, what).map(Option::unwrap_or_default);
        let values = IndexValues {
            value: owned_bytes(value, "the value")?,
            prefix: bound(prefix, "prefix")?,
            range: RowRange::new(bound(start, "start")?, bound(stop, "stop")?),
        };
        let (mut scan, versions) = scan_keywords(options)?;
        scan.lookup = Some(values.in_index(index));
        let table = &this.get().table;
        let scanner = gil::call(this.py(), || table.scan(scan.clone()))?;
        let layout = Layout { timestamps: include_timestamp, versions };
        Ok(Scanner::new(scanner, this, layout, None, None))
    }
}
