//! Connections to one server, and the rule for what may be tried again.
//!
//! A read is repeated until the time-out. So is a write that the server cannot have run. A write
//! that was delivered and not answered is never repeated.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use widerow_core::sync::Mutex;
use widerow_core::{AdminRequest, Call, Error, ErrorKind, Result, blocking};

use super::dial::Dial;
use super::link::{Exchange, Fault, Link};
use super::{TICK, closed};

/// The most idle connections to keep.
const MOST_IDLE: usize = 32;
const LONGEST_BACK_OFF: Duration = Duration::from_secs(1);

/// How a request may be treated.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    /// Running it twice could differ from running it once.
    pub writes: bool,
    /// It may outlast the time-out, for as long as the server answers on other connections.
    pub slow: bool,
}

impl Effect {
    pub const READ: Effect = Effect { writes: false, slow: false };
    pub const SLOW_READ: Effect = Effect { writes: false, slow: true };
    pub const WRITE: Effect = Effect { writes: true, slow: false };
    pub const SLOW_WRITE: Effect = Effect { writes: true, slow: true };

    pub fn of(request: &AdminRequest) -> Effect {
        use AdminRequest::*;
        match request {
            Flush { .. } | Compact { .. } | OpenBackup {} => Effect::SLOW_READ,
            _ if request.is_read_only() => Effect::READ,
            _ => Effect::SLOW_WRITE,
        }
    }
}

/// A harmless exchange that opens every connection, so that no write is sent to a socket that
/// nobody has accepted.
pub(super) type Greeting = Box<dyn Fn(&mut Exchange<'_>) -> Result<(), Fault> + Send + Sync>;

pub(super) struct Pool {
    dial: Arc<dyn Dial>,
    greeting: Greeting,
    timeout: Duration,
    idle: Mutex<Vec<Link>>,
    closed: AtomicBool,
}

impl Pool {
    pub fn new(dial: Arc<dyn Dial>, greeting: Greeting, timeout: Duration) -> Self {
        Pool { dial, greeting, timeout, idle: Mutex::default(), closed: AtomicBool::new(false) }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn peer(&self) -> String {
        self.dial.peer()
    }

    /// Stops reads and retries. A delivered write still waits for its answer.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        self.idle.lock().clear();
    }

    pub fn check_wanted(&self, call: &Call) -> Result<()> {
        if self.closed.load(Ordering::Relaxed) {
            return Err(closed());
        }
        call.check_cancelled()
    }

    /// Runs `exchange`, again on new connections if need be and if that is safe.
    pub fn run<T>(
        &self,
        call: &Call,
        effect: Effect,
        mut exchange: impl FnMut(&mut Exchange<'_>) -> Result<T, Fault>,
    ) -> Result<T> {
        self.check_wanted(call)?;
        blocking::announce();
        let mut failing_since = None;
        let mut back_off = Duration::ZERO;
        loop {
            let started = Instant::now();
            let (fault, delivered) = match self.attempt(call, effect, &mut exchange) {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            if effect.writes && delivered {
                return Err(self.outcome_unknown(fault));
            }
            // Time that a slow request spent well does not count against its retries.
            let since =
                *failing_since.get_or_insert(if delivered { Instant::now() } else { started });
            if !matches!(fault, Fault::Broken(_)) || since.elapsed() >= self.timeout {
                return Err(self.unavailable(fault));
            }
            self.idle.lock().clear();
            self.sleep(call, back_off.min(self.timeout.saturating_sub(since.elapsed())))?;
            // Growing with the time already lost keeps a short outage short.
            back_off = (since.elapsed() / 4).clamp(Duration::from_millis(1), LONGEST_BACK_OFF);
            back_off = back_off.mul_f32(0.5 + fastrand::f32() / 2.0);
        }
    }

    /// Runs `exchange` once. A fault comes with whether the server may have run the request.
    pub fn attempt<T>(
        &self,
        call: &Call,
        effect: Effect,
        exchange: impl FnOnce(&mut Exchange<'_>) -> Result<T, Fault>,
    ) -> Result<T, (Fault, bool)> {
        let link = self.checkout(call, effect).map_err(|fault| (fault, false))?;
        let mut attempt = Exchange::new(link, self, call, effect);
        let value = exchange(&mut attempt).map_err(|fault| (fault, attempt.is_delivered()))?;
        self.check_in(attempt.finish());
        Ok(value)
    }

    /// Makes a new connection, without retries, and keeps it.
    pub fn ping(&self, call: &Call) -> Result<(), Fault> {
        let link = self.connect(call)?;
        if self.idle.lock().is_empty() {
            self.check_in(Some(link));
        }
        Ok(())
    }

    /// The error for a request that changed nothing.
    pub fn unavailable(&self, fault: Fault) -> Error {
        match fault {
            Fault::Stopped(error) => error,
            _ => Error::new(ErrorKind::Unavailable, self.describe(fault)),
        }
    }

    fn outcome_unknown(&self, fault: Fault) -> Error {
        let message = format!(
            "the write was sent but not acknowledged, so it may or may not have been applied ({}); \
             read it back before you repeat it",
            self.describe(fault)
        );
        Error::new(ErrorKind::OutcomeUnknown, message)
    }

    fn describe(&self, fault: Fault) -> String {
        match fault {
            Fault::Broken(cause) => format!("cannot reach {}: {cause}", self.peer()),
            Fault::Silent => format!(
                "{} has not answered for {:?}; it may be stopped or hung",
                self.peer(),
                self.timeout
            ),
            Fault::Stopped(error) => error.to_string(),
        }
    }

    fn checkout(&self, call: &Call, effect: Effect) -> Result<Link, Fault> {
        loop {
            let idle = self.idle.lock().pop();
            match idle {
                // A write into a connection that died while idle would have an unknown outcome.
                Some(link) if effect.writes && !link.is_sound() => {}
                Some(link) => return Ok(link),
                None => return self.connect(call),
            }
        }
    }

    fn connect(&self, call: &Call) -> Result<Link, Fault> {
        let socket = self.dial.dial(call).map_err(|error| match error.kind() {
            ErrorKind::Unavailable => Fault::Broken(error.to_string()),
            _ => Fault::Stopped(error),
        })?;
        let mut hello = Exchange::new(Link::new(socket)?, self, call, Effect::READ);
        (self.greeting)(&mut hello)?;
        hello.finish().ok_or(Fault::Silent)
    }

    fn check_in(&self, link: Option<Link>) {
        let mut idle = self.idle.lock();
        if idle.len() < MOST_IDLE && !self.closed.load(Ordering::Relaxed) {
            idle.extend(link);
        }
    }

    fn sleep(&self, call: &Call, mut time: Duration) -> Result<()> {
        loop {
            thread::sleep(time.min(TICK));
            self.check_wanted(call)?;
            time = time.saturating_sub(TICK);
            if time.is_zero() {
                return Ok(());
            }
        }
    }
}
