//! Writes to one row.

use std::ffi::{c_char, c_void};

use widerow::{Mutations, RowEdit};

use crate::arguments::{c_string, given, widerow_bytes};
use crate::change::{apply_all, put_all, widerow_change, widerow_check, widerow_entry};
use crate::result::{widerow_result, widerow_row};
use crate::status::{guard, returning, status_of, widerow_status};
use crate::table::{handle, widerow_table};

/// What widerow_mutate_row did.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct widerow_outcome {
    /// False if the check failed, and so nothing changed.
    applied: bool,
    /// The new cells of the columns that were incremented or appended to.
    row: widerow_row,
}

/// Hears how a submitted write ended. `message` lasts only for the call. It may run on any thread,
/// and must not block, throw or call widerow.
pub type widerow_callback =
    Option<extern "C" fn(context: *mut c_void, status: widerow_status, message: *const c_char)>;

/// Writes cells of one row, atomically. Like every write, it returns once they are durable.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn widerow_put(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    entries: *const widerow_entry,
    count: usize,
) -> widerow_status {
    let fill = |row: &mut RowEdit<'_, '_>| unsafe { put_all(row, entries, count) };
    guard(|| handle(table)?.mutate_row(key.get("key")?, fill).map(drop))
}

/// Deletes a whole row. widerow_mutate has the other kinds of delete.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_delete(
    table: Option<&widerow_table>,
    key: widerow_bytes,
) -> widerow_status {
    guard(|| handle(table)?.delete(key.get("key")?))
}

/// Adds `amount` to a counter, atomically, and gives its new value. An absent counter is 0.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_increment(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    column: widerow_bytes,
    amount: i64,
    out: Option<&mut i64>,
) -> widerow_status {
    returning(out, || handle(table)?.increment(key.get("key")?, column.get("column")?, amount))
}

/// Sets a counter.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_set_counter(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    column: widerow_bytes,
    value: i64,
) -> widerow_status {
    guard(|| handle(table)?.set_counter(key.get("key")?, column.get("column")?, value))
}

/// Applies any changes to one row, in order and all or not at all.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn widerow_mutate(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    changes: *const widerow_change,
    count: usize,
) -> widerow_status {
    let fill = |row: &mut RowEdit<'_, '_>| unsafe { apply_all(row, changes, count) };
    guard(|| handle(table)?.mutate_row(key.get("key")?, fill).map(drop))
}

/// Like widerow_mutate, but only if `check` passes or is NULL, and tells what it did. With a NULL
/// `result`, the outcome's row is left empty.
/// Lent by `result`. Exclusive on `result`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn widerow_mutate_row(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    check: Option<&widerow_check>,
    changes: *const widerow_change,
    count: usize,
    result: Option<&mut widerow_result>,
    out: Option<&mut widerow_outcome>,
) -> widerow_status {
    returning(out, || {
        let outcome = handle(table)?.mutate_row(key.get("key")?, |row| {
            if let Some(check) = check {
                row.check(check.get()?);
            }
            unsafe { apply_all(row, changes, count) }
        })?;
        let applied = outcome.applied();
        let row = result.map(|result| {
            let page = result.pages.turn();
            *page = outcome.rows;
            result.cells.lend(page.get(0))
        });
        Ok(widerow_outcome { applied, row: row.unwrap_or_default() })
    })
}

/// Like widerow_mutate, but need not wait for the sync, so one thread can keep many writes in
/// flight, and they share syncs. If it returns WIDEROW_OK, `done` runs once, perhaps before that.
/// Borrows. It keeps `context` until `done` has run. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn widerow_submit(
    table: Option<&widerow_table>,
    key: widerow_bytes,
    changes: *const widerow_change,
    count: usize,
    done: widerow_callback,
    context: *mut c_void,
) -> widerow_status {
    guard(|| {
        let (table, done) = (handle(table)?, given(done, "done")?);
        let mut mutations = Mutations::new();
        let fill = |row: &mut RowEdit<'_, '_>| unsafe { apply_all(row, changes, count) };
        RowEdit::write(&mut mutations, key.get("key")?, fill)?;
        // An address, unlike a pointer, may go to another thread.
        let context = context.expose_provenance();
        let report = move |outcome: widerow::Result<_>| {
            let (status, message) = match &outcome {
                Ok(_) => (widerow_status::WIDEROW_OK, ""),
                Err(error) => (status_of(error.kind()), error.message()),
            };
            let context = std::ptr::with_exposed_provenance_mut(context);
            done(context, status, c_string(message.as_bytes()).as_ptr());
        };
        table.submit(&mutations, Box::new(report));
        Ok(())
    })
}
