//! A process's place at one folder: waiting its turn, or owning the engine and serving it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use socket2::Socket;
use widerow_thrift::Host;
use widerow_thrift::fork::Uninherited;

use super::listener::{self, Listener};
use super::{address, registry};
use crate::sync::Mutex;
use crate::{Engine, EngineOptions, Error, ErrorKind, Result, Store};

/// A folder's device and inode, which are the same by every path.
pub(super) type FolderId = (u64, u64);

/// An engine whose lock a forked child lets go of.
pub(super) type LockedEngine = Uninherited<Arc<Engine>>;

pub(super) struct Seat {
    path: PathBuf,
    /// Held open so that, were the folder deleted, no other could get its id.
    folder: File,
    id: FolderId,
    engine: OnceLock<Arc<Engine>>,
    state: Mutex<State>,
}

enum State {
    Attached,
    Owner(Owner),
    Closed,
}

struct Owner {
    engine: LockedEngine,
    host: Arc<Host>,
    listener: Option<Listener>,
}

/// Opens the engine, unless the folder is locked.
pub(super) fn try_open(path: &Path, options: &EngineOptions) -> Result<Option<LockedEngine>> {
    let open = |read_only| {
        let open =
            || Engine::open(path, EngineOptions { read_only, ..options.clone() }).map(Arc::new);
        match Uninherited::holding(open, |engine| engine.lock_descriptor()) {
            Err(error) if error.kind() == ErrorKind::Locked => Ok(None),
            opened => opened.map(Some),
        }
    };
    // Writers may attach to a reader, so it opens read-only only where nobody could write.
    open(false).or_else(|error| if options.read_only { open(true) } else { Err(error) })
}

fn id_of(metadata: fs::Metadata) -> FolderId {
    (metadata.dev(), metadata.ino())
}

impl Seat {
    pub fn new(path: &Path) -> Result<Seat> {
        let open = || {
            let folder = File::open(path)?;
            let (id, engine, state) = (id_of(folder.metadata()?), OnceLock::new(), State::Attached);
            Ok(Seat { path: path.canonicalize()?, folder, id, engine, state: Mutex::new(state) })
        };
        open().map_err(|cause| Error::io(format_args!("open {}", path.display()), cause))
    }

    pub fn id(&self) -> FolderId {
        self.id
    }

    /// The engine, once this process owns the folder.
    #[inline]
    pub fn engine(&self) -> Option<&Arc<Engine>> {
        self.engine.get()
    }

    pub fn install(&self, engine: LockedEngine) {
        let mut state = self.state.lock();
        *state = State::Owner(self.serve(engine));
    }

    /// Becomes the owner if there is none, and returns whether this process is the owner.
    pub fn try_own(&self, options: &EngineOptions) -> Result<bool> {
        let mut state = self.state.lock();
        if let State::Attached = *state {
            if fs::metadata(&self.path).map(id_of).ok() != Some(self.id) {
                let message = format!("{} was moved or deleted while in use", self.path.display());
                return Err(Error::new(ErrorKind::Io, message));
            }
            if let Some(engine) = try_open(&self.path, options)? {
                *state = State::Owner(self.serve(engine));
            }
        }
        Ok(matches!(*state, State::Owner(_)))
    }

    fn serve(&self, engine: LockedEngine) -> Owner {
        let host = Host::new(self.engine.get_or_init(|| Arc::clone(&engine)).clone());
        let start = || Listener::start(&self.path, &self.folder, host.clone());
        // A read-only disk, or one without sockets, still serves this process.
        let listener = (!registry::is_exiting()).then(start).and_then(|started| {
            started
                .inspect_err(|cause| {
                    tracing::warn!("cannot share {}: {cause}", self.path.display())
                })
                .ok()
        });
        Owner { engine, host, listener }
    }

    /// Connects to the owner. If there is none, that is this process from now on.
    pub fn dial(&self, options: &EngineOptions) -> Result<Uninherited<Socket>> {
        let refusal =
            match self.engine().is_none().then(|| address::connect(&self.path, &self.folder)) {
                Some(Ok(socket)) => return Ok(socket),
                Some(Err(cause)) => Some(cause.kind()),
                None => None,
            };
        self.try_own(options)?;
        match &*self.state.lock() {
            State::Owner(owner) => {
                owner.host.connect().map_err(|cause| Error::io("make a socket pair", cause))
            }
            _ if refusal == Some(io::ErrorKind::PermissionDenied) => {
                let message = format!(
                    "cannot attach to {}: that takes permission to write to the folder and its files",
                    self.describe_owner()
                );
                Err(Error::new(ErrorKind::PermissionDenied, message))
            }
            _ => {
                let cause = "it holds the lock but takes no connection, so it may be stopped, hung, \
                             still recovering, or on another machine";
                Err(Error::new(ErrorKind::Unavailable, cause))
            }
        }
    }

    pub fn describe_owner(&self) -> String {
        match listener::owner_pid(&self.path) {
            Some(pid) => format!("the owner of {} (pid {pid})", self.path.display()),
            None => format!("the owner of {}", self.path.display()),
        }
    }

    pub fn stop_serving(&self) {
        if let State::Owner(owner) = &mut *self.state.lock() {
            owner.stop_serving();
        }
    }

    pub fn close(&self) -> Result<()> {
        let State::Owner(mut owner) = std::mem::replace(&mut *self.state.lock(), State::Closed)
        else {
            return Ok(());
        };
        owner.stop_serving();
        // The lock's descriptor must leave the list that children close before its number is free.
        let engine = Arc::clone(&owner.engine);
        drop(owner);
        engine.close()
    }
}

impl Owner {
    fn stop_serving(&mut self) {
        self.listener = None;
        self.host.drain();
    }
}
