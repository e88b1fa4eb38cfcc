//! The plain model that the engine must agree with: sorted lists, changed at once and in place.
//!
//! It has no regions, files or markers. What is deleted, surplus or expired is simply removed.

mod admin;
mod filter;
mod read;
mod write;

use std::collections::BTreeMap;

use widerow_core::{ErrorKind, TableName, TableSchema};

use crate::harness::PlainCell;

pub type Result<T> = std::result::Result<T, ErrorKind>;

#[derive(Clone, PartialEq)]
pub struct Model {
    pub now: i64,
    pub tables: BTreeMap<TableName, Table>,
    pub snapshots: BTreeMap<String, Table>,
    pub namespaces: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Clone, PartialEq)]
pub struct Table {
    pub schema: TableSchema,
    pub enabled: bool,
    /// Each row's cells, in the order that reads return them.
    pub rows: BTreeMap<Vec<u8>, Vec<PlainCell>>,
}

impl Model {
    pub fn new(now: i64) -> Model {
        let namespaces = ["default", "hbase"].map(|name| (name.to_owned(), BTreeMap::new())).into();
        Model { now, tables: BTreeMap::new(), snapshots: BTreeMap::new(), namespaces }
    }

    /// The store's clock never steps back.
    pub fn set_time(&mut self, system_time: i64) {
        self.now = self.now.max(system_time);
        self.tables.values_mut().chain(self.snapshots.values_mut()).for_each(|t| t.evict(self.now));
    }

    fn table(&mut self, name: &TableName) -> Result<&mut Table> {
        self.tables.get_mut(name).ok_or(ErrorKind::TableNotFound)
    }

    pub fn enabled(&mut self, name: &TableName) -> Result<&mut Table> {
        Some(self.table(name)?).filter(|table| table.enabled).ok_or(ErrorKind::TableDisabled)
    }
}

impl Table {
    fn evict(&mut self, now: i64) {
        self.rows.values_mut().for_each(|cells| evict(cells, &self.schema, now));
        self.rows.retain(|_, cells| !cells.is_empty());
    }

    fn check_families<'a>(&self, mut names: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        let known = names.all(|name| self.schema.families.iter().any(|f| f.name == name));
        known.then_some(()).ok_or(ErrorKind::FamilyNotFound)
    }
}

/// Removes the cells that have expired, are past the version limit, or have lost their family.
fn evict(cells: &mut Vec<PlainCell>, schema: &TableSchema, now: i64) {
    cells.retain(|cell| cell.ttl.is_none_or(|ttl| cell.timestamp + ttl as i64 >= now));
    let ranks: Vec<_> =
        cells.chunk_by(PlainCell::same_column).flat_map(|c| 0..c.len() as u32).collect();
    let mut ranks = ranks.into_iter();
    cells.retain(|cell| {
        let newer = ranks.next().unwrap();
        schema.families.iter().find(|family| family.name == cell.family).is_some_and(|family| {
            let fresh =
                family.time_to_live.is_none_or(|s| cell.timestamp >= now - i64::from(s) * 1000);
            newer < family.max_versions && (fresh || newer < family.min_versions)
        })
    });
}
