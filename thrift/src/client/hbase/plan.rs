//! Turns a write into Thrift2 calls, or refuses it before any is made.

use std::collections::{HashMap, HashSet};

use widerow_core::{
    Column, CompareOp, Condition, Error, Mutations, Op, Result, RowMutation, TimeRange,
};

use super::read::REQUEST_BYTES;
use super::refused;
use crate::hbase::structs::{
    Attributes, TAppend, TColumn, TColumnIncrement, TColumnValue, TDelete, TIncrement, TMutation,
    TPut, TRowMutations, TTL_ATTRIBUTE, delete_type,
};
use crate::wire::Pairs;

/// One call.
pub(super) enum Step<'a> {
    Puts(Vec<TPut<'a>>),
    Deletes(Vec<TDelete<'a>>),
    Row(TRowMutations<'a>),
    /// The row mutation at `index`, if `value op stored` holds.
    Checked {
        index: usize,
        column: &'a Column,
        op: CompareOp,
        value: &'a [u8],
        row: TRowMutations<'a>,
    },
    Increment(TIncrement<'a>),
    Append(TAppend<'a>),
}

/// Each cell TTL of a write, as the bytes that its attribute borrows.
pub(super) struct Ttls(HashMap<u64, [u8; 8]>);

impl Ttls {
    pub fn of(mutations: &Mutations) -> Self {
        let ttls = mutations.iter().flat_map(|row| row.ops()).filter_map(|op| op.ttl());
        Ttls(ttls.map(|ttl| (ttl, ttl.min(i64::MAX as u64).to_be_bytes())).collect())
    }

    fn attributes(&self, ttl: Option<u64>) -> Attributes<'_> {
        Some(Pairs(vec![(TTL_ATTRIBUTE, &self.0.get(&ttl?)?[..])]))
    }
}

pub(super) fn plan<'a>(mutations: &'a Mutations, ttls: &'a Ttls) -> Result<Vec<Step<'a>>> {
    let mut steps = Vec::new();
    let mut bytes = 0;
    for (index, row) in mutations.iter().enumerate() {
        if row.ops().len() == 0 && row.check().is_none() {
            continue;
        }
        let size = row.key().len() + row.ops().map(wire_size).sum::<usize>();
        bytes += size;
        match (steps.last_mut().filter(|_| bytes <= REQUEST_BYTES), step(index, row, ttls)?) {
            (Some(Step::Puts(all)), Step::Puts(more)) => all.extend(more),
            (Some(Step::Deletes(all)), Step::Deletes(more)) => all.extend(more),
            (_, step) => {
                steps.push(step);
                bytes = size;
            }
        }
    }
    Ok(steps)
}

fn wire_size(op: Op<&[u8]>) -> usize {
    let value = match op {
        Op::Put { value, .. } | Op::AddVersion { value, .. } => value.len(),
        _ => 0,
    };
    64 + op.family().map_or(0, <[u8]>::len) + op.qualifier().map_or(0, <[u8]>::len) + value
}

fn step<'a>(index: usize, row: RowMutation<'a>, ttls: &'a Ttls) -> Result<Step<'a>> {
    if row.ops().any(|op| matches!(op, Op::Increment { .. } | Op::Append { .. })) {
        return delta(row, ttls);
    }
    check_order(row)?;
    let mut parts = parts(row, ttls);
    let whole = |mutations| TRowMutations { row: row.key(), mutations };
    if let Some(check) = row.check() {
        return match &check.condition {
            _ if parts.is_empty() => Err(refused("check without a change", "read the row")),
            Condition::Value { column, op, value } if check.time_range == TimeRange::ALL => {
                Ok(Step::Checked { index, column, op: *op, value, row: whole(parts) })
            }
            _ => Err(refused("check by filter or time range", "check one column's value")),
        };
    }
    // Two deletes of "the newest version" in one batch would both find the same one.
    let reads = row.ops().any(|op| matches!(op, Op::DeleteVersion { timestamp: None, .. }));
    if parts.len() > 1 || reads {
        return Ok(Step::Row(whole(parts)));
    }
    Ok(match parts.pop() {
        Some(TMutation { delete: Some(delete), .. }) => Step::Deletes(vec![delete]),
        part => Step::Puts(part.and_then(|part| part.put).into_iter().collect()),
    })
}

/// A row's puts and deletes. A `TPut` has one TTL, and a `TDelete` one type.
fn parts<'a>(mutation: RowMutation<'a>, ttls: &'a Ttls) -> Vec<TMutation<'a>> {
    let row = mutation.key();
    let mut parts: Vec<TMutation<'a>> = Vec::new();
    for op in mutation.ops() {
        let (family, qualifier) = (op.family().unwrap_or_default(), op.qualifier());
        let (kind, timestamp) = match op {
            Op::DeleteRow { up_to } => {
                let delete = TDelete { row, timestamp: up_to, ..TDelete::default() };
                parts.push(TMutation { put: None, delete: Some(delete) });
                continue;
            }
            Op::DeleteFamily { up_to, .. } => (delete_type::FAMILY, up_to),
            Op::DeleteFamilyVersion { timestamp, .. } => {
                (delete_type::FAMILY_VERSION, Some(timestamp))
            }
            Op::DeleteColumn { up_to, .. } => (delete_type::COLUMNS, up_to),
            Op::DeleteVersion { timestamp, .. } => (delete_type::COLUMN, timestamp),
            _ => {
                let attributes = ttls.attributes(op.ttl());
                match parts.last_mut().and_then(|part| part.put.as_mut()) {
                    Some(put) if put.attributes == attributes => put.column_values.extend(cell(op)),
                    _ => {
                        let column_values = cell(op).into_iter().collect();
                        let put = TPut { row, column_values, attributes, ..TPut::default() };
                        parts.push(TMutation { put: Some(put), delete: None });
                    }
                }
                continue;
            }
        };
        let column = TColumn { family, qualifier, timestamp };
        match parts.last_mut().and_then(|part| part.delete.as_mut()) {
            // A family's delete would replace the earlier ones in its `TDelete`.
            Some(delete) if delete.delete_type == Some(kind) && kind != delete_type::FAMILY => {
                delete.columns.get_or_insert_default().push(column);
            }
            _ => {
                let (columns, delete_type) = (Some(vec![column]), Some(kind));
                let delete = TDelete { row, columns, delete_type, ..TDelete::default() };
                parts.push(TMutation { put: None, delete: Some(delete) });
            }
        }
    }
    parts
}

fn cell(op: Op<&[u8]>) -> Option<TColumnValue<'_>> {
    let (timestamp, value) = match op {
        Op::Put { timestamp, value, .. } => (timestamp, value),
        Op::AddVersion { timestamp, value, .. } => (Some(timestamp), value),
        Op::Append { value, .. } => (None, value),
        _ => return None,
    };
    Some(TColumnValue {
        family: op.family()?,
        qualifier: op.qualifier()?,
        value,
        timestamp,
        cell_type: None,
    })
}

/// HBase ignores the order within a mutation, so a delete would hide a put that follows it.
fn check_order(row: RowMutation<'_>) -> Result<()> {
    const NOW: i64 = i64::MAX;
    let mut deleted_up_to = HashMap::new();
    let mut has_put = false;
    for op in row.ops() {
        let (family, qualifier) = (op.family(), op.qualifier());
        let up_to = match op {
            Op::DeleteVersion { timestamp: None, .. } if has_put => return Err(unordered()),
            Op::DeleteRow { up_to }
            | Op::DeleteFamily { up_to, .. }
            | Op::DeleteColumn { up_to, .. } => up_to,
            Op::DeleteVersion { timestamp, .. } => timestamp,
            Op::DeleteFamilyVersion { timestamp, .. } => Some(timestamp),
            _ => {
                has_put = true;
                let stamp = cell(op).and_then(|cell| cell.timestamp).unwrap_or(NOW);
                let scopes = [(None, None), (family, None), (family, qualifier)];
                if scopes
                    .iter()
                    .any(|scope| deleted_up_to.get(scope).is_some_and(|&up_to| stamp <= up_to))
                {
                    return Err(unordered());
                }
                continue;
            }
        };
        let highest = deleted_up_to.entry((family, qualifier)).or_insert(0);
        *highest = up_to.unwrap_or(NOW).max(*highest);
    }
    Ok(())
}

fn unordered() -> Error {
    refused("ordered delete and put of one column in one mutation", "make them two calls")
}

/// Increments, or appends, which HBase takes only by themselves.
fn delta<'a>(mutation: RowMutation<'a>, ttls: &'a Ttls) -> Result<Step<'a>> {
    if mutation.check().is_some() {
        return Err(refused("checked increment or append", "use a checked put"));
    }
    let (row, ops) = (mutation.key(), mutation.ops());
    let ttl = ops.clone().next().and_then(|op| op.ttl());
    let mut seen = HashSet::new();
    if !ops.clone().all(|op| seen.insert((op.family(), op.qualifier())) && op.ttl() == ttl) {
        return Err(refused(
            "increment or append with a repeated column or several TTLs",
            "make separate calls",
        ));
    }
    let attributes = ttls.attributes(ttl);
    let increment = |op| match op {
        Op::Increment { family, qualifier, amount, .. } => {
            Some(TColumnIncrement { family, qualifier, amount: Some(amount) })
        }
        _ => None,
    };
    if let Some(columns) = ops.clone().map(increment).collect() {
        return Ok(Step::Increment(TIncrement {
            row,
            columns,
            attributes,
            ..TIncrement::default()
        }));
    }
    match ops.map(|op| cell(op).filter(|_| matches!(op, Op::Append { .. }))).collect() {
        Some(columns) => {
            Ok(Step::Append(TAppend { row, columns, attributes, ..TAppend::default() }))
        }
        None => Err(refused(
            "increment or append that is atomic with other changes",
            "make separate calls",
        )),
    }
}
