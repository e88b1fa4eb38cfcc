//! Fills record batches from a scan, one at a time.

use std::collections::HashMap;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::ArrowScan;
use super::decode::{Decoder, internal};
use crate::{Result, Row, RowBatch, Scanner};

/// A batch ends with the record that takes it past this.
const BATCH_BYTES: usize = 1 << 20;
/// What a value takes besides its bytes, and what a null takes, roughly.
const SLOT_BYTES: usize = 8;
const THE_KEY: &[u8] = b"the key";

/// An open Arrow read. It holds its view of the table until it ends or is dropped.
pub struct ArrowReader {
    plan: ArrowScan,
    scanner: Scanner,
    page: RowBatch,
    /// The first row of `page` that has not been handed out.
    position: usize,
    records: Records,
    /// A failure leaves a record half made, so it is final.
    failure: Result<()>,
}

/// The batch being made.
struct Records {
    decoders: Vec<Decoder>,
    bytes: usize,
    /// Wide form: for each column id of the page that has been met, its field if it has one.
    field_of: Vec<Option<Option<usize>>>,
    /// Long form: the cells of the current row that have been handed out.
    cells_done: usize,
}

impl ArrowReader {
    pub(super) fn new(plan: ArrowScan) -> Result<ArrowReader> {
        let scanner = plan.table.scan(plan.scan.clone())?;
        let decoders = plan.types.iter().map(Decoder::new).collect();
        let records = Records { decoders, bytes: 0, field_of: Vec::new(), cells_done: 0 };
        let page = RowBatch::new();
        Ok(ArrowReader { plan, scanner, page, position: 0, records, failure: Ok(()) })
    }

    /// The next batch, or `None` at the end. After an error it gives that error again.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        self.failure = self.failure.clone().and_then(|()| self.fill());
        self.failure.clone()?;
        if std::mem::take(&mut self.records.bytes) == 0 {
            return Ok(None);
        }
        let arrays =
            self.records.decoders.iter_mut().map(Decoder::finish).collect::<Result<_>>()?;
        RecordBatch::try_new(self.plan.schema(), arrays).map(Some).map_err(internal)
    }

    fn fill(&mut self) -> Result<()> {
        while self.records.bytes < BATCH_BYTES {
            let Some(row) = self.page.get(self.position) else {
                self.position = 0;
                if !self.scanner.next_page(&mut self.page)? {
                    break;
                }
                self.records.field_of.clear();
                self.records.field_of.resize(self.page.column_count(), None);
                continue;
            };
            match &self.plan.fields {
                Some(fields) => self.records.add_row(row, fields)?,
                None => self.records.add_cells(row)?,
            }
            self.position += usize::from(self.records.cells_done == 0);
        }
        Ok(())
    }
}

impl Records {
    #[inline]
    fn add_row(&mut self, row: Row<'_>, fields: &HashMap<Vec<u8>, usize>) -> Result<()> {
        let (key, before, mut filled) = (row.key(), self.decoders[0].len(), 1);
        self.decoders[0].push(key, key, THE_KEY)?;
        self.bytes += key.len() + self.decoders.len() * SLOT_BYTES;
        for cell in row.cells() {
            let Some(known) = self.field_of.get_mut(cell.column_id()) else { continue };
            let field = *known.get_or_insert_with(|| fields.get(cell.column()).copied());
            if let Some(decoder) = field.map(|at| &mut self.decoders[at])
                && decoder.len() == before
            {
                let value = cell.value();
                decoder.push(value, key, cell.column())?;
                self.bytes += value.len();
                filled += 1;
            }
        }
        if filled < self.decoders.len() {
            self.decoders.iter_mut().filter(|it| it.len() == before).for_each(Decoder::push_null);
        }
        Ok(())
    }

    /// Stops within the row if the batch is full.
    fn add_cells(&mut self, row: Row<'_>) -> Result<()> {
        let key = row.key();
        for cell in row.cells().skip(self.cells_done) {
            if self.bytes >= BATCH_BYTES {
                return Ok(());
            }
            let (column, timestamp) = (cell.column(), cell.timestamp().to_be_bytes());
            let parts =
                [(key, THE_KEY), (column, column), (&timestamp, column), (cell.value(), column)];
            for (decoder, (value, place)) in self.decoders.iter_mut().zip(parts) {
                decoder.push(value, key, place)?;
                self.bytes += value.len() + SLOT_BYTES;
            }
            self.cells_done += 1;
        }
        self.cells_done = 0;
        Ok(())
    }
}

/// A store's error is the source of an [`ArrowError::ExternalError`].
impl Iterator for ArrowReader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(|error| ArrowError::ExternalError(error.into())).transpose()
    }
}

impl RecordBatchReader for ArrowReader {
    fn schema(&self) -> SchemaRef {
        self.plan.schema()
    }
}
