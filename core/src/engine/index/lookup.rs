//! The rows that an index suggests to a scan, one region at a time, and the test of each.

use crate::engine::catalog::{Region, Table};
use crate::engine::file::Caching;
use crate::engine::merge::Merger;
use crate::engine::read::{Pace, RegionView, Wanted};
use crate::engine::retention::Retention;
use crate::engine::run::Runs;
use crate::{IndexLookup, Result, RowRange};

pub(crate) struct Lookup {
    pub request: IndexLookup,
    family: usize,
    qualifier: Vec<u8>,
    retention: Retention,
    reverse: bool,
    /// The current region's candidates, in the scan's order, as ranges of `text`.
    rows: Vec<(usize, usize)>,
    text: Vec<u8>,
    at: usize,
}

impl Lookup {
    pub fn new(table: &Table, request: IndexLookup, reverse: bool, now: i64) -> Result<Lookup> {
        let column = table.schema.index(&request.index)?;
        let family = table.schema.family_index(column.family())?;
        let qualifier = column.qualifier().unwrap_or_default().to_vec();
        let retention = table.retention(family, now);
        Ok(Lookup {
            request,
            family,
            qualifier,
            retention,
            reverse,
            rows: Vec::new(),
            text: Vec::new(),
            at: 0,
        })
    }

    pub fn enter(&mut self, region: &Region, pace: &mut Pace<'_>) -> Result<()> {
        let Lookup { request, qualifier, rows, text, .. } = self;
        rows.clear();
        text.clear();
        let mut found = |row: &[u8]| {
            rows.push((text.len(), text.len() + row.len()));
            text.extend_from_slice(row);
        };
        let store = &region.stores[self.family];
        for memstore in store.memstores().filter(|memstore| !memstore.is_empty()) {
            memstore.indexes.lock().rows(memstore, qualifier, &request.values, &mut found);
        }
        for file in &store.files {
            file.rows_holding(qualifier, &request.values, &mut || pace.add(1), &mut found)?;
        }
        rows.sort_by_key(|&(start, end)| &text[start..end]);
        rows.dedup_by_key(|&mut (start, end)| &text[start..end]);
        if self.reverse {
            rows.reverse();
        }
        Ok(())
    }

    /// Moves to the first candidate of `range`, or in reverse its last.
    pub fn seek(&mut self, range: &RowRange) {
        self.at = self.rows.partition_point(|&(start, end)| match &self.text[start..end] {
            row if self.reverse => !range.ends_after(row),
            row => *row < *range.start,
        });
    }

    pub fn key(&self) -> Option<&[u8]> {
        self.rows.get(self.at).map(|&(start, end)| &self.text[start..end])
    }

    pub fn advance(&mut self) {
        self.at += 1;
    }

    /// Whether the row's newest value is one of those looked for.
    pub fn matches(&self, row: &RegionView<'_>) -> Result<bool> {
        let mut runs = Runs::new();
        row.find(
            self.family,
            Wanted { qualifiers: &[&self.qualifier], newest_only: true, caching: Caching::Keep },
            &mut runs,
        )?;
        let mut merger = Merger::new(&mut runs, self.retention);
        Ok(merger.find_column(&self.qualifier)?
            && merger
                .next_version()?
                .is_some_and(|newest| self.request.values.contains(newest.value)))
    }
}
