//! Puts, deletes, checks and counters.

use axum::http::StatusCode;
use widerow_core::{Check, Column, Error, Mutations, Op, Outcome, Result, RowWriter, TableName};

use super::reads::cell_set;
use super::row_path::RowPath;
use crate::failure::{Answer, Failure};
use crate::format::{CellSet, Format, SentCell, SentRow};
use crate::reply::Reply;
use crate::request::{Request, parse};

/// A cell of the body, with its column settled.
struct Cell<'a> {
    column: &'a [u8],
    timestamp: Option<i64>,
    value: &'a [u8],
}

/// Turns a row's cells into its mutation.
type Fill = fn(&mut RowWriter<'_>, &[Cell<'_>]) -> Result<()>;

/// `PUT` or `POST` to a row.
pub fn write(request: &Request, table: &TableName, path: &RowPath) -> Answer<Reply> {
    let format = request.body_format(Format::CELLS)?;
    let check = request.parameter("check").map(<[u8]>::to_ascii_lowercase);
    let (fill, has_result): (Fill, _) = match check.as_deref() {
        None if format == Format::Raw => return put_raw(request, table, path),
        _ if format == Format::Raw => {
            return Err(Failure::bad("a check needs a CellSet as its body"));
        }
        None => (put, false),
        Some(b"put") => (check_and_put, false),
        Some(b"delete") => (check_and_delete, false),
        Some(b"append") => (append, true),
        Some(b"increment") => (increment, true),
        Some(_) => return Err(Failure::bad("check must be put, delete, append or increment")),
    };
    // Whatever can refuse the request comes before the write.
    let wants_result = has_result && request.setting("rr")?.unwrap_or(false);
    let result_format = wants_result.then(|| request.accepted(Format::STRUCTURED)).transpose()?;
    let set = CellSet::read(format, &request.body)?;
    if check.is_some() && set.rows().len() != 1 {
        return Err(Failure::bad("a request with ?check takes exactly one row"));
    }
    let (mut mutations, mut cells) = (Mutations::new(), Vec::new());
    for row in set.rows() {
        settle(row, path, &mut cells)?;
        mutations.row(row.key.map_or_else(|| single_key(path), Ok)?, |row| fill(row, &cells))?;
    }
    let outcome = request.store().mutate(&request.call, table, &mutations)?;
    match result_format {
        _ if !outcome.applied() => Ok(Reply::empty(StatusCode::NOT_MODIFIED)),
        Some(format) => cell_set(&outcome.rows, format),
        None => Ok(Reply::default()),
    }
}

pub fn delete(request: &Request, table: &TableName, path: &RowPath) -> Answer<Reply> {
    if path.time.is_some_and(|time| time.min != 0) {
        return Err(Failure::bad(
            "a delete takes one timestamp, the last to remove, and not a range",
        ));
    }
    if request.parameter("check").or(request.parameter("filter")).is_some() {
        return Err(Failure::bad("DELETE takes no check or filter; use PUT with ?check=delete"));
    }
    let up_to = path.time.map(|time| time.max);
    mutate(request, table, single_key(path)?, |row| match path.columns.is_empty() {
        true => row.op(Op::DeleteRow { up_to }),
        false => path.columns.iter().try_for_each(|column| row.delete(column, up_to)),
    })?;
    Ok(Reply::default())
}

fn put_raw(request: &Request, table: &TableName, path: &RowPath) -> Answer<Reply> {
    let header = |name| request.head.headers.get(name).map(|value| value.as_bytes());
    let key = header("x-row").map_or_else(|| single_key(path), Ok)?;
    let column = header("x-column").or(path.columns.first().map(Vec::as_slice));
    let column = column.ok_or_else(no_column)?;
    let timestamp = header("x-timestamp").map(|text| parse("X-Timestamp", text)).transpose()?;
    mutate(request, table, key, |row| row.put(column, &request.body, timestamp))?;
    Ok(Reply::default())
}

fn mutate(
    request: &Request,
    table: &TableName,
    key: &[u8],
    fill: impl FnOnce(&mut RowWriter<'_>) -> Result<()>,
) -> Result<Outcome> {
    let mut mutations = Mutations::new();
    mutations.row(key, fill)?;
    request.store().mutate(&request.call, table, &mutations)
}

fn single_key(path: &RowPath) -> Result<&[u8]> {
    match path.stop {
        None => Ok(&path.key),
        Some(_) => Err(Error::invalid("a write takes one row; write a comma in its key as %2C")),
    }
}

/// Cells that name no column take those of the path in turn.
fn settle<'a>(row: SentRow<'a>, path: &'a RowPath, cells: &mut Vec<Cell<'a>>) -> Result<()> {
    let mut spare = path.columns.iter().map(Vec::as_slice);
    cells.clear();
    for SentCell { column, timestamp, value } in row.cells() {
        let column = column.or_else(|| spare.next()).ok_or_else(no_column)?;
        cells.push(Cell { column, timestamp, value });
    }
    if cells.is_empty() { Err(Error::invalid("a row of the body has no cell")) } else { Ok(()) }
}

fn no_column() -> Error {
    Error::invalid("a cell has no column; name one as family:qualifier, with it or in the path")
}

fn put(row: &mut RowWriter<'_>, cells: &[Cell<'_>]) -> Result<()> {
    cells.iter().try_for_each(|cell| row.put(cell.column, cell.value, cell.timestamp))
}

fn append(row: &mut RowWriter<'_>, cells: &[Cell<'_>]) -> Result<()> {
    cells.iter().try_for_each(|cell| {
        let (family, qualifier) = Column::split_qualified(cell.column)?;
        row.op(Op::Append { family, qualifier, value: cell.value, ttl: None })
    })
}

fn increment(row: &mut RowWriter<'_>, cells: &[Cell<'_>]) -> Result<()> {
    cells.iter().try_for_each(|cell| {
        let (family, qualifier) = Column::split_qualified(cell.column)?;
        let amount = parse("an increment, which is decimal text,", cell.value)?;
        row.op(Op::Increment { family, qualifier, amount, ttl: None })
    })
}

/// Makes the row depend on the last cell's value, and returns that cell's column and the others.
fn expect_last<'a, 'b>(
    row: &mut RowWriter<'_>,
    cells: &'a [Cell<'b>],
) -> Result<(&'b [u8], &'a [Cell<'b>])> {
    let (expected, others) = cells.split_last().ok_or_else(no_column)?;
    Column::split_qualified(expected.column)?;
    row.check(Check::equals(Column::parse(expected.column), Some(expected.value)));
    Ok((expected.column, others))
}

fn check_and_put(row: &mut RowWriter<'_>, cells: &[Cell<'_>]) -> Result<()> {
    let (checked, others) = expect_last(row, cells)?;
    if others.iter().all(|cell| cell.column != checked) {
        return Err(Error::invalid(
            "the last cell is the expected value, and an earlier one must write the same column",
        ));
    }
    put(row, others)
}

fn check_and_delete(row: &mut RowWriter<'_>, cells: &[Cell<'_>]) -> Result<()> {
    match expect_last(row, cells)? {
        (checked, []) => row.delete(checked, None),
        (_, others) => others.iter().try_for_each(|cell| match Column::split(cell.column) {
            (family, Some(qualifier)) => {
                row.op(Op::DeleteVersion { family, qualifier, timestamp: cell.timestamp })
            }
            (family, None) => row.op(Op::DeleteFamily { family, up_to: cell.timestamp }),
        }),
    }
}
