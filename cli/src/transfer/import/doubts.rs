//! Records that can be read in two ways. Where the whole file is in doubt, the user must choose;
//! where one row is, it is stored as written and pointed out.

use csv::ByteRecord;
use widerow::{Error, Result};

use super::Reading;
use super::chunks::Chunk;
use super::key::same_name;
use super::layout::{Layout, Stored};
use crate::wording::quoted;

const TOTALS: [&[u8]; 4] = [b"total", b"totals", b"grand total", b"sum"];

/// Each flag is a doubt that no option has settled, and that has not been pointed out yet.
pub(super) struct Doubts {
    /// With no header to find, the first record may be one, or a title.
    heading: bool,
    /// The header has spaces around its names, so those around values may be layout too.
    spaces: bool,
    /// Quotes are kept only because ImportTsv keeps them.
    quotes: bool,
    totals: bool,
}

fn is_padded(field: &[u8]) -> bool {
    field.starts_with(b" ") || field.ends_with(b" ")
}

impl Doubts {
    pub fn new(header: Option<&ByteRecord>, parses_quotes: bool, options: &Reading) -> Self {
        let names = header.into_iter().flatten().filter(|name| !name.trim_ascii().is_empty());
        let (padded, plain): (Vec<_>, Vec<_>) = names.partition(|name| is_padded(name));
        Doubts {
            heading: header.is_none() && options.from_line == 1,
            spaces: options.spaces.is_none() && !padded.is_empty() && plain.len() <= 1,
            quotes: options.quotes.is_none() && !parses_quotes,
            totals: true,
        }
    }

    pub fn check(
        &mut self,
        record: &ByteRecord,
        line: u64,
        layout: &Layout,
        chunk: &mut Chunk,
    ) -> Result<()> {
        let key = record.get(layout.key_fields[0]).unwrap_or_default();
        if std::mem::take(&mut self.heading) && is_heading(record, layout) {
            return Err(Error::invalid(format!(
                "it looks like a header or title; give --from-line {} to pass it, or 0 if it is a row",
                line + 1
            )));
        }
        if self.spaces && record.iter().any(is_padded) {
            return Err(Error::invalid(
                "its values have spaces around them, as the header's names do; give --spaces trim \
                 or --spaces keep",
            ));
        }
        if self.quotes && matches!(key, [b'"', .., b'"']) {
            return Err(Error::invalid(
                "its key is in quotes, which ImportTsv would store; give --quotes parse or --quotes keep",
            ));
        }
        if self.quotes && record.iter().any(|field| field.starts_with(b"\"")) {
            self.quotes = false;
            chunk.notes.push(format!(
                "line {line} has a field that starts with a quote, stored as ImportTsv would; \
                 for a file that a spreadsheet saved, give --quotes parse"
            ));
        }
        if self.totals && TOTALS.iter().any(|word| key.eq_ignore_ascii_case(word)) {
            self.totals = false;
            let key = quoted(key);
            chunk
                .notes
                .push(format!("line {line} ({key}) may be a totals line, but was read as a row"));
        }
        Ok(())
    }
}

/// Whether a record spells the names of its columns, or has nothing past its first field.
fn is_heading(record: &ByteRecord, layout: &Layout) -> bool {
    let names_itself = |column: &Stored| {
        let value = record.get(column.field).unwrap_or_default();
        let value = value.rsplit(|&byte| byte == b':').next().unwrap_or(value);
        !value.is_empty() && same_name(value, &String::from_utf8_lossy(&column.qualifier))
    };
    let is_title = record.len() > 2 && record.iter().skip(1).all(<[u8]>::is_empty);
    is_title || layout.stored.iter().all(names_itself)
}
