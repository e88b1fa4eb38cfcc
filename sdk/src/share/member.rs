//! One connection in one process: the engine if the process owns the folder, else a client.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use socket2::Socket;
use widerow_thrift::fork::Uninherited;
use widerow_thrift::{Client, Dial};

use super::registry;
use super::seat::{self, Seat};
use crate::sync::Mutex;
use crate::{
    Admin, Call, Completion, Engine, EngineOptions, ErrorKind, Mutations, Options, Result, Store,
    TableName, blocking,
};

pub(super) struct Member {
    engine: OnceLock<Arc<Engine>>,
    client: Client,
    seat: Arc<Seat>,
    /// Held to queue a write on the client and to switch to the engine, so that none is overtaken.
    switch: Mutex<()>,
    has_left: AtomicBool,
}

/// Reaches the owner, or becomes it.
struct Attach {
    seat: Arc<Seat>,
    options: EngineOptions,
}

impl Dial for Attach {
    fn dial(&self, _: &Call) -> Result<Uninherited<Socket>> {
        self.seat.dial(&self.options)
    }

    fn peer(&self) -> String {
        self.seat.describe_owner()
    }
}

impl Member {
    /// Returns once this process owns the folder, or its owner has answered.
    pub fn join(path: &Path, options: &Options, call: &Call) -> Result<Member> {
        blocking::announce();
        let engine_options = options.engine();
        // Only the engine creates a folder, and a seat needs one to be known by.
        let created = if path.is_dir() { None } else { seat::try_open(path, &engine_options)? };
        let seat = registry::take_seat(path)?;
        // A store that vanishes under its users must not come back empty.
        let attach = Attach {
            seat: seat.clone(),
            options: EngineOptions { create: false, ..options.engine() },
        };
        let member = Member {
            engine: OnceLock::new(),
            client: Client::with_dial(Arc::new(attach), options.timeout),
            seat,
            switch: Mutex::default(),
            has_left: AtomicBool::new(false),
        };
        if let Some(engine) = created {
            member.seat.install(engine);
        }
        while !member.seat.try_own(&engine_options)? {
            match Admin::new(&member.client, call).list_namespaces() {
                // The lock was free, and whoever had held it had not created the store.
                Err(error) if error.kind() == ErrorKind::NotFound && engine_options.create => {}
                answered => return answered.map(|_| member),
            }
        }
        Ok(member)
    }

    #[inline]
    pub fn store(&self) -> &dyn Store {
        match self.engine.get() {
            Some(engine) => &**engine,
            None if self.seat.engine().is_none() => &self.client,
            None => self.switch_if_idle(&self.switch.lock()),
        }
    }

    #[inline]
    pub fn submit(&self, call: &Call, table: &TableName, mutations: &Mutations, done: Completion) {
        match self.engine.get() {
            Some(engine) => engine.submit(call, table, mutations, done),
            None => {
                let switch = self.switch.lock();
                self.switch_if_idle(&switch).submit(call, table, mutations, done);
            }
        }
    }

    #[cold]
    fn switch_if_idle(&self, _switch: &()) -> &dyn Store {
        match self.seat.engine() {
            Some(engine) if self.client.is_idle() => &**self.engine.get_or_init(|| engine.clone()),
            _ => &self.client,
        }
    }

    /// Sends what was submitted. The last member of a process hands the folder on.
    pub fn leave(&self) -> Result<()> {
        if self.has_left.swap(true, Ordering::SeqCst) {
            return Ok(());
        }
        blocking::announce();
        self.client.close().and(registry::leave_seat(&self.seat))
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        // Acknowledged writes are already in the log, so a failure here loses nothing.
        let _ = self.leave();
    }
}
