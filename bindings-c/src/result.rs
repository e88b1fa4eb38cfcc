//! Rows as C sees them, and the reusable memory that they and other answers point into.

use std::any::Any;

use widerow::{Cell, Column, Error, Query, Row, RowBatch};

use crate::arguments::{array, widerow_bytes};
use crate::status::{creating, free, returning, widerow_status};

/// One version of one column.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct widerow_cell {
    /// "family:qualifier".
    column: widerow_bytes,
    value: widerow_bytes,
    /// By convention, milliseconds since 1970.
    timestamp: i64,
}

/// A row's cells, by family, then qualifier, then newest first. An absent row has no cells.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct widerow_row {
    key: widerow_bytes,
    cells: *const widerow_cell,
    cell_count: usize,
}

/// The memory that answers are lent from. Keep one for each thread, and reads allocate nothing.
#[derive(Default)]
pub struct widerow_result {
    /// Filled in turn, because a call's key may be a value that the call before it returned.
    pub(crate) pages: Pages,
    pub(crate) cells: Cells,
    /// For `widerow_get_cell`.
    pub(crate) query: Query,
    /// What the latest answer other than rows points into.
    pub(crate) kept: Vec<Box<dyn Any>>,
}

#[derive(Default)]
pub(crate) struct Pages([RowBatch; 2], bool);

impl Pages {
    /// The page that the latest answer does not point into.
    #[inline]
    pub(crate) fn turn(&mut self) -> &mut RowBatch {
        self.1 = !self.1;
        &mut self.0[usize::from(self.1)]
    }
}

/// The array behind the rows that were lent last.
#[derive(Default)]
pub(crate) struct Cells(Vec<widerow_cell>);

impl Cells {
    #[inline]
    pub(crate) fn lend(&mut self, row: Option<Row<'_>>) -> widerow_row {
        self.0.clear();
        row.map_or_else(widerow_row::default, |row| self.push(row))
    }

    pub(crate) fn lend_all(&mut self, page: &RowBatch, out: &mut [widerow_row]) {
        self.0.clear();
        // The array must not move once the first row points into it.
        self.0.reserve(page.iter().map(|row| row.len()).sum());
        page.iter().zip(out).for_each(|(row, out)| *out = self.push(row));
    }

    #[inline]
    fn push(&mut self, row: Row<'_>) -> widerow_row {
        let first = self.0.len();
        self.0.extend(row.cells().map(widerow_cell::lend));
        let cells = self.0.as_ptr().wrapping_add(first);
        widerow_row { key: widerow_bytes::lend(row.key()), cells, cell_count: row.len() }
    }
}

impl widerow_cell {
    #[inline]
    pub(crate) fn lend(cell: Cell<'_>) -> Self {
        widerow_cell {
            column: widerow_bytes::lend(cell.column()),
            value: widerow_bytes::lend(cell.value()),
            timestamp: cell.timestamp(),
        }
    }
}

/// Makes an empty result. It serves any table of any connection.
/// Caller frees. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_result_new(out: Option<&mut *mut widerow_result>) -> widerow_status {
    creating(out, || Ok(widerow_result::default()))
}

/// Frees the result, and all that it has lent.
/// Takes `result`. Exclusive on `result`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_result_free(result: Option<Box<widerow_result>>) {
    free(result);
}

/// The newest cell of the column "family:qualifier", by binary search; NULL if there is none.
/// Lent by whatever lent `row`. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_row_find(
    row: Option<&widerow_row>,
    column: widerow_bytes,
) -> Option<&widerow_cell> {
    fn name(cell: &widerow_cell) -> (&[u8], Option<&[u8]>) {
        Column::split(cell.column.get("column").unwrap_or_default())
    }
    let cells = unsafe { array(row?.cells, row?.cell_count, "cells") }.ok()?;
    let wanted = Column::split(column.get("column").ok()?);
    cells.get(cells.partition_point(|cell| name(cell) < wanted)).filter(|cell| name(cell) == wanted)
}

/// Reads a cell's value as a counter: eight bytes, big-endian.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_decode_counter(
    value: widerow_bytes,
    out: Option<&mut i64>,
) -> widerow_status {
    returning(out, || {
        let bytes = value.get("value")?;
        let wrong_size = |_| Error::invalid(format!("a counter is 8 bytes, not {}", bytes.len()));
        bytes.try_into().map(i64::from_be_bytes).map_err(wrong_size)
    })
}
