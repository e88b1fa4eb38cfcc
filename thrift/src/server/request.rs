//! The parts of a request that both services read alike.

use std::collections::HashMap;

use widerow_core::{Column, Error, Result};

use crate::hbase::structs::{Attributes, TTL_ATTRIBUTE};

/// Refuses attributes that would change an answer or access, and returns the cell TTL they set.
pub(super) fn read_attributes(attributes: &Attributes<'_>) -> Result<Option<u64>> {
    let mut ttl = None;
    for &(name, value) in attributes.iter().flat_map(|pairs| &pairs.0) {
        match name {
            TTL_ATTRIBUTE => ttl = milliseconds(value)?,
            b"_raw_" if value.iter().any(|&byte| byte != 0) => return Err(lacking("raw scans")),
            b"VISIBILITY" => return Err(lacking("visibility labels")),
            b"acl" => return Err(lacking("permissions on cells")),
            _ => {}
        }
    }
    Ok(ttl)
}

fn milliseconds(ttl: &[u8]) -> Result<Option<u64>> {
    match ttl.try_into().map(i64::from_be_bytes) {
        Ok(i64::MAX) => Ok(None),
        Ok(ttl @ 0..) => Ok(Some(ttl as u64)),
        _ => Err(Error::invalid(
            "the attribute _ttl must be milliseconds, not negative, as 8 big-endian bytes",
        )),
    }
}

pub(super) fn lacking(feature: &str) -> Error {
    Error::unsupported(format!("{feature} are not supported; leave them out of the request"))
}

/// The columns that HBase reads for a list. It is their union, except that naming a family forgets
/// its columns named so far, and naming a column forgets that its whole family was named.
pub fn select_columns(named: impl Iterator<Item = Column>) -> Vec<Column> {
    let named: Vec<Column> = named.collect();
    let is_family = |column: &Column| column.qualifier().is_none();
    if named.iter().all(is_family) || !named.iter().any(is_family) {
        return named;
    }
    let mut by_family = HashMap::<&[u8], Vec<Column>>::new();
    for column in &named {
        let selected = by_family.entry(column.family()).or_default();
        if is_family(column) || selected.first().is_some_and(is_family) {
            selected.clear();
        }
        selected.push(column.clone());
    }
    let mut selected: Vec<Column> = by_family.into_values().flatten().collect();
    selected.sort_unstable();
    selected
}

/// A count of versions. The store refuses 0, and so a negative count too.
pub(super) fn versions(count: Option<i32>) -> u32 {
    count.map_or(1, |count| count.max(0) as u32)
}

/// A setting that HBase reads as unset unless it is above zero.
pub(super) fn positive(setting: Option<i32>) -> Option<usize> {
    setting.filter(|&value| value > 0).map(|value| value as usize)
}
