//! `get`, `scan`, `lookup`, `count` and `get_counter`.

use widerow::{
    Cell, Column, Error, Escaped, Filter, IndexLookup, IndexValues, Query, Result, RowRange,
    ScanOptions, Table, TimeRange,
};

use crate::shell::arguments::{Argument, Arguments, Options};
use crate::shell::convert::{BYTES_CLASS, Converter};
use crate::shell::session::Session;
use crate::shell::time::LocalTime;
use crate::shell::value::Value;

macro_rules! read_options {
    ($($own:literal),*) => {
        &["COLUMNS", "FILTER", "VERSIONS", "TIMESTAMP", "TIMERANGE", $($own),*]
    };
}
pub const GET_OPTIONS: &[&str] = read_options!["MAXLENGTH", "FORMATTER", "FORMATTER_CLASS"];
pub const COUNT_OPTIONS: &[&str] =
    read_options!["STARTROW", "STOPROW", "ROWPREFIXFILTER", "INTERVAL"];
pub const SCAN_OPTIONS: &[&str] = read_options![
    "STARTROW",
    "STOPROW",
    "ROWPREFIXFILTER",
    "LIMIT",
    "REVERSED",
    "BATCH",
    "MAXLENGTH",
    "FORMATTER",
    "FORMATTER_CLASS"
];
pub const LOOKUP_OPTIONS: &[&str] = read_options![
    "VALUEPREFIX",
    "STARTVALUE",
    "STOPVALUE",
    "STARTROW",
    "STOPROW",
    "ROWPREFIXFILTER",
    "LIMIT",
    "REVERSED",
    "MAXLENGTH",
    "FORMATTER"
];

/// How cells are shown.
struct Format {
    names: Converter,
    /// Converters for the values of single columns.
    values: Vec<(Vec<u8>, Converter)>,
    max_length: Option<usize>,
}

impl Format {
    fn column(&self, cell: Cell<'_>) -> String {
        format!("{}:{}", self.names.show(cell.family()), self.names.show(cell.qualifier()))
    }

    fn cell(&self, cell: Cell<'_>, time: &LocalTime) -> String {
        let own = self.values.iter().find(|(column, _)| column == cell.column());
        let value = own.map_or(self.names, |own| own.1).show(cell.value());
        let mut text = format!("timestamp={}, value={value}", time.format(cell.timestamp()));
        if let Some((end, _)) = self.max_length.and_then(|most| text.char_indices().nth(most)) {
            text.truncate(end);
        }
        text
    }
}

/// HBase takes 0 and -1 to mean no limit.
fn limit(options: &mut Options, name: &str) -> Result<Option<u64>> {
    Ok(options.get(name, Argument::integer)?.filter(|&n| n > 0).map(i64::unsigned_abs))
}

fn cells_wanted(
    time: &LocalTime,
    mut columns: Vec<Argument>,
    options: &mut Options,
) -> Result<(Query, Format)> {
    if options.get("FORMATTER_CLASS", Argument::text)?.is_some_and(|class| class != BYTES_CLASS) {
        return Err(Error::unsupported(format!("the only FORMATTER_CLASS is {BYTES_CLASS}")));
    }
    let names = options.get("FORMATTER", |name| Converter::named(&name.text()?))?;
    let mut format = Format {
        names: names.unwrap_or(Converter::ESCAPED),
        values: Vec::new(),
        max_length: limit(options, "MAXLENGTH")?.map(|most| most as usize),
    };
    let versions = options.get("VERSIONS", Argument::positive)?.unwrap_or(1);
    let mut query = Query {
        versions: versions.min(Query::ALL_VERSIONS.into()) as u32,
        filter: options.get("FILTER", |filter| Filter::parse(filter.bytes()?))?,
        time_range: time_range(time, options)?,
        ..Query::default()
    };
    columns.extend(options.get("COLUMNS", Ok)?);
    for column in columns.into_iter().flat_map(Argument::items) {
        let column = column.bytes()?;
        let (column, converter) = Converter::split(&column)?;
        query.columns.push(Column::parse(column));
        format.values.extend(converter.map(|converter| (column.to_vec(), converter)));
    }
    Ok((query, format))
}

fn time_range(time: &LocalTime, options: &mut Options) -> Result<TimeRange> {
    let exact = options.get("TIMESTAMP", |at| at.timestamp(time))?;
    let range = options.get("TIMERANGE", |range| {
        let misshapen = range.expected("[first, end]");
        let [min, max] = range.items().try_into().map_err(|_| misshapen)?;
        Ok(TimeRange { min: min.timestamp(time)?, max: max.timestamp(time)? })
    })?;
    match (exact, range) {
        (Some(_), Some(_)) => Err(Error::invalid("give TIMESTAMP or TIMERANGE, not both")),
        _ => Ok(exact.map(TimeRange::at).or(range).unwrap_or_default()),
    }
}

fn rows_wanted(query: Query, options: &mut Options) -> Result<ScanOptions> {
    let start = options.get("STARTROW", Argument::bytes)?.unwrap_or_default();
    let stop = options.get("STOPROW", Argument::bytes)?.unwrap_or_default();
    let rows = match options.get("ROWPREFIXFILTER", Argument::bytes)? {
        Some(prefix) => ScanOptions::prefix(prefix),
        None if start == stop && !start.is_empty() => {
            ScanOptions { ranges: Some(vec![RowRange::single(&start)]), ..ScanOptions::default() }
        }
        None => ScanOptions::range(start, stop),
    };
    let reverse = options.get("REVERSED", Argument::flag)?.unwrap_or(false);
    Ok(ScanOptions { reverse, limit: limit(options, "LIMIT")?, query, ..rows })
}

pub fn get(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let table = session.table(&arguments.table()?)?;
    let key = arguments.next("the row")?.bytes()?;
    let columns = std::iter::from_fn(|| arguments.optional("the column")).collect();
    let (query, format) = cells_wanted(&session.time, columns, &mut arguments.options()?)?;
    arguments.finish()?;

    let row = table.get_with(key, &query)?;
    session.out.header("COLUMN", "CELL")?;
    for cell in row.iter().flat_map(|row| row.cells()) {
        session.interrupt.check()?;
        session.out.row(&format.column(cell), &format.cell(cell, &session.time))?;
    }
    session.out.footer(row.iter().len()).map(|()| Value::Nil)
}

pub fn scan(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let table = session.table(&arguments.table()?)?;
    let options = arguments.options()?;
    arguments.finish()?;
    print_rows(session, &table, None, options)
}

pub fn lookup(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let table = session.table(&arguments.table()?)?;
    let index = arguments.next("the index")?.text()?;
    let value = arguments.optional("the value").map(Argument::bytes).transpose()?;
    let mut options = arguments.options()?;
    arguments.finish()?;
    let mut bound = |name| options.get(name, Argument::bytes).map(Option::unwrap_or_default);
    let range = RowRange::new(bound("STARTVALUE")?, bound("STOPVALUE")?);
    let values = IndexValues { value, prefix: bound("VALUEPREFIX")?, range };
    print_rows(session, &table, Some(values.in_index(&index)), options)
}

fn print_rows(
    session: &mut Session,
    table: &Table,
    lookup: Option<IndexLookup>,
    mut options: Options,
) -> Result<Value> {
    let (query, format) = cells_wanted(&session.time, Vec::new(), &mut options)?;
    let batch = limit(&mut options, "BATCH")?.unwrap_or(u64::MAX);

    let mut scanner = table.scan(ScanOptions { lookup, ..rows_wanted(query, &mut options)? })?;
    session.out.header("ROW", "COLUMN+CELL")?;
    let mut pieces = 0;
    while let Some(row) = scanner.next_row()? {
        let key = format.names.show(row.key());
        for cell in row.cells() {
            session.interrupt.check()?;
            let (column, cell) = (format.column(cell), format.cell(cell, &session.time));
            session.out.row(&key, &format!("column={column}, {cell}"))?;
        }
        pieces += (row.len() as u64).div_ceil(batch);
    }
    session.out.footer(pieces).map(|()| Value::Nil)
}

pub fn count(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let table = session.table(&arguments.table()?)?;
    let interval = arguments.optional("the interval").map(Argument::positive).transpose()?;
    let mut options = arguments.options()?;
    arguments.finish()?;
    let interval = options.get("INTERVAL", Argument::positive)?.or(interval).unwrap_or(1000);
    let (query, _) = cells_wanted(&session.time, Vec::new(), &mut options)?;
    let query = Query { existence_only: true, cache_blocks: false, ..query };

    let mut scanner = table.scan(rows_wanted(query, &mut options)?)?;
    let mut rows = 0;
    while let Some(row) = scanner.next_row()? {
        session.interrupt.check()?;
        rows += 1;
        if rows % interval == 0 {
            session.out.line(format_args!("Current count: {rows}, row: {}", Escaped(row.key())))?;
            session.out.flush()?;
        }
    }
    session.out.footer(rows).map(|()| Value::Integer(rows as i64))
}

pub fn get_counter(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let table = session.table(&arguments.table()?)?;
    let key = arguments.next("the row")?.bytes()?;
    let columns = vec![Column::parse(super::writes::one_column(arguments.last("the column")?)?)];
    let row = table.get_with(key, &Query { columns, ..Query::default() })?;
    match row.as_ref().and_then(|row| row.cells().next()) {
        Some(cell) => session.out.line(format_args!("COUNTER VALUE = {}", cell.counter()?))?,
        None => session.out.line("No counter found at specified coordinates")?,
    }
    Ok(Value::Nil)
}
