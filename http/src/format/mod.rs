//! The REST gateway's bodies, in JSON, XML, protobuf and plain text.

mod cell_reader;
mod cell_writer;
mod document;
mod fields;
mod json_filter;
mod xml;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use widerow_core::{Error, Result};

pub use cell_reader::{CellSet, SentCell, SentRow};
pub use cell_writer::CellWriter;
pub use document::{Document, Field};
pub use fields::{Fields, Kind, Layout};
pub use json_filter::read_filter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Xml,
    Json,
    Protobuf,
    /// The same bytes under the name that the IETF registered.
    IetfProtobuf,
    /// One cell's value and nothing else.
    Raw,
}

impl Format {
    /// Each list starts with its default.
    pub const METADATA: &[Format] =
        &[Self::Text, Self::Xml, Self::Json, Self::Protobuf, Self::IetfProtobuf];
    pub const STRUCTURED: &[Format] = &[Self::Xml, Self::Json, Self::Protobuf, Self::IetfProtobuf];
    pub const CELLS: &[Format] =
        &[Self::Xml, Self::Json, Self::Protobuf, Self::IetfProtobuf, Self::Raw];

    pub fn names(self) -> &'static [&'static str] {
        match self {
            Format::Text => &["text/plain"],
            Format::Xml => &["text/xml", "application/xml"],
            Format::Json => &["application/json"],
            Format::Protobuf => &["application/x-protobuf"],
            Format::IetfProtobuf => &["application/protobuf"],
            Format::Raw => &["application/octet-stream"],
        }
    }

    pub fn content_type(self) -> &'static str {
        if self == Format::Text { "text/plain; charset=utf-8" } else { self.names()[0] }
    }

    pub fn is_called(self, name: &str) -> bool {
        self.names().contains(&name)
    }

    /// Whether a range of an `Accept` header takes this format.
    pub fn fits(self, range: &str) -> bool {
        let in_group = |group| group == "*/" || self.names()[0].starts_with(group);
        self.is_called(range) || range.strip_suffix('*').is_some_and(in_group)
    }
}

pub fn to_base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

fn from_base64(what: &str, text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    push_decoded(what, text, &mut bytes).map(|()| bytes)
}

/// Line breaks and indentation, as encoders for mail and XML add them, are passed over.
fn push_decoded(what: &str, text: &str, out: &mut Vec<u8>) -> Result<()> {
    let decoded = match text.bytes().fold(false, |found, byte| found | (byte <= b' ')) {
        true => STANDARD_PAD_INDIFFERENT
            .decode_vec(text.split_ascii_whitespace().collect::<String>(), out),
        false => STANDARD_PAD_INDIFFERENT.decode_vec(text, out),
    };
    decoded.map_err(|error| Error::invalid(format!("{what} must be base64: {error}")))
}

fn malformed_json(error: serde_json::Error) -> Error {
    Error::invalid(format!("the JSON is malformed: {:.300}", error.to_string()))
}
