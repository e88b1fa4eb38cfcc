//! Writes chunks to the table, creates it if need be, and keeps account of what was written.

use std::time::{SystemTime, UNIX_EPOCH};

use widerow::arrow::ColumnTypes;
use widerow::{
    Error, ErrorKind, FamilySchema, Mutations, Op, Result, SchemaChange, Table, TableSchema,
};

use super::chunks::Chunk;
use super::duplicates::{Duplicates, OnDuplicate};
use crate::wording::{counted, quoted};

pub(super) struct Loader {
    table: Table,
    /// `None` while there is no such table.
    schema: Option<TableSchema>,
    /// Only a table that this import created has its schema changed to fit.
    is_ours: bool,
    /// Types to record once there is a table.
    types: Option<ColumnTypes>,
    duplicates: Duplicates,
    /// The line of the last row that has been dealt with.
    last_line: u64,
    rows: u64,
    cells: u64,
    expired: u64,
    /// Versions lost because HBase holds only one for each timestamp.
    ties: u64,
    bad_lines: u64,
    repeated_headers: u64,
    notes: Vec<String>,
}

impl Loader {
    pub fn new(table: Table, on_duplicate: OnDuplicate) -> Result<Self> {
        let schema = match table.describe() {
            Err(error) if error.kind() == ErrorKind::TableNotFound => None,
            described => Some(described?.schema),
        };
        Ok(Loader {
            duplicates: Duplicates::new(on_duplicate, schema.is_some().then_some(&table))?,
            is_ours: schema.is_none(),
            table,
            schema,
            types: None,
            last_line: 0,
            rows: 0,
            cells: 0,
            expired: 0,
            ties: 0,
            bad_lines: 0,
            repeated_headers: 0,
            notes: Vec::new(),
        })
    }

    pub fn write(&mut self, chunk: &Chunk, families: &[Vec<u8>]) -> Result<()> {
        let verdicts =
            self.duplicates.judge(chunk, self.schema.is_some().then_some(&self.table))?;
        let found = chunk.families.iter().map(|(family, &versions)| (family, versions));
        self.prepare(families.iter().map(|family| (family, 1)).chain(found))?;
        if let Some(types) = self.types.take() {
            self.table.set_column_types(&types)?;
        }
        let resolved = self.duplicates.resolve(&chunk.rows, &verdicts)?;
        let rows = resolved.as_ref().unwrap_or(&chunk.rows);
        if !rows.is_empty() {
            self.table.mutate(rows)?;
        }
        for ((row, &verdict), &line) in chunk.rows.iter().zip(&verdicts).zip(&chunk.lines) {
            self.duplicates.record(verdict, line, row.key());
            if !self.duplicates.skips(verdict) {
                self.rows += u64::from(!verdict.continues);
                self.cells += row.ops().len() as u64;
            }
        }
        self.expired += self.count_expired(rows);
        if self.table.connection().is_hbase() {
            let ops = rows.iter().flat_map(|row| row.ops());
            self.ties += ops.filter(|op| matches!(op, Op::AddVersion { .. })).count() as u64;
        }
        self.last_line = chunk.lines.last().copied().unwrap_or(self.last_line);
        self.notes.extend_from_slice(&chunk.notes);
        self.bad_lines += chunk.bad_lines;
        self.repeated_headers += chunk.repeated_headers;
        Ok(())
    }

    /// Makes sure that the table has each family, and that it keeps that many versions.
    fn prepare<'a>(&mut self, needs: impl Iterator<Item = (&'a Vec<u8>, usize)>) -> Result<()> {
        let name = self.table.name();
        let mut schema =
            self.schema.clone().unwrap_or_else(|| TableSchema::new(name.clone(), Vec::new()));
        let mut changes = Vec::new();
        for (family, versions) in needs {
            let versions = u32::try_from(versions).unwrap_or(u32::MAX);
            let change = match schema.family_index(family).map(|at| &schema.families[at]) {
                Ok(kept) if kept.max_versions >= versions => continue,
                Ok(kept) if !self.is_ours => return Err(too_few_versions(kept, versions)),
                Err(missing) if !self.is_ours => return Err(missing),
                // Each raise compacts the table, so once it has rows, doubling keeps them rare.
                Ok(kept) => {
                    let max_versions =
                        versions.max(if self.rows > 0 { kept.max_versions * 2 } else { 0 });
                    SchemaChange::ReplaceFamily(FamilySchema { max_versions, ..kept.clone() })
                }
                Err(_) => {
                    let usual = FamilySchema::new(family.clone());
                    let max_versions = versions.max(usual.max_versions);
                    SchemaChange::AddFamily(FamilySchema { max_versions, ..usual })
                }
            };
            schema = schema.altered(std::slice::from_ref(&change))?;
            changes.push(change);
        }
        let admin = self.table.connection().admin();
        match self.schema {
            _ if changes.is_empty() => return Ok(()),
            Some(_) => admin.alter_table(name.clone(), changes)?,
            None => admin.create_table(schema.clone(), Vec::new())?,
        }
        self.schema = Some(schema);
        Ok(())
    }

    /// The cells that are older than their family's TTL, which no read will return.
    fn count_expired(&self, rows: &Mutations) -> u64 {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |t| t.as_millis() as i64);
        let expired_in = |kept: &FamilySchema| {
            let oldest =
                now - i64::from(kept.time_to_live.filter(|_| kept.min_versions == 0)?) * 1000;
            let is_expired = |op: &Op<&[u8]>| match *op {
                Op::Put { family, timestamp: Some(timestamp), .. }
                | Op::AddVersion { family, timestamp, .. } => {
                    family == kept.name && timestamp < oldest
                }
                _ => false,
            };
            Some(rows.iter().flat_map(|row| row.ops()).filter(is_expired).count() as u64)
        };
        self.families().iter().filter_map(expired_in).sum()
    }

    pub fn families(&self) -> &[FamilySchema] {
        self.schema.as_ref().map_or(&[], |schema| &schema.families)
    }

    /// The types that the table records.
    pub fn types(&self) -> Result<ColumnTypes> {
        self.schema.as_ref().map_or(Ok(ColumnTypes::default()), |_| self.table.column_types())
    }

    pub fn record(&mut self, types: Option<ColumnTypes>) {
        self.types = types;
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// All that was left out or overwritten.
    pub fn notes(&self) -> Vec<String> {
        let counts = [
            (self.bad_lines, "skipped", "bad line", ""),
            (self.repeated_headers, "left out", "line", " that repeated the header"),
            (self.ties, "HBase cannot hold", "version", " with the timestamp of a later one"),
            (self.expired, "the table's TTL has already expired", "cell", ""),
        ];
        let counts = counts.into_iter().filter(|count| count.0 > 0);
        let notes =
            counts.map(|(n, before, noun, after)| format!("{before} {}{after}", counted(n, noun)));
        self.notes.iter().cloned().chain(notes).chain(self.duplicates.note()).collect()
    }

    pub fn summary(&self) -> String {
        if self.schema.is_none() {
            return "imported no rows, and created no table".to_owned();
        }
        let (rows, cells) = (counted(self.rows, "row"), counted(self.cells, "cell"));
        let new = if self.is_ours { "the new table " } else { "" };
        format!("imported {rows} ({cells}) into {new}{}", self.table.name())
    }

    /// What a failed import has left behind, and how to go on.
    pub fn state_after(&self, error: &Error) -> String {
        let (rows, line, next) = (counted(self.rows, "row"), self.last_line, self.last_line + 1);
        match (error.kind(), self.rows) {
            (ErrorKind::OutcomeUnknown, _) => format!(
                "Already written: {rows}, up to line {line}, and perhaps some after it. To go on \
                 from there, add --from-line {next} --on-duplicate skip."
            ),
            (_, 0) => "Nothing was written.".to_owned(),
            _ => format!(
                "Already written: {rows}, up to line {line}, and nothing after it. To go on from \
                 there, add --from-line {next}."
            ),
        }
    }
}

fn too_few_versions(kept: &FamilySchema, needed: u32) -> Error {
    Error::invalid(format!(
        "the file has {needed} versions of a column, but the family {} keeps {}; raise its \
         VERSIONS, or import into a new table",
        quoted(&kept.name),
        kept.max_versions
    ))
}
