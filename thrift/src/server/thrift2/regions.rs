//! Thrift2's region locations.

use widerow_core::{RegionInfo, Result, TableName};

use crate::hbase::structs::{THRegionInfo, THRegionLocation, TServerName};
use crate::server::results::begin_list;
use crate::server::session::Session;
use crate::wire::{Encode, Reader, Type, Writer, read_fields};

pub fn locate(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => row: &[u8]);
    let table = session.table(table)?;
    reply.field_header(0, Type::Struct);
    write_location(session, &table, &session.region_of(&table, row)?, reply);
    Ok(())
}

pub fn locate_all(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8]);
    let table = session.table(table)?;
    let regions = session.regions(&table)?;
    begin_list(reply, 0, regions.len());
    regions.iter().for_each(|region| write_location(session, &table, region, reply));
    Ok(())
}

fn write_location(session: &Session, table: &TableName, region: &RegionInfo, reply: &mut Writer) {
    let (host, port) = session.server_of(region);
    let start_code = Some(session.shared.started);
    let server_name = TServerName { host_name: &host, port: Some(port), start_code };
    let region_info = THRegionInfo {
        region_id: region.id as i64,
        table_name: table.as_str().as_bytes(),
        start_key: Some(&region.range.start),
        end_key: Some(&region.range.stop),
        offline: Some(false),
        split: Some(false),
        replica_id: Some(0),
    };
    THRegionLocation { server_name, region_info }.encode(reply);
}
