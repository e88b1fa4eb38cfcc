//! What a call gives JavaScript, at once or through the port. `lib/calls.js` reads it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::bindgen_prelude::{BufferSlice, ToNapiValue};
use napi::{Env, JsValue, sys};
use widerow::{Error, ErrorKind, Outcome, Result, RowBatch};

use crate::page;

pub enum Reply {
    /// The reply will come through the port. It arrives as `undefined`.
    Pending,
    /// Success, with no rows: `null`.
    Nothing,
    /// A write's check failed: `false`.
    CheckFailed,
    /// A page was written to the caller's slab, up to this offset: a number.
    InSlab(u32),
    /// A page in a Buffer of its own.
    Page(Vec<u8>),
    /// JSON text.
    Json(String),
    /// `[code, message]`.
    Failed(Error),
}

/// The unused end of a Buffer that JavaScript shares among small pages.
pub struct Slab<'a> {
    pub bytes: &'a mut [u8],
    pub used: u32,
}

impl Slab<'_> {
    /// Other threads may not touch JavaScript's memory.
    pub fn none() -> Slab<'static> {
        Slab { bytes: &mut [], used: 0 }
    }
}

impl Reply {
    #[inline]
    pub fn rows(rows: &RowBatch, is_last: bool, slab: Slab<'_>) -> Result<Reply> {
        let size = page::size(rows)?;
        let start = slab.used as usize;
        Ok(match slab.bytes.get_mut(start..start + size) {
            Some(space) => {
                page::write(rows, is_last, space, slab.used);
                Reply::InSlab((start + size) as u32)
            }
            None => {
                let mut bytes = vec![0; size];
                page::write(rows, is_last, &mut bytes, 0);
                Reply::Page(bytes)
            }
        })
    }

    #[inline]
    pub fn outcome(outcome: Result<Outcome>, slab: Slab<'_>) -> Result<Reply> {
        match outcome? {
            outcome if !outcome.applied() => Ok(Reply::CheckFailed),
            outcome if outcome.rows.is_empty() => Ok(Reply::Nothing),
            outcome => Reply::rows(&outcome.rows, true, slab),
        }
    }

    pub fn json(value: serde_json::Value) -> Reply {
        Reply::Json(value.to_string())
    }
}

/// Turns an error, or a panic, into a reply.
#[inline]
pub fn guard(work: impl FnOnce() -> Result<Reply>) -> Reply {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(ErrorKind::Internal, format!("widerow panicked: {text}; please report it")))
    });
    result.unwrap_or_else(Reply::Failed)
}

#[expect(unsafe_code, reason = "the trait's method takes a raw Node-API environment")]
impl ToNapiValue for Reply {
    unsafe fn to_napi_value(env: sys::napi_env, reply: Self) -> napi::Result<sys::napi_value> {
        // SAFETY: the caller vouches for `env`, which is only passed on.
        unsafe {
            match reply {
                Reply::Pending => ToNapiValue::to_napi_value(env, ()),
                Reply::Nothing => ToNapiValue::to_napi_value(env, napi::bindgen_prelude::Null),
                Reply::CheckFailed => ToNapiValue::to_napi_value(env, false),
                Reply::InSlab(end) => ToNapiValue::to_napi_value(env, end),
                // A copy is freed by any collection; lent memory only when the event loop turns.
                Reply::Page(bytes) => Ok(BufferSlice::copy_from(&Env::from_raw(env), bytes)?.raw()),
                Reply::Json(text) => ToNapiValue::to_napi_value(env, text),
                Reply::Failed(error) => {
                    ToNapiValue::to_napi_value(env, vec![error.kind().name(), error.message()])
                }
            }
        }
    }
}
