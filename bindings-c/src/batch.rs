//! Writes to many rows.

use widerow::{Batch, BatchOptions, Result, RowEdit};

use crate::arguments::{given, widerow_bytes};
use crate::change::{apply_all, put_all, widerow_change, widerow_entry};
use crate::status::{creating, free, guard, returning, widerow_status};
use crate::table::{handle, widerow_table};

/// Changes to any number of rows. Each row's are atomic; the batch as a whole is not. It may be
/// filled and sent again and again, and keeps its memory.
pub struct widerow_batch(Batch);

#[inline]
fn open(batch: Option<&mut widerow_batch>) -> Result<&mut Batch> {
    Ok(&mut given(batch, "batch")?.0)
}

/// Makes a batch that sends itself whenever `batch_size` changes are waiting, or for 0 never.
/// Caller frees. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_batch_new(
    table: Option<&widerow_table>,
    batch_size: usize,
    out: Option<&mut *mut widerow_batch>,
) -> widerow_status {
    let batch_size = Some(batch_size).filter(|&size| size > 0);
    let options = BatchOptions { batch_size, ..BatchOptions::default() };
    creating(out, || handle(table)?.batch_with(options).map(widerow_batch))
}

/// Adds cells of one row.
/// Borrows. Exclusive on `batch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn widerow_batch_put(
    batch: Option<&mut widerow_batch>,
    key: widerow_bytes,
    entries: *const widerow_entry,
    count: usize,
) -> widerow_status {
    let fill = |row: &mut RowEdit<'_, '_>| unsafe { put_all(row, entries, count) };
    guard(|| open(batch)?.mutate_row(key.get("key")?, fill))
}

/// Adds any changes to one row.
/// Borrows. Exclusive on `batch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn widerow_batch_mutate(
    batch: Option<&mut widerow_batch>,
    key: widerow_bytes,
    changes: *const widerow_change,
    count: usize,
) -> widerow_status {
    let fill = |row: &mut RowEdit<'_, '_>| unsafe { apply_all(row, changes, count) };
    guard(|| open(batch)?.mutate_row(key.get("key")?, fill))
}

/// Writes all that is waiting. Bad input anywhere writes nothing. After an error, what is
/// certainly unwritten is still waiting: send again, or clear it.
/// Borrows. Exclusive on `batch`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_batch_send(batch: Option<&mut widerow_batch>) -> widerow_status {
    guard(|| open(batch)?.send())
}

/// The number of changes that are waiting.
/// Borrows. Exclusive on `batch`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_batch_size(
    batch: Option<&widerow_batch>,
    out: Option<&mut usize>,
) -> widerow_status {
    returning(out, || Ok(given(batch, "batch")?.0.len()))
}

/// Discards all that is waiting.
/// Borrows. Exclusive on `batch`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_batch_clear(batch: Option<&mut widerow_batch>) -> widerow_status {
    guard(|| open(batch).map(Batch::clear))
}

/// Frees the batch, and discards all that is waiting.
/// Takes `batch`. Exclusive on `batch`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_batch_free(batch: Option<Box<widerow_batch>>) {
    free(batch);
}
