//! A scan. Its first pages are read inline, so that a short one needs no other thread. A long one
//! moves to the pool, and reads its next page there while JavaScript works through the last.

use std::sync::Arc;

use napi::bindgen_prelude::BufferSlice;
use napi_derive::napi;
use widerow::sync::Mutex;
use widerow::{Cancel, Result, ScanOptions};

use crate::reply::{Reply, Slab, guard};
use crate::request::Request;
use crate::session::Session;
use crate::table::{SYNC, with_rows};
use crate::{Table, inline};

const INLINE_PAGES: u32 = 3;

#[napi]
pub struct Scanner {
    state: Arc<Mutex<State>>,
    session: Arc<Session>,
    cancel: Cancel,
    inline_pages: u32,
}

enum State {
    /// Opening may block, so it is part of reading the first page.
    Unopened(Box<Result<(widerow::Table, ScanOptions)>>),
    Open(widerow::Scanner),
    Ended,
}

impl State {
    fn next_page(&mut self, slab: Slab<'_>) -> Result<Reply> {
        *self = match std::mem::replace(self, State::Ended) {
            State::Unopened(plan) => State::Open(plan.and_then(|(table, scan)| table.scan(scan))?),
            state => state,
        };
        let State::Open(scanner) = self else { return Ok(Reply::Nothing) };
        let reply = with_rows(|rows| match scanner.next_page(rows)? {
            true => Reply::rows(rows, scanner.is_finished(), slab),
            false => Ok(Reply::Nothing),
        });
        if scanner.is_finished() {
            *self = State::Ended;
        }
        reply
    }
}

#[napi]
impl Scanner {
    #[napi(constructor, catch_unwind)]
    pub fn new(table: &Table, request: BufferSlice<'_>, length: u32) -> Self {
        let session = table.handle.session.clone();
        let cancel = session.port.token();
        let read = Request::new(&request, length).read();
        let plan = read.map(|read| (table.handle.table.with_cancel(cancel.clone()), read.scan));
        let state = Arc::new(Mutex::new(State::Unopened(Box::new(plan))));
        let inline_pages = if session.is_embedded() { INLINE_PAGES } else { 0 };
        Scanner { state, session, cancel, inline_pages }
    }

    /// JavaScript asks for one page at a time.
    #[napi(catch_unwind)]
    pub fn next(&mut self, id: u32, mut slab: BufferSlice<'_>, used: u32) -> Reply {
        guard(|| {
            let slab = Slab { bytes: &mut slab, used };
            if id == SYNC {
                return self.state.lock().next_page(slab);
            }
            if self.inline_pages > 0 {
                let (reply, wait) = inline::attempt(|| self.state.lock().next_page(slab));
                self.inline_pages = if wait.is_some() { 0 } else { self.inline_pages - 1 };
                if !inline::gave_way(&reply) {
                    return reply;
                }
            }
            let (state, session) = (self.state.clone(), self.session.clone());
            self.session.port.spawn(id, move || {
                let reply = state.lock().next_page(Slab::none())?;
                session.probe();
                Ok(reply)
            })
        })
    }

    /// Stops a page that is being read, and lets go of the view of the table.
    #[napi(catch_unwind)]
    pub fn close(&self, id: u32) -> Reply {
        self.cancel.cancel();
        guard(|| {
            // Closing a remote scan talks to the server.
            if let (true, Some(mut state)) = (self.session.is_embedded(), self.state.try_lock()) {
                *state = State::Ended;
                return Ok(Reply::Nothing);
            }
            let state = self.state.clone();
            self.session.port.spawn(id, move || {
                *state.lock() = State::Ended;
                Ok(Reply::Nothing)
            })
        })
    }
}
