//! Creates the table and moves its rows.

use super::{CopyProgress, CopyStart, TableCopy, UNFINISHED, cells, every_version, uncached};
use crate::{
    Cell, Durability, ErrorKind, Mutations, Op, Query, Result, Row, ScanOptions, SchemaChange,
    Table, TableSchema,
};

/// An interrupted write leaves gaps among at most this many rows.
const WRITE_ROWS: usize = 1000;
/// A write ends at about this size, even within a row.
const WRITE_BYTES: usize = 4 << 20;
const CELL_OVERHEAD: usize = 32;

impl TableCopy {
    /// Copies the table, and calls `report` after each write. It returns when the copy is durable.
    pub fn run(&self, mut report: impl FnMut(&CopyProgress)) -> Result<CopyProgress> {
        let (first, last_written) = match self.start {
            CopyStart::Present => return Ok(CopyProgress::default()),
            CopyStart::Unfinished => self.rows_in_doubt()?,
            CopyStart::Absent => self.create().map(|()| Default::default())?,
        };
        let mut writer = Writer {
            // The alter that ends the copy syncs all of it.
            table: self.destination.with_durability(Durability::Process),
            to_hbase: self.destination().is_hbase(),
            waiting: Mutations::new(),
            progress: CopyProgress {
                total_rows: self.total_rows(&first)?,
                ..CopyProgress::default()
            },
            report: &mut report,
        };
        let mut scanner = self.source.scan(every_version(&first))?;
        while let Some(row) = scanner.next_row()? {
            writer.add(row, row.key() <= last_written.as_slice())?;
        }
        writer.send()?;
        let finish = vec![SchemaChange::ReplaceTable(self.schema.clone())];
        self.destination().admin().alter_table(self.name().clone(), finish)?;
        Ok(writer.progress)
    }

    fn create(&self) -> Result<()> {
        let (source, destination) = (self.source.connection(), self.destination().admin());
        let namespace = self.name().namespace().to_owned();
        if destination
            .describe_namespace(namespace.clone())
            .is_err_and(|error| error.kind() == ErrorKind::NotFound)
        {
            destination.create_namespace(source.admin().describe_namespace(namespace)?)?;
        }
        let mut schema = TableSchema { read_only: false, ..self.schema.clone() };
        schema.attributes.insert(UNFINISHED.to_owned(), source.target().to_string());
        let regions = self.source.regions()?.into_iter().skip(1);
        destination.create_table(schema, regions.map(|region| region.range.start).collect())
    }

    /// The first and last key of the rows that the interrupted write may have left incomplete.
    fn rows_in_doubt(&self) -> Result<(Vec<u8>, Vec<u8>)> {
        let query = Query { existence_only: true, ..uncached() };
        let limit = Some(WRITE_ROWS as u64 + 1);
        let newest = self.destination.scan(ScanOptions {
            reverse: true,
            limit,
            query,
            ..ScanOptions::default()
        })?;
        let keys: Vec<_> = newest.map(|row| Ok(row?.key().to_vec())).collect::<Result<_>>()?;
        let key = |index: usize| keys.get(index).cloned().unwrap_or_default();
        Ok((key(WRITE_ROWS), key(0)))
    }
}

struct Writer<'a> {
    table: Table,
    to_hbase: bool,
    waiting: Mutations,
    progress: CopyProgress,
    report: &'a mut dyn FnMut(&CopyProgress),
}

impl Writer<'_> {
    fn add(&mut self, row: Row<'_>, may_exist: bool) -> Result<()> {
        let mut versions: Vec<_> = cells(row, self.to_hbase).collect();
        self.progress.cells += versions.len() as u64;
        self.progress.equal_timestamps += (row.len() - versions.len()) as u64;
        // Of versions with one timestamp, the one added last comes first.
        versions.chunk_by_mut(|a, b| a.column() == b.column()).for_each(<[_]>::reverse);
        // In HBase a put replaces its like, and a delete would hide it.
        let mut delete = (may_exist && !self.to_hbase).then_some(Op::DeleteRow { up_to: None });
        let mut versions = versions.into_iter().peekable();
        while versions.peek().is_some() {
            if self.waiting.len() >= WRITE_ROWS || self.room() == 0 {
                self.send()?;
            }
            let mut room = self.room();
            self.waiting.row(row.key(), |writer| {
                delete.take().map_or(Ok(()), |delete| writer.op(delete))?;
                while let Some(cell) = versions.next_if(|_| room > 0) {
                    room = room
                        .saturating_sub(cell.column().len() + cell.value().len() + CELL_OVERHEAD);
                    writer.op(add_version(cell))?;
                }
                Ok::<_, crate::Error>(())
            })?;
            if versions.peek().is_some() {
                self.send()?;
            }
        }
        self.progress.rows += 1;
        Ok(())
    }

    fn room(&self) -> usize {
        WRITE_BYTES.saturating_sub(self.waiting.size() + self.waiting.op_count() * CELL_OVERHEAD)
    }

    fn send(&mut self) -> Result<()> {
        if !self.waiting.is_empty() {
            self.table.mutate(&self.waiting)?;
            self.waiting.clear();
        }
        (self.report)(&self.progress);
        Ok(())
    }
}

fn add_version(cell: Cell<'_>) -> Op<&[u8]> {
    let (family, qualifier) = (cell.family(), cell.qualifier());
    Op::AddVersion {
        family,
        qualifier,
        timestamp: cell.timestamp(),
        value: cell.value(),
        ttl: cell.ttl(),
    }
}
