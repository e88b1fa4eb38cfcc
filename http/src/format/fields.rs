//! A small body (a schema, a scanner, a filter) read into one form, whatever its format.

use std::fmt::Display;
use std::str::FromStr;

use serde_json::{Map, Value};
use widerow_core::limits::{MAX_FILTER, check_size};
use widerow_core::{Error, Result};
use widerow_thrift::gateway::protobuf::{self, Message, damaged};

use super::xml::{self, Step};
use super::{Format, from_base64, malformed_json, to_base64};
use crate::request::parse;

/// Room for the largest filter with every byte escaped.
const MAX_BODY: usize = 8 * MAX_FILTER;

/// A protobuf message's fields: the number of each, its name in JSON, and its type.
pub type Layout = &'static [(u64, &'static str, Kind)];

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Bytes,
    Number,
    Flag,
    Message(Layout),
    /// A name (1) and a value (2), which JSON has as a field of that name.
    Setting,
}

/// Named values, as JSON has them. A single value and a list of one are the same thing, and so are
/// a number and its text.
#[derive(Default)]
pub struct Fields(Map<String, Value>);

impl Fields {
    /// Reads a body whose XML element is `root`.
    pub fn read(format: Format, body: &[u8], root: &str, layout: Layout) -> Result<Fields> {
        check_size("the body", body.len(), MAX_BODY)?;
        match format {
            Format::Json => Fields::of(root, serde_json::from_slice(body).map_err(malformed_json)?),
            Format::Xml => from_xml(body, root),
            _ => from_protobuf(body, layout),
        }
    }

    pub fn of(what: &str, value: Value) -> Result<Fields> {
        match value {
            Value::Object(map) => Ok(Fields(map)),
            Value::String(text) if text.trim().is_empty() => Ok(Fields::default()),
            _ => Err(Error::invalid(format!("{what} must be an object"))),
        }
    }

    /// Takes every value called `name`. So do the methods below, each in its way.
    pub fn list(&mut self, name: &str) -> Vec<Value> {
        match self.0.remove(name) {
            None | Some(Value::Null) => Vec::new(),
            Some(Value::Array(values)) => values,
            Some(value) => vec![value],
        }
    }

    pub fn one(&mut self, name: &str) -> Result<Option<Value>> {
        let mut values = self.list(name);
        match values.len() {
            0 | 1 => Ok(values.pop()),
            _ => Err(Error::invalid(format!("{name:.100} must be a single value"))),
        }
    }

    pub fn objects(&mut self, name: &str) -> Result<Vec<Fields>> {
        self.list(name).into_iter().map(|value| Fields::of(name, value)).collect()
    }

    pub fn texts(&mut self, name: &str) -> Result<Vec<String>> {
        self.list(name).into_iter().map(|value| text_of(name, value)).collect()
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        self.one(name)?.map(|value| text_of(name, value)).transpose()
    }

    pub fn setting<T: FromStr<Err: Display>>(&mut self, name: &str) -> Result<Option<T>> {
        self.text(name)?.map(|text| parse(name, text)).transpose()
    }

    pub fn bytes(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        self.text(name)?.map(|text| from_base64(name, &text)).transpose()
    }

    pub fn all_bytes(&mut self, name: &str) -> Result<Vec<Vec<u8>>> {
        self.texts(name)?.iter().map(|text| from_base64(name, text)).collect()
    }

    /// Takes a value that must be there, by way of one of the methods above.
    pub fn need<T>(
        &mut self,
        name: &str,
        take: impl FnOnce(&mut Self, &str) -> Result<Option<T>>,
    ) -> Result<T> {
        take(self, name)?.ok_or_else(|| Error::invalid(format!("the field {name} is missing")))
    }

    /// Every field not yet taken, as text. Of a repeated one the last counts.
    pub fn rest(mut self) -> Result<Vec<(String, String)>> {
        let names: Vec<String> = self.0.keys().cloned().collect();
        let pair = |name: String| self.texts(&name).map(|mut all| Some((name, all.pop()?)));
        names.into_iter().map(pair).filter_map(Result::transpose).collect()
    }

    /// Fails if a field was not taken: a misspelt one would otherwise widen a scan unnoticed.
    pub fn finish(self, what: &str) -> Result<()> {
        match self.0.iter().find(|(_, value)| !value.is_null()) {
            Some((name, _)) => Err(Error::invalid(format!("{what} has no field \"{name:.100}\""))),
            None => Ok(()),
        }
    }

    fn add(&mut self, name: &str, value: impl Into<Value>) {
        let mut values = self.list(name);
        values.push(value.into());
        self.0.insert(name.to_owned(), Value::Array(values));
    }
}

fn text_of(name: &str, value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(Error::invalid(format!("{name:.100} must be text, a number, true or false"))),
    }
}

fn from_xml(body: &[u8], root: &str) -> Result<Fields> {
    let mut open: Vec<(String, Fields)> = Vec::new();
    xml::walk(body, root, |depth, step| {
        match step {
            Step::Open(name, tag) => {
                let mut fields = Fields::default();
                for attribute in tag.attributes() {
                    attribute.map(|(name, value)| fields.add(name, value))?;
                }
                open.push((name.to_owned(), fields));
            }
            Step::Close(text) if depth == 0 && !text.trim().is_empty() => {
                return Err(xml::malformed(format!("<{root}> holds text outside any element")));
            }
            Step::Close(_) if depth == 0 => {}
            Step::Close(text) => {
                if let (Some((name, Fields(map))), Some((_, parent))) =
                    (open.pop(), open.last_mut())
                {
                    parent
                        .add(&name, if map.is_empty() { text.into() } else { Value::Object(map) });
                }
            }
        }
        Ok(())
    })?;
    Ok(open.pop().unwrap_or_default().1)
}

fn from_protobuf(body: &[u8], layout: Layout) -> Result<Fields> {
    use protobuf::Value::{Bytes, Number};
    let mut fields = Fields::default();
    for field in protobuf::fields(body) {
        let (id, value) = field?;
        let Some(&(_, name, kind)) = layout.iter().find(|known| known.0 == id) else { continue };
        match (kind, value) {
            (Kind::Text, Bytes(text)) => {
                fields.add(name, str::from_utf8(text).map_err(|_| damaged())?)
            }
            (Kind::Bytes, Bytes(bytes)) => fields.add(name, to_base64(bytes)),
            (Kind::Number, Number(number)) => fields.add(name, number.cast_signed()),
            (Kind::Flag, Number(number)) => fields.add(name, number != 0),
            (Kind::Message(layout), Bytes(bytes)) => {
                fields.add(name, from_protobuf(bytes, layout)?.0)
            }
            (Kind::Setting, Bytes(bytes)) => {
                let pair = Message::parse(bytes)?;
                fields.add(pair.text(1)?, pair.text(2)?);
            }
            _ => return Err(damaged()),
        }
    }
    Ok(fields)
}
