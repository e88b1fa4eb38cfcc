//! A scan of HBase. Each page is a scan of its own that starts after the last, so it can be
//! retried, and it survives a gateway's restart or a load balancer. A scanner's id would not: ids
//! count up from 0 in each gateway, so a stale one may name somebody else's scanner.

use std::collections::VecDeque;

use widerow_core::{Call, Filter, Result, RowBatch, RowRange, RowStream, Scan, TableName, limits};

use super::{Gateway, Method, read, refused};
use crate::client::pool::Effect;
use crate::hbase::structs::{TResult, TScan};
use crate::wire::{Pairs, Writer};

const MOST_ROWS: usize = 10_000;

pub(super) struct HBaseScan {
    gateway: Gateway,
    table: TableName,
    /// The keys still to come, in the order they are visited.
    ranges: VecDeque<RowRange>,
    /// The rest of the request.
    scan: Scan,
    filter: Option<Vec<u8>>,
}

impl HBaseScan {
    pub fn new(gateway: Gateway, table: &TableName, mut scan: Scan) -> Result<Self> {
        if scan.lookup.is_some() {
            return Err(refused("secondary indexes", "use a filter"));
        }
        scan.query.validate()?;
        let after = scan.after.take();
        let mut ranges =
            Scan::selected_ranges(std::mem::take(&mut scan.ranges), after.as_deref(), scan.reverse);
        if scan.reverse {
            ranges.reverse();
        }
        scan.query.filter =
            scan.query.filter.take().and_then(|filter| lift_pages(filter, &mut scan.limit));
        if let Some(filter) = &scan.query.filter {
            if holds(filter, |part| matches!(part, Filter::Page(_))) {
                return Err(refused(
                    "PageFilter under OR, SKIP or WHILE that spans a scan",
                    "use a limit",
                ));
            }
            // HBase 2.6.4's region server never returns from one.
            if scan.reverse && holds(filter, |part| matches!(part, Filter::FuzzyRow(_))) {
                return Err(refused("FuzzyRowFilter in reverse", "scan forward"));
            }
            if ranges.len() > 1 && holds(filter, |part| matches!(part, Filter::While(_))) {
                return Err(refused("WHILE filter that spans several ranges", "scan one range"));
            }
        }
        let filter = read::filter(&scan.query)?;
        Ok(HBaseScan { gateway, table: table.clone(), ranges: ranges.into(), scan, filter })
    }

    fn is_done(&self) -> bool {
        self.ranges.is_empty() || self.scan.limit == Some(0)
    }

    /// Reads up to `wanted` rows of `range`, and returns the part of it that is left.
    fn read(
        &self,
        call: &Call,
        range: &RowRange,
        wanted: usize,
        out: &mut RowBatch,
    ) -> Result<Option<RowRange>> {
        let Scan { reverse, ref query, .. } = self.scan;
        let (start, stop) = if reverse {
            reversed_bounds(range)
        } else {
            (range.start.clone(), range.stop.clone())
        };
        // In reverse the first row may be the bound itself.
        let asked = wanted + usize::from(reverse);
        let times =
            query.family_time_ranges.iter().map(|(family, range)| (&family[..], (*range).into()));
        let request = TScan {
            start_row: Some(&start),
            stop_row: Some(&stop),
            columns: read::columns(query),
            caching: Some(asked as i32),
            max_versions: read::versions(query),
            time_range: read::time_range(query),
            reversed: Some(reverse),
            cache_blocks: Some(query.cache_blocks),
            family_time_ranges: Some(Pairs(times.collect())).filter(|times| !times.0.is_empty()),
            limit: Some(asked as i32),
            filter_bytes: self.filter.as_deref().map(Into::into),
            ..TScan::default()
        };
        let arguments = |arguments: &mut Writer| {
            arguments.field(1, &self.table.as_str());
            arguments.field(2, &request);
            arguments.field(3, &(asked as i32));
        };
        let method = Method::on(&self.table, "getScannerResults", Effect::SLOW_READ);
        self.gateway.ask(call, method, arguments, |reply| {
            let results: Vec<TResult<'_>> = reply.value()?;
            let rows = results
                .iter()
                .map(|result| (result.row.unwrap_or_default(), &result.column_values));
            let mut rows = rows.filter(|(key, _)| range.contains(key)).peekable();
            let (mut taken, mut last) = (0, None);
            for (key, cells) in rows.by_ref().take(wanted) {
                if !read::push_row(out, key, cells, query) {
                    out.truncate(out.len() - 1);
                }
                (taken, last) = (taken + 1, Some(key));
            }
            let more = rows.peek().is_some() || taken == wanted && results.len() == asked;
            let rest = Scan::selected_ranges(vec![range.clone()], last, reverse).pop();
            Ok(rest.filter(|_| more))
        })
    }
}

impl RowStream for HBaseScan {
    fn next_page(&mut self, call: &Call, max_rows: usize, out: &mut RowBatch) -> Result<bool> {
        self.gateway.pool.check_wanted(call)?;
        let wanted = self.scan.limit.unwrap_or(u64::MAX).min(max_rows.min(MOST_ROWS) as u64);
        if let (Some(range), 1..) = (self.ranges.front(), wanted) {
            let before = out.len();
            match self.read(call, range, wanted as usize, out)? {
                Some(rest) => self.ranges[0] = rest,
                None => drop(self.ranges.pop_front()),
            }
            self.scan.limit = self.scan.limit.map(|limit| limit - (out.len() - before) as u64);
        }
        Ok(!self.is_done())
    }

    fn remainder(&self) -> Option<Scan> {
        (!self.is_done()).then(|| Scan { ranges: self.ranges.clone().into(), ..self.scan.clone() })
    }
}

/// HBase's bounds for a reversed scan, high and included then low and left out, that cover
/// `range` with little to spare.
fn reversed_bounds(range: &RowRange) -> (Vec<u8>, Vec<u8>) {
    let high = match range.stop.as_slice() {
        [key @ .., 0] if !key.is_empty() => key.to_vec(),
        stop => stop.to_vec(),
    };
    let mut low = match range.start.as_slice() {
        [] => Vec::new(),
        [key @ .., 0] => key.to_vec(),
        [key @ .., last] => [key, &[last - 1], &[0xFF; 8]].concat(),
    };
    low.truncate(limits::MAX_ROW_KEY);
    (high, low)
}

/// Turns PageFilters that every row must pass into `limit`. HBase would restart them on each page.
fn lift_pages(filter: Filter, limit: &mut Option<u64>) -> Option<Filter> {
    match filter {
        Filter::Page(rows) => {
            *limit = Some(limit.map_or(rows, |limit| limit.min(rows)));
            None
        }
        Filter::And(parts) => {
            let parts: Vec<_> =
                parts.into_iter().filter_map(|part| lift_pages(part, limit)).collect();
            (!parts.is_empty()).then_some(Filter::And(parts))
        }
        other => Some(other),
    }
}

fn holds(filter: &Filter, wanted: fn(&Filter) -> bool) -> bool {
    wanted(filter)
        || match filter {
            Filter::And(parts) | Filter::Or(parts) => parts.iter().any(|part| holds(part, wanted)),
            Filter::Skip(part) | Filter::While(part) => holds(part, wanted),
            _ => false,
        }
}
