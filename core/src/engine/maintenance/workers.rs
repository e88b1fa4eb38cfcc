//! The engine's threads: one flushes, one compacts, and one syncs the log for writes that
//! complete by callback. With `background` off, writers do the same work themselves.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

use crate::engine::state::State;
use crate::sync::Mutex;
use crate::{Call, Completion, Error, ErrorKind, Outcome, Result};

/// How often workers look for work unasked: expired files, an unsynced log, a retry.
const TICK: Duration = Duration::from_secs(1);
/// A store that has had no write for this long is flushed, which frees its memory and its log.
const IDLE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Worker {
    thread: OnceLock<Thread>,
    /// Why its last attempt failed.
    error: Mutex<Option<Error>>,
}

impl Worker {
    #[inline]
    pub fn wake(&self) {
        self.thread.get().inspect(|thread| thread.unpark());
    }

    /// Fails while the worker cannot do its job, so that nobody waits for it in vain.
    pub fn check_working(&self) -> Result<()> {
        self.error.lock().clone().map_or(Ok(()), Err)
    }
}

#[derive(Default)]
pub(crate) struct Workers {
    pub flusher: Worker,
    pub compactor: Worker,
    syncer: Worker,
    /// Writes that wait for a sync. `None` when no thread will come for them.
    waiting: Mutex<Option<Vec<(Outcome, Completion)>>>,
    handles: Mutex<Vec<JoinHandle<()>>>,
}

impl State {
    pub fn start_workers(self: &Arc<Self>) -> Result<()> {
        *self.workers.waiting.lock() = Some(Vec::new());
        let mut last_write = (self.log.written(), Instant::now());
        self.spawn(
            "widerow-flush",
            |workers| &workers.flusher,
            move |state| {
                state.finish_recovery(&Call::default())?;
                let Some(_flushing) = state.flushing.take_if_free() else { return Ok(false) };
                if state.log.written() != last_write.0 {
                    last_write = (state.log.written(), Instant::now());
                } else if last_write.1.elapsed() > IDLE
                    && state.memstore_bytes.load(Ordering::Relaxed) > 0
                {
                    state.flush_whole(None)?;
                }
                state.flush_once()
            },
        )?;
        self.spawn(
            "widerow-compact",
            |workers| &workers.compactor,
            |state| {
                let wanted = || {
                    state.check_open()?;
                    match state.compacting.is_awaited() {
                        false => Ok(()),
                        true => Err(Error::new(ErrorKind::Cancelled, "gave way to a caller")),
                    }
                };
                state.forget_abandoned_backups();
                state.finish_recovery(&Call::default())?;
                let Some(_compacting) = state.compacting.take_if_free() else { return Ok(false) };
                state.compact_once(&Call::default(), None, &wanted)
            },
        )?;
        let mut last_sync = Instant::now();
        self.spawn(
            "widerow-sync",
            |workers| &workers.syncer,
            move |state| {
                let waiting =
                    state.workers.waiting.lock().as_mut().map(std::mem::take).unwrap_or_default();
                // Syncing every second also bounds what power loss can take from `process` writes.
                if !waiting.is_empty() || last_sync.elapsed() >= TICK {
                    last_sync = Instant::now();
                    state.complete(waiting);
                }
                Ok(false)
            },
        )
    }

    /// Runs `job` whenever woken, and again at once while it returns true.
    fn spawn(
        self: &Arc<Self>,
        name: &str,
        worker: fn(&Workers) -> &Worker,
        mut job: impl FnMut(&State) -> Result<bool> + Send + 'static,
    ) -> Result<()> {
        let state = self.clone();
        let run = move || {
            while state.check_open().is_ok() {
                let result = catch_unwind(AssertUnwindSafe(|| job(&state))).unwrap_or_else(|_| {
                    Err(state
                        .fail(&Error::new(ErrorKind::Internal, "a background thread panicked")))
                });
                let again = matches!(result, Ok(true));
                let error = result
                    .err()
                    .filter(|e| !matches!(e.kind(), ErrorKind::Closed | ErrorKind::Cancelled));
                let previous =
                    std::mem::replace(&mut *worker(&state.workers).error.lock(), error.clone());
                if let Some(error) = error {
                    if previous.is_none() {
                        tracing::error!("background work failed, and will be tried again: {error}");
                    }
                    let retry = Instant::now() + TICK;
                    while state.check_open().is_ok() && Instant::now() < retry {
                        thread::park_timeout(TICK / 10);
                    }
                } else if !again {
                    thread::park_timeout(TICK);
                }
            }
        };
        let spawned = thread::Builder::new().name(name.to_owned()).spawn(run);
        let handle = spawned.map_err(|error| Error::io("start a thread", error))?;
        worker(&self.workers).thread.get_or_init(|| handle.thread().clone());
        self.workers.handles.lock().push(handle);
        Ok(())
    }

    /// Call once `closed` is set.
    pub fn stop_workers(&self) {
        for handle in std::mem::take(&mut *self.workers.handles.lock()) {
            handle.thread().unpark();
            // A completion that drops the engine's last handle closes it from the sync thread.
            if handle.thread().id() != thread::current().id() {
                handle.join().ok();
            }
        }
        let waiting = self.workers.waiting.lock().take();
        waiting.into_iter().filter(|waiting| !waiting.is_empty()).for_each(|w| self.complete(w));
    }

    /// Calls `done` once all that is written so far has been synced.
    pub fn complete_after_sync(&self, outcome: Outcome, done: Completion) {
        let mut waiting = self.workers.waiting.lock();
        if let Some(waiting) = &mut *waiting {
            waiting.push((outcome, done));
            return self.workers.syncer.wake();
        }
        drop(waiting);
        self.complete(vec![(outcome, done)]);
    }

    fn complete(&self, waiting: Vec<(Outcome, Completion)>) {
        if waiting.is_empty() && self.check_healthy().is_err() {
            return;
        }
        let synced = self.sync_log(self.log.written());
        waiting.into_iter().for_each(|(outcome, done)| done(synced.clone().map(|()| outcome)));
    }

    fn flush_once(&self) -> Result<bool> {
        let due = self.regions_due_for_flush();
        if !due.is_empty() {
            self.flush(&due, false)?;
        }
        Ok(!due.is_empty())
    }

    pub fn maintain_inline(&self, call: &Call) -> Result<()> {
        let flushing = self.wait_for(&self.flushing, call)?;
        while self.flush_once()? {}
        drop(flushing);
        let _compacting = self.wait_for(&self.compacting, call)?;
        while self.compact_once(call, None, &|| self.check_wanted(call))? {}
        Ok(())
    }
}
