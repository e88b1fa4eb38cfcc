//! Reading the log back after a crash.
//!
//! Unsynced sectors reach the disk in any order, so a good record after a bad one proves nothing.
//! The stream ends at the first bad record, unless a later record or the manifest says that this
//! place had been synced: then it is damage.

use super::{FILE_HEADER, MAGIC, Record, header_body};
use crate::Result;
use crate::engine::folder::{Folder, log_name};
use crate::engine::manifest::Header;

/// Visits every sound record of the manifest's log number `at`, and returns where its bytes end.
fn each_record(
    contents: &[u8],
    header: &Header,
    at: usize,
    mut visit: impl FnMut(Record<'_>),
) -> u64 {
    let (start, records) = (header.logs[at], contents.get(FILE_HEADER..).unwrap_or_default());
    let file_end = start.saturating_add(records.len() as u64);
    let stop = header.logs.get(at + 1).map_or(file_end, |&next| next.min(file_end));
    let mut position = start;
    while position < stop {
        let record =
            Record::parse(&records[(position - start) as usize..], header.store_id, position);
        position = record.as_ref().map_or(position + 1, |record| record.end);
        record.map(&mut visit);
    }
    file_end
}

/// The file that holds `position`, and the offset in it.
fn locate(header: &Header, position: u64) -> (String, u64) {
    let start =
        header.logs.iter().copied().filter(|&start| start <= position).max().unwrap_or(position);
    (log_name(start), FILE_HEADER as u64 + position - start)
}

/// Calls `apply` with each record in order. Returns a position beyond every byte of every file.
pub(crate) fn replay(
    folder: &Folder,
    header: &Header,
    mut apply: impl FnMut(Record<'_>),
) -> Result<u64> {
    // The end of the unbroken records, and the furthest position known to be synced.
    let (mut end, mut synced) =
        (header.logs.first().copied().unwrap_or(header.synced), header.synced);
    let mut beyond = synced;
    for (at, &start) in header.logs.iter().enumerate() {
        let name = log_name(start);
        let contents = folder.read_all(&name)?;
        let sealed = &contents[..FILE_HEADER.min(contents.len())];
        if folder.unseal(&name, MAGIC, sealed)? != header_body(header.store_id, start) {
            return Err(folder.corrupt(&name, "it is another log, or another store's"));
        }
        beyond = beyond.max(each_record(&contents, header, at, |record| {
            synced = synced.max(record.synced);
            if record.start == end {
                end = record.end;
                apply(record);
            }
        }));
    }
    if synced > end {
        let (name, offset) = locate(header, end);
        return Err(folder.corrupt(
            &name,
            format!("the record at offset {offset} was synced but is unreadable"),
        ));
    }
    Ok(beyond)
}

/// Like [`replay`], but goes on past whatever is unreadable, and says in `losses` what that was.
pub(crate) fn salvage(
    folder: &Folder,
    header: &Header,
    losses: &mut Vec<String>,
    mut apply: impl FnMut(Record<'_>),
) -> u64 {
    let mut end = header.logs.first().copied().unwrap_or(header.synced);
    let mut skip = |from: u64, to: u64| {
        if from < to {
            let (name, offset) = locate(header, from);
            losses.push(format!(
                "{name}: {} bytes of writes from offset {offset} on are lost",
                to - from
            ));
        }
    };
    let mut unread = Vec::new();
    for (at, &start) in header.logs.iter().enumerate() {
        match folder.read_all(&log_name(start)) {
            Ok(contents) => drop(each_record(&contents, header, at, |record| {
                skip(std::mem::replace(&mut end, record.end), record.start);
                apply(record);
            })),
            Err(error) => unread.push(format!("{error}. Its writes are lost")),
        }
    }
    skip(end, header.synced);
    losses.append(&mut unread);
    end.max(header.synced)
}
