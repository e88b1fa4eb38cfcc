//! Gets, and what gets and scans share: which cells to ask for, and which of them to keep.

use std::collections::BTreeSet;

use widerow_core::{
    Call, Error, ErrorKind, Filter, Query, Result, RowBatch, RowRange, RowStream, Scan, TableName,
    TimeRange, limits,
};

use super::scan::HBaseScan;
use super::{HBase, Method};
use crate::client::pool::Effect;
use crate::hbase::filter_bytes;
use crate::hbase::structs::{TColumn, TColumnValue, TGet, TResult, TTimeRange};

/// Keeps a request under a framed gateway's limit of 2 MiB.
pub(super) const REQUEST_BYTES: usize = 1 << 20;

impl HBase {
    pub(super) fn read_rows(
        &self,
        call: &Call,
        table: &TableName,
        keys: &[&[u8]],
        query: &Query,
        out: &mut RowBatch,
    ) -> Result<()> {
        query.validate()?;
        keys.iter().try_for_each(|key| limits::check_row_key(key))?;
        if keys.len() != 1 {
            self.check_families(call, table, query.columns.iter().map(|column| column.family()))?;
        }
        if !query.family_time_ranges.is_empty() {
            return keys.iter().try_for_each(|key| self.read_by_scan(call, table, key, query, out));
        }
        let filter = filter(query)?;
        let get = TGet {
            columns: columns(query),
            time_range: time_range(query),
            max_versions: versions(query),
            cache_blocks: Some(query.cache_blocks),
            filter_bytes: filter.as_deref().map(Into::into),
            ..TGet::default()
        };
        let column_bytes = |column: &TColumn<'_>| {
            16 + column.family.len() + column.qualifier.map_or(0, <[u8]>::len)
        };
        let get_bytes = 64
            + keys.iter().map(|key| key.len()).max().unwrap_or(0)
            + filter.as_ref().map_or(0, Vec::len)
            + get.columns.iter().flatten().map(column_bytes).sum::<usize>();
        for keys in keys.chunks((REQUEST_BYTES / get_bytes).max(1)) {
            let gets: Vec<_> = keys.iter().map(|&row| TGet { row, ..get.clone() }).collect();
            let arguments = |arguments: &mut crate::wire::Writer| {
                arguments.field(1, &table.as_str());
                arguments.field(2, &gets);
            };
            self.gateway.ask(
                call,
                Method::on(table, "getMultiple", Effect::READ),
                arguments,
                |reply| {
                    let results: Vec<TResult<'_>> = reply.value()?;
                    if results.len() != keys.len() {
                        return Err(Error::new(ErrorKind::Io, "the gateway left out some rows"));
                    }
                    for (key, result) in keys.iter().zip(&results) {
                        push_row(out, key, &result.column_values, query);
                    }
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    /// Only a scan can carry a time range for each family.
    fn read_by_scan(
        &self,
        call: &Call,
        table: &TableName,
        key: &[u8],
        query: &Query,
        out: &mut RowBatch,
    ) -> Result<()> {
        let scan = Scan { query: query.clone(), ..Scan::range(RowRange::single(key)) };
        let before = out.len();
        HBaseScan::new(self.gateway.clone(), table, scan)?.next_page(call, 1, out)?;
        if out.len() == before {
            out.push_row(key);
        }
        Ok(())
    }
}

/// In HBase a column listed after its family replaces it, where a query means their union.
pub(super) fn columns(query: &Query) -> Option<Vec<TColumn<'_>>> {
    let whole = query.columns.iter().filter(|column| column.qualifier().is_none());
    let whole: BTreeSet<_> = whole.map(|column| column.family()).collect();
    let columns = query.columns.iter().map(|column| TColumn {
        family: column.family(),
        qualifier: column.qualifier().filter(|_| !whole.contains(column.family())),
        timestamp: None,
    });
    (!query.columns.is_empty()).then(|| columns.collect())
}

pub(super) fn time_range(query: &Query) -> Option<TTimeRange> {
    (query.time_range != TimeRange::ALL).then(|| query.time_range.into())
}

pub(super) fn versions(query: &Query) -> Option<i32> {
    Some(query.versions.min(Query::ALL_VERSIONS) as i32)
}

/// The query's filter or, to tell only that rows exist, one that leaves the rest behind.
pub(super) fn filter(query: &Query) -> Result<Option<Vec<u8>>> {
    let needs_cells = query.column_after.is_some() || query.family_offset > 0;
    match &query.filter {
        Some(filter) => filter_bytes::encode(filter).map(Some),
        None if query.existence_only && !needs_cells => {
            let keys = Filter::KeyOnly { length_as_value: false };
            // With columns named, HBase could spend the first key on a cell that is not one of them.
            let first = query.columns.is_empty().then_some(Filter::FirstKeyOnly);
            filter_bytes::encode(&Filter::And(first.into_iter().chain([keys]).collect())).map(Some)
        }
        None => Ok(None),
    }
}

/// Appends a row, applying the parts of `query` that Thrift2 cannot carry. Returns whether any
/// cell is left.
pub(super) fn push_row(
    out: &mut RowBatch,
    key: &[u8],
    cells: &[TColumnValue<'_>],
    query: &Query,
) -> bool {
    out.push_row(key);
    let skipped = query.column_after.as_ref().map_or(0, |after| {
        cells.partition_point(|cell| match after.qualifier() {
            Some(qualifier) => (cell.family, cell.qualifier) <= (after.family(), qualifier),
            None => cell.family <= after.family(),
        })
    });
    let most = |limit: Option<u32>| limit.map_or(usize::MAX, |limit| limit as usize);
    let columns = cells[skipped..]
        .chunk_by(|a, b| a.family == b.family)
        .map(|family| family.get(query.family_offset as usize..).unwrap_or_default())
        .map(|family| &family[..family.len().min(most(query.family_limit))])
        .flat_map(|family| family.chunk_by(|a, b| a.qualifier == b.qualifier));
    let mut any = false;
    for cell in columns.take(most(query.column_limit)).flatten() {
        any = true;
        let value = if query.existence_only { &[] } else { cell.value };
        out.push_cell(cell.family, cell.qualifier, cell.timestamp.unwrap_or(0), value);
        if query.existence_only {
            break;
        }
    }
    any
}
