//! Appending to the newest log file.

use std::sync::{Arc, LazyLock};

use super::{FILE_HEADER, MAGIC, header_body};
use crate::engine::folder::{Folder, log_name, seal};
use crate::engine::fs::File;
use crate::{Result, blocking};

/// Writing over bytes that exist is quicker, and so by a third is syncing them, since the file's
/// metadata stays as it is. So small records are preceded by zeros, this far ahead at most.
static ZEROS: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; 1 << 20]);
const SMALL_RECORD: usize = 16 << 10;

pub(crate) struct LogFile {
    folder: Folder,
    pub file: Arc<dyn File>,
    pub start: u64,
    /// The file's length.
    size: u64,
    /// The length at which the next file is started.
    full_size: u64,
}

impl LogFile {
    /// Creates and syncs the file, though not its folder entry.
    pub fn create(folder: &Folder, store_id: u64, start: u64, capacity: u64) -> Result<LogFile> {
        let name = log_name(start);
        let file = folder.create(&name)?;
        let header = seal(MAGIC, &header_body(store_id, start));
        folder.attempt("write", &name, file.write_at(&header, 0).and_then(|()| file.sync()))?;
        Ok(LogFile {
            folder: folder.clone(),
            file,
            start,
            size: header.len() as u64,
            full_size: header.len() as u64 + capacity,
        })
    }

    /// If this fails, the next record goes to the same position and covers what was left.
    #[inline]
    pub fn write(&mut self, record: &[u8], position: u64, will_sync: bool) -> Result<()> {
        let offset = FILE_HEADER as u64 + position - self.start;
        let end = offset + record.len() as u64;
        if record.len() > SMALL_RECORD {
            blocking::announce();
        } else if end > self.size {
            blocking::announce();
            let ahead = end.min(self.full_size.saturating_sub(self.size));
            let zeros = &ZEROS[..(ahead as usize).min(ZEROS.len())];
            // Only a speed-up: if the disk is too full for it, the record may still fit.
            if self.file.write_at(zeros, self.size).is_ok() {
                self.size += zeros.len() as u64;
            }
        }
        let in_place = !will_sync && record.len() <= SMALL_RECORD && end <= self.size;
        let written = if in_place {
            self.file.overwrite(record, offset)
        } else {
            self.file.write_at(record, offset)
        };
        match written {
            Ok(()) => self.size = self.size.max(end),
            Err(error) => return self.folder.attempt("write", &log_name(self.start), Err(error)),
        }
        Ok(())
    }
}
