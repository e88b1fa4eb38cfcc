use widerow_core::{Column, ErrorKind, Filter, Query, Scan};

use super::{Result, Table, filter};
use crate::harness::{PlainCell, PlainRow};

impl Table {
    fn check_query(&self, query: &Query) -> Result<()> {
        self.check_families(query.columns.iter().chain(&query.column_after).map(Column::family))?;
        self.check_families(query.family_time_ranges.iter().map(|(family, _)| &family[..]))
    }

    pub fn get(&self, keys: &[Vec<u8>], query: &Query) -> Result<Vec<PlainRow>> {
        self.check_query(query)?;
        Ok(keys.iter().map(|key| self.read(key, query, &mut query.filter.clone(), false)).collect())
    }

    pub fn scan(&self, scan: &Scan) -> Result<Vec<PlainRow>> {
        let mut keys: Vec<_> = self.rows.keys().collect();
        if let Some(lookup) = &scan.lookup {
            let column = self.schema.indexes.get(&lookup.index).ok_or(ErrorKind::NotFound)?;
            let indexed =
                |cell: &&PlainCell| Column::new(&cell.family, Some(&cell.qualifier)) == *column;
            keys.retain(|&key| {
                self.rows[key]
                    .iter()
                    .find(indexed)
                    .is_some_and(|newest| lookup.values.contains(&newest.value))
            });
        }
        self.check_query(&scan.query)?;
        keys.retain(|key| scan.ranges.iter().any(|range| range.contains(key)));
        if let Some(after) = scan.after.as_ref().filter(|after| !after.is_empty()) {
            keys.retain(|&key| if scan.reverse { key < after } else { key > after });
        }
        if scan.reverse {
            keys.reverse();
        }
        let mut filter = scan.query.filter.clone();
        let rows =
            keys.into_iter().map(|key| self.read(key, &scan.query, &mut filter, scan.reverse));
        let limit = scan.limit.map_or(usize::MAX, |limit| limit as usize);
        Ok(rows.filter(|row| !row.cells.is_empty()).take(limit).collect())
    }

    fn read(
        &self,
        key: &[u8],
        query: &Query,
        filter: &mut Option<Filter>,
        reverse: bool,
    ) -> PlainRow {
        let stored = self.rows.get(key).into_iter().flatten();
        let cells: Vec<_> = stored.filter(|cell| selects(query, cell)).cloned().collect();
        let versions = query.versions as usize;
        let cells = match filter {
            Some(filter) => filter::apply(filter, key, &cells, versions, reverse),
            None => {
                let columns = cells.chunk_by(PlainCell::same_column);
                columns.flat_map(|column| column.iter().take(versions)).cloned().collect()
            }
        };
        let most = |limit: Option<u32>| limit.map_or(usize::MAX, |limit| limit as usize);
        let families = cells.chunk_by(|a, b| a.family == b.family);
        let cells: Vec<_> = families
            .flat_map(|cells| {
                cells.iter().skip(query.family_offset as usize).take(most(query.family_limit))
            })
            .cloned()
            .collect();
        let columns = cells.chunk_by(PlainCell::same_column).take(most(query.column_limit));
        let mut cells: Vec<_> = columns.flatten().cloned().collect();
        if query.existence_only {
            cells.truncate(1);
            cells.iter_mut().for_each(|cell| cell.value.clear());
        }
        PlainRow { key: key.to_vec(), cells }
    }
}

fn selects(query: &Query, cell: &PlainCell) -> bool {
    let (family, qualifier) = (&cell.family[..], &cell.qualifier[..]);
    let names = |c: &Column| c.family() == family && c.qualifier().is_none_or(|q| q == qualifier);
    let follows = |after: &Column| match after.qualifier() {
        Some(last) => (family, qualifier) > (after.family(), last),
        None => family > after.family(),
    };
    let own_range = query.family_time_ranges.iter().find(|(name, _)| name == family);
    let range = own_range.map_or(query.time_range, |(_, range)| *range);
    (query.columns.is_empty() || query.columns.iter().any(names))
        && query.column_after.as_ref().is_none_or(follows)
        && (range.min..range.max).contains(&cell.timestamp)
}
