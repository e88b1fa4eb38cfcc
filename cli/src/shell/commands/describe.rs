//! `describe`. Each family's line can be pasted into `create`.

use std::collections::BTreeMap;

use widerow::{Escaped, FamilySchema, Result, TableSchema};

use crate::shell::arguments::Arguments;
use crate::shell::session::Session;
use crate::shell::value::Value;

pub const TIME_UNITS: [(&str, u32); 4] =
    [("DAY", 86_400), ("HOUR", 3600), ("MINUTE", 60), ("SECOND", 1)];

type Properties = BTreeMap<String, String>;

pub fn describe(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let info = session.table(&arguments.last_table()?)?.describe()?;
    let state = if info.enabled { "ENABLED" } else { "DISABLED" };
    session.out.line(format_args!("Table {} is {state}", info.schema.name))?;
    session.out.line(table_line(&info.schema))?;
    session.out.line("COLUMN FAMILIES DESCRIPTION")?;
    for family in &info.schema.families {
        session.out.line(family_line(family))?;
        session.out.line("")?;
    }
    session.out.footer(info.schema.families.len())?;
    session.out.line("Quota is disabled").map(|()| Value::Nil)
}

fn table_line(schema: &TableSchema) -> String {
    let (mut tuning, metadata) =
        sort_out(&schema.attributes, |name, value| schema.clone().set(name, value));
    tuning.extend(schema.max_file_size.map(|bytes| ("MAX_FILESIZE".to_owned(), size(bytes))));
    tuning.extend(schema.read_only.then(|| ("READONLY".to_owned(), "true".to_owned())));
    let mut parts = Vec::from_iter(tuning.iter().map(|(name, value)| entry(name, value)));
    parts.extend(nested("METADATA", &metadata));
    match parts.is_empty() {
        true => schema.name.to_string(),
        false => format!("{}, {{TABLE_ATTRIBUTES => {{{}}}}}", schema.name, parts.join(", ")),
    }
}

fn family_line(family: &FamilySchema) -> String {
    let (mut tuning, metadata) =
        sort_out(&family.attributes, |name, value| family.clone().set(name, value));
    let mut tuned = |name, usual: &str| (name, tuning.remove(name).unwrap_or_else(|| usual.into()));
    let settings = [
        tuned("INDEX_BLOCK_ENCODING", "NONE"),
        ("VERSIONS", family.max_versions.to_string()),
        ("KEEP_DELETED_CELLS", "FALSE".to_owned()),
        tuned("DATA_BLOCK_ENCODING", "NONE"),
        ("TTL", family.time_to_live.map_or("FOREVER".to_owned(), duration)),
        ("MIN_VERSIONS", family.min_versions.to_string()),
        tuned("REPLICATION_SCOPE", "0"),
        ("BLOOMFILTER", family.bloom.to_string()),
        ("IN_MEMORY", family.in_memory.to_string()),
        ("COMPRESSION", family.compression.to_string()),
        ("BLOCKCACHE", family.block_cache.to_string()),
        ("BLOCKSIZE", size(family.block_size.into())),
    ];
    let name = str::from_utf8(&family.name).map(literal);
    let name = name.unwrap_or_else(|_| Value::text(&family.name).to_string());
    let mut parts = vec![format!("NAME => {name}")];
    parts.extend(settings.iter().map(|(name, value)| entry(name, value)));
    parts.extend(tuning.iter().map(|(name, value)| entry(name, value)));
    parts.extend(nested("METADATA", &metadata));
    parts.extend(nested("CONFIGURATION", &family.configuration));
    format!("{{{}}}", parts.join(", "))
}

/// Parts HBase's tuning settings, which `set` accepts, from the user's own metadata.
fn sort_out(all: &Properties, set: impl Fn(&str, &str) -> Result<()>) -> (Properties, Properties) {
    all.clone().into_iter().partition(|(name, value)| set(name, value).is_ok())
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

fn entry(name: &str, value: &str) -> String {
    format!("{} => {}", Escaped(name.as_bytes()), literal(value))
}

fn nested(name: &str, properties: &Properties) -> Option<String> {
    let entries = properties.iter().map(|(k, v)| format!("{} => {}", literal(k), literal(v)));
    (!properties.is_empty())
        .then(|| format!("{name} => {{{}}}", Vec::from_iter(entries).join(", ")))
}

/// `total` in the largest units that fit: each unit's name and count, leaving out zeros.
fn in_units<'a>(mut total: u64, units: &[(&'a str, u64)]) -> Vec<(&'a str, u64)> {
    let counts = units.iter().map(|&(name, unit)| {
        let count = total / unit;
        total %= unit;
        (name, count)
    });
    counts.filter(|&(_, count)| count > 0).collect()
}

fn duration(seconds: u32) -> String {
    let part = |(name, count)| format!("{count} {name}{}", if count == 1 { "" } else { "S" });
    let plain = part(("SECOND", u64::from(seconds)));
    let parts = in_units(seconds.into(), &TIME_UNITS.map(|(name, unit)| (name, unit.into())));
    let parts = Vec::from_iter(parts.into_iter().map(part)).join(" ");
    if seconds < 60 { plain } else { format!("{plain} ({parts})") }
}

fn size(bytes: u64) -> String {
    let units = [("TB", 1 << 40), ("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10), ("B", 1)];
    let parts = in_units(bytes, &units).into_iter().map(|(name, count)| format!("{count}{name}"));
    format!("{bytes} B ({})", Vec::from_iter(parts).join(" "))
}
