//! Turns the arguments of writes into changes to a row.

use std::cell::Cell;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use widerow::{Check, Durability, Filter, Mutations, Outcome, RowEdit, check_that};

use crate::error::{Result, type_error};
use crate::gil;
use crate::input::{self, Object, bytes, for_each_cell, owned_bytes};

/// A buffer that grew past this is freed, not kept for the thread's next write.
const MAX_SPARE_BYTES: usize = 1 << 20;

thread_local! {
    static SPARE: Cell<Option<Box<Mutations>>> = const { Cell::new(None) };
}

/// Builds one row's mutation while holding the GIL, then applies it.
#[inline]
pub fn apply(
    table: &widerow::Table,
    key: Object<'_, '_>,
    fill: impl FnOnce(&mut RowEdit<'_, '_>) -> Result<()>,
) -> Result<Outcome> {
    let mut mutations = SPARE.take().unwrap_or_default();
    RowEdit::write(&mut mutations, &bytes(key, "a row key")?, fill)?;
    let outcome = gil::call(key.py(), || table.mutate(&mutations));
    if mutations.size() <= MAX_SPARE_BYTES {
        mutations.clear();
        SPARE.set(Some(mutations));
    }
    outcome
}

/// What happybase's `wal` asks for in place of the connection's durability.
#[inline]
pub fn durability(wal: bool) -> Option<Durability> {
    (!wal).then_some(Durability::Process)
}

#[inline]
pub fn stamp(row: &mut RowEdit<'_, '_>, timestamp: Option<i64>, ttl_ms: Option<i64>) -> Result<()> {
    row.timestamp = timestamp.or(row.timestamp);
    if ttl_ms.is_some() {
        row.ttl = input::at_least(1, "ttl_ms", ttl_ms)?;
    }
    Ok(())
}

#[inline]
pub fn put(row: &mut RowEdit<'_, '_>, cells: Object<'_, '_>) -> Result<()> {
    for_each_cell(cells, |column, value| row.put(column, value))
}

pub fn append(row: &mut RowEdit<'_, '_>, cells: Object<'_, '_>) -> Result<()> {
    for_each_cell(cells, |column, value| row.append(column, value))
}

pub fn increment(row: &mut RowEdit<'_, '_>, amounts: Object<'_, '_>) -> Result<()> {
    input::for_each_item(amounts, "the amounts", |column, amount| {
        Ok(row.increment(column, amount.extract()?)?)
    })
}

/// Deletes `columns`, or with none the whole row.
pub fn delete(row: &mut RowEdit<'_, '_>, columns: Option<Object<'_, '_>>) -> Result<()> {
    let Some(columns) = columns else { return Ok(row.delete_row()?) };
    input::for_each(columns, "columns", |column| Ok(row.delete(bytes(&column, "a column")?)?))
}

/// Deletes the version named by each `(column, timestamp)`.
pub fn delete_versions(row: &mut RowEdit<'_, '_>, versions: Object<'_, '_>) -> Result<()> {
    input::for_each(versions, "delete_versions", |pair| {
        let (column, timestamp): (Bound<'_, PyAny>, Option<i64>) = pair.extract()?;
        Ok(row.delete_version(bytes(&column, "a column")?, timestamp)?)
    })
}

pub fn compare(column: Object<'_, '_>, op: &str, value: Object<'_, '_>) -> Result<Check> {
    let value = owned_bytes(Some(value).filter(|value| !value.is_none()), "the expected value")?;
    Ok(check_that(bytes(column, "a column")?, op, value.as_deref())?)
}

/// Makes the row's changes depend on a check, if there is one.
pub fn require(
    row: &mut RowEdit<'_, '_>,
    condition: Option<Object<'_, '_>>,
    time_range: Option<Object<'_, '_>>,
) -> Result<()> {
    match (condition, time_range.map(crate::query::time_range).transpose()?) {
        (None, None) => {}
        (None, Some(_)) => return Err(type_error("check_time_range needs a check")),
        (Some(condition), time_range) => {
            row.check(Check { time_range: time_range.unwrap_or_default(), ..check(condition)? });
        }
    }
    Ok(())
}

/// Reads `(column, value)`, `(column, op, value)` or a filter.
fn check(check: Object<'_, '_>) -> Result<Check> {
    let Ok(parts) = check.cast::<PyTuple>() else {
        return Ok(Check::filter(Filter::parse(bytes(check, "a check that is not a tuple")?)?));
    };
    match &parts.iter().collect::<Vec<_>>()[..] {
        [column, value] => compare(column, "=", value),
        [column, op, value] => compare(column, &String::from_utf8_lossy(&bytes(op, "op")?), value),
        _ => Err(type_error("check must be (column, value), (column, op, value) or a filter")),
    }
}
