//! Finds rows whose key is taken. It remembers one chunk's keys, and asks the table about the rest.

use std::collections::HashMap;

use clap::ValueEnum;
use widerow::{Error, ErrorKind, Mutations, Op, Query, Result, RowBatch, ScanOptions, Table};

use super::at_line;
use super::chunks::Chunk;
use crate::wording::{counted, quoted};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum OnDuplicate {
    /// Stop
    Error,
    /// Keep the row that is there
    Skip,
    /// Add the new cells to it, as newer versions
    Merge,
    /// Delete it first
    Replace,
}

pub(super) struct Duplicates {
    action: OnDuplicate,
    /// No row of the table has a higher key, so a file in key order needs no lookups.
    highest: Vec<u8>,
    /// The last key of the chunk before, and whether it was a duplicate.
    last: (Vec<u8>, bool),
    count: u64,
    /// The first one's line and key.
    first: Option<(u64, Vec<u8>)>,
}

/// What to make of one row of a chunk.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Verdict {
    duplicate: bool,
    /// It is a further line of the row before.
    pub continues: bool,
}

fn keys_only() -> Query {
    Query { existence_only: true, ..Query::default() }
}

impl Duplicates {
    pub fn new(action: OnDuplicate, existing: Option<&Table>) -> Result<Self> {
        let last =
            ScanOptions { reverse: true, limit: Some(1), query: keys_only(), ..Default::default() };
        let last = existing.map(|table| table.scan(last)).transpose()?.and_then(|mut s| s.next());
        let highest = last.transpose()?.map_or(Vec::new(), |row| row.key().to_vec());
        Ok(Duplicates { action, highest, last: Default::default(), count: 0, first: None })
    }

    /// Judges each row of a chunk. `existing` is `None` until the table has been created.
    pub fn judge(&mut self, chunk: &Chunk, existing: Option<&Table>) -> Result<Vec<Verdict>> {
        let keys = Vec::from_iter(chunk.rows.iter().map(|row| row.key()));
        let may_be_stored = |key: &&[u8]| *key <= &self.highest[..];
        let asked = Vec::from_iter(keys.iter().copied().filter(may_be_stored));
        let mut found = RowBatch::new();
        if let Some(table) = existing.filter(|_| !asked.is_empty()) {
            table.get_into(&asked, &keys_only(), &mut found)?;
        }
        let mut found = found.iter();
        let ascending = keys.is_sorted_by(|a, b| a < b);
        let mut seen = HashMap::with_capacity(if ascending { 0 } else { keys.len() });

        let mut verdicts = Vec::with_capacity(keys.len());
        let mut last = (&self.last.0[..], self.last.1);
        for (at, (&key, &line)) in keys.iter().zip(&chunk.lines).enumerate() {
            let stored = may_be_stored(&key) && found.next().is_some_and(|row| !row.is_empty());
            let earlier = if ascending { None } else { seen.insert(key, line) };
            let continues = key == last.0 && chunk.continued.binary_search(&at).is_ok();
            let duplicate = if continues { last.1 } else { stored || earlier.is_some() };
            if duplicate && self.action == OnDuplicate::Error {
                return Err(at_line(line, taken(key, earlier)));
            }
            verdicts.push(Verdict { duplicate, continues });
            last = (key, duplicate);
        }
        self.last = (last.0.to_vec(), last.1);
        self.highest = keys.into_iter().fold(&self.highest[..], Ord::max).to_vec();
        Ok(verdicts)
    }

    pub fn skips(&self, verdict: Verdict) -> bool {
        verdict.duplicate && self.action == OnDuplicate::Skip
    }

    /// The rows to write, if they differ from those that were read.
    pub fn resolve(&self, rows: &Mutations, verdicts: &[Verdict]) -> Result<Option<Mutations>> {
        if self.action == OnDuplicate::Merge || !verdicts.iter().any(|verdict| verdict.duplicate) {
            return Ok(None);
        }
        let mut resolved = Mutations::new();
        for (row, verdict) in rows.iter().zip(verdicts).filter(|pair| !self.skips(*pair.1)) {
            let clears = verdict.duplicate && !verdict.continues;
            let mut ops =
                clears.then_some(Op::DeleteRow { up_to: None }).into_iter().chain(row.ops());
            resolved.row(row.key(), |writer| ops.try_for_each(|op| writer.op(op)))?;
        }
        Ok(Some(resolved))
    }

    /// Counts a row that has been dealt with.
    pub fn record(&mut self, verdict: Verdict, line: u64, key: &[u8]) {
        if verdict.duplicate && !verdict.continues {
            self.count += 1;
            self.first.get_or_insert_with(|| (line, key.to_vec()));
        }
    }

    pub fn note(&self) -> Option<String> {
        let (line, key) = self.first.as_ref()?;
        let done = match self.action {
            OnDuplicate::Error | OnDuplicate::Skip => "skipped",
            OnDuplicate::Merge => "merged",
            OnDuplicate::Replace => "replaced",
        };
        let (rows, key) = (counted(self.count, "row"), quoted(key));
        Some(format!("{done} {rows} with a duplicate key; the first is {key} on line {line}"))
    }
}

fn taken(key: &[u8], earlier: Option<u64>) -> Error {
    let place = match earlier {
        Some(line) => format!("also on line {line}"),
        None => "already in the table".to_owned(),
    };
    let message = format!(
        "the key {} is {place}; give a --key that is unique, or --on-duplicate skip, merge or replace",
        quoted(key)
    );
    Error::new(ErrorKind::AlreadyExists, message)
}
