//! Stopping long calls.

use widerow::Cancel;

use crate::arguments::given;
use crate::connection::{connection, widerow_db};
use crate::status::{creating, free, guard, widerow_status};
use crate::table::{handle, widerow_table};

/// A way to stop a long scan, count, compaction or wait.
pub struct widerow_cancel(Cancel);

/// Makes a token that has not been triggered.
/// Caller frees. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_cancel_new(out: Option<&mut *mut widerow_cancel>) -> widerow_status {
    creating(out, || Ok(widerow_cancel(Cancel::default())))
}

/// Makes long calls that carry the token end with WIDEROW_CANCELLED, now and later. A signal
/// handler may call this.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_cancel_trigger(cancel: Option<&widerow_cancel>) -> widerow_status {
    guard(|| given(cancel, "cancel").map(|cancel| cancel.0.cancel()))
}

/// Frees the token. Handles that carry it stay as they are.
/// Takes `cancel`. Exclusive on `cancel`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_cancel_free(cancel: Option<Box<widerow_cancel>>) {
    free(cancel);
}

/// Another handle to the connection, whose calls, and those of its tables, carry `cancel`.
/// Caller frees. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_db_with_cancel(
    db: Option<&widerow_db>,
    cancel: Option<&widerow_cancel>,
    out: Option<&mut *mut widerow_db>,
) -> widerow_status {
    creating(out, || Ok(widerow_db(connection(db)?.with_cancel(token(cancel)?))))
}

/// Another handle to the table, whose calls and scanners carry `cancel`.
/// Caller frees. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_table_with_cancel(
    table: Option<&widerow_table>,
    cancel: Option<&widerow_cancel>,
    out: Option<&mut *mut widerow_table>,
) -> widerow_status {
    creating(out, || Ok(widerow_table(handle(table)?.with_cancel(token(cancel)?))))
}

fn token(cancel: Option<&widerow_cancel>) -> widerow::Result<Cancel> {
    Ok(given(cancel, "cancel")?.0.clone())
}
