//! CSV and TSV records as rows.

use csv::ByteRecord;
use widerow::{Error, Op, Result};

use super::chunks::Chunk;
use super::doubts::Doubts;
use super::header::Candidates;
use super::layout::{Layout, Naming, Stored};
use super::records::{Dialect, Records};
use super::text::Text;
use super::{Empty, Quotes, Reading, Source, Spaces, at_line};
use crate::transfer::{Format, note};
use crate::wording::{counted, quoted};

pub(super) struct Delimited {
    records: Records<Text>,
    layout: Layout,
    options: Reading,
    /// `None` under `--columns`.
    header: Option<ByteRecord>,
    doubts: Doubts,
    keep_empty: bool,
    /// The number of fields in the first row.
    usual_width: Option<usize>,
    key: Vec<u8>,
}

impl Delimited {
    pub fn new(text: Text, format: Format, naming: &Naming, options: &Reading) -> Result<Self> {
        let listed = !options.columns.is_empty();
        // ImportTsv's files have no quoting.
        let usually_parsed = !listed || format == Format::Csv;
        let quotes = options.quotes.map_or(usually_parsed, |quotes| quotes == Quotes::Parse);
        let usual = Dialect { delimiter: format.delimiter(), quotes };
        let candidates = Candidates::new(text.head(), options.delimiter, usual);
        let declared = candidates.declared;
        let key = options.key.clone().unwrap_or_default();
        let (dialect, header_line) = match listed {
            true => (candidates.fitting(options.columns.len()), 0),
            false => candidates.find_header(&key)?,
        };
        let mut records = Records::new(text, dialect);
        if declared {
            records.advance()?;
        }
        let (layout, header) = if listed {
            (Layout::from_list(&options.columns, naming)?, None)
        } else {
            let header = read_header(&mut records, header_line, options)?;
            let layout = Layout::from_header(&header, key, &options.ignore, naming);
            (layout.map_err(|error| at_line(header_line, error))?, Some(header))
        };
        Ok(Delimited {
            records,
            layout,
            options: options.clone(),
            doubts: Doubts::new(header.as_ref(), quotes, options),
            header,
            keep_empty: options.empty.map_or(listed, |empty| empty == Empty::Keep),
            usual_width: None,
            key: Vec::new(),
        })
    }

    /// Fails where a stray or missing delimiter may have put values in the wrong columns.
    fn check_shape(&mut self) -> Result<()> {
        let (fields, width) = (&self.records.fields, self.layout.width);
        let usual_width = *self.usual_width.get_or_insert(fields.len());
        let (least, most, source) = match &self.header {
            Some(header) if self.options.allow_short_lines => (1, header.len(), "the header"),
            Some(header) => (width, header.len(), "the header"),
            None => (2, width, "--columns"),
        };
        let miscount = |advice: &str| {
            let found = counted(fields.len() as u64, "field");
            Err(Error::invalid(format!("it has {found}, but {source} has {width}; {advice}")))
        };
        if fields.len() < least {
            return miscount(match self.header {
                Some(_) => "give --allow-short-lines if the rest are absent",
                None => "is its delimiter the right one?",
            });
        }
        // Empty fields at the end are harmless if every line has them.
        let has_surplus = || fields.iter().skip(most).any(|field| !field.trim_ascii().is_empty());
        if fields.len() > most && (fields.len() != usual_width || has_surplus()) {
            return miscount("a value that holds the delimiter needs quotes");
        }
        let value =
            |&field: &usize| Some((field + 1, fields.get(field).filter(|v| !v.is_empty())?));
        if let Some((number, value)) = self.layout.unnamed.iter().find_map(value) {
            return Err(Error::invalid(format!(
                "column {number} holds {} but has no name in the header; name it, or give \
                 --ignore {number}",
                quoted(value)
            )));
        }
        Ok(())
    }
}

fn read_header(records: &mut Records<Text>, line: u64, options: &Reading) -> Result<ByteRecord> {
    let mut above = 0;
    while records.advance()? && records.line < line {
        above += 1;
    }
    if above > 0 {
        note(format_args!(
            "the header is line {line}; left out {} above it",
            counted(above, "line")
        ));
    }
    records.check_quotes()?;
    options.encoding.check(records.text()).map_err(|error| at_line(line, error))?;
    Ok(records.fields.clone())
}

fn number<T: std::str::FromStr>(name: &str, field: &[u8]) -> Result<T> {
    str::from_utf8(field).ok().and_then(|text| text.parse().ok()).ok_or_else(|| {
        Error::invalid(format!("{name} is {}, not a number of milliseconds", quoted(field)))
    })
}

impl Source for Delimited {
    fn advance(&mut self) -> Result<Option<u64>> {
        if !self.records.advance()? {
            return Ok(None);
        }
        self.records.check_quotes().map(|()| Some(self.records.line))
    }

    fn add_row(&mut self, chunk: &mut Chunk) -> Result<()> {
        self.options.encoding.check(self.records.text())?;
        if self.header.as_ref().is_some_and(|header| repeats(header, &self.records.fields)) {
            chunk.repeated_headers += 1;
            return Ok(());
        }
        self.check_shape()?;
        self.doubts.check(&self.records.fields, self.records.line, &self.layout, chunk)?;
        let (layout, trim) = (&self.layout, self.options.spaces == Some(Spaces::Trim));
        let field = |at| self.records.fields.get(at).map(|v| if trim { v.trim_ascii() } else { v });
        let value = |at| field(at).unwrap_or_default();
        layout.key.write(layout.key_fields.iter().map(|&at| value(at)), &mut self.key)?;
        let timestamp = layout.timestamp.map(|at| number("HBASE_TS_KEY", value(at))).transpose()?;
        let timestamp = timestamp.or(self.options.timestamp);
        let ttl = layout.ttl.map(value).filter(|ttl| !ttl.is_empty());
        let ttl = ttl.map(|ttl| number("HBASE_CELL_TTL", ttl)).transpose()?;

        let kept =
            |column: &Stored| field(column.field).filter(|v| self.keep_empty || !v.is_empty());
        chunk.rows.row(&self.key, |row| {
            let mut put = |Stored { family, qualifier, .. }: &Stored, value| {
                row.op(Op::Put { family, qualifier, timestamp, value, ttl })
            };
            let mut cells = layout.stored.iter().filter_map(|c| Some((c, kept(c)?))).peekable();
            if cells.peek().is_none() {
                // A row exists only through its cells.
                return put(&layout.stored[0], b"");
            }
            cells.try_for_each(|(column, value)| put(column, value))
        })
    }

    fn families(&self) -> Vec<Vec<u8>> {
        self.layout.stored.iter().map(|column| column.family.clone()).collect()
    }
}

/// Files that were joined end to end repeat their header, perhaps after a byte-order mark.
fn repeats(header: &ByteRecord, record: &ByteRecord) -> bool {
    let text = record.as_slice();
    header.len() > 1
        && header.len() == record.len()
        && header.as_slice() == text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text)
}
