//! The test of a check-and-mutate.

use crate::engine::catalog::Table;
use crate::engine::read::{Pace, RegionView, RowReader};
use crate::{Check, CompareOp, Condition, Error, Query, Result, RowBatch};

/// If the check passes, the least timestamp that its mutation's puts may be stamped with.
pub(super) fn test(
    check: &Check,
    table: &Table,
    row: &RegionView<'_>,
    now: i64,
) -> Result<Option<i64>> {
    let mut query = Query { time_range: check.time_range, ..Query::default() };
    match &check.condition {
        Condition::Filter(filter) => query.filter = Some(filter.clone()),
        Condition::Value { column, .. } if column.qualifier().is_some() => {
            query.columns.push(column.clone())
        }
        Condition::Value { .. } => {
            return Err(Error::invalid("a check tests one column; write it as family:qualifier"));
        }
    }
    let mut reader = RowReader::new(table, &query, false, now)?;
    let mut found = RowBatch::new();
    reader.start_batch();
    let matched = row.read(table, &query, &mut reader, &mut Pace::default(), &mut found)?;
    let Condition::Value { op, value, .. } = &check.condition else {
        return Ok(matched.then_some(0));
    };
    let cell = found.get(0).and_then(|row| row.cells().next());
    let passed = if value.is_empty() {
        cell.is_none_or(|cell| cell.value().is_empty()) != (*op == CompareOp::NotEqual)
    } else {
        cell.is_some_and(|cell| op.holds(value[..].cmp(cell.value())))
    };
    Ok(passed.then(|| cell.map_or(0, |cell| cell.timestamp())))
}
