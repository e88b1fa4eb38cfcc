//! A table's reads.

use std::sync::Arc;

use crate::write::counter_column;
use crate::{Column, OwnedRow, Query, Result, RowBatch, ScanOptions, Scanner, Table};

impl Table {
    /// The newest version of each column of a row, or `None` if it has no cell.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Result<Option<OwnedRow>> {
        self.get_with(key, &Query::default())
    }

    /// The cells of a row that `query` selects, or `None` if there are none.
    pub fn get_with(&self, key: impl AsRef<[u8]>, query: &Query) -> Result<Option<OwnedRow>> {
        let mut page = RowBatch::new();
        self.get_into(&[key.as_ref()], query, &mut page)?;
        Ok(OwnedRow::at(&Arc::new(page), 0))
    }

    /// Several rows in one request, in the order of `keys`.
    pub fn get_many(
        &self,
        keys: &[impl AsRef<[u8]>],
        query: &Query,
    ) -> Result<Vec<Option<OwnedRow>>> {
        let keys: Vec<&[u8]> = keys.iter().map(AsRef::as_ref).collect();
        let mut page = RowBatch::new();
        self.get_into(&keys, query, &mut page)?;
        let page = Arc::new(page);
        Ok((0..keys.len()).map(|index| OwnedRow::at(&page, index)).collect())
    }

    /// Replaces the contents of `out` with one row for each key; an absent row has no cells.
    /// With a reused `out`, this allocates nothing.
    #[inline]
    pub fn get_into(&self, keys: &[&[u8]], query: &Query, out: &mut RowBatch) -> Result<()> {
        out.clear();
        let connection = self.connection();
        connection.store().get(connection.call(), self.name(), keys, query, out)
    }

    /// Whether `query` selects any cell of a row. No value is fetched.
    pub fn exists(&self, key: impl AsRef<[u8]>, query: Query) -> Result<bool> {
        Ok(self.get_with(key, &Query { existence_only: true, ..query })?.is_some())
    }

    /// A counter's value, 0 if it is absent. It writes nothing.
    pub fn counter(&self, key: impl AsRef<[u8]>, column: impl AsRef<[u8]>) -> Result<i64> {
        let (family, qualifier) = counter_column(column.as_ref());
        let columns = vec![Column::new(family, Some(qualifier))];
        let row = self.get_with(key, &Query { columns, ..Query::default() })?;
        row.as_ref().and_then(|row| row.cells().next()).map_or(Ok(0), |cell| cell.counter())
    }

    /// Opens a scan of the table as it is now.
    pub fn scan(&self, options: ScanOptions) -> Result<Scanner> {
        Scanner::open(self, options)
    }

    /// Counts, inside the store, the rows that a scan would return.
    pub fn count(&self, options: ScanOptions) -> Result<u64> {
        let connection = self.connection();
        connection.store().count(connection.call(), self.name(), options.into_scan())
    }
}
