//! Scans and counts.

use widerow::{Result, RowRange, ScanOptions, Scanner};

use crate::arguments::{array, given, widerow_bytes};
use crate::index::widerow_lookup;
use crate::query::{query_or_default, widerow_query};
use crate::result::{Cells, widerow_row};
use crate::status::{creating, free, returning, widerow_status};
use crate::table::{handle, widerow_table};

/// The keys from `start` up to, but not including, `stop`. An empty end is open.
#[repr(C)]
pub struct widerow_range {
    pub start: widerow_bytes,
    pub stop: widerow_bytes,
}

impl widerow_range {
    pub(crate) fn get(&self) -> Result<RowRange> {
        Ok(RowRange::new(self.start.get("a range's start")?, self.stop.get("a range's stop")?))
    }
}

/// Which rows to scan or count. They satisfy every field that is not zero.
#[repr(C)]
#[derive(Default)]
pub struct widerow_scan_options {
    /// The first key visited; in reverse, the highest.
    start: widerow_bytes,
    /// The key that ends the scan, itself left out; in reverse, at the low end.
    stop: widerow_bytes,
    /// Only keys that begin with this.
    prefix: widerow_bytes,
    /// Only rows past this key in the scan's direction: give the last key of the page before.
    after: widerow_bytes,
    /// Unless NULL, only keys in one of these ranges, each from low to high in either direction.
    ranges: *const widerow_range,
    range_count: usize,
    /// Only the rows that an index finds, still in key order.
    lookup: *const widerow_lookup,
    /// The most rows to return.
    limit: u64,
    /// The most rows to fetch at once. It never changes an answer.
    page_size: usize,
    /// Visit rows from the highest key down.
    reverse: bool,
}

/// An open scan. It holds its view of the table until it ends or is freed.
pub struct widerow_scanner {
    scanner: Scanner,
    cells: Cells,
}

pub(crate) fn scan_options(
    options: Option<&widerow_scan_options>,
    query: Option<&widerow_query>,
) -> Result<ScanOptions> {
    let everything = widerow_scan_options::default();
    let options = options.unwrap_or(&everything);
    let ranges = unsafe { array(options.ranges, options.range_count, "ranges") }?;
    let ranges = ranges.iter().map(widerow_range::get).collect::<Result<_>>()?;
    Ok(ScanOptions {
        start: options.start.get("start")?.to_vec(),
        stop: options.stop.get("stop")?.to_vec(),
        prefix: options.prefix.get("prefix")?.to_vec(),
        after: options.after.unless_empty("after")?.map(<[u8]>::to_vec),
        ranges: (!options.ranges.is_null()).then_some(ranges),
        limit: Some(options.limit).filter(|&limit| limit > 0),
        page_size: Some(options.page_size).filter(|&rows| rows > 0),
        reverse: options.reverse,
        query: query_or_default(query),
        lookup: unsafe { options.lookup.as_ref() }.map(widerow_lookup::get).transpose()?,
    })
}

/// Opens a scan of the table as it is now. `options` and `query` may each be NULL.
/// Caller frees. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_scan(
    table: Option<&widerow_table>,
    options: Option<&widerow_scan_options>,
    query: Option<&widerow_query>,
    out: Option<&mut *mut widerow_scanner>,
) -> widerow_status {
    creating(out, || {
        let scanner = handle(table)?.scan(scan_options(options, query)?)?;
        Ok(widerow_scanner { scanner, cells: Cells::default() })
    })
}

/// The next row; at the end, `cell_count` is 0. After an error, calling again misses no row.
/// Lent by `scanner`. Exclusive on `scanner`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_scanner_next(
    scanner: Option<&mut widerow_scanner>,
    out: Option<&mut widerow_row>,
) -> widerow_status {
    returning(out, || {
        let widerow_scanner { scanner, cells } = given(scanner, "scanner")?;
        Ok(cells.lend(scanner.next_row()?))
    })
}

/// Ends the scan and frees it.
/// Takes `scanner`. Exclusive on `scanner`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_scanner_free(scanner: Option<Box<widerow_scanner>>) {
    free(scanner);
}

/// Counts, inside the store, the rows that widerow_scan would return.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_count(
    table: Option<&widerow_table>,
    options: Option<&widerow_scan_options>,
    query: Option<&widerow_query>,
    out: Option<&mut u64>,
) -> widerow_status {
    returning(out, || handle(table)?.count(scan_options(options, query)?))
}
