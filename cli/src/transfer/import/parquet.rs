//! Parquet as a source. Values are stored as `put_arrow` stores them, and rows count as lines.

use std::fmt::Display;
use std::fs::File;
use std::path::Path;

use csv::ByteRecord;
use indicatif::ProgressBar;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use widerow::arrow::schema::{DataType, Field};
use widerow::arrow::{CellEncoder, ColumnType, ColumnTypes};
use widerow::{Error, Op, Result};

use super::chunks::Chunk;
use super::layout::{Layout, Naming, Stored};
use super::{Reading, Source};
use crate::transfer::is_standard_stream;

pub(super) struct Parquet {
    batches: ParquetRecordBatchReader,
    layout: Layout,
    types: ColumnTypes,
    /// The position and type of each field of the key, and then of each that is stored.
    fields: Vec<(usize, ColumnType)>,
    /// The current batch, in the order of `fields`.
    values: Vec<CellEncoder>,
    /// The rows before the current batch, and up to its end.
    batch: (u64, u64),
    line: u64,
    key: Vec<u8>,
    timestamp: Option<i64>,
    progress: ProgressBar,
    row_bytes: f64,
}

fn unreadable(cause: impl Display) -> Error {
    Error::invalid(format!("cannot read it as Parquet: {cause}"))
}

fn in_template(field: &Field) -> Result<ColumnType> {
    ColumnType::of(field.data_type()).and_then(|it| it.as_text()).ok_or_else(|| {
        Error::invalid(format!("a key template takes text and numbers, not {:?}", field.name()))
    })
}

impl Parquet {
    pub fn open(
        path: &Path,
        naming: &Naming,
        options: &Reading,
        mut types: ColumnTypes,
        progress: &ProgressBar,
    ) -> Result<Box<dyn Source>> {
        if is_standard_stream(path) {
            return Err(Error::invalid("Parquet is read from its end, so it needs a file"));
        }
        if !options.columns.is_empty() {
            return Err(Error::invalid("Parquet names its own columns; leave out --columns"));
        }
        let file = File::open(path).map_err(unreadable)?;
        let file = ParquetRecordBatchReaderBuilder::try_new(file).map_err(unreadable)?;
        let (schema, rows) = (file.schema().clone(), file.metadata().file_metadata().num_rows());
        let header = ByteRecord::from_iter(schema.fields().iter().map(|field| field.name()));
        let key = options.key.clone().unwrap_or_default();
        let layout = Layout::from_header(&header, key, &options.ignore, naming)?;
        if let Some(at) = layout.unnamed.first() {
            return Err(Error::invalid(format!("column {} has no name; --ignore it", at + 1)));
        }

        let mut fields = Vec::new();
        for &at in &layout.key_fields {
            let field = schema.field(at);
            let is_plain = layout.key.is_plain;
            fields.push((at, if is_plain { types.admit_key(field) } else { in_template(field) }?));
        }
        if !layout.key.is_plain {
            types.admit_key(&Field::new(crate::transfer::KEY, DataType::Utf8, false))?;
        }
        for Stored { family, qualifier, field } in &layout.stored {
            let column = [&family[..], b":", qualifier].concat();
            let stored = types.admit(&String::from_utf8_lossy(&column), schema.field(*field))?;
            fields.push((*field, stored));
        }
        Ok(Box::new(Parquet {
            batches: file.build().map_err(unreadable)?,
            layout,
            types,
            fields,
            values: Vec::new(),
            batch: (0, 0),
            line: 0,
            key: Vec::new(),
            timestamp: options.timestamp,
            progress: progress.clone(),
            row_bytes: progress.length().unwrap_or(0) as f64 / rows.max(1) as f64,
        }))
    }
}

impl Source for Parquet {
    fn advance(&mut self) -> Result<Option<u64>> {
        while self.line == self.batch.1 {
            let Some(batch) = self.batches.next() else { return Ok(None) };
            let batch = batch.map_err(unreadable)?;
            let values = self.fields.iter().map(|(at, it)| CellEncoder::new(batch.column(*at), it));
            self.values = values.collect::<Result<_>>()?;
            self.batch = (self.line, self.line + batch.num_rows() as u64);
            self.progress.set_position((self.line as f64 * self.row_bytes) as u64);
        }
        self.line += 1;
        Ok(Some(self.line))
    }

    fn add_row(&mut self, chunk: &mut Chunk) -> Result<()> {
        let (index, timestamp) = ((self.line - self.batch.0 - 1) as usize, self.timestamp);
        let (keys, values) = self.values.split_at_mut(self.layout.key_fields.len());
        let parts = keys.iter_mut().map(|part| part.cell(index).unwrap_or_default());
        self.layout.key.write(parts, &mut self.key)?;
        chunk.rows.row(&self.key, |row| {
            let mut is_empty = true;
            for (Stored { family, qualifier, .. }, values) in self.layout.stored.iter().zip(values)
            {
                if let Some(value) = values.cell(index) {
                    row.op(Op::Put { family, qualifier, timestamp, value, ttl: None })?;
                    is_empty = false;
                }
            }
            match is_empty {
                true => Err(Error::invalid("every value is null, and a row needs a cell")),
                false => Ok(()),
            }
        })
    }

    fn families(&self) -> Vec<Vec<u8>> {
        self.layout.stored.iter().map(|stored| stored.family.clone()).collect()
    }

    fn types(&self) -> Option<ColumnTypes> {
        Some(self.types.clone())
    }
}
