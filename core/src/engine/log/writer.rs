//! Appending to the newest log file.

use std::sync::Arc;

use super::{FILE_HEADER, MAGIC, header_body};
use crate::engine::folder::{Folder, log_name, seal};
use crate::engine::fs::File;
use crate::{Result, blocking};

/// Syncing over bytes that exist needs no update of the file's metadata, and is a third quicker.
/// So small synced records are preceded by zeros, written this far ahead at most.
const ZEROS_AHEAD: u64 = 1 << 20;
const SMALL_RECORD: usize = 16 << 10;

pub(crate) struct LogFile {
    folder: Folder,
    pub file: Arc<dyn File>,
    pub start: u64,
    /// The file's length.
    size: u64,
}

impl LogFile {
    /// Creates and syncs the file, though not its folder entry.
    pub fn create(folder: &Folder, store_id: u64, start: u64) -> Result<LogFile> {
        let name = log_name(start);
        let file = folder.create(&name)?;
        let header = seal(MAGIC, &header_body(store_id, start));
        folder.attempt("write", &name, file.write_at(&header, 0).and_then(|()| file.sync()))?;
        Ok(LogFile { folder: folder.clone(), file, start, size: header.len() as u64 })
    }

    /// If this fails, the next record goes to the same position and covers what was left.
    #[inline]
    pub fn write(&mut self, record: &[u8], position: u64, will_sync: bool) -> Result<()> {
        let offset = FILE_HEADER as u64 + position - self.start;
        let end = offset + record.len() as u64;
        if record.len() > SMALL_RECORD {
            blocking::announce();
        } else if will_sync && end > self.size {
            blocking::announce();
            let zeros = vec![0; end.min(ZEROS_AHEAD) as usize];
            // Only a speed-up: if the disk is too full for it, the record may still fit.
            if self.file.write_at(&zeros, end).is_ok() {
                self.size = end + zeros.len() as u64;
            }
        }
        match self.file.write_at(record, offset) {
            Ok(()) => self.size = self.size.max(end),
            Err(error) => return self.folder.attempt("write", &log_name(self.start), Err(error)),
        }
        Ok(())
    }
}
