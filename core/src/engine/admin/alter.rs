//! Altering a table.
//!
//! Dead versions linger in files until a compaction, and laxer settings would bring them back. So
//! such a change first rewrites the family, with the table's writers paused, and commits the new
//! files together with the new schema.

use std::collections::HashMap;
use std::sync::Arc;

use crate::engine::catalog::{FamilyStore, FileRef, Table};
use crate::engine::state::State;
use crate::model::text::quoted;
use crate::{Call, Column, Error, FamilySchema, Result, SchemaChange, TableName, TableSchema};

/// The new file of each rewritten `(region, family)`.
type Rewritten = HashMap<(usize, usize), Option<FileRef>>;

/// A new limit on versions needs a rewrite even if it is stricter. A version that it evicts would
/// return when a newer one expires. And a compaction that has not seen a version's delete would
/// count that version, and drop the live one below it.
fn needs_rewrite(old: &FamilySchema, new: &FamilySchema) -> bool {
    let lifetime = |family: &FamilySchema| family.time_to_live.unwrap_or(u32::MAX);
    new.max_versions != old.max_versions
        || new.min_versions > old.min_versions
        || lifetime(new) > lifetime(old)
}

/// For each family of `new`, its position in `table` if it keeps its data.
fn kept_families(table: &Table, new: &TableSchema, changes: &[SchemaChange]) -> Vec<Option<usize>> {
    let drops = |name: &[u8], change: &SchemaChange| match change {
        SchemaChange::DropFamily(dropped) => dropped == name,
        SchemaChange::ReplaceTable(schema) => schema.family_index(name).is_err(),
        _ => false,
    };
    let kept = new.families.iter().map(|family| {
        let dropped = changes.iter().any(|change| drops(&family.name, change));
        table.schema.family_index(&family.name).ok().filter(|_| !dropped)
    });
    kept.collect()
}

impl State {
    pub(super) fn alter_table(
        &self,
        call: &Call,
        name: &TableName,
        changes: &[SchemaChange],
    ) -> Result<()> {
        let _paused = self.pause_maintenance(call)?;
        // Pausing first keeps a family from getting its first cell TTL while the alter is planned.
        self.set_paused(name, Some(self.clock.now().unwrap_or(0)))?;
        let result = self.alter_paused(call, name, changes);
        self.set_paused(name, None)?;
        result
    }

    fn set_paused(&self, name: &TableName, paused_at: Option<i64>) -> Result<()> {
        let _writer = self.writer.lock();
        self.edit_in_memory(|catalog| {
            catalog
                .table_mut(name)?
                .families
                .iter_mut()
                .for_each(|family| family.paused_at = paused_at);
            Ok(())
        })
    }

    fn alter_paused(&self, call: &Call, name: &TableName, changes: &[SchemaChange]) -> Result<()> {
        let table = self.catalog.load().table(name)?.clone();
        let schema = table.schema.altered(changes)?;
        let kept = kept_families(&table, &schema, changes);
        let mut to_rewrite = Vec::new();
        for (new, at) in
            schema.families.iter().zip(&kept).filter_map(|(new, at)| Some((new, (*at)?)))
        {
            let has_cell_ttls = table.families[at].has_held_cell_ttl;
            if has_cell_ttls && new.min_versions > 0 {
                return Err(Error::unsupported(format!(
                    "MIN_VERSIONS cannot be set on family {}, which has held cells with a TTL of their own",
                    quoted(&new.name)
                )));
            }
            if needs_rewrite(&table.schema.families[at], new) {
                to_rewrite.push((at, new));
            }
        }
        drop(table);
        let mut rewritten = self.rewrite_families(call, name, &to_rewrite)?;

        self.commit_between_writes(|catalog| {
            let table = catalog.table_mut(name)?;
            let family = |at: &Option<usize>| {
                at.map_or_else(|| self.new_family(), |at| table.families[at].clone())
            };
            table.families = kept.iter().map(family).collect();
            for (position, region) in table.regions.iter_mut().map(Arc::make_mut).enumerate() {
                let stores = kept.iter().map(|at| {
                    match at.map(|at| (at, rewritten.remove(&(position, at)))) {
                        Some((at, None)) => region.stores[at].clone(),
                        Some((_, Some(file))) => {
                            FamilyStore { files: Vec::from_iter(file), ..FamilyStore::default() }
                        }
                        None => FamilyStore::default(),
                    }
                });
                region.stores = stores.collect();
                for (store, family) in region.stores.iter_mut().zip(&schema.families) {
                    let wanted = |qualifier: &[u8]| {
                        schema
                            .indexes
                            .values()
                            .any(|column| *column == Column::new(&family.name, Some(qualifier)))
                    };
                    store.files.iter_mut().for_each(|file| {
                        file.sidecars.retain(|sidecar| wanted(&sidecar.qualifier))
                    });
                }
            }
            table.schema = Arc::new(schema.clone());
            Ok(())
        })
    }

    /// Rewrites families, given with their new settings, to hold no version that is dead.
    fn rewrite_families(
        &self,
        call: &Call,
        name: &TableName,
        families: &[(usize, &FamilySchema)],
    ) -> Result<Rewritten> {
        let mut rewritten = Rewritten::new();
        if families.is_empty() {
            return Ok(rewritten);
        }
        self.flush_whole(Some(name))?;
        let table = self.catalog.load().table(name)?.clone();
        let now = self.read_time(&table)?;
        for &(family, new) in families {
            // Reads apply the new TTL, which only the new MIN_VERSIONS can be paired with.
            let mut retention = table.retention(family, now);
            retention.max_versions = retention.max_versions.min(new.max_versions);
            for (at, region) in table.regions.iter().enumerate() {
                let all = (at, family, 0..region.stores[family].files.len());
                let file =
                    self.rewrite_files(&table, all, retention, &|| self.check_wanted(call))?;
                rewritten.insert((at, family), file);
            }
        }
        Ok(rewritten)
    }
}
