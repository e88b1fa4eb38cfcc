//! CSV records, each with its true line number and its text as written.
//!
//! The `csv` crate never refuses input: after a lost quote it takes the following lines for one
//! value. So the text it has read is kept here, and each record's quotes are checked against it.

use std::io::{self, Read};
use std::ops::Range;

use csv::ByteRecord;
use memchr::{memchr, memchr2_iter};
use widerow::{Error, Result};

use super::at_line;
use super::text::{MAX_RECORD, read_error};
use crate::wording::quoted;

const BUFFER: usize = 64 << 10;
const QUOTE_HINT: &str = "mend the quotes, or give --quotes keep if they are ordinary characters";

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quotes: bool,
}

/// Keeps what has been read since the start of the current record.
struct Recorder<R> {
    source: R,
    kept: Vec<u8>,
    /// The position in the text of `kept[0]`.
    offset: u64,
    /// How much of `kept` belongs to finished records.
    finished: usize,
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.offset += self.finished as u64;
        self.kept.drain(..std::mem::take(&mut self.finished));
        if self.kept.len() > MAX_RECORD {
            let limit = MAX_RECORD >> 20;
            return Err(io::Error::other(format!("a record is over {limit} MiB; {QUOTE_HINT}")));
        }
        let read = self.source.read(buffer)?;
        self.kept.extend_from_slice(&buffer[..read]);
        Ok(read)
    }
}

pub(super) struct Records<R> {
    reader: csv::Reader<Recorder<R>>,
    dialect: Dialect,
    pub fields: ByteRecord,
    /// The line that the current record starts on.
    pub line: u64,
    /// The current record in the recorder, without the line ends around it.
    span: Range<usize>,
    /// The line breaks inside the current record.
    inner_lines: u64,
}

impl<R: Read> Records<R> {
    pub fn new(source: R, dialect: Dialect) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(dialect.delimiter)
            .quoting(dialect.quotes)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(BUFFER)
            .from_reader(Recorder { source, kept: Vec::new(), offset: 0, finished: 0 });
        Records { reader, dialect, fields: ByteRecord::new(), line: 1, span: 0..0, inner_lines: 0 }
    }

    /// Moves to the next record that holds more than spaces and delimiters.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.line += std::mem::take(&mut self.inner_lines);
            let read = self.reader.read_byte_record(&mut self.fields);
            let end = self.reader.position().byte();
            let recorder = self.reader.get_mut();
            let unread = &recorder.kept[recorder.finished..];
            let gap = unread.iter().take_while(|byte| is_line_end(byte)).count();
            self.line += line_breaks(&unread[..gap]);
            if !read.map_err(|error| at_line(self.line, read_error(error)))? {
                return Ok(false);
            }
            let start = recorder.finished + gap;
            let text =
                recorder.kept.get(start..(end - recorder.offset) as usize).unwrap_or_default();
            // Its own line end is left for the next gap, so that a CRLF is never cut in two.
            let length = text.len() - text.iter().rev().take_while(|b| is_line_end(b)).count();
            self.inner_lines = line_breaks(&text[..length]);
            self.span = start..start + length;
            recorder.finished = self.span.end;
            if !self.fields.as_slice().trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }

    pub fn text(&self) -> &[u8] {
        &self.reader.get_ref().kept[self.span.clone()]
    }

    /// Fails unless each quote that opens a field also closes it.
    pub fn check_quotes(&self) -> Result<()> {
        let (mut rest, delimiter) = (self.text(), self.dialect.delimiter);
        if !self.dialect.quotes || memchr(b'"', rest).is_none() {
            return Ok(());
        }
        let problem = loop {
            let length = match rest {
                [b'"', inside @ ..] => match closing_quote(inside) {
                    Some(at) => at + 2,
                    None => break "has no closing quote",
                },
                [b' ', b'"', ..] if delimiter != b' ' => break "has a space before its quote",
                _ => memchr(delimiter, rest).unwrap_or(rest.len()),
            };
            match rest.get(length) {
                None => return Ok(()),
                Some(&next) if next == delimiter => rest = &rest[length + 1..],
                Some(_) => break "does not end at its closing quote",
            }
        };
        let line = self.line + line_breaks(&self.text()[..self.span.len() - rest.len()]);
        let shown = quoted(rest.split(is_line_end).next().unwrap_or(rest));
        Err(at_line(line, Error::invalid(format!("the field {shown} {problem}; {QUOTE_HINT}"))))
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Each of LF, CRLF and a lone CR is one.
fn line_breaks(text: &[u8]) -> u64 {
    memchr2_iter(b'\r', b'\n', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

/// The first quote that is not doubled.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + memchr(b'"', &text[from..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        from = at + 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Hands over one byte at a time, so that every record and CRLF is cut at every place.
    struct Trickle(&'static [u8]);

    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }

    #[test]
    fn lines_are_counted_however_the_text_arrives() {
        let text = Trickle(b"\r\na,b\r\n\r\n\"c\r\nd\",e\n,\nf\rg");
        let mut records = Records::new(text, Dialect { delimiter: b',', quotes: true });
        for (line, text) in [(2, "a,b"), (4, "\"c\r\nd\",e"), (7, "f"), (8, "g")] {
            assert!(records.advance().unwrap());
            records.check_quotes().unwrap();
            assert_eq!((records.line, records.text()), (line, text.as_bytes()));
        }
        assert!(!records.advance().unwrap());
    }
}
