//! Reading rows by key.

use smallvec::SmallVec;

use super::row::RowSource;
use super::selection::FamilySelection;
use super::{Pace, RowReader};
use crate::engine::catalog::{Region, Table};
use crate::engine::file::{Caching, RowHash};
use crate::engine::memstore::Memstore;
use crate::engine::run::Runs;
use crate::engine::state::State;
use crate::filter::RowVerdict;
use crate::{Call, Query, Result, RowBatch, TableName, limits};

/// One row of a region, as of a log position.
pub(crate) struct RegionView<'a> {
    pub region: &'a Region,
    pub key: &'a [u8],
    pub position: u64,
    /// For each family, what earlier rows of a write that is being planned will add. Or empty.
    pub pending: &'a [Memstore],
}

impl<'a> RegionView<'a> {
    /// Adds the runs that may bear on `qualifiers` (with none, on the family), newest first.
    #[inline]
    pub fn find(
        &self,
        family: usize,
        qualifiers: &[&[u8]],
        caching: Caching,
        runs: &mut Runs<'a>,
    ) -> Result<()> {
        let store = &self.region.stores[family];
        if let Some(pending) = self.pending.get(family) {
            pending.get(self.key, self.position, runs);
        }
        store.memstores().for_each(|memstore| memstore.get(self.key, self.position, runs));
        let hash = RowHash::new(self.key);
        for used in store.files.iter().rev() {
            if used.clip.as_ref().is_none_or(|clip| clip.contains(self.key))
                && let Some(run) = used.file.get(self.key, hash, qualifiers, caching)?
            {
                runs.push(run);
            }
        }
        Ok(())
    }

    /// Appends the row to `out`, empty if nothing matches, and returns whether something did.
    #[inline]
    pub fn read(
        &self,
        table: &Table,
        query: &Query,
        reader: &mut RowReader,
        pace: &mut Pace<'_>,
        out: &mut RowBatch,
    ) -> Result<bool> {
        out.push_row(self.key);
        let verdict = reader.filter.as_mut().map(|filter| filter.start_row(self.key));
        Ok(matches!(verdict, None | Some(RowVerdict::Read))
            && reader.read(table, query, self, pace, out)?)
    }
}

impl<'a> RowSource<'a> for RegionView<'a> {
    #[inline]
    fn runs(&self, selected: &FamilySelection, query: &Query, runs: &mut Runs<'a>) -> Result<()> {
        let mut qualifiers: SmallVec<[&[u8]; 4]> = SmallVec::new();
        qualifiers.extend(selected.qualifiers(query));
        self.find(selected.family, &qualifiers, selected.caching, runs)
    }
}

impl State {
    /// The time for a read of `table`. Take it after the view, which may then hold nothing that
    /// was dropped as of a later time.
    #[inline]
    pub fn read_time(&self, table: &Table) -> Result<i64> {
        if table.needs_clock() { self.clock.now() } else { Ok(0) }
    }

    pub fn get(
        &self,
        call: &Call,
        name: &TableName,
        keys: &[&[u8]],
        query: &Query,
        out: &mut RowBatch,
    ) -> Result<()> {
        let (catalog, position) = self.view()?;
        let table = catalog.enabled_table(name)?;
        let now = self.read_time(table)?;
        let mut reader = RowReader::new(table, query, false, now)?;
        reader.start_batch();
        let (before, mut pace) = (out.len(), Pace::new(self, call));
        let result = keys.iter().enumerate().try_for_each(|(at, &key)| {
            limits::check_row_key(key)?;
            pace.add(4)?;
            // Each key is a get of its own, so a filter's state must not carry over.
            if at > 0 && query.filter.is_some() {
                reader = RowReader::new(table, query, false, now)?;
                reader.start_batch();
            }
            let region = &table.regions[table.region_of(key)];
            RegionView { region, key, position, pending: &[] }.read(
                table,
                query,
                &mut reader,
                &mut pace,
                out,
            )?;
            self.note_reads(region, 1, std::mem::take(&mut reader.wasted));
            Ok(())
        });
        result.inspect_err(|_| out.truncate(before))
    }
}
