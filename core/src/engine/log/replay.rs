//! Reading the log back after a crash.
//!
//! Unsynced sectors reach the disk in any order, so a good record after a bad one proves nothing.
//! The stream ends at the first bad record, unless a later record or the manifest says that this
//! place had been synced: then it is damage.

use super::{FILE_HEADER, MAGIC, Record, header_body};
use crate::Result;
use crate::engine::folder::{Folder, log_name};
use crate::engine::manifest::Header;

/// Calls `apply` with each record in order. Returns a position beyond every byte of every file.
pub(crate) fn replay(
    folder: &Folder,
    header: &Header,
    mut apply: impl FnMut(Record<'_>),
) -> Result<u64> {
    let Some(&first) = header.logs.first() else { return Ok(header.synced) };
    // The end of the unbroken records, the file it is in, and the furthest known to be synced.
    let (mut end, mut end_file, mut synced) = (first, first, header.synced);
    let mut beyond = synced;
    for (at, &start) in header.logs.iter().enumerate() {
        let name = log_name(start);
        let contents = folder.read_all(&name)?;
        let (sealed, records) = contents.split_at(FILE_HEADER.min(contents.len()));
        if folder.unseal(&name, MAGIC, sealed)? != header_body(header.store_id, start) {
            return Err(folder.corrupt(&name, "it is another log, or another store's"));
        }
        if end == start {
            end_file = start;
        }
        let file_end = start.saturating_add(records.len() as u64);
        let stop = header.logs.get(at + 1).map_or(file_end, |&next| next.min(file_end));
        let mut position = start;
        while position < stop {
            let rest = &records[(position - start) as usize..];
            let Some(record) = Record::parse(rest, header.store_id, position) else {
                position += 1;
                continue;
            };
            position = record.end;
            synced = synced.max(record.synced);
            if record.start == end {
                end = record.end;
                apply(record);
            }
        }
        beyond = beyond.max(file_end);
    }
    if synced > end {
        let offset = FILE_HEADER as u64 + end - end_file;
        let problem = format!("the record at offset {offset} was synced but is unreadable");
        return Err(folder.corrupt(&log_name(end_file), problem));
    }
    Ok(beyond)
}
