use std::collections::BTreeMap;

use widerow_core::ErrorKind::*;
use widerow_core::{AdminRequest, TableName};

use super::{Model, Result, Table};

impl Model {
    /// Applies a request that changes tables, namespaces or snapshots.
    pub fn admin(&mut self, request: &AdminRequest) -> Result<()> {
        match request {
            AdminRequest::CreateTable { schema, .. } => {
                let table = Table { schema: schema.clone(), enabled: true, rows: BTreeMap::new() };
                self.add_table(&schema.name, table)?;
            }
            AdminRequest::AlterTable { table, changes } => {
                let table = self.table(table)?;
                table.schema = table.schema.altered(changes).map_err(|error| error.kind())?;
                self.set_time(self.now);
            }
            AdminRequest::EnableTable { table } => self.disabled(table)?.enabled = true,
            AdminRequest::DisableTable { table } => self.enabled(table)?.enabled = false,
            AdminRequest::TruncateTable { table, .. } => {
                let table = self.disabled(table)?;
                (table.rows, table.enabled) = (BTreeMap::new(), true);
            }
            AdminRequest::DeleteTable { table } => {
                self.disabled(table)?;
                self.tables.remove(table);
            }
            AdminRequest::CreateNamespace { namespace } => {
                if self.namespaces.contains_key(&namespace.name) {
                    return Err(AlreadyExists);
                }
                self.namespaces.insert(namespace.name.clone(), namespace.configuration.clone());
            }
            AdminRequest::AlterNamespace { namespace } => {
                let properties = self.namespaces.get_mut(&namespace.name).ok_or(NotFound)?;
                properties.clone_from(&namespace.configuration);
            }
            AdminRequest::DeleteNamespace { name } => {
                if self.tables.keys().any(|table| table.namespace() == name) {
                    return Err(InvalidArgument);
                }
                self.namespaces.remove(name).ok_or(NotFound)?;
            }
            AdminRequest::TakeSnapshot { table, name } => {
                let table = self.table(table)?.clone();
                if self.snapshots.contains_key(name) {
                    return Err(AlreadyExists);
                }
                self.snapshots.insert(name.clone(), table);
            }
            AdminRequest::CloneSnapshot { name, table } => {
                let copy = self.snapshots.get(name).ok_or(NotFound)?.clone();
                self.add_table(table, copy)?;
            }
            AdminRequest::RestoreSnapshot { name } => {
                let copy = self.snapshots.get(name).ok_or(NotFound)?.clone();
                let table = copy.schema.name.clone();
                match self.tables.contains_key(&table) {
                    true => *self.disabled(&table)? = Table { enabled: false, ..copy },
                    false => self.add_table(&table, copy)?,
                }
            }
            AdminRequest::DeleteSnapshot { name } => {
                drop(self.snapshots.remove(name).ok_or(NotFound)?)
            }
            other => unreachable!("{other:?} changes nothing in the model"),
        }
        Ok(())
    }

    fn disabled(&mut self, name: &TableName) -> Result<&mut Table> {
        Some(self.table(name)?).filter(|table| !table.enabled).ok_or(TableEnabled)
    }

    fn add_table(&mut self, name: &TableName, mut table: Table) -> Result<()> {
        if self.tables.contains_key(name) {
            return Err(AlreadyExists);
        }
        (table.schema.name, table.enabled) = (name.clone(), true);
        self.namespaces.entry(name.namespace().to_owned()).or_default();
        self.tables.insert(name.clone(), table);
        Ok(())
    }
}
