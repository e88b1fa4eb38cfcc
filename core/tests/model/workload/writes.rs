//! Random mutations and administrative requests.

use fastrand::Rng;
use widerow_core::*;

use super::reads::random_filter;
use super::values::*;
use crate::reference::Model;

const TABLES: [&str; 3] = ["one", "two", "space:three"];

fn write_op(rng: &mut Rng, now: i64, writer: &mut RowWriter<'_>) -> Result<()> {
    let (family, qualifier, value) = (&family(rng)[..], &qualifier(rng)[..], &value(rng)[..]);
    let time = timestamp(rng, now);
    let timestamp = rng.bool().then_some(time);
    let ttl = sometimes(rng, 5, |rng| 250 * rng.u64(1..8)).filter(|_| family == b"f");
    writer.op(match rng.u32(..100) {
        0..58 => Op::Put { family, qualifier, timestamp, value, ttl },
        58..64 => Op::AddVersion { family, qualifier, timestamp: time, value, ttl },
        64..70 => {
            let qualifier = if one_in(rng, 8) { qualifier } else { b"n" };
            Op::Increment { family, qualifier, amount: pick(rng, &[0, 1, -7, i64::MAX]), ttl }
        }
        70..76 => Op::Append { family, qualifier, value: &value[..value.len().min(3)], ttl },
        76 => Op::DeleteRow { up_to: timestamp },
        77..80 => Op::DeleteFamily { family, up_to: timestamp },
        80..84 => Op::DeleteFamilyVersion { family, timestamp: time },
        84..91 => Op::DeleteColumn { family, qualifier, up_to: timestamp },
        _ => Op::DeleteVersion { family, qualifier, timestamp },
    })
}

fn check(rng: &mut Rng, now: i64) -> Check {
    let column = Column::new(&family(rng), Some(&qualifier(rng)));
    let check = match one_in(rng, 3) {
        true => Check::filter(random_filter(rng, now, 1)),
        false => Check::compare(column, operator(rng), &name(rng, 0, 1)),
    };
    Check { time_range: sometimes(rng, 4, |rng| time_range(rng, now)).unwrap_or_default(), ..check }
}

fn fill_row(rng: &mut Rng, now: i64, writer: &mut RowWriter<'_>) -> Result<()> {
    if one_in(rng, 8) {
        writer.check(check(rng, now));
    }
    if one_in(rng, 40) {
        let (family, first) = (&family(rng)[..], rng.u32(..60));
        for qualifier in (first..first + 60).map(wide_qualifier) {
            let (qualifier, value) = (&qualifier[..], &value(rng)[..]);
            writer.op(Op::Put { family, qualifier, timestamp: None, value, ttl: None })?;
        }
    }
    (0..pick(rng, &[1, 1, 2, 4, 9])).try_for_each(|_| write_op(rng, now, writer))
}

pub fn random_mutations(rng: &mut Rng, now: i64) -> Mutations {
    let mut mutations = Mutations::new();
    for _ in 0..pick(rng, &[1, 1, 1, 2, 5]) {
        mutations.row(&row_key(rng), |writer| fill_row(rng, now, writer)).unwrap();
    }
    mutations
}

fn family_schema(rng: &mut Rng, name: &[u8]) -> FamilySchema {
    let max_versions = pick(rng, &[1, 2, 3, 6]);
    FamilySchema {
        max_versions,
        min_versions: if name == b"m" { rng.u32(0..=max_versions.min(2)) } else { 0 },
        time_to_live: sometimes(rng, 2, |rng| pick(rng, &[1, 2, 10])),
        compression: pick(
            rng,
            &[Compression::None, Compression::Lz4, Compression::Lz4, Compression::Zstd],
        ),
        block_size: 1024,
        bloom: pick(rng, &[Bloom::None, Bloom::Row, Bloom::RowCol]),
        in_memory: rng.bool(),
        ..FamilySchema::new(name)
    }
}

pub fn create_table(rng: &mut Rng, name: TableName) -> AdminRequest {
    let mut schema = TableSchema::new(name, FAMILIES.map(|name| family_schema(rng, name)).into());
    schema.indexes.extend(several(rng, 1, 3, index));
    let splits = std::collections::BTreeSet::from_iter(several(rng, 0, 2, row_key));
    AdminRequest::CreateTable { schema, splits: splits.into_iter().collect() }
}

/// Mostly the first table, so that it grows deep.
pub fn table_name(rng: &mut Rng) -> TableName {
    TABLES[pick(rng, &[0, 0, 0, 0, 1, 2])].parse().unwrap()
}

/// The request that brings a table nearer to taking every write, if it needs one.
pub fn repair(rng: &mut Rng, model: &Model, table: TableName) -> Option<AdminRequest> {
    let Some(state) = model.tables.get(&table) else { return Some(create_table(rng, table)) };
    let missing = FAMILIES.into_iter().find(|name| state.schema.family_index(name).is_err());
    let change = match missing {
        _ if !state.enabled => return Some(AdminRequest::EnableTable { table }),
        _ if state.schema.read_only => SchemaChange::SetTable("read_only".into(), "false".into()),
        _ => SchemaChange::AddFamily(family_schema(rng, missing?)),
    };
    Some(AdminRequest::AlterTable { table, changes: vec![change] })
}

pub fn random_admin(rng: &mut Rng, model: &Model) -> AdminRequest {
    // A disabled table is soon enabled again, so it gets its turn first.
    let disabled =
        model.tables.iter().find(|(_, table)| !table.enabled).map(|(name, _)| name.clone());
    let choice = rng.u32(12 * u32::from(disabled.is_some())..24);
    let table = disabled.unwrap_or_else(|| pick(rng, &TABLES).parse().unwrap());
    let name = pick(rng, &["early", "late"]).to_owned();
    let namespace = Namespace {
        name: pick(rng, &["space", "spare"]).into(),
        configuration: [("owner".into(), rng.u8(..).to_string())].into(),
    };
    let family = family(rng);
    let (index, column) = index(rng);
    let change = match rng.u32(..18) {
        12..16 => SchemaChange::AddIndex(index, column),
        16.. => SchemaChange::DropIndex(index),
        0 => SchemaChange::DropFamily(family),
        1 => SchemaChange::SetTable("read_only".into(), "true".into()),
        _ => SchemaChange::ReplaceFamily(family_schema(rng, &family)),
    };
    match choice {
        0 => AdminRequest::CreateNamespace { namespace },
        1 => AdminRequest::AlterNamespace { namespace },
        2 => AdminRequest::DeleteNamespace { name: namespace.name },
        3 => AdminRequest::DeleteSnapshot { name },
        4 => create_table(rng, table),
        5..8 => AdminRequest::DisableTable { table },
        8..14 => AdminRequest::AlterTable { table, changes: vec![change] },
        14..16 => AdminRequest::TakeSnapshot { table, name },
        16..18 => AdminRequest::CloneSnapshot { name, table: pick(rng, &TABLES).parse().unwrap() },
        18..21 => AdminRequest::RestoreSnapshot { name },
        21 => AdminRequest::TruncateTable { table, keep_splits: rng.bool() },
        _ => AdminRequest::DeleteTable { table },
    }
}
