//! Writes record batches to a table.

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};

use super::{CellEncoder, ColumnType};
use crate::{Column, Error, Mutations, Op, Result, Table};

/// A request ends with the row that takes it past either of these.
const REQUEST_BYTES: usize = 4 << 20;
const REQUEST_CELLS: usize = 64 << 10;

/// How record batches become rows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PutArrowOptions {
    /// The field that holds the row key. By default it has the recorded name, or else `key`.
    pub key: Option<String>,
    /// The family of the other fields. Without it, their names are `family:qualifier`.
    pub family: Option<String>,
    /// The timestamp of every cell; `None` for the store's clock.
    pub timestamp: Option<i64>,
}

/// Writes record batches of one schema; see [`Table::put_arrow`].
pub struct ArrowWriter {
    table: Table,
    schema: SchemaRef,
    key: (usize, ColumnType),
    /// Each column with its field's position and its type, in the order that the store keeps.
    columns: Vec<(Column, usize, ColumnType)>,
    timestamp: Option<i64>,
    seen: u64,
    written: u64,
}

impl Table {
    /// Records the types of `schema` with the table, and returns a writer for its batches.
    pub fn put_arrow(&self, schema: SchemaRef, options: &PutArrowOptions) -> Result<ArrowWriter> {
        let timestamp = options.timestamp;
        crate::limits::check_timestamp(timestamp.unwrap_or(0))?;
        let mut types = self.column_types()?;
        let recorded = types.key.as_ref().map_or(super::plan::KEY, |key| &key.0);
        let key = key_position(&schema, options.key.as_deref().unwrap_or(recorded))?;
        let key = (key, types.admit_key(schema.field(key))?);
        let mut columns: Vec<(Column, usize, ColumnType)> = Vec::new();
        for (at, field) in schema.fields().iter().enumerate().filter(|it| it.0 != key.0) {
            let name = column_name(field.name(), options.family.as_deref())?;
            let column = Column::parse(&name);
            if columns.iter().any(|(earlier, ..)| *earlier == column) {
                return Err(Error::invalid(format!("two columns are named {name:?}; rename one")));
            }
            columns.push((column, at, types.admit(&name, field)?));
        }
        if columns.is_empty() {
            return Err(Error::invalid("the data has only its key, and a row needs a cell"));
        }
        columns.sort_by(|a, b| a.0.cmp(&b.0));
        self.set_column_types(&types)?;
        let table = self.clone();
        Ok(ArrowWriter { table, schema, key, columns, timestamp, seen: 0, written: 0 })
    }
}

fn key_position(schema: &Schema, key: &str) -> Result<usize> {
    schema.index_of(key).map_err(|_| {
        let known = Vec::from_iter(schema.fields().iter().map(|field| field.name()));
        Error::invalid(format!("the data has no column {key:?} (it has {known:?}); name the key"))
    })
}

fn column_name(field: &str, family: Option<&str>) -> Result<String> {
    match (field.split_once(':'), family) {
        (Some((own, _)), _) if family.is_none_or(|family| family == own) => Ok(field.to_owned()),
        (_, Some(family)) => Ok(format!("{family}:{field}")),
        _ => Err(Error::invalid(format!(
            "column {field:?} has no family; give one, or name it family:qualifier"
        ))),
    }
}

impl ArrowWriter {
    /// The rows written so far. One whose values are all null has no cell, and does not count.
    pub fn rows(&self) -> u64 {
        self.written
    }

    /// Writes a batch. Each row is atomic, and an error says how many have been written.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.write_rows(batch).map_err(|error| {
            Error::new(error.kind(), format!("{error} (rows written so far: {})", self.written))
        })
    }

    fn write_rows(&mut self, batch: &RecordBatch) -> Result<()> {
        if batch.schema_ref().fields() != self.schema.fields() {
            return Err(Error::invalid("the batch has other columns than the writer was made for"));
        }
        let mut keys = CellEncoder::new(batch.column(self.key.0), &self.key.1)?;
        let mut columns = Vec::new();
        for (column, at, column_type) in &self.columns {
            columns.push((column, CellEncoder::new(batch.column(*at), column_type)?));
        }
        let (mut request, timestamp) = (Mutations::new(), self.timestamp);
        for index in 0..batch.num_rows() {
            self.seen += 1;
            let (rows, cells) = (request.len(), request.op_count());
            let key = keys.cell(index).ok_or_else(|| Error::invalid("its key is null"));
            let added = key.and_then(|key| {
                request.row(key, |row| {
                    columns.iter_mut().try_for_each(|(column, values)| {
                        let Some(value) = values.cell(index) else { return Ok(()) };
                        let (family, qualifier) = (column.family(), column.qualifier());
                        let qualifier = qualifier.unwrap_or_default();
                        row.op(Op::Put { family, qualifier, timestamp, value, ttl: None })
                    })
                })
            });
            added.map_err(|it| Error::new(it.kind(), format!("row number {}: {it}", self.seen)))?;
            if request.op_count() == cells {
                request.truncate(rows);
            }
            let is_full = request.size() >= REQUEST_BYTES || request.op_count() >= REQUEST_CELLS;
            if !request.is_empty() && (is_full || index + 1 == batch.num_rows()) {
                self.table.mutate(&request)?;
                self.written += request.len() as u64;
                request.clear();
            }
        }
        Ok(())
    }
}
