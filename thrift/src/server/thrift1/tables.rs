//! Thrift1's calls about tables and regions.

use widerow_core::{
    Bloom, Column, Compression, FamilySchema, RegionInfo, Result, TableName, TableSchema,
};

use crate::server::request::positive;
use crate::server::results::begin_list;
use crate::server::session::Session;
use crate::wire::{Pairs, Reader, Type, Writer, read_fields, wire_structs};

wire_structs! {
    'a;

    struct ColumnDescriptor<'a> {
        1 => name: &'a [u8],
        2 => max_versions: Option<i32>,
        3 => compression: Option<String>,
        4 => in_memory: Option<bool>,
        5 => bloom: Option<String>,
        6 => bloom_vector_size: Option<i32>,
        7 => bloom_hashes: Option<i32>,
        8 => block_cache_enabled: Option<bool>,
        9 => time_to_live: Option<i32>,
    }
}

impl<'a> ColumnDescriptor<'a> {
    fn new(name: &'a [u8], family: &FamilySchema) -> Self {
        ColumnDescriptor {
            name,
            max_versions: Some(family.max_versions as i32),
            compression: Some(family.compression.to_string()),
            in_memory: Some(family.in_memory),
            bloom: Some(family.bloom.to_string()),
            bloom_vector_size: Some(0),
            bloom_hashes: Some(0),
            block_cache_enabled: Some(family.block_cache),
            time_to_live: Some(family.time_to_live.map_or(i32::MAX, |seconds| seconds as i32)),
        }
    }

    /// An absent field takes the IDL's default.
    fn to_schema(&self) -> Result<FamilySchema> {
        Ok(FamilySchema {
            max_versions: self.max_versions.unwrap_or(3).max(0) as u32,
            compression: self.compression.as_deref().map_or(Ok(Compression::None), str::parse)?,
            in_memory: self.in_memory.unwrap_or(false),
            bloom: self.bloom.as_deref().map_or(Ok(Bloom::None), str::parse)?,
            block_cache: self.block_cache_enabled.unwrap_or(false),
            time_to_live: positive(self.time_to_live).map(|seconds| seconds as u32),
            ..FamilySchema::new(Column::split(self.name).0)
        })
    }
}

/// The table that a method's only argument names.
pub fn name(args: &mut Reader) -> Result<TableName> {
    read_fields!(args; 1 => table: &[u8]);
    TableName::new(table)
}

pub fn create(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => families: Vec<ColumnDescriptor<'_>>);
    let families = families.iter().map(ColumnDescriptor::to_schema).collect::<Result<_>>()?;
    session.admin().create_table(TableSchema::new(TableName::new(table)?, families), Vec::new())
}

pub fn is_enabled(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    reply.field(0, &session.admin().describe_table(name(args)?)?.enabled);
    Ok(())
}

/// A region's name stands for its whole table.
pub fn compact<const MAJOR: bool>(
    session: &mut Session,
    args: &mut Reader,
    _: &mut Writer,
) -> Result<()> {
    read_fields!(args; 1 => name: &[u8]);
    let table =
        if name.contains(&b',') { RegionInfo::parse_name(name)?.0 } else { TableName::new(name)? };
    session.admin().compact(table, MAJOR)
}

pub fn names(session: &mut Session, _: &mut Reader, reply: &mut Writer) -> Result<()> {
    let tables = session.admin().list_tables()?;
    reply.field(0, &Vec::from_iter(tables.iter().map(|table| table.schema.name.as_str())));
    Ok(())
}

pub fn names_and_states(session: &mut Session, _: &mut Reader, reply: &mut Writer) -> Result<()> {
    let tables = session.admin().list_tables()?;
    let states = tables.iter().map(|table| (table.schema.name.as_str(), table.enabled));
    reply.field(0, &Pairs(states.collect()));
    Ok(())
}

pub fn families(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    let families = session.admin().describe_table(name(args)?)?.schema.families;
    let names = Vec::from_iter(families.iter().map(|family| [&family.name[..], b":"].concat()));
    let described = names.iter().zip(&families);
    let described =
        described.map(|(name, family)| (&name[..], ColumnDescriptor::new(name, family)));
    reply.field(0, &Pairs(described.collect()));
    Ok(())
}

pub fn regions(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    let table = name(args)?;
    let regions = session.regions(&table)?;
    begin_list(reply, 0, regions.len());
    regions.iter().for_each(|region| write_region(session, &table, region, reply));
    Ok(())
}

pub fn region(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => key: &[u8]);
    let (table, row) = RegionInfo::parse_name(key)?;
    reply.field_header(0, Type::Struct);
    write_region(session, &table, &session.region_of(&table, row)?, reply);
    Ok(())
}

/// Writes a `TRegionInfo`.
fn write_region(session: &Session, table: &TableName, region: &RegionInfo, reply: &mut Writer) {
    const VERSION: i8 = 1;
    let (host, port) = session.server_of(region);
    reply.structure(|reply| {
        reply.field(1, &region.range.start.as_slice());
        reply.field(2, &region.range.stop.as_slice());
        reply.field(3, &(region.id as i64));
        reply.field(4, &region.name(table).as_slice());
        reply.field(5, &VERSION);
        reply.field(6, &host);
        reply.field(7, &port);
    });
}
