//! `widerow.Scanner`.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use widerow::RowBatch;

use crate::error::Result;
use crate::gil;
use crate::output::{Layout, MAX_SPARE_BYTES, with_scratch};
use crate::table::Table;

/// An iterator over (key, {column: value}), for one thread at a time.
///
/// It holds its view of the table until it ends, is closed or is dropped. After an error or
/// Ctrl-C it can be iterated further, and misses no row.
#[pyclass(module = "widerow")]
pub struct Scanner {
    /// Never locked: the mutex only makes the class `Sync`.
    scanner: Mutex<widerow::Scanner>,
    page: RowBatch,
    position: usize,
    layout: Layout,
    pieces: Option<Pieces>,
    _table: Py<Table>,
}

/// happybase's `scan_batching`: rows go out in pieces, and the limit counts those.
struct Pieces {
    cells: usize,
    /// The cells of the current row that have gone out.
    offset: usize,
    left: u64,
}

impl Scanner {
    pub fn new(
        scanner: widerow::Scanner,
        table: &Bound<'_, Table>,
        layout: Layout,
        piece_cells: Option<usize>,
        limit: Option<u64>,
    ) -> Scanner {
        let left = limit.unwrap_or(u64::MAX);
        Scanner {
            scanner: Mutex::new(scanner),
            page: RowBatch::new(),
            position: 0,
            layout,
            pieces: piece_cells.map(|cells| Pieces { cells, offset: 0, left }),
            _table: table.clone().unbind(),
        }
    }

    /// Replaces the page, which is empty at the end. Its memory is the thread's in between scans.
    fn fetch(&mut self, py: Python<'_>) -> Result<()> {
        // `list(scanner)` runs no bytecode, so nothing else would notice Ctrl-C.
        py.check_signals()?;
        if self.page.is_empty() {
            self.trade_page();
        } else if self.page.size() > MAX_SPARE_BYTES {
            self.page = RowBatch::new();
        }
        self.position = 0;
        let scanner = self.scanner.get_mut().unwrap_or_else(PoisonError::into_inner);
        let page = &mut self.page;
        if !gil::call(py, || scanner.next_page(page))? {
            self.trade_page();
        }
        Ok(())
    }

    fn trade_page(&mut self) {
        with_scratch(|scratch| std::mem::swap(&mut scratch.rows, &mut self.page));
        self.page.clear();
    }
}

#[pymethods]
impl Scanner {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyTuple>>> {
        if self.position == self.page.len() {
            self.fetch(py)?;
        }
        let Some(row) = self.page.get(self.position) else { return Ok(None) };
        let layout = self.layout;
        let Some(pieces) = &mut self.pieces else {
            self.position += 1;
            return with_scratch(|it| layout.pair(py, &mut it.names, row.key(), row.cells()))
                .map(Some);
        };
        let end = pieces.offset.saturating_add(pieces.cells).min(row.len());
        let cells = row.cells().skip(pieces.offset).take(pieces.cells);
        let piece = with_scratch(|it| layout.pair(py, &mut it.names, row.key(), cells))?;
        pieces.offset = end % row.len().max(1);
        self.position += usize::from(pieces.offset == 0);
        pieces.left -= 1;
        if pieces.left == 0 {
            self.close(py);
        }
        Ok(Some(piece))
    }

    /// What is left of the page, or else the next one; for `widerow.aio`. Empty at the end.
    fn _page<'py>(&mut self, py: Python<'py>) -> Result<Vec<Bound<'py, PyTuple>>> {
        let mut rows = Vec::from_iter(self.__next__(py)?);
        while self.position < self.page.len() {
            rows.extend(self.__next__(py)?);
        }
        Ok(rows)
    }

    /// Ends the scan early, and lets go of its view of the table.
    fn close(&mut self, py: Python<'_>) {
        self.page.clear();
        self.position = 0;
        let scanner = self.scanner.get_mut().unwrap_or_else(PoisonError::into_inner);
        gil::cleanup(py, || scanner.close());
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&mut self, py: Python<'_>, _exception: &Bound<'_, PyTuple>) {
        self.close(py);
    }
}

impl Drop for Scanner {
    /// Letting go of a view may delete files or talk to a server.
    fn drop(&mut self) {
        Python::attach(|py| self.close(py));
    }
}
