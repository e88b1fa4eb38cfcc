//! All that a store holds, read from an engine or from the model, for comparing the two.

use std::collections::BTreeMap;

use widerow_core::*;

use crate::harness::{self, PlainRow};
use crate::reference::Model;

/// The namespaces, and the schema, state and rows of each table and snapshot.
pub type Contents = (Vec<Namespace>, BTreeMap<String, (TableInfo, Vec<Vec<PlainRow>>)>);

/// Every version of every row, then what each index finds.
fn read_all<E>(
    schema: &TableSchema,
    scan: impl FnMut(Scan) -> Result<Vec<PlainRow>, E>,
) -> Result<Vec<Vec<PlainRow>>, E> {
    let query = Query { versions: Query::ALL_VERSIONS, ..Query::default() };
    let lookups = schema
        .indexes
        .keys()
        .map(|index| Some(IndexLookup { index: index.clone(), values: RowRange::new("a", "") }));
    let scans = [None].into_iter().chain(lookups).map(|lookup| Scan {
        lookup,
        query: query.clone(),
        ..Scan::default()
    });
    scans.map(scan).collect()
}

pub fn model_contents(model: &Model) -> Contents {
    let tables = model.tables.iter().map(|(name, table)| (name.to_string(), table, table.enabled));
    let snapshots = model.snapshots.iter().map(|(name, table)| (format!("@{name}"), table, true));
    let all = tables.chain(snapshots).map(|(name, table, enabled)| {
        (
            name,
            (
                TableInfo { schema: table.schema.clone(), enabled },
                read_all(&table.schema, |scan| table.scan(&scan)).unwrap(),
            ),
        )
    });
    let namespaces = model.namespaces.clone().into_iter();
    (
        namespaces.map(|(name, configuration)| Namespace { name, configuration }).collect(),
        all.collect(),
    )
}

/// Reads everything. To do so it enables tables and clones snapshots, so the engine is used up.
pub fn engine_contents(engine: &Engine) -> Result<Contents> {
    let call = Call::default();
    let admin = Admin::new(engine, &call);
    let (namespaces, mut all) = (admin.list_namespaces()?, BTreeMap::new());
    for info in admin.list_tables()? {
        let table = info.schema.name.clone();
        if !info.enabled {
            admin.enable_table(table.clone())?;
        }
        let rows = read_all(&info.schema, |scan| harness::scan(engine, &table, scan))?;
        all.insert(table.to_string(), (info, rows));
    }
    for SnapshotInfo { name, table, .. } in admin.list_snapshots()? {
        let clone: TableName = format!("clone_of_{name}").parse()?;
        admin.clone_snapshot(name.clone(), clone.clone())?;
        let mut info = admin.describe_table(clone.clone())?;
        info.schema.name = table;
        let rows = read_all(&info.schema, |scan| harness::scan(engine, &clone, scan))?;
        all.insert(format!("@{name}"), (info, rows));
    }
    Ok((namespaces, all))
}
