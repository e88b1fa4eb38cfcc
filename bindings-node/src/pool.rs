//! Threads for calls that block. libuv's would cap them at four, starve `fs` and DNS, and make
//! the end of a worker or of the process wait for them.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, PoisonError};
use std::thread;
use std::time::Duration;

use widerow::sync::Mutex;
use widerow::{Error, Result};

/// How long a thread waits for more work before it ends.
const LINGER: Duration = Duration::from_secs(2);

/// Starts jobs in order, on threads that come and go. With one thread, they also finish in order.
pub struct Pool {
    max_threads: usize,
    state: Mutex<State>,
    has_work: Condvar,
    drained: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    /// Jobs that are queued or running.
    unfinished: usize,
}

impl Pool {
    pub fn new(max_threads: usize) -> Arc<Pool> {
        let (has_work, drained) = Default::default();
        Arc::new(Pool { max_threads, state: Mutex::default(), has_work, drained })
    }

    /// Queues a job, which must not panic.
    pub fn run(self: &Arc<Self>, job: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut state = self.state.lock();
        if state.threads <= state.unfinished && state.threads < self.max_threads {
            let pool = self.clone();
            match thread::Builder::new().name("widerow-node".into()).spawn(move || pool.work()) {
                Ok(_) => state.threads += 1,
                Err(cause) if state.threads == 0 => return Err(Error::io("start a thread", cause)),
                Err(_) => {}
            }
        }
        state.unfinished += 1;
        state.jobs.push_back(Box::new(job));
        drop(state);
        self.has_work.notify_one();
        Ok(())
    }

    pub fn is_idle(&self) -> bool {
        self.state.lock().unfinished == 0
    }

    pub fn wait_until_idle(&self) {
        drop(self.drained.wait_while(self.state.lock(), |state| state.unfinished > 0));
    }

    fn work(&self) {
        let mut state = self.state.lock();
        loop {
            let waited = self.has_work.wait_timeout_while(state, LINGER, |s| s.jobs.is_empty());
            (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let Some(job) = state.jobs.pop_front() else {
                state.threads -= 1;
                return;
            };
            drop(state);
            job();
            state = self.state.lock();
            state.unfinished -= 1;
            if state.unfinished == 0 {
                self.drained.notify_all();
            }
        }
    }
}
