//! A row as one line of JSON that loses nothing:
//!
//! ```text
//! {"key":"rex","cells":[{"column":"d:kind","timestamp":7,"value":"dog","ttl":60000}]}
//! ```
//!
//! Cells are in scan order. Bytes that are not plain text are `{"base64":"AP8="}`. A very large row
//! goes on between columns, in further lines that have `"continued":true`.

use std::borrow::Cow;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::wording::is_control;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct JsonRow<'a> {
    #[serde(borrow)]
    pub key: Bytes<'a>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub continued: bool,
    #[serde(borrow)]
    pub cells: Vec<JsonCell<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct JsonCell<'a> {
    #[serde(borrow)]
    pub column: Bytes<'a>,
    pub timestamp: Option<i64>,
    #[serde(borrow)]
    pub value: Bytes<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl: Option<u64>,
}

#[derive(PartialEq)]
pub(super) struct Bytes<'a>(pub Cow<'a, [u8]>);

/// The bytes as text, if they are UTF-8 with no control character but tabs and line breaks.
pub(super) fn plain_text(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok()?;
    let printable_ascii = bytes.iter().fold(true, |all, byte| all & (b' '..=b'~').contains(byte));
    let is_odd = |c| is_control(c) && !matches!(c, '\t' | '\n' | '\r');
    (printable_ascii || !text.contains(is_odd)).then_some(text)
}

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match plain_text(&self.0) {
            Some(text) => serializer.serialize_str(text),
            None => serializer.collect_map([("base64", STANDARD.encode(&self.0))]),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Bytes<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(BytesVisitor).map(Bytes)
    }
}

struct BytesVisitor;

impl<'de> Visitor<'de> for BytesVisitor {
    type Value = Cow<'de, [u8]>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or {\"base64\": \"...\"}")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(text.as_bytes().into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(text.as_bytes().to_vec().into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        match map.next_entry::<&str, String>()? {
            Some(("base64", text)) => STANDARD.decode(text).map(Cow::from).map_err(|error| {
                de::Error::custom(format_args!("the base64 is malformed ({error})"))
            }),
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }
}
