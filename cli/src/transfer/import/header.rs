//! Finds a file's delimiter and its header, which may stand below a title.

use std::cmp::Reverse;

use csv::ByteRecord;
use widerow::{Error, Result};

use super::key::{KeyTemplate, same_name};
use super::records::{Dialect, Records};
use crate::wording::quoted;

/// The header must be among this many records.
const SEARCHED: usize = 50;
const NAMES_SHOWN: usize = 20;

/// The ways in which a file might be written, the likeliest first.
pub(super) struct Candidates<'a> {
    head: &'a [u8],
    dialects: Vec<Dialect>,
    /// Whether line 1 is a spreadsheet's `sep=;`.
    pub declared: bool,
}

impl<'a> Candidates<'a> {
    pub fn new(head: &'a [u8], asked: Option<u8>, usual: Dialect) -> Self {
        let declared = match *head {
            [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => Some(delimiter),
            _ => None,
        };
        let delimiters = match asked.or(declared) {
            Some(delimiter) => vec![delimiter],
            None => vec![usual.delimiter, b',', b';', b'\t', b'|'],
        };
        let dialects = delimiters.into_iter().map(|delimiter| Dialect { delimiter, ..usual });
        Candidates { head, dialects: dialects.collect(), declared: declared.is_some() }
    }

    /// The first records and their lines, as each dialect reads them.
    fn records(&self) -> impl Iterator<Item = (Dialect, u64, ByteRecord)> {
        let read = |&dialect: &Dialect| {
            let mut records = Records::new(self.head, dialect);
            let next = move || {
                records.advance().ok()?.then(|| (dialect, records.line, records.fields.clone()))
            };
            std::iter::from_fn(next).skip(self.declared.into()).take(SEARCHED)
        };
        self.dialects.iter().flat_map(read)
    }

    /// The dialect, and the header's line: of the records that name the key's columns, the first
    /// of the widest. A title may name them too, but is narrower.
    pub fn find_header(&self, key: &KeyTemplate) -> Result<(Dialect, u64)> {
        let has = |record: &ByteRecord, name| record.iter().any(|field| same_name(field, name));
        let naming_key = self.records().filter(|(.., record)| key.names().all(|n| has(record, n)));
        let width = |record: &ByteRecord| record.iter().filter(|field| !field.is_empty()).count();
        let best = naming_key.min_by_key(|(_, line, record)| (Reverse(width(record)), *line));
        if let Some((dialect, line, _)) = best {
            return Ok((dialect, line));
        }
        let all = Vec::from_iter(self.records());
        let is_typical = |(_, _, record): &&(_, _, ByteRecord)| {
            record.len() > 1 && all.iter().filter(|other| other.2.len() == record.len()).count() > 1
        };
        let Some((_, line, record)) = all.iter().find(is_typical).or(all.first()) else {
            return Err(Error::invalid("the file is empty"));
        };
        let missing = key.names().find(|name| !has(record, name)).unwrap_or_default();
        let names = Vec::from_iter(record.iter().take(NAMES_SHOWN).map(quoted)).join(", ");
        Err(Error::invalid(format!(
            "no header has the column {}; line {line} has {names}. Name the key's column with \
             --key, or list the columns of a file that has no header with --columns",
            quoted(missing)
        )))
    }

    /// For a file with no header: the first dialect that gives some record `width` fields.
    pub fn fitting(&self, width: usize) -> Dialect {
        let splits = |wanted: usize| self.records().find(|(.., record)| record.len() >= wanted);
        splits(width).or_else(|| splits(2)).map_or(self.dialects[0], |found| found.0)
    }
}
