//! Turns rows into dicts. This is most of what a read costs, so it allocates only the results.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use widerow::{Cell, RowBatch};

use crate::error::Result;
use crate::names::Names;

/// A batch that grew past this is freed, not kept for the thread's next read.
pub const MAX_SPARE_BYTES: usize = 4 << 20;

thread_local! {
    static SPARE: std::cell::Cell<Option<Box<Scratch>>> = const { std::cell::Cell::new(None) };
}

/// What a thread reuses from read to read.
#[derive(Default)]
pub struct Scratch {
    pub rows: RowBatch,
    pub names: Names,
}

/// Lends the thread's scratch. A finalizer that reads in the middle of a read gets a new one.
#[inline]
pub fn with_scratch<T>(work: impl FnOnce(&mut Scratch) -> T) -> T {
    let mut scratch = SPARE.take().unwrap_or_else(new_scratch);
    let result = work(&mut scratch);
    if scratch.rows.size() > MAX_SPARE_BYTES {
        scratch.rows = RowBatch::new();
    }
    SPARE.set(Some(scratch));
    result
}

#[cold]
#[inline(never)]
fn new_scratch() -> Box<Scratch> {
    Box::default()
}

/// What a row's dict holds for each column.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// `(value, timestamp)` in place of each value.
    pub timestamps: bool,
    /// A list, newest first, in place of one value.
    pub versions: bool,
}

impl Layout {
    #[inline]
    pub fn dict<'a, 'py>(
        self,
        py: Python<'py>,
        names: &mut Names,
        cells: impl Iterator<Item = Cell<'a>>,
    ) -> Result<Bound<'py, PyDict>> {
        let dict = PyDict::new(py);
        if self.versions {
            self.add_versions(&dict, names, cells)?;
        } else {
            for cell in cells {
                let value = self.value(py, cell)?;
                names.with(py, cell.column(), |name| dict.set_item(name, &value))?;
            }
        }
        Ok(dict)
    }

    /// `(key, dict)`.
    #[inline]
    pub fn pair<'a, 'py>(
        self,
        py: Python<'py>,
        names: &mut Names,
        key: &[u8],
        cells: impl Iterator<Item = Cell<'a>>,
    ) -> Result<Bound<'py, PyTuple>> {
        Ok((PyBytes::new(py, key), self.dict(py, names, cells)?).into_pyobject(py)?)
    }

    #[inline]
    pub fn value<'py>(self, py: Python<'py>, cell: Cell<'_>) -> Result<Bound<'py, PyAny>> {
        let value = PyBytes::new(py, cell.value());
        Ok(match self.timestamps {
            true => (value, cell.timestamp()).into_pyobject(py)?.into_any(),
            false => value.into_any(),
        })
    }

    fn add_versions<'a>(
        self,
        dict: &Bound<'_, PyDict>,
        names: &mut Names,
        cells: impl Iterator<Item = Cell<'a>>,
    ) -> Result<()> {
        let py = dict.py();
        let mut cells = cells.peekable();
        while let Some(column) = cells.peek().map(Cell::column) {
            let versions = PyList::empty(py);
            while let Some(cell) = cells.next_if(|cell| cell.column() == column) {
                versions.append(self.value(py, cell)?)?;
            }
            names.with(py, column, |name| dict.set_item(name, versions))?;
        }
        Ok(())
    }
}

/// The cells of a batch's only row.
#[inline]
pub fn only_row(rows: &RowBatch) -> impl Iterator<Item = Cell<'_>> {
    rows.get(0).into_iter().flat_map(|row| row.cells())
}
