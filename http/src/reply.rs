//! What a handler returns.

use axum::http::{HeaderValue, Response, StatusCode};
use widerow_core::Result;

use crate::format::Format;

/// A body that is made a page at a time, on a thread that may block.
pub type Pages = Box<dyn Iterator<Item = Result<Vec<u8>>> + Send>;

pub enum Payload {
    Whole(Vec<u8>),
    Paged(Pages),
}

impl Default for Payload {
    fn default() -> Self {
        Payload::Whole(Vec::new())
    }
}

/// The default is an empty 200.
#[derive(Default)]
pub struct Reply(pub Response<Payload>);

impl Reply {
    pub fn empty(status: StatusCode) -> Self {
        Reply::default().status(status)
    }

    pub fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Reply(Response::new(Payload::Whole(body.into()))).header("content-type", content_type)
    }

    pub fn paged(content_type: &str, pages: Pages) -> Self {
        Reply(Response::new(Payload::Paged(pages))).header("content-type", content_type)
    }

    pub fn text(text: impl Into<Vec<u8>>) -> Self {
        Reply::new(Format::Text.content_type(), text)
    }

    pub fn json(value: &serde_json::Value) -> Self {
        Reply::new(Format::Json.content_type(), value.to_string())
    }

    pub fn status(mut self, status: StatusCode) -> Self {
        *self.0.status_mut() = status;
        self
    }

    /// Sets a header, whose name is in lower case. A value that no header can hold is left out.
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        if let Ok(value) = HeaderValue::from_str(value) {
            self.0.headers_mut().insert(name, value);
        }
        self
    }
}
