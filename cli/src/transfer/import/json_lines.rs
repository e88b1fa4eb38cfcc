//! JSON Lines: with `--key` or `--family` any documents, and otherwise the rows that export writes.

use std::io::{BufRead, BufReader, Read};

use widerow::{Column, Error, Op, Result, limits};

use super::chunks::Chunk;
use super::documents::Documents;
use super::layout::Naming;
use super::text::{MAX_RECORD, Text, read_error, utf8};
use super::{Reading, Source, at_line};
use crate::transfer::json_row::{JsonCell, JsonRow};
use crate::wording::quoted;

const BUFFER: usize = 64 << 10;

pub(super) struct JsonLines {
    reader: BufReader<Text>,
    line: u64,
    text: Vec<u8>,
    options: Reading,
    documents: Option<Documents>,
    family: Option<Vec<u8>>,
}

impl JsonLines {
    pub fn new(text: Text, naming: Naming, options: &Reading) -> Result<Self> {
        let for_csv =
            options.delimiter.is_some() || options.spaces.is_some() || options.quotes.is_some();
        if for_csv || !options.columns.is_empty() {
            return Err(Error::invalid(
                "--columns, --delimiter, --spaces and --quotes are for CSV and TSV, not JSON Lines",
            ));
        }
        let head = text.head().trim_ascii_start();
        let first = head.split(|&byte| byte == b'\n').next().unwrap_or(head);
        if first.starts_with(b"[") || first.trim_ascii() == b"{" {
            return Err(Error::invalid(
                "JSON Lines has one whole object on each line; convert an array with jq -c '.[]', \
                 or objects that span lines with jq -c .",
            ));
        }
        let reshapes =
            options.key.is_some() || options.family.is_some() || !options.ignore.is_empty();
        if reshapes && serde_json::from_slice::<JsonRow<'_>>(first).is_ok() {
            return Err(Error::invalid(
                "export wrote this file, so it names its own keys and columns; leave out --key, \
                 --family and --ignore",
            ));
        }
        Ok(JsonLines {
            reader: BufReader::with_capacity(BUFFER, text),
            line: 0,
            text: Vec::new(),
            options: options.clone(),
            family: naming.asked().cloned(),
            documents: reshapes.then(|| Documents::new(naming, options)),
        })
    }
}

impl Source for JsonLines {
    fn advance(&mut self) -> Result<Option<u64>> {
        loop {
            self.text.clear();
            self.line += 1;
            let mut limited = self.reader.by_ref().take(MAX_RECORD as u64 + 1);
            let read = limited.read_until(b'\n', &mut self.text).map_err(read_error);
            let checked = read.and_then(|read| limits::check_size("it", read, MAX_RECORD));
            checked.map_err(|error| at_line(self.line, error))?;
            if self.text.is_empty() || !self.text.trim_ascii().is_empty() {
                return Ok((!self.text.is_empty()).then_some(self.line));
            }
        }
    }

    fn add_row(&mut self, chunk: &mut Chunk) -> Result<()> {
        let text = utf8(&self.text)?.trim_start_matches('\u{FEFF}').trim_ascii_end();
        if !matches!(self.options.encoding, super::Charset::Utf8) {
            self.options.encoding.check(&self.text)?;
        }
        if let Some(documents) = &mut self.documents {
            return documents.add_row(text, chunk);
        }
        let row = serde_json::from_str(text).map_err(|error| match error.is_data() {
            true => Error::invalid(format!(
                "it is not a row as export writes it ({}); for other documents, give --key and \
                 --family",
                cause(&error)
            )),
            false => json_error(&error),
        })?;
        add_exported(row, self.options.timestamp, chunk)
    }

    fn families(&self) -> Vec<Vec<u8>> {
        Vec::from_iter(self.family.clone())
    }
}

/// serde_json's message without its position, where the line is always 1.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    cause.chars().take(200).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

pub(super) fn json_error(error: &serde_json::Error) -> Error {
    let (cause, column) = (cause(error), error.column());
    Error::invalid(format!("it is not one JSON object: {cause}, at column {column}"))
}

fn add_exported(mut row: JsonRow<'_>, usual: Option<i64>, chunk: &mut Chunk) -> Result<()> {
    if row.cells.is_empty() {
        return Err(Error::invalid("it has no cells, and a row exists only through its cells"));
    }
    // Stable, so versions with equal timestamps stay newest first.
    row.cells.sort_by(|a, b| {
        let by_column = Column::split(&a.column.0).cmp(&Column::split(&b.column.0));
        by_column.then(b.timestamp.cmp(&a.timestamp))
    });
    let columns = row.cells.chunk_by(|a, b| a.column == b.column);
    chunk.rows.row(&row.key.0, |writer| {
        for versions in columns.clone() {
            let (family, qualifier) = Column::split_qualified(&versions[0].column.0)?;
            let mut older = None;
            for JsonCell { timestamp, value, ttl, column } in versions.iter().rev() {
                let (value, ttl) = (&*value.0, *ttl);
                writer.op(match *timestamp {
                    None if versions.len() > 1 => {
                        let column = quoted(&column.0);
                        return Err(Error::invalid(format!(
                            "each version of {column} needs a timestamp"
                        )));
                    }
                    Some(timestamp) if older.replace(timestamp) == Some(timestamp) => {
                        Op::AddVersion { family, qualifier, timestamp, value, ttl }
                    }
                    at => Op::Put { family, qualifier, timestamp: at.or(usual), value, ttl },
                })?;
            }
        }
        Ok(())
    })?;
    for versions in columns {
        chunk.uses_family(Column::split(&versions[0].column.0).0, versions.len());
    }
    chunk.continued.extend(row.continued.then_some(chunk.rows.len() - 1));
    Ok(())
}
