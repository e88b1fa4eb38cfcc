//! Secondary indexes.

use widerow::{IndexLookup, IndexValues, Result};

use crate::arguments::{Text, widerow_bytes};
use crate::scan::widerow_range;
use crate::status::{guard, widerow_status};
use crate::table::{handle, widerow_table};

/// The rows whose newest value in an indexed column satisfies every bound that is not zero.
#[repr(C)]
pub struct widerow_lookup {
    index: Text,
    /// Unless NULL, exactly this value.
    value: *const widerow_bytes,
    /// Values that begin with this.
    prefix: widerow_bytes,
    /// Values in this range.
    range: widerow_range,
}

impl widerow_lookup {
    pub(crate) fn get(&self) -> Result<IndexLookup> {
        let value = unsafe { self.value.as_ref() }.map(|value| value.get("the lookup's value"));
        let values = IndexValues {
            value: value.transpose()?.map(<[u8]>::to_vec),
            prefix: self.prefix.get("the lookup's prefix")?.to_vec(),
            range: self.range.get()?,
        };
        Ok(values.in_index(self.index.str("the lookup's index")?))
    }
}

/// Indexes the column "family:qualifier", and returns once the existing rows are covered.
/// Repeating a call is harmless.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_create_index(
    table: Option<&widerow_table>,
    name: Text,
    column: widerow_bytes,
) -> widerow_status {
    guard(|| handle(table)?.create_index(name.str("name")?, column.get("column")?, drop))
}

/// Removes an index.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_drop_index(table: Option<&widerow_table>, name: Text) -> widerow_status {
    guard(|| handle(table)?.drop_index(name.str("name")?))
}
