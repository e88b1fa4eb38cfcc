//! What each field of a delimited record means, from a header or from ImportTsv's column list.

use csv::ByteRecord;
use widerow::{Column, Error, FamilySchema, Result};

use super::key::{KeyTemplate, position};
use crate::wording::quoted;

const ROW_KEY: &str = "HBASE_ROW_KEY";

/// How a name in the file becomes a column.
pub(super) struct Naming {
    asked: Option<Vec<u8>>,
    /// The table's family, if it has only one.
    only: Option<Vec<u8>>,
}

impl Naming {
    pub fn new(asked: Option<&str>, existing: &[FamilySchema]) -> Self {
        Naming {
            asked: asked.map(|name| name.strip_suffix(':').unwrap_or(name).into()),
            only: existing.first().filter(|_| existing.len() == 1).map(|only| only.name.clone()),
        }
    }

    pub fn asked(&self) -> Option<&Vec<u8>> {
        self.asked.as_ref()
    }

    /// The family and the qualifier.
    pub fn split<'a>(&'a self, name: &'a [u8]) -> Result<(&'a [u8], &'a [u8])> {
        match (Column::split(name), self.asked.as_deref(), self.only.as_deref()) {
            ((family, Some(qualifier)), asked, _) if asked.is_none_or(|asked| asked == family) => {
                Ok((family, qualifier))
            }
            (_, Some(family), _) | (_, _, Some(family)) => Ok((family, name)),
            _ => Err(Error::invalid(format!(
                "the column {} has no family; give one with --family",
                quoted(name)
            ))),
        }
    }
}

/// A field that becomes a cell.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stored {
    pub family: Vec<u8>,
    pub qualifier: Vec<u8>,
    pub field: usize,
}

#[derive(Default)]
pub(super) struct Layout {
    pub key: KeyTemplate,
    /// The field of each of the key's names.
    pub key_fields: Vec<usize>,
    /// In column order, which the store takes fastest. Never empty.
    pub stored: Vec<Stored>,
    pub timestamp: Option<usize>,
    pub ttl: Option<usize>,
    /// Fields with no name, which must be empty.
    pub unnamed: Vec<usize>,
    /// The fields that a whole record has, not counting unnamed ones at its end.
    pub width: usize,
}

impl Layout {
    pub fn from_header(
        header: &ByteRecord,
        key: KeyTemplate,
        ignore: &[String],
        naming: &Naming,
    ) -> Result<Layout> {
        let trimmed = |name| str::from_utf8(name).map_or(name, |name| name.trim().as_bytes());
        let names = Vec::from_iter(header.iter().map(trimmed));
        let find = |wanted: &str| position(names.iter().copied(), wanted);
        let absent = |name: &str| Error::invalid(format!("there is no column {}", quoted(name)));
        let key_fields = key.names().map(|name| find(name)?.ok_or_else(|| absent(name)));
        let key_fields = key_fields.collect::<Result<Vec<_>>>()?;
        let ignored = ignore.iter().map(|name| {
            let number = name.parse().ok().filter(|number| (1..=names.len()).contains(number));
            find(name)?.or(number.map(|number: usize| number - 1)).ok_or_else(|| absent(name))
        });
        let ignored = ignored.collect::<Result<Vec<_>>>()?;

        let mut layout = Layout { key, key_fields, ..Layout::default() };
        for (field, &name) in names.iter().enumerate() {
            let is_key = layout.key.is_plain && layout.key_fields == [field];
            if name.is_empty() && !is_key && !ignored.contains(&field) {
                layout.unnamed.push(field);
                continue;
            }
            layout.width = field + 1;
            if is_key || ignored.contains(&field) {
                continue;
            }
            if layout.key.is_plain && name == names[layout.key_fields[0]] {
                return Err(repeated(name, layout.key_fields[0], field));
            }
            layout.store(naming.split(name)?, field);
        }
        // A row needs a cell, so a list of keys keeps its one column.
        if layout.stored.is_empty() {
            layout.store(naming.split(names[layout.key_fields[0]])?, layout.key_fields[0]);
        }
        layout.sorted()
    }

    pub fn from_list(columns: &[String], naming: &Naming) -> Result<Layout> {
        let key = KeyTemplate::plain(ROW_KEY);
        let mut layout = Layout { key, width: columns.len(), ..Layout::default() };
        for (field, name) in columns.iter().map(|name| name.trim()).enumerate() {
            let earlier = match name {
                ROW_KEY => std::mem::replace(&mut layout.key_fields, vec![field]).pop(),
                "HBASE_TS_KEY" => layout.timestamp.replace(field),
                "HBASE_CELL_TTL" => layout.ttl.replace(field),
                "" => None,
                _ if name.starts_with("HBASE_") && !name.contains(':') => {
                    return Err(Error::unsupported(format!(
                        "{name} is not supported; --columns knows {ROW_KEY}, HBASE_TS_KEY and \
                         HBASE_CELL_TTL, and an empty entry leaves its field out"
                    )));
                }
                _ if naming.asked.is_none() && !name.contains(':') => {
                    layout.store((name.as_bytes(), b""), field);
                    None
                }
                _ => {
                    naming.split(name.as_bytes()).map(|c| layout.store(c, field)).map(|()| None)?
                }
            };
            if let Some(earlier) = earlier {
                return Err(repeated(name.as_bytes(), earlier, field));
            }
        }
        if layout.key_fields.is_empty() || layout.stored.is_empty() {
            return Err(Error::invalid(format!(
                "--columns needs {ROW_KEY} and at least one column, as in {ROW_KEY},d:name"
            )));
        }
        layout.sorted()
    }

    fn store(&mut self, (family, qualifier): (&[u8], &[u8]), field: usize) {
        self.stored.push(Stored { family: family.into(), qualifier: qualifier.into(), field });
    }

    fn sorted(mut self) -> Result<Layout> {
        self.stored.sort();
        let same = |[a, b]: &&[Stored; 2]| (&a.family, &a.qualifier) == (&b.family, &b.qualifier);
        match self.stored.array_windows().find(same) {
            Some([a, b]) => Err(repeated(&a.qualifier, a.field, b.field)),
            None => Ok(self),
        }
    }
}

fn repeated(name: &[u8], one: usize, other: usize) -> Error {
    let (name, one, other) = (quoted(name), one + 1, other + 1);
    Error::invalid(format!("columns {one} and {other} are both named {name}; rename or ignore one"))
}
