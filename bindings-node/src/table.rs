//! A table's gets, writes and upkeep. An `id` of 0 asks for a synchronous call.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use napi::bindgen_prelude::BufferSlice;
use napi_derive::napi;
use widerow::sync::Mutex;
use widerow::{Mutations, Outcome, Result, RowBatch, RowEdit};

use crate::reply::{Reply, Slab, guard};
use crate::request::Request;
use crate::session::Session;
use crate::{Connection, admin, inline};

/// Larger requests never run inline.
const INLINE_GET_BYTES: u32 = 8 << 10;
const INLINE_WRITE_BYTES: u32 = 128 << 10;
/// A get past either of these costs the event loop much more than a hop to another thread would.
const SLOW_WAIT: Duration = Duration::from_micros(500);
const LARGE_BYTES: usize = 1 << 20;

pub const SYNC: u32 = 0;

thread_local! {
    static ROWS: RefCell<RowBatch> = RefCell::default();
    static MUTATIONS: RefCell<Mutations> = RefCell::default();
}

#[napi]
pub struct Table {
    pub(crate) handle: Arc<Handle>,
}

pub struct Handle {
    pub table: widerow::Table,
    pub session: Arc<Session>,
    /// Whether the last get was slow or large, so that the next had better not run inline.
    slow: AtomicBool,
}

/// A submitted write that may complete before `submit` returns, or on any thread afterwards.
enum Submission {
    Starting,
    Completed(Result<Outcome>),
    Awaited,
}

#[napi]
impl Table {
    /// Each handle has a cancellation token of its own.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        connection: &Connection,
        name: String,
        durability: Option<String>,
    ) -> napi::Result<Self, &'static str> {
        let session = connection.session.clone();
        let open = || {
            let table = session.connection()?.table(name)?.with_cancel(session.port.token());
            Ok(match durability {
                Some(durability) => table.with_durability(durability.parse()?),
                None => table,
            })
        };
        let table = open().map_err(|e: widerow::Error| napi::Error::new(e.kind().name(), e))?;
        Ok(Table { handle: Arc::new(Handle { table, session, slow: AtomicBool::new(false) }) })
    }

    /// Stops this handle's calls, now and later.
    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.handle.table.connection().call().cancel.iter().for_each(widerow::Cancel::cancel);
    }

    #[napi(catch_unwind)]
    pub fn get(
        &self,
        id: u32,
        request: BufferSlice<'_>,
        length: u32,
        mut slab: BufferSlice<'_>,
        used: u32,
    ) -> Reply {
        let (handle, request) = (&self.handle, Request::new(&request, length));
        guard(|| {
            let slab = Slab { bytes: &mut slab, used };
            if id == SYNC {
                return handle.get(request, slab);
            }
            let is_quick = length <= INLINE_GET_BYTES && !handle.slow.load(Ordering::Relaxed);
            if is_quick && handle.session.is_embedded() {
                let reply = handle.note_wait(inline::attempt(|| handle.get(request, slab)));
                if !inline::gave_way(&reply) {
                    return reply;
                }
            }
            self.spawn(id, request, |handle, request| {
                handle.note_wait(inline::watch(|| handle.get(request, Slab::none())))
            })
        })
    }

    #[napi(catch_unwind)]
    pub fn write(
        &self,
        id: u32,
        request: BufferSlice<'_>,
        length: u32,
        mut slab: BufferSlice<'_>,
        used: u32,
    ) -> Reply {
        let (handle, request) = (&self.handle, Request::new(&request, length));
        let session = &handle.session;
        guard(|| {
            let slab = Slab { bytes: &mut slab, used };
            if id == SYNC {
                session.writes.wait_until_idle();
                return Reply::outcome(with_mutations(request, |m| handle.table.mutate(m))?, slab);
            }
            if length <= INLINE_WRITE_BYTES && session.is_embedded() && session.writes.is_idle() {
                let (reply, _) = inline::attempt(|| handle.submit(id, request, slab));
                if !inline::gave_way(&reply) {
                    return reply;
                }
            }
            let (handle, request) = (handle.clone(), request.rest().to_vec());
            session.port.spawn_on(&session.writes, id, move || {
                handle.session.probe();
                handle.submit(id, Request::new(&request, length), Slab::none())
            })
        })
    }

    #[napi(catch_unwind)]
    pub fn count(&self, id: u32, request: BufferSlice<'_>, length: u32) -> Reply {
        guard(|| {
            self.spawn(id, Request::new(&request, length), |handle, mut request| {
                Ok(Reply::json(handle.table.count(request.read()?.scan)?.into()))
            })
        })
    }

    /// Runs an [`admin::TableRequest`], given as JSON.
    #[napi(catch_unwind)]
    pub fn admin(&self, id: u32, request: String) -> Reply {
        let handle = self.handle.clone();
        guard(|| {
            let request: admin::TableRequest = admin::parse(&request)?;
            self.handle.session.port.spawn(id, move || request.run(&handle.table).map(Reply::json))
        })
    }

    fn spawn(
        &self,
        id: u32,
        request: Request<'_>,
        work: fn(&Handle, Request<'_>) -> Result<Reply>,
    ) -> Result<Reply> {
        let (handle, request) = (self.handle.clone(), request.rest().to_vec());
        self.handle.session.port.spawn(id, move || {
            let reply = work(&handle, Request::new(&request, request.len() as u32))?;
            handle.session.probe();
            Ok(reply)
        })
    }
}

impl Handle {
    fn get(&self, mut request: Request<'_>, slab: Slab<'_>) -> Result<Reply> {
        let read = request.read()?;
        if request.rest().is_empty() {
            return Ok(Reply::Nothing);
        }
        let key = request.bytes()?;
        with_rows(|rows| {
            if let Some(column) = read.counter {
                rows.push_row(key);
                rows.push_cell(b"", b"", 0, &self.table.counter(key, column)?.to_be_bytes());
            } else if request.rest().is_empty() {
                self.table.get_into(&[key], &read.scan.query, rows)?;
            } else {
                let mut keys = vec![key];
                while !request.rest().is_empty() {
                    keys.push(request.bytes()?);
                }
                self.table.get_into(&keys, &read.scan.query, rows)?;
            }
            match rows.iter().all(|row| row.is_empty()) {
                true => Ok(Reply::Nothing),
                false => Reply::rows(rows, true, slab),
            }
        })
    }

    #[inline]
    fn note_wait(&self, (reply, wait): (Result<Reply>, Option<Duration>)) -> Result<Reply> {
        let is_large = matches!(&reply, Ok(Reply::Page(bytes)) if bytes.len() > LARGE_BYTES);
        self.slow.store(is_large || wait > Some(SLOW_WAIT), Ordering::Relaxed);
        reply
    }

    fn submit(&self, id: u32, request: Request<'_>, slab: Slab<'_>) -> Result<Reply> {
        let submission = Arc::new(Mutex::new(Submission::Starting));
        let (shared, port) = (submission.clone(), self.session.port.clone());
        let done = Box::new(move |outcome| match &mut *shared.lock() {
            Submission::Awaited => port.send(id, guard(|| Reply::outcome(outcome, Slab::none()))),
            state => *state = Submission::Completed(outcome),
        });
        with_mutations(request, |mutations| self.table.submit(mutations, done))?;
        let state = std::mem::replace(&mut *submission.lock(), Submission::Awaited);
        match state {
            Submission::Completed(outcome) => Reply::outcome(outcome, slab),
            Submission::Starting | Submission::Awaited => Ok(Reply::Pending),
        }
    }
}

/// Lends this thread's empty batch.
#[inline]
pub fn with_rows<T>(work: impl FnOnce(&mut RowBatch) -> T) -> T {
    ROWS.with_borrow_mut(|rows| {
        rows.clear();
        let result = work(rows);
        if rows.size() > LARGE_BYTES {
            *rows = RowBatch::new();
        }
        result
    })
}

#[inline]
fn with_mutations<T>(mut request: Request<'_>, work: impl FnOnce(&Mutations) -> T) -> Result<T> {
    MUTATIONS.with_borrow_mut(|mutations| {
        mutations.clear();
        while !request.rest().is_empty() {
            RowEdit::write(mutations, request.bytes()?, |row| request.edit(row))?;
        }
        let result = work(mutations);
        if mutations.size() > LARGE_BYTES {
            *mutations = Mutations::new();
        }
        Ok(result)
    })
}
