//! Compares a table with its copy, cell by cell.

use std::cmp::Ordering;
use std::fmt;

use super::{CopyProgress, TableCopy, cells, every_version};
use crate::{Cell, Escaped, Result, Row, TableSchema};

const MOST_EXAMPLES: usize = 10;
const REPORT_EVERY: u64 = 1000;

/// What a comparison found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verification {
    /// The source's rows and cells.
    pub compared: CopyProgress,
    /// How many differences there are.
    pub differences: u64,
    /// The first few.
    pub examples: Vec<Difference>,
}

/// One way in which a copy differs from its source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Difference {
    /// The families differ in name, versions kept or time to live.
    Families,
    /// The row with this key is only in the source.
    Missing(Vec<u8>),
    /// The row with this key is only in the destination.
    Extra(Vec<u8>),
    /// The row with this key has other cells.
    Changed(Vec<u8>),
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Difference::Families => f.write_str("the families differ in name, versions or TTL"),
            Difference::Missing(key) => write!(f, "row {} is only in the source", Escaped(key)),
            Difference::Extra(key) => write!(f, "row {} is only in the destination", Escaped(key)),
            Difference::Changed(key) => write!(f, "row {} has other cells", Escaped(key)),
        }
    }
}

impl Verification {
    /// Whether there is no difference.
    pub fn is_equal(&self) -> bool {
        self.differences == 0
    }

    fn add(&mut self, difference: Difference) {
        self.differences += 1;
        if self.examples.len() < MOST_EXAMPLES {
            self.examples.push(difference);
        }
    }
}

impl TableCopy {
    /// Reads both tables and compares them. Where one is in HBase, it leaves out cell TTLs, and
    /// the versions that share a timestamp with a later one.
    pub fn verify(&self, mut report: impl FnMut(&CopyProgress)) -> Result<Verification> {
        let with_hbase = self.source.connection().is_hbase() || self.destination().is_hbase();
        let mut found = Verification::default();
        found.compared.total_rows = self.total_rows(&[])?;
        if !families(&self.source.describe()?.schema)
            .eq(families(&self.destination.describe()?.schema))
        {
            found.add(Difference::Families);
        }
        let mut originals = self.source.scan(every_version(&[]))?;
        let mut copies = self.destination.scan(every_version(&[]))?;
        let (mut original, mut copy) = (originals.next_row()?, copies.next_row()?);
        loop {
            let order = match (original, copy) {
                (None, None) => return Ok(found),
                (Some(original), Some(copy)) => original.key().cmp(copy.key()),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            match (original.filter(|_| order.is_le()), copy.filter(|_| order.is_ge())) {
                (Some(row), None) => found.add(Difference::Missing(row.key().to_vec())),
                (None, Some(row)) => found.add(Difference::Extra(row.key().to_vec())),
                (Some(row), Some(copy))
                    if !contents(row, with_hbase).eq(contents(copy, with_hbase)) =>
                {
                    found.add(Difference::Changed(row.key().to_vec()));
                }
                _ => {}
            }
            if order.is_le() {
                found.compared.rows += 1;
                found.compared.cells += original.map_or(0, |row| row.len() as u64);
                if found.compared.rows % REPORT_EVERY == 0 {
                    report(&found.compared);
                }
                original = originals.next_row()?;
            }
            if order.is_ge() {
                copy = copies.next_row()?;
            }
        }
    }
}

fn families(schema: &TableSchema) -> impl Iterator<Item = (&[u8], u32, u32, Option<u32>)> {
    let families = schema.families.iter();
    families.map(|family| {
        (&family.name[..], family.max_versions, family.min_versions, family.time_to_live)
    })
}

fn contents<'a>(
    row: Row<'a>,
    with_hbase: bool,
) -> impl Iterator<Item = (&'a [u8], i64, &'a [u8], Option<u64>)> {
    let content = move |cell: Cell<'a>| {
        (cell.column(), cell.timestamp(), cell.value(), cell.ttl().filter(|_| !with_hbase))
    };
    cells(row, with_hbase).map(content)
}
