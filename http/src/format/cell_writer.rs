//! Writes a CellSet, a cell at a time.

use std::io::Write;
use std::mem::take;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use widerow_core::{Cell, Error, Result, Row};
use widerow_thrift::gateway::Sink;
use widerow_thrift::gateway::protobuf::Builder;

use super::{Format, xml};

/// What a frame's two-byte length can say, less room for the tags and lengths around one cell.
const FRAME_ROOM: usize = u16::MAX as usize - 8;

pub struct CellWriter {
    format: Format,
    out: Vec<u8>,
    /// Whether pieces of one row become one `Row`, rather than one each.
    joins_pieces: bool,
    /// Whether protobuf goes out as the frames of a stateless scan, rather than as one message.
    framed: bool,
    overflowed: bool,
    rows: usize,
    /// The cells in the open row, or `None` between rows.
    cells: Option<usize>,
    /// Protobuf puts a message's length first, so these two are built apart.
    row: Vec<u8>,
    cell: Vec<u8>,
}

impl CellWriter {
    pub fn new(format: Format) -> Self {
        let out = match format {
            Format::Json => r#"{"Row":["#.into(),
            Format::Xml => format!("{}<CellSet>", xml::DECLARATION).into(),
            _ => Vec::new(),
        };
        let (row, cell) = Default::default();
        CellWriter {
            format,
            out,
            joins_pieces: true,
            framed: false,
            overflowed: false,
            rows: 0,
            cells: None,
            row,
            cell,
        }
    }

    pub fn for_stateless_scan(format: Format) -> Self {
        CellWriter { joins_pieces: false, framed: true, ..CellWriter::new(format) }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn row(&mut self, row: Row<'_>) {
        self.piece(row.key(), row.cells(), false);
    }

    /// Takes what has been written so far.
    pub fn page(&mut self) -> Result<Vec<u8>> {
        if self.overflowed {
            return Err(Error::invalid(
                "a cell is past the 64 KiB that a stateless scan's protobuf frame holds; ask for \
                 JSON or open a scanner",
            ));
        }
        Ok(take(&mut self.out))
    }

    /// Ends the CellSet, and takes the rest of it.
    pub fn finish(&mut self) -> Result<Vec<u8>> {
        self.end_row();
        match self.format {
            Format::Json => self.push("]}"),
            Format::Xml => self.push("</CellSet>"),
            _ => {}
        }
        self.page()
    }

    fn begin_row(&mut self, key: &[u8]) {
        match self.format {
            Format::Json if self.rows == 0 => self.wrap(r#"{"key":""#, key, r#"","Cell":["#),
            Format::Json => self.wrap(r#",{"key":""#, key, r#"","Cell":["#),
            Format::Xml => self.wrap(r#"<Row key=""#, key, r#"">"#),
            _ => self.row = Builder::after(take(&mut self.row)).bytes(1, key).finish(),
        }
        (self.rows, self.cells) = (self.rows + 1, Some(0));
    }

    fn add_cell(&mut self, key: &[u8], cell: Cell<'_>) {
        let (column, timestamp, value) = (cell.column(), cell.timestamp(), cell.value());
        let first = self.cells == Some(0);
        match self.format {
            Format::Json => {
                self.push(if first { "" } else { "," });
                self.wrap(r#"{"column":""#, column, r#"","timestamp":"#);
                let _ = write!(self.out, "{timestamp}");
                self.wrap(r#","$":""#, value, r#""}"#);
            }
            Format::Xml => {
                self.wrap(r#"<Cell column=""#, column, r#"" timestamp=""#);
                let _ = write!(self.out, "{timestamp}");
                self.wrap(r#"">"#, value, "</Cell>");
            }
            _ => {
                self.cell.clear();
                let message = Builder::after(take(&mut self.cell)).bytes(2, column);
                self.cell = message.number(3, timestamp.cast_unsigned()).bytes(4, value).finish();
                if self.framed && !first && self.row.len() + self.cell.len() > FRAME_ROOM {
                    self.end_row();
                    self.begin_row(key);
                }
                self.row = Builder::after(take(&mut self.row)).bytes(2, &self.cell).finish();
            }
        }
        self.cells = self.cells.map(|cells| cells + 1);
    }

    fn end_row(&mut self) {
        if self.cells.take().is_none() {
            return;
        }
        match self.format {
            Format::Json => self.push("]}"),
            Format::Xml => self.push("</Row>"),
            _ => {
                let start = self.out.len();
                self.push(if self.framed { "\0\0" } else { "" });
                self.out = Builder::after(take(&mut self.out)).bytes(1, &self.row).finish();
                self.row.clear();
                if self.framed {
                    match u16::try_from(self.out.len() - start - 2) {
                        Ok(size) => self.out[start..][..2].copy_from_slice(&size.to_be_bytes()),
                        Err(_) => self.overflowed = true,
                    }
                }
            }
        }
    }

    fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Writes `bytes` in base64 between two texts.
    fn wrap(&mut self, before: &str, bytes: &[u8], after: &str) {
        self.push(before);
        let start = self.out.len();
        self.out.resize(start + bytes.len().div_ceil(3) * 4, 0);
        let _ = STANDARD.encode_slice(bytes, &mut self.out[start..]);
        self.push(after);
    }
}

impl Sink for CellWriter {
    fn piece<'a>(
        &mut self,
        key: &[u8],
        cells: impl ExactSizeIterator<Item = Cell<'a>>,
        partial: bool,
    ) {
        if self.cells.is_none() {
            self.begin_row(key);
        }
        cells.for_each(|cell| self.add_cell(key, cell));
        if !(partial && self.joins_pieces) {
            self.end_row();
        }
    }
}
