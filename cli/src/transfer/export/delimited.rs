//! Rows as CSV or TSV: the key, then each column's newest value.

use std::collections::BTreeSet;
use std::io::Write;

use widerow::{
    Column, Error, ErrorKind, Escaped, Filter, Result, Row, RowBatch, ScanOptions, Table,
};

use super::{Sink, write_error};
use crate::interrupt::Interrupt;
use crate::transfer::json_row::plain_text;
use crate::transfer::{Format, KEY};
use crate::wording::{counted, quoted};

/// With the key, the most that a spreadsheet opens.
const MAX_COLUMNS: usize = 16_383;

pub(super) struct Style {
    pub format: Format,
    pub raw: bool,
    pub on_terminal: bool,
}

pub(super) struct Delimited<W: Write> {
    out: csv::Writer<W>,
    style: Style,
    /// Each column's name and its place in a line, in scan order.
    columns: Vec<(Vec<u8>, usize)>,
    escaped: u64,
    guarded: u64,
}

/// The names for the header: those that the scan lists in full, or else those it finds.
pub(super) fn columns(
    table: &Table,
    mut scan: ScanOptions,
    interrupt: &Interrupt,
) -> Result<Vec<Vec<u8>>> {
    let name = |column: &Column| Some([column.family(), b":", column.qualifier()?].concat());
    let listed: Option<Vec<_>> = scan.query.columns.iter().map(name).collect();
    let mut found = BTreeSet::new();
    if let Some(mut listed) = listed.filter(|listed| !listed.is_empty()) {
        listed.retain(|name| found.insert(name.clone()));
        return Ok(listed);
    }
    scan.query.filter.get_or_insert(Filter::KeyOnly { length_as_value: false });
    let (mut scanner, mut page) = (table.scan(scan)?, RowBatch::new());
    while scanner.next_page(&mut page)? {
        interrupt.check()?;
        let mut seen = vec![false; page.column_count()];
        for cell in page.iter().flat_map(|row| row.cells()) {
            let again = seen.get_mut(cell.column_id()).is_some_and(|s| std::mem::replace(s, true));
            if !again && !found.contains(cell.column()) {
                found.insert(cell.column().to_vec());
            }
            if found.len() > MAX_COLUMNS {
                return Err(Error::invalid(format!(
                    "the table has more than {MAX_COLUMNS} different columns; pick some with \
                     --columns, or use --format jsonl"
                )));
            }
        }
    }
    let mut found = Vec::from_iter(found);
    found.sort_by(|a, b| Column::split(a).cmp(&Column::split(b)));
    Ok(found)
}

impl<W: Write> Delimited<W> {
    pub fn new(out: W, names: Vec<Vec<u8>>, style: Style) -> Result<Self> {
        // Spreadsheets may split at semicolons too. The comment character is one that gets quoted.
        let mut builder = csv::WriterBuilder::new();
        let out = builder.delimiter(style.format.delimiter()).comment(Some(b';')).from_writer(out);
        let mut columns = Vec::from_iter(names.iter().cloned().zip(0..));
        columns.sort_by(|a, b| Column::split(&a.0).cmp(&Column::split(&b.0)));
        let mut sink = Delimited { out, style, columns, escaped: 0, guarded: 0 };
        sink.field(KEY.as_bytes())?;
        names.iter().try_for_each(|name| sink.field(name))?;
        sink.end_line().map(|()| sink)
    }

    fn field(&mut self, bytes: &[u8]) -> Result<()> {
        if self.style.raw {
            return self.out.write_field(bytes).map_err(write_error);
        }
        let text =
            plain_text(bytes).filter(|text| !(self.style.on_terminal && text.contains('\r')));
        let escaped = text.is_none().then(|| Escaped(bytes).to_string());
        self.escaped += u64::from(escaped.is_some());
        let text = text.or(escaped.as_deref()).unwrap_or_default();
        if !could_be_formula(text) {
            return self.out.write_field(text).map_err(write_error);
        }
        self.guarded += 1;
        self.out.write_field(format!("'{text}")).map_err(write_error)
    }

    fn end_line(&mut self) -> Result<()> {
        self.out.write_record(None::<&[u8]>).map_err(write_error)
    }
}

/// A signed number is safe, and must stay a number.
fn could_be_formula(text: &str) -> bool {
    let is_number = || {
        text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte)) && text.parse::<f64>().is_ok()
    };
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    text.starts_with(['\t', '\r']) || (text.trim_start().starts_with(signs) && !is_number())
}

impl<W: Write> Sink for Delimited<W> {
    fn write(&mut self, row: Row<'_>) -> Result<()> {
        let mut values = vec![&[][..]; self.columns.len()];
        let mut columns = self.columns.iter();
        for cell in row.cells() {
            let Some((_, place)) = columns.find(|column| column.0 == cell.column()) else {
                let message = format!(
                    "the column {} appeared during the export; run it again, or give --columns",
                    quoted(cell.column())
                );
                return Err(Error::new(ErrorKind::Unavailable, message));
            };
            values[*place] = cell.value();
        }
        self.field(row.key())?;
        values.into_iter().try_for_each(|value| self.field(value))?;
        self.end_line()
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<String>> {
        self.out.flush().map_err(write_error)?;
        let notes = [
            (self.guarded, "that a spreadsheet would run as a formula: written with a ' in front"),
            (self.escaped, "of binary data: written with \\xHH escapes"),
        ];
        let notes = notes.iter().filter(|note| note.0 > 0).map(|(count, what)| {
            format!("{} {what} (--raw and --format jsonl change nothing)", counted(*count, "field"))
        });
        Ok(notes.collect())
    }
}
