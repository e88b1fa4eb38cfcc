use std::cmp::Reverse;

use widerow_core::{Check, CompareOp, Condition, ErrorKind, Mutations, Op, Query, RowMutation};

use super::{Result, Table, evict};
use crate::harness::{PlainCell, PlainRow};

/// One row in the middle of a mutation.
struct Draft {
    cells: Vec<PlainCell>,
    /// The timestamp of a put that has none.
    stamp: i64,
    now: i64,
    /// The cells that this mutation has written, which a second write replaces.
    written: Vec<PlainCell>,
    /// The new cells of counters and appends.
    results: Vec<PlainCell>,
}

impl Table {
    /// The positions of the failed checks, and the rows of new counters and appends.
    pub fn mutate(
        &mut self,
        mutations: &Mutations,
        now: i64,
    ) -> Result<(Vec<usize>, Vec<PlainRow>)> {
        if self.schema.read_only {
            return Err(ErrorKind::ReadOnly);
        }
        let before: Vec<_> =
            mutations.iter().map(|row| self.rows.get(row.key()).cloned()).collect();
        let (mut failed, mut results) = (Vec::new(), Vec::new());
        for (index, row) in mutations.iter().enumerate() {
            match self.mutate_row(row, now) {
                Ok(None) => failed.push(index),
                Ok(Some(cells)) if cells.is_empty() => {}
                Ok(Some(cells)) => results.push(PlainRow { key: row.key().to_vec(), cells }),
                Err(kind) => {
                    mutations
                        .iter()
                        .zip(before)
                        .for_each(|(r, old)| self.set(r.key(), old.unwrap_or_default()));
                    return Err(kind);
                }
            }
        }
        Ok((failed, results))
    }

    fn set(&mut self, key: &[u8], cells: Vec<PlainCell>) {
        match cells.is_empty() {
            true => self.rows.remove(key),
            false => self.rows.insert(key.to_vec(), cells),
        };
    }

    pub fn mutate_row(&mut self, row: RowMutation<'_>, now: i64) -> Result<Option<Vec<PlainCell>>> {
        self.check_families(row.ops().filter_map(|op| op.family()))?;
        let mut stamp = now;
        if let Some(check) = row.check() {
            let Some(checked) = self.passes(row.key(), check)? else { return Ok(None) };
            stamp = stamp.max(checked);
        }
        let cells = self.rows.get(row.key()).cloned().unwrap_or_default();
        let mut draft = Draft { cells, stamp, now, written: Vec::new(), results: Vec::new() };
        for op in row.ops() {
            draft.apply(op)?;
            evict(&mut draft.cells, &self.schema, now);
        }
        self.set(row.key(), draft.cells);
        draft.results.sort_by_key(|cell| (cell.family.clone(), cell.qualifier.clone()));
        Ok(Some(draft.results))
    }

    /// If the check passes, the timestamp of the cell it compared, or 0.
    fn passes(&self, key: &[u8], check: &Check) -> Result<Option<i64>> {
        let query = Query { time_range: check.time_range, ..Query::default() };
        let first = |query| Ok(self.get(&[key.to_vec()], &query)?[0].cells.first().cloned());
        Ok(match &check.condition {
            Condition::Filter(filter) => {
                first(Query { filter: Some(filter.clone()), ..query })?.map(|_| 0)
            }
            Condition::Value { column, op, value } => {
                let cell = first(Query { columns: vec![column.clone()], ..query })?;
                let stored = cell.as_ref().map(|cell| &cell.value);
                let passes = match value.is_empty() {
                    true => stored.is_none_or(Vec::is_empty) != (*op == CompareOp::NotEqual),
                    false => stored.is_some_and(|stored| op.holds(value.cmp(stored))),
                };
                passes.then(|| cell.map_or(0, |cell| cell.timestamp))
            }
        })
    }
}

impl Draft {
    fn apply(&mut self, op: Op<&[u8]>) -> Result<()> {
        let covers = |cell: &PlainCell| {
            op.family().is_none_or(|family| cell.family == family)
                && op.qualifier().is_none_or(|qualifier| cell.qualifier == qualifier)
        };
        let cell = |timestamp, value: &[u8], ttl| PlainCell {
            family: op.family().unwrap().to_vec(),
            qualifier: op.qualifier().unwrap().to_vec(),
            timestamp,
            value: value.to_vec(),
            ttl,
        };
        match op {
            Op::Put { timestamp, value, ttl, .. } => {
                self.put(cell(timestamp.unwrap_or(self.stamp), value, ttl), timestamp.is_some());
            }
            Op::AddVersion { timestamp, value, ttl, .. } => {
                self.insert(cell(timestamp, value, ttl))
            }
            Op::Increment { .. } | Op::Append { .. } => {
                let old = self.cells.iter().find(|cell| covers(cell));
                let value = changed_value(op, old.map(|old| &old.value[..]))?;
                let timestamp = old.map_or(self.now, |old| old.timestamp.max(self.now));
                let new = cell(timestamp, &value, op.ttl().or(old.and_then(|old| old.ttl)));
                self.results.retain(|result| !covers(result));
                self.results.push(new.clone());
                self.put(new, false);
            }
            Op::DeleteRow { up_to }
            | Op::DeleteFamily { up_to, .. }
            | Op::DeleteColumn { up_to, .. } => {
                self.cells
                    .retain(|cell| !covers(cell) || up_to.is_some_and(|t| cell.timestamp > t));
            }
            Op::DeleteFamilyVersion { timestamp, .. } => {
                self.cells.retain(|cell| !covers(cell) || cell.timestamp != timestamp);
            }
            Op::DeleteVersion { timestamp, .. } => {
                self.remove_first(|cell| {
                    covers(cell) && timestamp.is_none_or(|t| cell.timestamp == t)
                });
            }
        }
        self.written.retain(|written| self.cells.contains(written));
        Ok(())
    }

    fn put(&mut self, cell: PlainCell, explicit: bool) {
        let same_slot = |old: &PlainCell| old.same_column(&cell) && old.timestamp == cell.timestamp;
        if explicit || self.written.iter().any(same_slot) {
            self.remove_first(same_slot);
        }
        self.insert(cell);
    }

    fn remove_first(&mut self, test: impl Fn(&PlainCell) -> bool) {
        let Some(at) = self.cells.iter().position(test) else { return };
        let removed = self.cells.remove(at);
        if let Some(at) = self.written.iter().position(|cell| *cell == removed) {
            self.written.remove(at);
        }
    }

    fn insert(&mut self, cell: PlainCell) {
        let order = |c: &PlainCell| (c.family.clone(), c.qualifier.clone(), Reverse(c.timestamp));
        let at = self.cells.partition_point(|old| order(old) < order(&cell));
        self.written.push(cell.clone());
        self.cells.insert(at, cell);
    }
}

fn changed_value(op: Op<&[u8]>, old: Option<&[u8]>) -> Result<Vec<u8>> {
    Ok(match op {
        Op::Increment { amount, .. } => {
            let old = old.unwrap_or(&[0; 8]).try_into().map_err(|_| ErrorKind::InvalidArgument)?;
            i64::from_be_bytes(old).wrapping_add(amount).to_be_bytes().to_vec()
        }
        Op::Append { value, .. } => [old.unwrap_or_default(), value].concat(),
        _ => unreachable!(),
    })
}
