//! Thrift2's calls about tables and their families.

use widerow_core::filter::{Comparator, Comparison};
use widerow_core::{CompareOp, ErrorKind, Result, SchemaChange, TableInfo, TableName};

use crate::hbase::descriptors::{TColumnFamilyDescriptor, TTableDescriptor, TTableName};
use crate::server::session::Session;
use crate::wire::{Reader, Writer, read_fields};

/// The table that a method's only argument names.
pub fn name(args: &mut Reader) -> Result<TableName> {
    read_fields!(args; 1 => table: TTableName<'_>);
    table.to_name()
}

pub fn create(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => descriptor: TTableDescriptor<'_>, 2 => splits: Option<Vec<&[u8]>>);
    let splits = splits.into_iter().flatten().map(<[u8]>::to_vec).collect();
    session.admin().create_table(descriptor.to_schema()?, splits)
}

pub fn truncate(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: TTableName<'_>, 2 => preserve_splits: bool);
    session.admin().truncate_table(table.to_name()?, preserve_splits)
}

pub fn modify(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => descriptor: TTableDescriptor<'_>);
    alter(session, &descriptor.table_name, SchemaChange::ReplaceTable(descriptor.to_schema()?))
}

pub fn add_family(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: TTableName<'_>, 2 => family: TColumnFamilyDescriptor<'_>);
    alter(session, &table, SchemaChange::AddFamily(family.to_schema()?))
}

pub fn modify_family(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: TTableName<'_>, 2 => family: TColumnFamilyDescriptor<'_>);
    alter(session, &table, SchemaChange::ReplaceFamily(family.to_schema()?))
}

pub fn delete_family(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: TTableName<'_>, 2 => family: &[u8]);
    alter(session, &table, SchemaChange::DropFamily(family.to_vec()))
}

fn alter(session: &Session, table: &TTableName<'_>, change: SchemaChange) -> Result<()> {
    session.admin().alter_table(table.to_name()?, vec![change])
}

fn find(session: &Session, table: TableName) -> Result<Option<TableInfo>> {
    match session.admin().describe_table(table) {
        Err(error) if error.kind() == ErrorKind::TableNotFound => Ok(None),
        found => found.map(Some),
    }
}

pub fn exists(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    reply.field(0, &find(session, name(args)?)?.is_some());
    Ok(())
}

pub fn is_enabled<const ENABLED: bool>(
    session: &mut Session,
    args: &mut Reader,
    reply: &mut Writer,
) -> Result<()> {
    reply.field(0, &(session.admin().describe_table(name(args)?)?.enabled == ENABLED));
    Ok(())
}

/// Whether the table is enabled, and has a region that starts at each key given.
pub fn is_available(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: TTableName<'_>, 2 => splits: Option<Vec<&[u8]>>);
    let table = table.to_name()?;
    let mut available = find(session, table.clone())?.is_some_and(|table| table.enabled);
    if let Some(splits) = splits.filter(|_| available) {
        let regions = session.admin().regions(table)?;
        let starts_region = |key: &&[u8]| {
            regions.binary_search_by(|region| region.range.start[..].cmp(key)).is_ok()
        };
        available = splits.iter().all(starts_region);
    }
    reply.field(0, &available);
    Ok(())
}

pub fn describe(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    reply.field(0, &TTableDescriptor::new(&session.admin().describe_table(name(args)?)?.schema));
    Ok(())
}

/// Missing tables are left out, and an empty list asks for all.
pub fn describe_all(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => names: Vec<TTableName<'_>>);
    let mut tables = if names.is_empty() { session.admin().list_tables()? } else { Vec::new() };
    for name in names {
        tables.extend(find(session, name.to_name()?)?);
    }
    write_descriptors(&tables, reply);
    Ok(())
}

/// The tables whose whole name, with or without `default:`, matches the method's regex.
pub fn matching(session: &Session, args: &mut Reader) -> Result<Vec<TableInfo>> {
    read_fields!(args; 1 => regex: Option<&str>);
    let mut tables = session.admin().list_tables()?;
    if let Some(regex) = regex {
        // Alone first, so that a stray parenthesis cannot pair up with those put around it.
        Comparator::regex(regex)?;
        let whole =
            Comparison::new(CompareOp::Equal, Comparator::regex(&format!(r"\A(?:{regex})\z"))?);
        tables.retain(|table| {
            let name = &table.schema.name;
            let qualified = format!("{}:{}", name.namespace(), name.qualifier());
            whole.matches(name.as_str().as_bytes()) || whole.matches(qualified.as_bytes())
        });
    }
    Ok(tables)
}

pub fn write_descriptors(tables: &[TableInfo], reply: &mut Writer) {
    reply
        .field(0, &Vec::from_iter(tables.iter().map(|table| TTableDescriptor::new(&table.schema))));
}

pub fn write_names(tables: &[TableInfo], reply: &mut Writer) {
    reply.field(0, &Vec::from_iter(tables.iter().map(|table| TTableName::new(&table.schema.name))));
}
