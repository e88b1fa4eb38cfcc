//! One open scan, fetched as a number of results at a time.

use std::mem;

use widerow_core::limits::MAX_REQUEST;
use widerow_core::{Call, Error, Filter, Result, RowBatch, RowStream, Scan, Store, TableName};

use super::results::{Shape, begin_list};
use super::session::Session;
use crate::wire::Writer;

/// A scan and its position.
pub(super) struct Scanner {
    table: TableName,
    source: Source,
    shape: Shape,
    /// The most cells in one result.
    batch_size: usize,
    /// Rows taken from the source and not yet wholly sent, and how far sending them has got.
    held: RowBatch,
    next_row: usize,
    next_cell: usize,
}

enum Source {
    Open(Box<dyn RowStream>),
    /// It has let go of its view. This is what remains to be read.
    Parked(Box<Scan>),
    Finished,
}

impl Scanner {
    pub fn open(
        session: &mut Session,
        table: &[u8],
        scan: Scan,
        shape: Shape,
        batch_size: Option<usize>,
    ) -> Result<Scanner> {
        if batch_size.is_some() && scan.query.filter.as_ref().is_some_and(judges_whole_rows) {
            return Err(Error::invalid(
                "IncompatibleFilterException: the filter judges whole rows, so the scan cannot \
                 cut them by batchSize; leave batchSize unset",
            ));
        }
        let table = session.table(table)?;
        Ok(Scanner {
            source: Source::Open(session.shared.store.scan(&session.call, &table, scan)?),
            table,
            shape,
            batch_size: batch_size.unwrap_or(usize::MAX),
            held: RowBatch::new(),
            next_row: 0,
            next_cell: 0,
        })
    }

    /// Lets go of the store's view. The next fetch goes on after the last row read.
    pub fn park(&mut self) {
        if let Source::Open(stream) = &self.source {
            let rest = stream.remainder().map(Box::new);
            self.source = rest.map_or(Source::Finished, Source::Parked);
        }
    }

    /// Writes the next `wanted` results as the method's result, or fewer if the scan ends or they
    /// pass 256 MiB. After an error the scanner has lost no row.
    pub fn fetch(&mut self, session: &mut Session, wanted: i32, reply: &mut Writer) -> Result<()> {
        let wanted = usize::try_from(wanted).map_err(|_| {
            Error::invalid(format!("cannot fetch {wanted} rows; ask for 0 or more"))
        })?;
        let rows = &mut session.rows;
        rows.clear();
        if !self.held.is_empty() {
            *rows = mem::take(&mut self.held);
        }
        let gathered = self.gather(&*session.shared.store, &session.call, wanted, rows);
        let sent = gathered.map(|count| self.send(rows, count, reply));
        if self.next_row < rows.len() {
            self.held = mem::take(rows);
        } else {
            self.next_row = 0;
        }
        sent
    }

    /// Reads until `rows` holds `wanted` unsent results, and returns how many to send.
    fn gather(
        &mut self,
        store: &dyn Store,
        call: &Call,
        wanted: usize,
        rows: &mut RowBatch,
    ) -> Result<usize> {
        let (mut count, mut counted_rows) = (0, 0);
        while count < wanted {
            if let Some(row) = rows.get(self.next_row + counted_rows) {
                let sent_cells = if counted_rows == 0 { self.next_cell } else { 0 };
                count += (row.len() - sent_cells).div_ceil(self.batch_size);
                counted_rows += 1;
                continue;
            }
            if self.next_row > 0 {
                let all = mem::take(rows);
                all.iter().skip(mem::take(&mut self.next_row)).for_each(|row| rows.push_copy(row));
            }
            match &mut self.source {
                Source::Finished => break,
                _ if rows.size() > MAX_REQUEST => break,
                Source::Parked(rest) => {
                    self.source = Source::Open(store.scan(call, &self.table, Scan::clone(rest))?);
                }
                Source::Open(stream) => {
                    call.check_cancelled()?;
                    if !stream.next_page(call, wanted - count, rows)? {
                        self.source = Source::Finished;
                    }
                }
            }
        }
        Ok(count.min(wanted))
    }

    fn send(&mut self, rows: &RowBatch, mut count: usize, reply: &mut Writer) {
        begin_list(reply, 0, count);
        while let Some(row) = rows.get(self.next_row) {
            let mut cells = row.cells().skip(self.next_cell);
            while cells.len() > 0 {
                if count == 0 {
                    self.next_cell = row.len() - cells.len();
                    return;
                }
                let partial = cells.len() > self.batch_size;
                self.shape.write(
                    reply,
                    Some(row.key()),
                    cells.by_ref().take(self.batch_size),
                    partial,
                );
                count -= 1;
            }
            (self.next_row, self.next_cell) = (self.next_row + 1, 0);
        }
    }
}

fn judges_whole_rows(filter: &Filter) -> bool {
    match filter {
        Filter::And(list) | Filter::Or(list) => list.iter().any(judges_whole_rows),
        Filter::Page(_)
        | Filter::RandomRow(_)
        | Filter::SingleColumnValue(_)
        | Filter::SingleColumnValueExclude(_)
        | Filter::DependentColumn { .. }
        | Filter::Skip(_)
        | Filter::While(_) => true,
        _ => false,
    }
}
