//! The reading thread, which cuts a file into chunks. Each is written whole or not at all.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use indicatif::ProgressBar;
use widerow::{Error, ErrorKind, Mutations, Result};

use super::{Reading, Source, at_line};
use crate::interrupt::Interrupt;
use crate::transfer::note;

/// A chunk ends with the row that takes it past either of these.
const CHUNK_BYTES: usize = 4 << 20;
const CHUNK_CELLS: usize = 64 << 10;
/// How often Ctrl-C is looked for while the input is silent.
const POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Chunk {
    pub rows: Mutations,
    /// The line that each row starts on.
    pub lines: Vec<u64>,
    /// The rows that say they are the rest of the one before, ascending.
    pub continued: Vec<usize>,
    /// Families that the source could not name in advance, with the most versions in a column.
    pub families: BTreeMap<Vec<u8>, usize>,
    /// What to tell the user once the chunk is written.
    pub notes: Vec<String>,
    pub bad_lines: u64,
    pub repeated_headers: u64,
}

impl Chunk {
    pub fn uses_family(&mut self, family: &[u8], versions: usize) {
        match self.families.get_mut(family) {
            Some(most) => *most = versions.max(*most),
            None => drop(self.families.insert(family.to_vec(), versions)),
        }
    }

    /// Returns whether the file may have more.
    fn fill(
        &mut self,
        source: &mut dyn Source,
        options: &Reading,
        progress: &ProgressBar,
    ) -> Result<bool> {
        while self.rows.size() < CHUNK_BYTES && self.rows.op_count() < CHUNK_CELLS {
            let Some(line) = source.advance()? else { return Ok(false) };
            if line < options.from_line {
                continue;
            }
            match source.add_row(self) {
                Ok(()) => self.lines.resize(self.rows.len(), line),
                Err(error) if options.skip_bad_lines => {
                    progress.suspend(|| note(format_args!("skipped line {line}: {error}")));
                    self.bad_lines += 1;
                }
                Err(error) => return Err(at_line(line, error)),
            }
        }
        Ok(true)
    }
}

pub(super) struct Chunks {
    /// Each chunk, with whether more follow.
    filled: Receiver<Result<(Chunk, bool)>>,
    spare: Sender<Mutations>,
    more: bool,
}

impl Chunks {
    /// The thread is not joined, since it may be waiting for a pipe. It ends at its next chunk.
    pub fn read(
        mut source: Box<dyn Source>,
        options: &Reading,
        progress: ProgressBar,
    ) -> Result<Self> {
        let (send, filled) = mpsc::sync_channel(1);
        let (spare, spares) = mpsc::channel();
        let options = options.clone();
        let read = move || {
            loop {
                let rows = spares.try_recv().unwrap_or_default();
                let mut chunk = Chunk { rows, ..Chunk::default() };
                let more = chunk.fill(&mut *source, &options, &progress);
                let is_last = more != Ok(true);
                if send.send(more.map(|more| (chunk, more))).is_err() || is_last {
                    return;
                }
            }
        };
        let thread = std::thread::Builder::new().name("widerow-import".into()).spawn(read);
        thread.map_err(|error| Error::io("start a thread", error))?;
        Ok(Chunks { filled, spare, more: true })
    }

    pub fn next(&mut self, interrupt: &Interrupt) -> Result<Option<Chunk>> {
        while self.more {
            let received = self.filled.recv_timeout(POLL);
            // Ctrl-C also ends whatever feeds a pipe, which must not pass for the end of the file.
            interrupt.check()?;
            match received {
                Ok(filled) => {
                    let chunk;
                    (chunk, self.more) = filled?;
                    return Ok(Some(chunk));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::new(ErrorKind::Internal, "the reading thread failed"));
                }
            }
        }
        Ok(None)
    }

    /// Lets a later chunk use this one's memory.
    pub fn recycle(&self, mut chunk: Chunk) {
        chunk.rows.clear();
        let _ = self.spare.send(chunk.rows);
    }
}
