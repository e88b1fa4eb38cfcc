//! A query resolved against a table: for each family to read, its columns and rules.

use smallvec::SmallVec;

use crate::engine::catalog::Table;
use crate::engine::file::Caching;
use crate::engine::retention::Retention;
use crate::slices::same;
use crate::{Column, Query, Result, RowRange, TimeRange};

pub(crate) struct FamilySelection {
    /// The family's position in the table.
    pub family: usize,
    /// Positions in the query's `columns`, sorted by qualifier. None means every column.
    columns: SmallVec<[u32; 4]>,
    /// Columns below this qualifier are left out.
    pub from: Vec<u8>,
    pub time_range: TimeRange,
    pub retention: Retention,
    pub caching: Caching,
}

impl FamilySelection {
    #[inline]
    pub fn is_whole_family(&self) -> bool {
        self.columns.is_empty()
    }

    /// The qualifiers asked for by name, ascending.
    #[inline]
    pub fn qualifiers<'a>(&'a self, query: &'a Query) -> impl Iterator<Item = &'a [u8]> {
        self.columns.iter().filter_map(|&at| query.columns[at as usize].qualifier())
    }
}

pub(crate) type Selection = SmallVec<[FamilySelection; 2]>;

/// Fills `selection` with the families that `query` reads, in order.
#[inline]
pub(crate) fn select(
    table: &Table,
    query: &Query,
    now: i64,
    selection: &mut Selection,
) -> Result<()> {
    query.validate()?;
    let ranged = query.family_time_ranges.iter().map(|(family, _)| &family[..]);
    for family in query.columns.iter().chain(&query.column_after).map(Column::family).chain(ranged)
    {
        table.schema.family_index(family)?;
    }
    for (family, schema) in table.schema.families.iter().enumerate() {
        let name = &schema.name[..];
        let Some(from) =
            query.column_after.as_ref().map_or(Some(Vec::new()), |after| first_after(after, name))
        else {
            continue;
        };
        let column = |at: &u32| &query.columns[*at as usize];
        let mut columns: SmallVec<[u32; 4]> = SmallVec::new();
        columns
            .extend((0..query.columns.len() as u32).filter(|at| same(column(at).family(), name)));
        if columns.iter().any(|at| column(at).qualifier().is_none()) {
            columns.clear();
        } else if columns.len() > 1 {
            columns.sort_unstable_by_key(column);
            columns.dedup_by_key(|at| column(at));
        } else if columns.is_empty() && !query.columns.is_empty() {
            continue;
        }
        let own_range = query.family_time_ranges.iter().rfind(|(family, _)| family == name);
        selection.push(FamilySelection {
            family,
            columns,
            from,
            time_range: own_range.map_or(query.time_range, |&(_, range)| range),
            retention: table.retention(family, now),
            caching: Caching::of(schema, query.cache_blocks),
        });
    }
    Ok(())
}

/// The lowest qualifier of `family` that sorts after `column`, if any does.
// Inlined, its tests are made even on an absent column's bytes, which valgrind reports.
#[inline(never)]
fn first_after(column: &Column, family: &[u8]) -> Option<Vec<u8>> {
    match column.qualifier() {
        Some(qualifier) if column.family() == family => Some(RowRange::successor(qualifier)),
        _ => (column.family() < family).then(Vec::new),
    }
}
