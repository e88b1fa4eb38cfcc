//! Finds everything that would stop a copy, before anything is written.

use std::collections::BTreeMap;

use super::{CopyOptions, CopyPlan, CopyStart, TableCopy, UNFINISHED};
use crate::{Connection, Error, ErrorKind, Escaped, FamilySchema, Result, TableInfo, TableSchema};

impl CopyPlan {
    /// Checks the copy. The error lists every table and setting that is in the way.
    pub fn new(
        source: &Connection,
        destination: &Connection,
        options: &CopyOptions,
    ) -> Result<CopyPlan> {
        let mut names =
            if options.tables.is_empty() { source.tables()? } else { options.tables.clone() };
        names.sort();
        names.dedup();
        let mut plan = CopyPlan { tables: Vec::new(), warnings: Vec::new() };
        let mut problems = Vec::new();
        for name in names {
            let (from, to) = (source.table(name.as_str())?, destination.table(name.as_str())?);
            let TableInfo { mut schema, enabled } = from.describe()?;
            if !enabled {
                let problem = format!(
                    "table \"{name}\" is disabled in the source; enable it, or name the others"
                );
                problems.push(Error::new(ErrorKind::TableDisabled, problem));
            }
            if schema.attributes.remove(UNFINISHED).is_some() {
                plan.warnings.push(format!("table \"{name}\" is itself an unfinished copy"));
            }
            let existing = match to.describe() {
                Err(error) if error.kind() == ErrorKind::TableNotFound => None,
                described => Some(described?.schema),
            };
            let start = start(existing, source, options.resume).unwrap_or_else(|problem| {
                problems.push(problem);
                CopyStart::Present
            });
            if start != CopyStart::Present {
                let (lacking, settings) = match destination.is_hbase() {
                    true => ("HBase", remove_indexes(&mut schema)),
                    false => ("widerow", remove_unsupported(&mut schema)),
                };
                for setting in settings {
                    if options.drop_unsupported {
                        plan.warnings.push(format!("leaving out {setting}"));
                    } else {
                        let advice = "copy without it by --drop-unsupported";
                        problems.push(Error::unsupported(format!(
                            "{lacking} lacks {setting}; {advice}"
                        )));
                    }
                }
            }
            plan.tables.push(TableCopy { source: from, destination: to, schema, start });
        }
        if let Some(first) = problems.first() {
            let listed: Vec<_> = problems.iter().map(Error::message).collect();
            return Err(Error::new(
                first.kind(),
                format!("nothing was copied:\n  {}", listed.join("\n  ")),
            ));
        }
        if source.is_hbase() {
            let warning =
                "HBase does not report cells' own TTLs or visibility labels, so the copy has none";
            plan.warnings.push(warning.to_owned());
        }
        Ok(plan)
    }
}

fn start(existing: Option<TableSchema>, source: &Connection, resume: bool) -> Result<CopyStart> {
    let Some(TableSchema { name, attributes, .. }) = existing else { return Ok(CopyStart::Absent) };
    let problem = match attributes.get(UNFINISHED) {
        Some(from) if *from != source.target().to_string() => {
            format!("is an unfinished copy from {from}; resume from there, or delete it")
        }
        Some(_) if resume => return Ok(CopyStart::Unfinished),
        None if resume => return Ok(CopyStart::Present),
        Some(_) => "is an unfinished copy; go on with --resume".to_owned(),
        None => "already exists; delete it, or pass over it with --resume".to_owned(),
    };
    Err(Error::new(
        ErrorKind::AlreadyExists,
        format!("table \"{name}\" in the destination {problem}"),
    ))
}

fn remove_indexes(schema: &mut TableSchema) -> Vec<String> {
    let names = std::mem::take(&mut schema.indexes).into_keys();
    names.map(|name| format!("the index {name} of table \"{}\"", schema.name)).collect()
}

/// Removes the settings that widerow refuses, and describes each.
fn remove_unsupported(schema: &mut TableSchema) -> Vec<String> {
    let table = format!("table \"{}\"", schema.name);
    let mut probe = TableSchema::new(schema.name.clone(), Vec::new());
    let mut removed =
        remove(&mut schema.attributes, &table, |name, value| probe.set_attribute(name, value));
    for family in &mut schema.families {
        let mut probe = FamilySchema::new(family.name.clone());
        let place = format!("{table}, family \"{}\"", Escaped(&family.name));
        removed.extend(remove(&mut family.attributes, &place, |name, value| {
            probe.set_attribute(name, value)
        }));
    }
    removed
}

fn remove(
    attributes: &mut BTreeMap<String, String>,
    place: &str,
    mut set: impl FnMut(&str, &str) -> Result<()>,
) -> Vec<String> {
    let refused = attributes.extract_if(.., |name, value| set(name, value).is_err());
    refused
        .map(|(name, _)| format!("the setting {} of {place}", Escaped(name.as_bytes())))
        .collect()
}
