//! Reads of rows by key.

use widerow::{Column, Query, Result, RowBatch};

use crate::arguments::{array, array_mut, given, widerow_bytes};
use crate::query::{query_or_default, widerow_query};
use crate::result::{widerow_cell, widerow_result, widerow_row};
use crate::status::{guard, returning, widerow_status};
use crate::table::{handle, widerow_table};

#[inline]
fn get(
    table: Option<&widerow_table>,
    keys: &[&[u8]],
    query: Option<&widerow_query>,
    page: &mut RowBatch,
) -> Result<()> {
    match query {
        Some(query) => handle(table)?.get_into(keys, &query.0, page),
        None => handle(table)?.get_into(keys, &Query::default(), page),
    }
}

/// Reads the cells of a row that `query` (or NULL) chooses. If there are none, `cell_count` is 0.
/// Lent by `result`. Exclusive on `result`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_get(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    query: Option<&widerow_query>,
    result: Option<&mut widerow_result>,
    out: Option<&mut widerow_row>,
) -> widerow_status {
    returning(out, || {
        let result = given(result, "result")?;
        let page = result.pages.turn();
        get(table, &[key.get("key")?], query, page)?;
        Ok(result.cells.lend(page.get(0)))
    })
}

/// Reads `count` rows in one request, into `out[0]` to `out[count - 1]`, as widerow_get does.
/// Lent by `result`. Exclusive on `result`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn widerow_get_many(
    table: Option<&widerow_table>,
    keys: *const widerow_bytes,
    count: usize,
    query: Option<&widerow_query>,
    result: Option<&mut widerow_result>,
    out: *mut widerow_row,
) -> widerow_status {
    guard(|| {
        let out = unsafe { array_mut(out, count, "out") }?;
        out.fill(widerow_row::default());
        let keys = unsafe { array(keys, count, "keys") }?.iter().map(|key| key.get("a key"));
        let result = given(result, "result")?;
        let page = result.pages.turn();
        get(table, &keys.collect::<Result<Vec<_>>>()?, query, page)?;
        result.cells.lend_all(page, out);
        Ok(())
    })
}

/// Reads the newest cell of the column "family:qualifier". If there is none, `value.data` is NULL.
/// Lent by `result`. Exclusive on `result`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_get_cell(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    column: widerow_bytes,
    result: Option<&mut widerow_result>,
    out: Option<&mut widerow_cell>,
) -> widerow_status {
    returning(out, || {
        let widerow_result { pages, query, .. } = given(result, "result")?;
        let (family, qualifier) = Column::split_qualified(column.get("column")?)?;
        query.columns.clear();
        query.columns.push(Column::new(family, Some(qualifier)));
        let page = pages.turn();
        handle(table)?.get_into(&[key.get("key")?], query, page)?;
        let cell = page.get(0).and_then(|row| row.cells().next());
        Ok(cell.map(widerow_cell::lend).unwrap_or_default())
    })
}

/// Whether `query` (or NULL) chooses any cell of a row. No value is fetched.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_exists(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    query: Option<&widerow_query>,
    out: Option<&mut bool>,
) -> widerow_status {
    returning(out, || handle(table)?.exists(key.get("key")?, query_or_default(query)))
}

/// A counter's value, 0 if it is absent. It writes nothing.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_get_counter(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    column: widerow_bytes,
    out: Option<&mut i64>,
) -> widerow_status {
    returning(out, || handle(table)?.counter(key.get("key")?, column.get("column")?))
}
