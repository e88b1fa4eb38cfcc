//! The column types that are kept with a table, as its attributes.

use std::collections::BTreeMap;

use arrow_schema::{DataType, Field};

use super::ColumnType;
use crate::{Column, Error, Result, SchemaChange, Table, TableSchema};

const KEY_NAME: &str = "widerow.key.name";
const KEY_TYPE: &str = "widerow.key.type";
const COLUMN_TYPE: &str = "widerow.type.";

/// The types recorded with a table. They guide Arrow reads and writes; other writes may break them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ColumnTypes {
    /// The name and type of the row key.
    pub key: Option<(String, ColumnType)>,
    /// The type of each `family:qualifier`.
    pub columns: BTreeMap<String, ColumnType>,
}

impl ColumnTypes {
    pub(super) fn of(schema: &TableSchema) -> Result<ColumnTypes> {
        let mut types = ColumnTypes::default();
        for (attribute, value) in &schema.attributes {
            if let Some(column) = attribute.strip_prefix(COLUMN_TYPE)
                && schema.family_index(Column::split(column.as_bytes()).0).is_ok()
            {
                types.columns.insert(column.to_owned(), value.parse()?);
            }
        }
        if let [Some(name), Some(key)] = [KEY_NAME, KEY_TYPE].map(|it| schema.attributes.get(it)) {
            types.key = Some((name.clone(), key.parse()?));
        }
        Ok(types)
    }

    /// The type in which to store `field` in `column`: the one recorded, or else its own, which is
    /// added. A field that can hold only nulls adds nothing.
    pub fn admit(&mut self, column: &str, field: &Field) -> Result<ColumnType> {
        if *field.data_type() == DataType::Null {
            return Ok(ColumnType::BINARY);
        }
        let own = storable(field)?;
        agreed(self.columns.entry(column.to_owned()).or_insert(own.clone()), &own, column, field)
    }

    /// [`ColumnTypes::admit`] for the row key.
    pub fn admit_key(&mut self, field: &Field) -> Result<ColumnType> {
        let own = storable(field)?;
        let (_, recorded) = self.key.get_or_insert((field.name().clone(), own.clone()));
        agreed(recorded, &own, "the row key", field)
    }
}

fn storable(field: &Field) -> Result<ColumnType> {
    ColumnType::of(field.data_type()).ok_or_else(|| {
        Error::unsupported(format!(
            "column {:?} holds {}, which has no form as a cell; cast it or leave it out",
            field.name(),
            field.data_type()
        ))
    })
}

fn agreed(kept: &ColumnType, own: &ColumnType, place: &str, field: &Field) -> Result<ColumnType> {
    if kept.data_type == own.data_type {
        return Ok(kept.clone());
    }
    let name = field.name();
    Err(Error::invalid(format!(
        "column {name:?} is {own}, but the table records {place} as {kept}; cast it, or record \
         another type"
    )))
}

impl Table {
    /// The types recorded with the table.
    pub fn column_types(&self) -> Result<ColumnTypes> {
        ColumnTypes::of(&self.describe()?.schema)
    }

    /// Records these types, and keeps those of other columns. No cell is checked or changed.
    pub fn set_column_types(&self, types: &ColumnTypes) -> Result<()> {
        let schema = self.describe()?.schema;
        let mut attributes = Vec::new();
        for (column, column_type) in &types.columns {
            schema.family_index(Column::split_qualified(column.as_bytes())?.0)?;
            attributes.push((format!("{COLUMN_TYPE}{column}"), column_type.to_string()));
        }
        if let Some((name, key)) = &types.key {
            attributes.push((KEY_NAME.to_owned(), name.clone()));
            attributes.push((KEY_TYPE.to_owned(), key.to_string()));
        }
        attributes.retain(|(name, value)| schema.attributes.get(name) != Some(value));
        if attributes.is_empty() {
            return Ok(());
        }
        let set = |(name, value)| SchemaChange::SetAttribute(name, Some(value));
        let changes = attributes.into_iter().map(set).collect();
        self.connection().admin().alter_table(self.name().clone(), changes)
    }
}
