//! Group commit, and the positions that say which writes are applied, durable and visible.
//!
//! Whoever needs a sync and finds none running does it, for all that is written so far. The others
//! wait, and most find their writes covered. A failed sync is never retried: the kernel may have
//! dropped the pages, and would then report success.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, PoisonError};

use super::LogFile;
use crate::engine::folder::{Folder, log_name};
use crate::engine::fs::File;
use crate::sync::Mutex;
use crate::{Error, Result, blocking};

pub(crate) struct LogSync {
    folder: Folder,
    /// The end of the last record that is in both the log and the memstores.
    written: AtomicU64,
    synced: AtomicU64,
    /// Readers see writes up to here. A `disk` write shows once it is synced, or once a later
    /// `process` write is acknowledged.
    visible: AtomicU64,
    state: Mutex<State>,
    finished: Condvar,
}

#[derive(Default)]
struct State {
    /// The files that may hold unsynced records, with their starts, oldest first.
    files: Vec<(u64, Arc<dyn File>)>,
    running: bool,
    /// Waking nobody would still cost a system call.
    sleepers: usize,
    failure: Option<Error>,
    syncs: u64,
}

impl LogSync {
    pub fn new(folder: Folder, position: u64) -> Self {
        let [written, synced, visible] = [position; 3].map(AtomicU64::new);
        LogSync {
            folder,
            written,
            synced,
            visible,
            state: Mutex::default(),
            finished: Condvar::new(),
        }
    }

    #[inline]
    pub fn written(&self) -> u64 {
        self.written.load(Ordering::Acquire)
    }

    #[inline]
    pub fn synced(&self) -> u64 {
        self.synced.load(Ordering::Acquire)
    }

    #[inline]
    pub fn visible(&self) -> u64 {
        self.visible.load(Ordering::SeqCst)
    }

    pub fn syncs(&self) -> u64 {
        self.state.lock().syncs
    }

    pub fn add_file(&self, log: &LogFile) {
        self.state.lock().files.push((log.start, log.file.clone()));
    }

    /// Lets go of the files that start before `position`, all of whose records are synced.
    pub fn forget_files_before(&self, position: u64) {
        self.state.lock().files.retain(|&(start, _)| start >= position);
    }

    #[inline]
    pub fn set_written(&self, position: u64) {
        self.written.store(position, Ordering::Release);
    }

    #[inline]
    pub fn make_visible(&self, position: u64) {
        self.visible.fetch_max(position, Ordering::SeqCst);
    }

    /// Returns once every record up to `position` is durable and visible.
    pub fn sync_through(&self, position: u64) -> Result<()> {
        if self.synced() >= position {
            return Ok(());
        }
        blocking::announce();
        let mut state = self.state.lock();
        while self.synced() < position {
            if let Some(failure) = &state.failure {
                return Err(failure.clone());
            }
            if state.running {
                state.sleepers += 1;
                state = self.finished.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.sleepers -= 1;
                continue;
            }
            state.running = true;
            let (target, files) = (self.written(), state.files.clone());
            drop(state);
            let result = files.iter().try_for_each(|(start, file)| {
                file.sync()
                    .or_else(|error| self.folder.attempt("sync", &log_name(*start), Err(error)))
            });
            state = self.state.lock();
            state.running = false;
            state.syncs += 1;
            match result {
                Ok(()) => {
                    let complete = state
                        .files
                        .iter()
                        .skip(1)
                        .take_while(|(start, _)| *start <= target)
                        .count();
                    state.files.drain(..complete);
                    self.make_visible(target);
                    self.synced.store(target, Ordering::Release);
                }
                Err(error) => state.failure = Some(error),
            }
            if state.sleepers > 0 {
                self.finished.notify_all();
            }
        }
        Ok(())
    }
}
