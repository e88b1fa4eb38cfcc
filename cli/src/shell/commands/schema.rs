//! `create` and `alter`.

use widerow::{Error, ErrorKind, FamilySchema, Result, SchemaChange, TableSchema};

use super::describe::TIME_UNITS;
use super::splits::Splits;
use crate::shell::arguments::{Argument, Arguments, unknown_option};
use crate::shell::session::Session;
use crate::shell::value::{Entries, Value};
use crate::wording::quoted;

/// The options that are suggested. The store also knows the rest of HBase's tuning settings.
pub const OPTIONS: &[&str] = &[
    "NAME",
    "VERSIONS",
    "MIN_VERSIONS",
    "TTL",
    "COMPRESSION",
    "BLOOMFILTER",
    "BLOCKSIZE",
    "BLOCKCACHE",
    "IN_MEMORY",
    "SPLITS",
    "SPLITS_FILE",
    "NUMREGIONS",
    "SPLITALGO",
    "MAX_FILESIZE",
    "READONLY",
    "METADATA",
    "CONFIGURATION",
];

/// A schema being edited, and the steps that make the same edits in the store.
struct Draft {
    schema: TableSchema,
    changes: Vec<SchemaChange>,
    splits: Splits,
    is_new: bool,
}

pub fn create(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let name = arguments.table()?;
    let draft = Draft::edit(TableSchema::new(name.clone(), Vec::new()), true, arguments)?;
    if draft.schema.families.is_empty() {
        return Err(Error::invalid("Table must have at least one column family"));
    }
    session.db.admin().create_table(draft.schema, draft.splits.keys()?)?;
    session.out.line(format_args!("Created table {name}"))?;
    Ok(Value::Table(name))
}

pub fn alter(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let table = session.table(&arguments.table()?)?;
    let draft = Draft::edit(table.describe()?.schema, false, arguments)?;
    if draft.changes.is_empty() {
        return Err(Error::invalid("name a change, such as NAME => 'd', VERSIONS => 5"));
    }
    session.db.admin().alter_table(table.name().clone(), draft.changes)?;
    session.out.line("Updating all regions with the new schema...")?;
    print_updated(session, table.regions()?.len())
}

pub fn alter_status(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let regions = session.table(&arguments.last_table()?)?.regions()?;
    print_updated(session, regions.len())
}

fn print_updated(session: &mut Session, regions: usize) -> Result<Value> {
    session.out.lines(&format!("{regions}/{regions} regions updated.\nDone.")).map(|()| Value::Nil)
}

fn take(entries: &mut Entries, name: &str) -> Option<Argument> {
    let found = entries.extract_if(.., |entry| entry.0 == name).next();
    found.map(|(name, value)| Argument { name, value })
}

impl Draft {
    fn edit(schema: TableSchema, is_new: bool, arguments: &mut Arguments) -> Result<Draft> {
        let mut draft = Draft { schema, changes: Vec::new(), splits: Splits::default(), is_new };
        for spec in arguments.rest("a family").into_iter().flat_map(Argument::items) {
            match spec.value {
                Value::Hash(entries) => draft.apply(entries)?,
                _ => draft.set_family(spec.bytes()?, Vec::new())?,
            }
        }
        Ok(draft)
    }

    fn apply(&mut self, mut entries: Entries) -> Result<()> {
        let (method, name) = match take(&mut entries, "delete") {
            Some(family) => (Some("delete".to_owned()), Some(family)),
            None => {
                let method = take(&mut entries, "METHOD").map(Argument::text).transpose()?;
                (method, take(&mut entries, "NAME"))
            }
        };
        if entries.iter().any(|entry| entry.0 == "NAME") {
            return Err(Error::invalid("put each family in braces of its own: {NAME => ...}"));
        }
        match (method.as_deref(), name) {
            (None, Some(name)) => return self.set_family(name.bytes()?, entries),
            (None | Some("table_att"), None) => {}
            (Some("delete"), Some(name)) => {
                let name = name.bytes()?;
                self.schema.families.remove(self.schema.family_index(&name)?);
                self.changes.push(SchemaChange::DropFamily(name));
            }
            (Some("table_att_unset" | "table_conf_unset"), Some(names)) => {
                names.items().into_iter().try_for_each(|name| self.unset(&name.text()?))?;
            }
            _ => {
                return Err(Error::invalid(
                    "METHOD must be 'delete' or 'table_att_unset', each with a NAME",
                ));
            }
        }
        entries.into_iter().try_for_each(|(name, value)| self.set_table(Argument { name, value }))
    }

    fn set_family(&mut self, mut name: Vec<u8>, entries: Entries) -> Result<()> {
        name.pop_if(|last| *last == b':');
        let index = self.schema.family_index(&name).ok();
        let mut family =
            index.map_or_else(|| FamilySchema::new(name), |at| self.schema.families[at].clone());
        for (name, value) in entries {
            let option = Argument::new(&name, value);
            match name.as_str() {
                "CONFIGURATION" => family.configuration.extend(option.properties()?),
                "METADATA" => {
                    option
                        .properties()?
                        .iter()
                        .try_for_each(|(k, v)| family.set_attribute(k, v))?;
                }
                _ if is_family_setting(&name) => family.set(&name, &setting(option)?)?,
                _ => self.set_table(option)?,
            }
        }
        match index {
            Some(at) => {
                self.schema.families[at] = family.clone();
                self.changes.push(SchemaChange::ReplaceFamily(family));
            }
            None => {
                self.schema.families.push(family.clone());
                self.changes.push(SchemaChange::AddFamily(family));
            }
        }
        Ok(())
    }

    fn set_table(&mut self, option: Argument) -> Result<()> {
        let name = option.name.clone();
        if Splits::OPTIONS.contains(&name.as_str()) {
            if !self.is_new {
                return Err(Error::invalid(format!("{name} is only for create; use split")));
            }
            return self.splits.set(option);
        }
        if name == "METADATA" || name == "CONFIGURATION" {
            option.properties()?.iter().try_for_each(|(k, v)| self.schema.set_attribute(k, v))?;
            self.changes.push(SchemaChange::ReplaceTable(self.schema.clone()));
            return Ok(());
        }
        // Only an unknown name is refused as a setting and yet kept as an attribute.
        let mut trial = self.schema.clone();
        if trial.set(&name, "").is_err() && trial.set_attribute(&name, "").is_ok() {
            return Err(match is_family_setting(&name) {
                true => Error::invalid(format!(
                    "{name} belongs to a family; write {{NAME => 'family', {name} => ...}}"
                )),
                false => unknown_option(&name, OPTIONS),
            });
        }
        let value = setting(option)?;
        self.schema.set(&name, &value)?;
        self.changes.push(SchemaChange::SetTable(name, value));
        Ok(())
    }

    fn unset(&mut self, name: &str) -> Result<()> {
        let was_set = match name {
            "MAX_FILESIZE" => self.schema.max_file_size.take().is_some(),
            "READONLY" => std::mem::take(&mut self.schema.read_only),
            _ => self.schema.attributes.remove(name).is_some(),
        };
        if !was_set {
            let message = format!("the table has no attribute {}", quoted(name));
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        self.changes.push(SchemaChange::ReplaceTable(self.schema.clone()));
        Ok(())
    }
}

fn is_family_setting(name: &str) -> bool {
    let mut trial = FamilySchema::new("trial");
    trial.set(name, "").is_ok() || trial.set_attribute(name, "").is_err()
}

/// A setting as the store takes it. Times and sizes may have units, as `describe` prints them.
fn setting(option: Argument) -> Result<String> {
    let name = option.name.clone();
    let text = option.text()?;
    let measure = text.split('(').next().unwrap_or_default().trim();
    let number = match name.as_str() {
        "TTL" => seconds(measure),
        "BLOCKSIZE" | "MAX_FILESIZE" | "MEMSTORE_FLUSHSIZE" => {
            parse_size::Config::new().with_binary().parse_size(measure).ok()
        }
        _ => None,
    };
    Ok(number.map_or(text, |number| number.to_string()))
}

/// Reads `1 DAY 12 HOURS`.
fn seconds(text: &str) -> Option<u64> {
    let words = Vec::from_iter(text.split_whitespace());
    let parts = words.chunks(2).map(|part| {
        let name = part.get(1)?.to_ascii_uppercase();
        let unit = TIME_UNITS.iter().find(|unit| unit.0 == name.trim_end_matches('S'))?;
        Some(u64::from(part[0].parse::<u32>().ok()?) * u64::from(unit.1))
    });
    parts.reduce(|a, b| a?.checked_add(b?))?
}
