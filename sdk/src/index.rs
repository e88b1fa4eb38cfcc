//! Secondary indexes.

use crate::{
    Column, ErrorKind, IndexLookup, Progress, Result, RowRange, ScanOptions, SchemaChange, Table,
};

impl Table {
    /// Indexes the column `family:qualifier`, and returns once the existing rows are covered.
    ///
    /// Reads and writes go on meanwhile. If the call is cut short the store finishes by itself.
    /// `progress` is told how far the work has got. Repeating a call is harmless.
    pub fn create_index(
        &self,
        name: &str,
        column: impl AsRef<[u8]>,
        mut progress: impl FnMut(Progress),
    ) -> Result<()> {
        let (admin, column) = (self.connection().admin(), Column::parse(column));
        let change = SchemaChange::AddIndex(name.to_owned(), column.clone());
        if let Err(error) = admin.alter_table(self.name().clone(), vec![change])
            && (error.kind() != ErrorKind::AlreadyExists
                || *self.describe()?.schema.index(name)? != column)
        {
            return Err(error);
        }
        loop {
            let step = admin.build_indexes(self.name().clone())?;
            progress(step);
            if step.done >= step.total {
                return Ok(());
            }
        }
    }

    /// Removes an index.
    pub fn drop_index(&self, name: &str) -> Result<()> {
        let change = SchemaChange::DropIndex(name.to_owned());
        self.connection().admin().alter_table(self.name().clone(), vec![change])
    }
}

/// Which values of an index to look for. Values must satisfy every bound that is given.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct IndexValues {
    /// Exactly this value.
    pub value: Option<Vec<u8>>,
    /// Values that begin with this.
    pub prefix: Vec<u8>,
    /// Values from `start` up to, but not including, `stop`.
    pub range: RowRange,
}

impl IndexValues {
    /// Exactly one value.
    pub fn equal(value: impl AsRef<[u8]>) -> Self {
        IndexValues { value: Some(value.as_ref().to_vec()), ..IndexValues::default() }
    }

    /// What [`ScanOptions::lookup`] holds to look for these values in `index`.
    pub fn in_index(self, index: &str) -> IndexLookup {
        let exact = self.value.as_deref().map_or_else(RowRange::default, RowRange::single);
        let values = self.range.intersect(&RowRange::prefix(&self.prefix)).intersect(&exact);
        IndexLookup { index: index.to_owned(), values }
    }
}

impl ScanOptions {
    /// The rows whose newest value in the indexed column is one of `values`, in key order.
    pub fn lookup(index: &str, values: IndexValues) -> Self {
        ScanOptions { lookup: Some(values.in_index(index)), ..ScanOptions::default() }
    }
}
