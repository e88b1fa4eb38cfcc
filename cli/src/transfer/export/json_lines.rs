//! Rows as JSON Lines.

use std::io::Write;

use widerow::{Result, Row};

use super::{Sink, write_error};
use crate::transfer::json_row::{Bytes, JsonCell, JsonRow};

/// A line ends at the first change of column past about this size, so that import can take it.
const LINE_BYTES: usize = 16 << 20;
const CELL_OVERHEAD: usize = 50;

pub(super) struct JsonLines<W>(pub W);

impl<W: Write> JsonLines<W> {
    fn line(&mut self, line: &JsonRow<'_>) -> Result<()> {
        serde_json::to_writer(&mut self.0, line).map_err(write_error)?;
        self.0.write_all(b"\n").map_err(write_error)
    }
}

impl<W: Write> Sink for JsonLines<W> {
    fn write(&mut self, row: Row<'_>) -> Result<()> {
        let cells = Vec::with_capacity(row.len());
        let mut line = JsonRow { key: Bytes(row.key().into()), continued: false, cells };
        let mut size = 0;
        for cell in row.cells() {
            let column = Bytes(cell.column().into());
            if size > LINE_BYTES && line.cells.last().is_some_and(|last| last.column != column) {
                self.line(&line)?;
                line.cells.clear();
                (line.continued, size) = (true, 0);
            }
            size += CELL_OVERHEAD + cell.column().len() + cell.value().len();
            let (timestamp, value) = (Some(cell.timestamp()), Bytes(cell.value().into()));
            line.cells.push(JsonCell { column, timestamp, value, ttl: cell.ttl() });
        }
        self.line(&line)
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<String>> {
        self.0.flush().map(|()| Vec::new()).map_err(write_error)
    }
}
