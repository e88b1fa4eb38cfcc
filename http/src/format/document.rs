//! A metadata reply, described once and written in any format.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use widerow_core::Escaped;
use widerow_thrift::gateway::protobuf::Builder;

use super::xml::{self, quote};
use super::{Format, to_base64};

/// One of HBase's models, or a part of one.
pub struct Document {
    /// Its element in XML.
    tag: &'static str,
    /// The name of each field, and its number in protobuf.
    fields: Vec<(&'static str, u64, Field)>,
}

pub enum Field {
    Text(String),
    Bytes(Vec<u8>),
    Number(u64),
    Real(f64),
    /// A number that only protobuf has, as a copy of one of the settings.
    Copy(u64),
    /// Texts, each an element in XML.
    Texts(Vec<String>),
    /// Texts that JSON and XML hold in objects with a `name`.
    Names(Vec<String>),
    Children(Vec<Document>),
    /// Children that XML holds in one more element.
    Group(Vec<Document>),
    /// Pairs that JSON and XML show as further fields.
    Settings(BTreeMap<String, String>),
    /// Pairs that stay apart from the fields.
    Properties(BTreeMap<String, String>),
}

impl Document {
    pub fn new(tag: &'static str, fields: impl Into<Vec<(&'static str, u64, Field)>>) -> Self {
        Document { tag, fields: fields.into() }
    }

    /// A model whose fields have the number 0 has no protobuf form.
    pub fn formats(&self) -> &'static [Format] {
        match self.fields.iter().any(|field| field.1 > 0) {
            true => Format::METADATA,
            false => &[Format::Text, Format::Xml, Format::Json],
        }
    }

    pub fn write(&self, format: Format) -> Vec<u8> {
        match format {
            Format::Json => self.json().to_string().into(),
            Format::Xml => [xml::DECLARATION, &self.xml()].concat().into(),
            Format::Text => self.text("").into(),
            _ => self.protobuf().finish(),
        }
    }

    /// A user's setting may not pass for one of the model's own fields.
    fn settings<'a>(
        &self,
        all: &'a BTreeMap<String, String>,
    ) -> impl Iterator<Item = (&'a String, &'a String)> {
        all.iter().filter(|(name, _)| self.fields.iter().all(|field| field.0 != *name))
    }

    fn json(&self) -> Value {
        let mut object = Map::new();
        for (name, _, field) in &self.fields {
            let value = match field {
                Field::Text(text) => json!(text),
                Field::Bytes(bytes) => json!(to_base64(bytes)),
                Field::Number(number) => json!(number),
                Field::Real(number) => json!(number),
                Field::Texts(texts) => json!(texts),
                Field::Names(names) => names.iter().map(|name| json!({ "name": name })).collect(),
                Field::Children(all) | Field::Group(all) => all.iter().map(Self::json).collect(),
                Field::Properties(pairs) => json!(pairs),
                Field::Settings(all) => {
                    object.extend(
                        self.settings(all).map(|(name, value)| (name.clone(), json!(value))),
                    );
                    continue;
                }
                Field::Copy(_) => continue,
            };
            object.insert((*name).to_owned(), value);
        }
        Value::Object(object)
    }

    fn xml(&self) -> String {
        let attribute = |name: &str, value: &str| format!(" {name}=\"{}\"", quote(value));
        let element = |name: &str, inner: &str| format!("<{name}>{inner}</{name}>");
        let (mut attributes, mut inner) = (String::new(), String::new());
        for (name, _, field) in &self.fields {
            match field {
                Field::Text(text) => attributes += &attribute(name, text),
                Field::Bytes(bytes) => attributes += &attribute(name, &to_base64(bytes)),
                Field::Number(number) => attributes += &attribute(name, &number.to_string()),
                Field::Real(number) => attributes += &attribute(name, &format!("{number:?}")),
                Field::Settings(all) => {
                    let legal = self.settings(all).filter(|(name, _)| xml::is_name(name));
                    attributes.extend(legal.map(|(name, value)| attribute(name, value)));
                }
                Field::Texts(all) => {
                    inner.extend(all.iter().map(|text| element(name, &quote(text))))
                }
                Field::Names(all) => {
                    inner.extend(
                        all.iter().map(|text| format!("<{name}{}/>", attribute("name", text))),
                    );
                }
                Field::Children(all) => inner.extend(all.iter().map(Self::xml)),
                Field::Group(all) => {
                    inner += &element(name, &String::from_iter(all.iter().map(Self::xml)))
                }
                Field::Properties(pairs) => {
                    let entries = pairs.iter().map(|(key, value)| {
                        element(
                            "entry",
                            &(element("key", &quote(key)) + &element("value", &quote(value))),
                        )
                    });
                    inner += &element(name, &String::from_iter(entries));
                }
                Field::Copy(_) => {}
            }
        }
        format!("<{tag}{attributes}>{inner}</{tag}>", tag = self.tag)
    }

    fn protobuf(&self) -> Builder {
        self.fields.iter().fold(Builder::new(), |out, &(_, id, ref field)| match field {
            Field::Text(text) => out.bytes(id, text.as_bytes()),
            Field::Bytes(bytes) => out.bytes(id, bytes),
            Field::Number(number) | Field::Copy(number) => out.number(id, *number),
            Field::Real(number) => out.double(id, *number),
            Field::Texts(all) | Field::Names(all) => {
                all.iter().fold(out, |out, text| out.bytes(id, text.as_bytes()))
            }
            Field::Children(all) | Field::Group(all) => {
                all.iter().fold(out, |out, child| out.message(id, child.protobuf()))
            }
            Field::Settings(pairs) | Field::Properties(pairs) => {
                pairs.iter().fold(out, |out, (name, value)| {
                    out.message(
                        id,
                        Builder::new().bytes(1, name.as_bytes()).bytes(2, value.as_bytes()),
                    )
                })
            }
        })
    }

    /// A line for each value. In a model of one field the lines are bare, as scripts expect.
    fn text(&self, indent: &str) -> String {
        let line = |name: &str, value: &str| {
            let line = if name.is_empty() { value.to_owned() } else { format!("{name}: {value}") };
            format!("{indent}{}\n", line.replace(char::is_control, "\u{FFFD}"))
        };
        let lines = self.fields.iter().map(|(name, _, field)| {
            let label = if self.fields.len() == 1 { "" } else { name };
            match field {
                Field::Text(text) => line(label, text),
                Field::Bytes(bytes) => line(label, &Escaped(bytes).to_string()),
                Field::Number(number) => line(label, &number.to_string()),
                Field::Real(number) => line(label, &number.to_string()),
                Field::Texts(all) | Field::Names(all) => {
                    all.iter().map(|text| line(label, text)).collect()
                }
                Field::Settings(pairs) | Field::Properties(pairs) => {
                    pairs.iter().map(|(name, value)| line(name, value)).collect()
                }
                Field::Children(all) | Field::Group(all) => {
                    let deeper = format!("{indent}  ");
                    all.iter().map(|child| line("", child.tag) + &child.text(&deeper)).collect()
                }
                Field::Copy(_) => String::new(),
            }
        });
        lines.collect()
    }
}
