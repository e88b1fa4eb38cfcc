//! The way back from other threads to one JavaScript thread.

use std::sync::Arc;

use napi::Status;
use napi::bindgen_prelude::{FnArgs, Function};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use widerow::{Cancel, Result};

use crate::inline;
use crate::pool::Pool;
use crate::reply::{Reply, guard};

const MAX_THREADS: usize = 64;

type Message = FnArgs<(u32, Reply)>;

/// It does not keep the event loop alive: JavaScript does, while it awaits a reply.
#[napi]
#[derive(Clone)]
pub struct Port {
    receiver: Arc<ThreadsafeFunction<Message, (), Message, Status, false, true>>,
    pool: Arc<Pool>,
}

#[napi]
impl Port {
    #[napi(constructor, catch_unwind)]
    pub fn new(receive: Function<'_, Message, ()>) -> napi::Result<Self> {
        let builder = receive.build_threadsafe_function().callee_handled::<false>();
        let receiver = Arc::new(builder.weak::<true>().build()?);
        Ok(Port { receiver, pool: Pool::new(MAX_THREADS) })
    }
}

impl Port {
    /// If the JavaScript thread has ended, the reply is dropped.
    pub(crate) fn send(&self, id: u32, reply: Reply) {
        self.receiver.call((id, reply).into(), ThreadsafeFunctionCallMode::NonBlocking);
    }

    /// Runs `work` on another thread, and sends its reply.
    pub(crate) fn spawn(
        &self,
        id: u32,
        work: impl FnOnce() -> Result<Reply> + Send + 'static,
    ) -> Result<Reply> {
        self.spawn_on(&self.pool, id, work)
    }

    /// `work` returns [`Reply::Pending`] if it has arranged to send the reply itself.
    pub(crate) fn spawn_on(
        &self,
        pool: &Arc<Pool>,
        id: u32,
        work: impl FnOnce() -> Result<Reply> + Send + 'static,
    ) -> Result<Reply> {
        let port = self.clone();
        pool.run(move || match guard(work) {
            Reply::Pending => {}
            reply => port.send(id, reply),
        })?;
        Ok(Reply::Pending)
    }

    /// A token that also stops an inline call that would wait, and any call whose thread has ended.
    pub(crate) fn token(&self) -> Cancel {
        let receiver = self.receiver.clone();
        Cancel::polling(move || inline::must_give_way() || receiver.aborted())
    }
}
