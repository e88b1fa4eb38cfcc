//! A batch too large for one request, which JavaScript hands over piece by piece.

use std::sync::Arc;

use napi::bindgen_prelude::BufferSlice;
use napi_derive::napi;

use crate::Table;
use crate::reply::{Reply, guard};
use crate::request::Request;
use crate::session::Session;

#[napi]
pub struct Batch {
    batch: widerow::Batch,
    session: Arc<Session>,
}

#[napi]
impl Batch {
    #[napi(constructor, catch_unwind)]
    pub fn new(table: &Table) -> Self {
        Batch { batch: table.handle.table.batch(), session: table.handle.session.clone() }
    }

    #[napi(catch_unwind)]
    pub fn add(&mut self, request: BufferSlice<'_>, length: u32) -> Reply {
        let mut request = Request::new(&request, length);
        guard(|| {
            while !request.rest().is_empty() {
                self.batch.add(request.bytes()?, None, |row| request.edit(row))?;
            }
            Ok(Reply::Nothing)
        })
    }

    /// Frees the memory now, since JavaScript's collector does not know how large it is.
    #[napi(catch_unwind)]
    pub fn clear(&mut self) {
        drop(self.batch.take());
    }

    #[napi(catch_unwind)]
    pub fn send(&mut self, id: u32) -> Reply {
        let mut batch = self.batch.take();
        let send = move || batch.send().map(|()| Reply::Nothing);
        guard(|| self.session.port.spawn_on(&self.session.writes, id, send))
    }
}
