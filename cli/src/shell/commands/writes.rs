//! `put`, `delete`, `deleteall`, `incr` and `append`.

use widerow::{
    BatchOptions, Cell, Error, ErrorKind, Escaped, Outcome, Query, Result, RowEdit, ScanOptions,
    Table,
};

use crate::shell::arguments::{Argument, Arguments, Options};
use crate::shell::convert::Converter;
use crate::shell::session::Session;
use crate::shell::value::Value;

const DELETES_PER_REQUEST: u64 = 4096;

fn column_or_family(column: Argument) -> Result<Vec<u8>> {
    Ok(Converter::split(&column.bytes()?)?.0.to_vec())
}

/// Here a bare family means its empty qualifier.
pub fn one_column(column: Argument) -> Result<Vec<u8>> {
    let mut column = column_or_family(column)?;
    if !column.contains(&b':') {
        column.push(b':');
    }
    Ok(column)
}

fn address(session: &Session, arguments: &mut Arguments) -> Result<(Table, Vec<u8>)> {
    Ok((session.table(&arguments.table()?)?, arguments.next("the row")?.bytes()?))
}

/// Reads what ends a write: a timestamp, then options that may hold it instead.
fn ending(session: &Session, arguments: &mut Arguments) -> Result<(Option<i64>, Options)> {
    let placed = arguments.optional("the timestamp");
    let mut options = arguments.options()?;
    arguments.finish()?;
    let timestamp = match (placed, options.get("TIMESTAMP", Ok)?) {
        (Some(_), Some(_)) => return Err(Error::invalid("the timestamp is given twice; keep one")),
        (placed, named) => placed.or(named),
    };
    Ok((timestamp.map(|at| at.timestamp(&session.time)).transpose()?, options))
}

pub fn put(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let (table, key) = address(session, arguments)?;
    let column = one_column(arguments.next("the column")?)?;
    let value = arguments.next("the value")?.bytes()?;
    let (timestamp, mut options) = ending(session, arguments)?;
    let ttl = options.get("TTL", Argument::positive)?;
    table.mutate_row(key, |row| {
        (row.timestamp, row.ttl) = (timestamp, ttl);
        row.put(column, value)
    })?;
    Ok(Value::Nil)
}

pub fn delete(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let (table, key) = address(session, arguments)?;
    let column = column_or_family(arguments.next("the column")?)?;
    let (timestamp, _) = ending(session, arguments)?;
    if timestamp.is_none() && !column.contains(&b':') {
        return Err(Error::invalid(
            "delete removes one version of one column; name it as 'family:qualifier', or use \
             deleteall for the whole family",
        ));
    }
    table.mutate_row(key, |row| row.delete_version(column, timestamp))?;
    Ok(Value::Nil)
}

pub fn delete_all(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let table = session.table(&arguments.table()?)?;
    let mut rows = arguments.options()?;
    let prefix = rows.get("ROWPREFIXFILTER", Argument::bytes)?;
    let key = prefix.clone().map_or_else(|| arguments.next("the row")?.bytes(), Ok)?;
    let column = arguments.optional("the column").map_or(Ok(Vec::new()), column_or_family)?;
    let (timestamp, mut others) = ending(session, arguments)?;
    if others.get("ROWPREFIXFILTER", Ok)?.is_some() {
        return Err(Error::invalid("ROWPREFIXFILTER goes in place of the row"));
    }
    let timestamp = timestamp.or(rows.get("TIMESTAMP", |at| at.timestamp(&session.time))?);
    let delete = |row: &mut RowEdit<'_, '_>| {
        row.timestamp = timestamp;
        if column.is_empty() { row.delete_row() } else { row.delete(&column) }
    };
    if prefix.is_none() {
        return table.mutate_row(key, delete).map(|_| Value::Nil);
    }
    let size = rows.get("CACHE", Argument::positive)?.unwrap_or(DELETES_PER_REQUEST);
    let options = BatchOptions { batch_size: Some(size as usize), ..BatchOptions::default() };
    let mut batch = table.batch_with(options)?;
    let query = Query { existence_only: true, ..Query::default() };
    let mut scanner = table.scan(ScanOptions { query, ..ScanOptions::prefix(key) })?;
    while let Some(row) = scanner.next_row()? {
        session.interrupt.check()?;
        batch.mutate_row(row.key(), delete)?;
    }
    batch.send().map(|()| Value::Nil)
}

pub fn increment(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let (table, key) = address(session, arguments)?;
    let column = one_column(arguments.next("the column")?)?;
    let amount = arguments.optional("the amount").map_or(Ok(1), Argument::integer)?;
    let outcome = update(&table, &key, arguments, |row| row.increment(column, amount))?;
    session.out.line(format_args!("COUNTER VALUE = {}", new_cell(&outcome)?.counter()?))?;
    Ok(Value::Nil)
}

pub fn append(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let (table, key) = address(session, arguments)?;
    let column = one_column(arguments.next("the column")?)?;
    let value = arguments.next("the value")?.bytes()?;
    let outcome = update(&table, &key, arguments, |row| row.append(column, value))?;
    session.out.line(format_args!("CURRENT VALUE = {}", Escaped(new_cell(&outcome)?.value())))?;
    Ok(Value::Nil)
}

fn update(
    table: &Table,
    key: &[u8],
    arguments: &mut Arguments,
    change: impl FnOnce(&mut RowEdit<'_, '_>) -> Result<()>,
) -> Result<Outcome> {
    let ttl = arguments.options()?.get("TTL", Argument::positive)?;
    arguments.finish()?;
    table.mutate_row(key, |row| {
        row.ttl = ttl;
        change(row)
    })
}

fn new_cell(outcome: &Outcome) -> Result<Cell<'_>> {
    let cell = outcome.rows.get(0).and_then(|row| row.cells().next());
    cell.ok_or_else(|| Error::new(ErrorKind::Internal, "the store did not return the new value"))
}
