//! A row that outlives the call that read it.

use std::fmt;
use std::sync::Arc;

use crate::{Cell, Row, RowBatch};

/// A row with at least one cell. It shares, and keeps alive, the page it was read in.
#[derive(Clone)]
pub struct OwnedRow {
    page: Arc<RowBatch>,
    index: usize,
}

impl OwnedRow {
    /// The row at `index`, unless there is none or it has no cell.
    pub(crate) fn at(page: &Arc<RowBatch>, index: usize) -> Option<OwnedRow> {
        page.get(index).filter(|row| !row.is_empty())?;
        Some(OwnedRow { page: page.clone(), index })
    }

    /// The borrowed form, with every accessor.
    #[inline]
    pub fn as_row(&self) -> Row<'_> {
        self.page.get(self.index).unwrap_or_else(|| unreachable!("checked in OwnedRow::at"))
    }

    /// The row key.
    #[inline]
    pub fn key(&self) -> &[u8] {
        self.as_row().key()
    }

    /// The cells, by family, then qualifier, then newest first.
    #[inline]
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell<'_>> + DoubleEndedIterator {
        self.as_row().cells()
    }

    /// The newest cell of the column `family:qualifier`.
    pub fn cell(&self, column: impl AsRef<[u8]>) -> Option<Cell<'_>> {
        self.as_row().cell(column)
    }

    /// The newest value of the column `family:qualifier`.
    pub fn value(&self, column: impl AsRef<[u8]>) -> Option<&[u8]> {
        self.as_row().value(column)
    }
}

impl fmt::Debug for OwnedRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_row().fmt(f)
    }
}
