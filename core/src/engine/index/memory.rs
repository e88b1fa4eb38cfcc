//! A memstore's indexes. Each catches up with the fragments added since it was last asked.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::{indexed, indexed_range};
use crate::RowRange;
use crate::engine::memstore::Memstore;

type Bytes = SmallVec<[u8; 24]>;

#[derive(Default)]
struct ColumnIndex {
    fragments_seen: usize,
    /// `(value, row)`.
    entries: BTreeSet<(Bytes, Bytes)>,
}

#[derive(Default)]
pub(crate) struct MemoryIndexes {
    by_qualifier: BTreeMap<Vec<u8>, ColumnIndex>,
    /// Memory taken that the memstore has not yet been charged for.
    pub uncharged: usize,
}

impl MemoryIndexes {
    pub fn update(&mut self, memstore: &Memstore, qualifier: &[u8]) {
        let index = match self.by_qualifier.get_mut(qualifier) {
            Some(index) => index,
            None => self.by_qualifier.entry(qualifier.to_vec()).or_default(),
        };
        memstore.visit_new_fragments(&mut index.fragments_seen, |fragment| {
            let column = fragment.search(0, |other| other < qualifier)
                ..fragment.search(0, |other| other <= qualifier);
            for at in column.filter(|&at| !fragment.kind(at).is_marker()) {
                let (value, row) = (indexed(fragment.value(at)), fragment.key());
                if index.entries.insert((Bytes::from_slice(value), Bytes::from_slice(row))) {
                    self.uncharged += 2 * size_of::<(Bytes, Bytes)>() + value.len() + row.len();
                }
            }
        });
    }

    /// Calls `found` with each row that has held one of `values` in the column.
    pub fn rows(
        &mut self,
        memstore: &Memstore,
        qualifier: &[u8],
        values: &RowRange,
        found: &mut dyn FnMut(&[u8]),
    ) {
        self.update(memstore, qualifier);
        let values = indexed_range(values);
        let from = (Bytes::from_slice(&values.start), Bytes::new());
        let entries = self
            .by_qualifier
            .get(qualifier)
            .into_iter()
            .flat_map(|index| index.entries.range(&from..));
        entries.take_while(|(value, _)| values.ends_after(value)).for_each(|(_, row)| found(row));
    }
}
