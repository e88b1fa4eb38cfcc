//! HBase's table descriptors as schemas, including those with settings that widerow lacks.

use std::collections::BTreeMap;
use std::sync::Arc;

use widerow_core::{Call, FamilySchema, Result, TableName, TableSchema};

use super::{HBase, Method};
use crate::client::pool::Effect;
use crate::hbase::descriptors::{TTableDescriptor, TTableName};
use crate::wire::{Pairs, Writer};

/// What HBase adds to every descriptor. Keeping these would make a copied schema differ.
const IMPLIED: [(&str, &str); 3] = [
    ("INDEX_BLOCK_ENCODING", "NONE"),
    ("IS_META", "false"),
    ("hbase.store.file-tracker.impl", "DEFAULT"),
];
const KEEP_DELETED: &str = "KEEP_DELETED_CELLS";

impl HBase {
    pub(super) fn fetch_schema(&self, call: &Call, table: &TableName) -> Result<Arc<TableSchema>> {
        self.schemas.lock().remove(table);
        let method = Method::on(table, "getTableDescriptor", Effect::READ);
        let arguments = |arguments: &mut Writer| arguments.field(1, &TTableName::new(table));
        let schema =
            Arc::new(self.gateway.ask(call, method, arguments, |reply| read(reply.value()?))?);
        self.schemas.lock().insert(table.clone(), schema.clone());
        Ok(schema)
    }

    /// Fails if the table or one of `families` is missing. It asks HBase only when in doubt.
    pub(super) fn check_families<'a>(
        &self,
        call: &Call,
        table: &TableName,
        families: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> Result<()> {
        let check = |schema: Arc<TableSchema>| {
            families.clone().try_for_each(|family| schema.family_index(family).map(drop))
        };
        let known = self.schemas.lock().get(table).cloned();
        match known.map(check) {
            Some(Ok(())) => Ok(()),
            _ => check(self.fetch_schema(call, table)?),
        }
    }
}

/// Settings that widerow lacks become attributes, so that an alter keeps them and a copy sees them.
pub(super) fn read(mut descriptor: TTableDescriptor<'_>) -> Result<TableSchema> {
    let mut foreign = Vec::new();
    for family in descriptor.columns.iter_mut().flatten() {
        let mut probe = FamilySchema::new(family.name);
        let mut settings =
            take_foreign(&mut family.attributes, |name, value| probe.set_attribute(name, value));
        if let Some(kept @ 1..) = family.keep_deleted_cells.take() {
            settings.insert(KEEP_DELETED.into(), if kept == 1 { "TRUE" } else { "TTL" }.into());
        }
        foreign.push(settings);
    }
    let mut probe = TableSchema::new(descriptor.table_name.to_name()?, Vec::new());
    let settings =
        take_foreign(&mut descriptor.attributes, |name, value| probe.set_attribute(name, value));
    let mut schema = descriptor.to_schema()?;
    schema.attributes.extend(settings);
    for (family, settings) in schema.families.iter_mut().zip(foreign) {
        family.attributes.extend(settings);
    }
    schema.families.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(schema)
}

fn take_foreign(
    attributes: &mut Option<Pairs<String, String>>,
    mut set: impl FnMut(&str, &str) -> Result<()>,
) -> BTreeMap<String, String> {
    let Some(Pairs(attributes)) = attributes else { return BTreeMap::new() };
    attributes.retain(|(name, value)| !IMPLIED.contains(&(name, value)));
    attributes.extract_if(.., |(name, value)| set(name, value).is_err()).collect()
}

pub(super) fn descriptor(schema: &TableSchema) -> TTableDescriptor<'_> {
    let mut descriptor = TTableDescriptor::new(schema);
    for family in descriptor.columns.iter_mut().flatten() {
        // The typed field would override the attribute.
        family.keep_deleted_cells = None;
    }
    descriptor
}
