//! Reads the CellSet of a write into one buffer.

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserialize;
use widerow_core::{Error, Result};
use widerow_thrift::gateway::protobuf::{Value, damaged, fields};

use super::xml::{self, Step};
use super::{Format, malformed_json, push_decoded};
use crate::request::parse;

/// An empty cell takes a few bytes to send and many more to hold.
const MAX_ENTRIES: usize = 4_000_000;

type Span = Range<usize>;

#[derive(Default)]
pub struct CellSet {
    bytes: Vec<u8>,
    /// Each row's key, and the position of its first cell.
    rows: Vec<(Option<Span>, usize)>,
    cells: Vec<Entry>,
}

#[derive(Default)]
struct Entry {
    column: Option<Span>,
    timestamp: Option<i64>,
    value: Span,
}

/// A row as it was sent. What it leaves out comes from the path.
#[derive(Clone, Copy)]
pub struct SentRow<'a> {
    pub key: Option<&'a [u8]>,
    bytes: &'a [u8],
    cells: &'a [Entry],
}

#[derive(Clone, Copy)]
pub struct SentCell<'a> {
    pub column: Option<&'a [u8]>,
    pub timestamp: Option<i64>,
    pub value: &'a [u8],
}

impl<'a> SentRow<'a> {
    pub fn cells(self) -> impl ExactSizeIterator<Item = SentCell<'a>> {
        self.cells.iter().map(move |cell| SentCell {
            column: cell.column.clone().map(|span| &self.bytes[span]),
            timestamp: cell.timestamp,
            value: &self.bytes[cell.value.clone()],
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a CellSet")]
struct JsonSet<'a> {
    #[serde(borrow, rename = "Row")]
    rows: Vec<JsonRow<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a Row")]
struct JsonRow<'a> {
    #[serde(borrow)]
    key: Option<Text<'a>>,
    #[serde(borrow, rename = "Cell")]
    cells: Vec<JsonCell<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a Cell")]
struct JsonCell<'a> {
    #[serde(borrow)]
    column: Option<Text<'a>>,
    #[serde(borrow)]
    timestamp: Option<&'a serde_json::value::RawValue>,
    #[serde(borrow, rename = "$")]
    value: Text<'a>,
}

/// Serde borrows a `Cow` only where it is a whole field.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl CellSet {
    pub fn read(format: Format, body: &[u8]) -> Result<CellSet> {
        let mut set = CellSet::default();
        match format {
            Format::Json => set.read_json(body)?,
            Format::Xml => set.read_xml(body)?,
            _ => set.read_protobuf(body)?,
        }
        Ok(set)
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = SentRow<'_>> {
        self.rows.iter().enumerate().map(|(index, (key, first))| {
            let end = self.rows.get(index + 1).map_or(self.cells.len(), |next| next.1);
            let key = key.clone().map(|span| &self.bytes[span]);
            SentRow { key, bytes: &self.bytes, cells: &self.cells[*first..end] }
        })
    }

    fn read_json(&mut self, body: &[u8]) -> Result<()> {
        // Base64 has neither bracket, so this counts rows and cells before any is held.
        check_entries(body.iter().filter(|byte| matches!(byte, b'{' | b'[')).count() / 2)?;
        let set: JsonSet<'_> = serde_json::from_slice(body).map_err(malformed_json)?;
        for row in set.rows {
            let key = row.key.map(|key| self.decode("key", &key.0)).transpose()?;
            self.rows.push((key, self.cells.len()));
            for JsonCell { column, timestamp, value } in row.cells {
                let column = column.map(|column| self.decode("column", &column.0)).transpose()?;
                let timestamp =
                    timestamp.map(|raw| parse("timestamp", raw.get().trim_matches('"')));
                let value = self.decode("a cell's value", &value.0)?;
                self.cells.push(Entry { column, timestamp: timestamp.transpose()?, value });
            }
        }
        self.check()
    }

    fn read_xml(&mut self, body: &[u8]) -> Result<()> {
        let mut cell = Entry::default();
        xml::walk(body, "CellSet", |depth, step| {
            match (depth, step) {
                (0, _) | (1, Step::Close(_)) => {}
                (1, Step::Open("Row", tag)) => {
                    let mut key = None;
                    for attribute in tag.attributes() {
                        match attribute? {
                            ("key", text) => key = Some(self.decode("key", &text)?),
                            (name, _) => return Err(out_of_place(name)),
                        }
                    }
                    self.rows.push((key, self.cells.len()));
                }
                (2, Step::Open("Cell", tag)) => {
                    for attribute in tag.attributes() {
                        match attribute? {
                            ("column", text) => cell.column = Some(self.decode("column", &text)?),
                            ("timestamp", text) => {
                                cell.timestamp = Some(parse("timestamp", &*text)?)
                            }
                            (name, _) => return Err(out_of_place(name)),
                        }
                    }
                }
                (_, Step::Open(name, _)) => return Err(out_of_place(name)),
                (_, Step::Close(text)) => {
                    cell.value = self.decode("a cell's value", text)?;
                    self.cells.push(std::mem::take(&mut cell));
                }
            }
            self.check()
        })
    }

    fn read_protobuf(&mut self, body: &[u8]) -> Result<()> {
        for field in fields(body) {
            let (1, Value::Bytes(row)) = field? else { return Err(damaged()) };
            let (mut key, first) = (None, self.cells.len());
            for field in fields(row) {
                match field? {
                    (1, Value::Bytes(bytes)) => key = Some(self.copy(bytes)),
                    (2, Value::Bytes(cell)) => self.read_protobuf_cell(cell)?,
                    _ => return Err(damaged()),
                }
            }
            self.rows.push((key, first));
            self.check()?;
        }
        Ok(())
    }

    fn read_protobuf_cell(&mut self, message: &[u8]) -> Result<()> {
        let mut cell = Entry::default();
        for field in fields(message) {
            match field? {
                (1, _) => {}
                (2, Value::Bytes(column)) => cell.column = Some(self.copy(column)),
                (3, Value::Number(timestamp)) => cell.timestamp = Some(timestamp.cast_signed()),
                (4, Value::Bytes(value)) => cell.value = self.copy(value),
                _ => return Err(damaged()),
            }
        }
        self.cells.push(cell);
        self.check()
    }

    fn decode(&mut self, what: &str, base64: &str) -> Result<Span> {
        let start = self.bytes.len();
        push_decoded(what, base64, &mut self.bytes).map(|()| start..self.bytes.len())
    }

    fn copy(&mut self, bytes: &[u8]) -> Span {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }

    fn check(&self) -> Result<()> {
        check_entries(self.rows.len() + self.cells.len())
    }
}

fn check_entries(count: usize) -> Result<()> {
    if count > MAX_ENTRIES {
        return Err(Error::invalid(format!(
            "the body is past the limit of {MAX_ENTRIES} rows and cells; split it"
        )));
    }
    Ok(())
}

fn out_of_place(name: &str) -> Error {
    xml::malformed(format!("a CellSet has no place for \"{name}\" there"))
}
