//! Thrift2's calls about namespaces.

use widerow_core::{Result, TableInfo};

use crate::hbase::descriptors::TNamespaceDescriptor;
use crate::server::session::Session;
use crate::wire::{Reader, Writer, read_fields};

pub fn create(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => descriptor: TNamespaceDescriptor);
    session.admin().create_namespace(descriptor.into())
}

pub fn modify(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => descriptor: TNamespaceDescriptor);
    session.admin().alter_namespace(descriptor.into())
}

pub fn delete(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => name: String);
    session.admin().delete_namespace(name)
}

pub fn describe(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => name: String);
    reply.field(0, &TNamespaceDescriptor::from(session.admin().describe_namespace(name)?));
    Ok(())
}

pub fn describe_all(session: &mut Session, _: &mut Reader, reply: &mut Writer) -> Result<()> {
    let namespaces = session.admin().list_namespaces()?.into_iter();
    reply.field(0, &Vec::from_iter(namespaces.map(TNamespaceDescriptor::from)));
    Ok(())
}

pub fn names(session: &mut Session, _: &mut Reader, reply: &mut Writer) -> Result<()> {
    let namespaces = session.admin().list_namespaces()?.into_iter();
    reply.field(0, &Vec::from_iter(namespaces.map(|namespace| namespace.name)));
    Ok(())
}

/// The tables of the namespace that the method names, which must exist.
pub fn tables(session: &Session, args: &mut Reader) -> Result<Vec<TableInfo>> {
    read_fields!(args; 1 => name: String);
    let namespace = session.admin().describe_namespace(name)?;
    let mut tables = session.admin().list_tables()?;
    tables.retain(|table| table.schema.name.namespace() == namespace.name);
    Ok(tables)
}
