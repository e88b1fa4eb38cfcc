//! Scans as Arrow C streams.

use std::mem::MaybeUninit;

use widerow::arrow::ArrowOptions;
use widerow::arrow::array::ffi_stream::FFI_ArrowArrayStream;
use widerow::{Column, Result};

use crate::arguments::{given, settings, widerow_setting};
use crate::query::widerow_query;
use crate::scan::{scan_options, widerow_scan_options};
use crate::status::{guard, widerow_status};
use crate::table::{handle, widerow_table};

/// Opens a scan as an Arrow C stream: the key, then a field for each column, or with `long_form`
/// a record for each cell. `columns` are pairs such as {"w:temp", "int64"}, and replace the
/// query's; with none, columns have their recorded types, or else are bytes. `options` and `query`
/// may each be NULL. End the stream with its own `release`.
/// Caller frees. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_scan_arrow(
    table: Option<&widerow_table>,
    options: Option<&widerow_scan_options>,
    query: Option<&widerow_query>,
    columns: *const widerow_setting,
    column_count: usize,
    long_form: bool,
    out: Option<&mut MaybeUninit<FFI_ArrowArrayStream>>,
) -> widerow_status {
    guard(|| {
        let out = given(out, "out")?.write(FFI_ArrowArrayStream::empty());
        let typed = |(name, it): &(String, String)| Ok((Column::parse(name), Some(it.parse()?)));
        let columns = unsafe { settings(columns, column_count) }?;
        let columns = columns.iter().map(typed).collect::<Result<_>>()?;
        let columns = (column_count > 0).then_some(columns);
        let form = ArrowOptions { columns, long: long_form, ..ArrowOptions::default() };
        let reader = handle(table)?.to_arrow(scan_options(options, query)?, form)?.open()?;
        *out = FFI_ArrowArrayStream::new(Box::new(reader));
        Ok(())
    })
}
