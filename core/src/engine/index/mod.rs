//! Secondary indexes.
//!
//! Each memstore and each store file has its own map from a column's values to the rows that hold
//! them, in any version. The maps are derived from the rows alone, so nothing extra is logged, and
//! they split, merge, snapshot and shed dead entries along with the files. They only suggest rows:
//! a lookup checks each row's newest value. A file with no map yet is read instead, so an index is
//! right from the moment it is declared.

mod lookup;
mod memory;
mod sidecar;

pub(crate) use lookup::Lookup;
pub(crate) use memory::MemoryIndexes;
pub(crate) use sidecar::Sidecar;

use crate::RowRange;

/// Longer values are indexed by this many leading bytes.
const INDEXED_BYTES: usize = 128;

fn indexed(value: &[u8]) -> &[u8] {
    &value[..value.len().min(INDEXED_BYTES)]
}

/// The indexed forms of all values in `values`.
fn indexed_range(values: &RowRange) -> RowRange {
    let stop = match indexed(&values.stop) {
        cut if cut.len() < values.stop.len() => RowRange::successor(cut),
        whole => whole.to_vec(),
    };
    RowRange::new(indexed(&values.start), stop)
}
