//! Copies tables between any two targets: schema, regions, every version, timestamps and cell TTLs.
//!
//! A table that is being copied carries an attribute that names its source, and its rows arrive in
//! key order. So the destination itself says what is unfinished and where to go on.

mod plan;
mod rows;
mod verify;

use crate::{Cell, Connection, Query, Row, ScanOptions, Table, TableName, TableSchema};
pub use verify::{Difference, Verification};

/// The attribute of a table whose copy is unfinished. Its value is the source.
const UNFINISHED: &str = "widerow.copying_from";

/// What to copy.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CopyOptions {
    /// The tables; empty for all.
    pub tables: Vec<TableName>,
    /// Go on with tables whose copy was interrupted, and leave other existing tables as they are.
    /// Without this, an existing table is an error.
    pub resume: bool,
    /// Leave out settings that the destination lacks. Without this, they are an error.
    pub drop_unsupported: bool,
}

/// A copy that has been checked and has written nothing yet.
///
/// ```
/// use widerow::{CopyOptions, CopyPlan, TableSpec};
///
/// let (source, destination) = (widerow::connect("memory:")?, widerow::connect("memory:")?);
/// source.create_table("pets", TableSpec::new().family("p", &[]))?.put("rex", [("p:age", "3")])?;
///
/// for table in CopyPlan::new(&source, &destination, &CopyOptions::default())?.tables {
///     assert_eq!(table.run(|_| {})?.rows, 1);
///     assert!(table.verify(|_| {})?.is_equal());
/// }
/// # Ok::<(), widerow::Error>(())
/// ```
pub struct CopyPlan {
    /// The tables, to be run one by one.
    pub tables: Vec<TableCopy>,
    /// What the copy will leave out.
    pub warnings: Vec<String>,
}

/// One table's part of a [`CopyPlan`].
pub struct TableCopy {
    source: Table,
    destination: Table,
    /// The schema that the destination ends with.
    schema: TableSchema,
    start: CopyStart,
}

/// What the destination holds of a table before the copy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CopyStart {
    /// Nothing.
    Absent,
    /// An unfinished copy from the same source.
    Unfinished,
    /// A table of that name, which is left as it is.
    Present,
}

/// How far a copy or a verification has got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CopyProgress {
    /// Rows done.
    pub rows: u64,
    /// The rows there are to do, unless counting them would take as long as doing them.
    pub total_rows: Option<u64>,
    /// Cells done.
    pub cells: u64,
    /// Versions left out because HBase holds only one for each timestamp: the latest written.
    pub equal_timestamps: u64,
}

impl TableCopy {
    /// The table's name.
    pub fn name(&self) -> &TableName {
        self.source.name()
    }

    /// What the destination held when the plan was made.
    pub fn start(&self) -> CopyStart {
        self.start
    }

    /// Once it has run: whether the destination lacked a family's codec, and stores it uncompressed.
    pub fn lost_compression(&self) -> crate::Result<bool> {
        let copied = self.destination.describe()?.schema.families;
        Ok(copied.iter().zip(&self.schema.families).any(|(a, b)| a.compression != b.compression))
    }

    fn destination(&self) -> &Connection {
        self.destination.connection()
    }

    fn total_rows(&self, start: &[u8]) -> crate::Result<Option<u64>> {
        let count = || {
            self.source.count(ScanOptions { query: uncached(), ..ScanOptions::range(start, "") })
        };
        (!self.source.connection().is_hbase()).then(count).transpose()
    }
}

fn uncached() -> Query {
    Query { cache_blocks: false, ..Query::default() }
}

fn every_version(start: &[u8]) -> ScanOptions {
    let query = Query { versions: Query::ALL_VERSIONS, ..uncached() };
    ScanOptions { query, ..ScanOptions::range(start, "") }
}

/// A row's cells, or for HBase only those that it can hold.
fn cells<'a>(row: Row<'a>, for_hbase: bool) -> impl Iterator<Item = Cell<'a>> {
    let mut previous = None;
    row.cells().filter(move |cell| {
        let place = (cell.timestamp(), cell.column());
        !for_hbase || previous.replace(place) != Some(place)
    })
}
