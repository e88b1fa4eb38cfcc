//! A JSON document as a row. Nested objects give dotted names, and values keep their spelling.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use memchr::memchr;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use widerow::{Error, Op, Result, limits};

use super::chunks::Chunk;
use super::json_lines::json_error;
use super::key::{KeyTemplate, position};
use super::layout::Naming;
use super::{Empty, Reading};
use crate::wording::quoted;

const MAX_DEPTH: usize = 64;

pub(super) struct Documents {
    naming: Naming,
    template: KeyTemplate,
    options: Reading,
    fields: Fields,
    key: Vec<u8>,
}

/// The values of one document that are not null, each under its full name.
#[derive(Default)]
struct Fields {
    bytes: Vec<u8>,
    spans: Vec<(Range<usize>, Range<usize>)>,
    /// The names of the objects being read, each followed by a dot.
    path: Vec<u8>,
    depth: usize,
}

/// A JSON string, borrowed unless it has escapes.
#[derive(Deserialize)]
struct Unescaped<'a>(#[serde(borrow)] Cow<'a, str>);

impl Fields {
    fn read(&mut self, object: &str) -> serde_json::Result<()> {
        let mut json = serde_json::Deserializer::from_str(object);
        json.deserialize_map(self).and_then(|()| json.end())
    }

    fn add(&mut self, json: &str) -> serde_json::Result<()> {
        let value = match json.as_bytes() {
            b"null" => return Ok(()),
            [b'"', text @ .., b'"'] if memchr(b'\\', text).is_none() => json[1..=text.len()].into(),
            [b'"', ..] => serde_json::from_str::<Unescaped<'_>>(json)?.0,
            [b'{', inside @ ..] if inside.trim_ascii() != b"}" => {
                if self.depth == MAX_DEPTH {
                    return Err(de::Error::custom(format_args!(
                        "it is over {MAX_DEPTH} levels deep"
                    )));
                }
                self.path.push(b'.');
                self.depth += 1;
                return self.read(json).map(|()| self.depth -= 1);
            }
            _ => json.into(),
        };
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&self.path);
        let middle = self.bytes.len();
        self.bytes.extend_from_slice(value.as_bytes());
        self.spans.push((start..middle, middle..self.bytes.len()));
        // Each value repeats its path, so a small document can have very long names.
        limits::check_size("the row", self.bytes.len(), limits::MAX_REQUEST)
            .map_err(de::Error::custom)
    }

    fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> + Clone {
        self.spans.iter().cloned().map(|(name, value)| (&self.bytes[name], &self.bytes[value]))
    }
}

impl<'de> Visitor<'de> for &mut Fields {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let outer = self.path.len();
        while let Some((name, value)) = map.next_entry::<Unescaped<'_>, &RawValue>()? {
            self.path.truncate(outer);
            self.path.extend_from_slice(name.0.as_bytes());
            self.add(value.get()).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

impl Documents {
    pub fn new(naming: Naming, options: &Reading) -> Self {
        let (template, options) = (options.key.clone().unwrap_or_default(), options.clone());
        Documents { naming, template, options, fields: Fields::default(), key: Vec::new() }
    }

    pub fn add_row(&mut self, json: &str, chunk: &mut Chunk) -> Result<()> {
        let Documents { naming, template, options, fields, key } = self;
        fields.bytes.clear();
        fields.spans.clear();
        fields.path.clear();
        fields.depth = 0;
        fields.read(json).map_err(|error| json_error(&error))?;
        fields.spans.sort_unstable_by_key(|(name, _)| &fields.bytes[name.clone()]);
        let names = fields.iter().map(|field| field.0);
        if let Some((name, _)) = names.clone().zip(names.clone().skip(1)).find(|(a, b)| a == b) {
            return Err(twice(name));
        }

        let key_fields = template.names().map(|name| {
            let found = position(names.clone(), name)?.and_then(|at| fields.iter().nth(at));
            found.ok_or_else(|| {
                Error::invalid(format!(
                    "{} is missing or null, so the row has no key",
                    quoted(name)
                ))
            })
        });
        let key_fields = key_fields.collect::<Result<Vec<_>>>()?;
        template.write(key_fields.iter().map(|field| field.1), key)?;

        let stored = fields.iter().filter(|&(name, value)| {
            !((template.is_plain && name == key_fields[0].0)
                || (value.is_empty() && options.empty == Some(Empty::Skip))
                || options.ignore.iter().any(|ignored| is_within(name, ignored)))
        });
        // A row exists only through its cells, so a document with nothing else keeps its key.
        let key_alone = stored.clone().next().is_none().then_some(key_fields[0]);
        let cells = stored.chain(key_alone).map(|(name, value)| Ok((naming.split(name)?, value)));
        let mut cells = cells.collect::<Result<Vec<_>>>()?;
        cells.sort_unstable_by_key(|cell| cell.0);
        if let Some([first, _]) = cells.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(twice(first.0.1));
        }
        chunk.rows.row(key, |row| {
            cells.iter().try_for_each(|&((family, qualifier), value)| {
                row.op(Op::Put {
                    family,
                    qualifier,
                    timestamp: options.timestamp,
                    value,
                    ttl: None,
                })
            })
        })?;
        cells.chunk_by(|a, b| a.0.0 == b.0.0).for_each(|same| chunk.uses_family(same[0].0.0, 1));
        Ok(())
    }
}

fn is_within(name: &[u8], outer: &str) -> bool {
    matches!(name.strip_prefix(outer.as_bytes()), Some([] | [b'.', ..]))
}

fn twice(name: &[u8]) -> Error {
    Error::invalid(format!("it has two values for {}; rename one", quoted(name)))
}
