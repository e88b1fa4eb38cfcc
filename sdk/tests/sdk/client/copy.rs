//! Copies, their resumption and their verification.

use widerow::{
    Column, CopyOptions, CopyPlan, CopyStart, Difference, Op, Query, SchemaChange, TableCopy,
};

use super::gateway::Gateway;
use super::*;

const FAR_FUTURE: i64 = 1 << 50;

fn plan(source: &Connection, destination: &Connection, resume: bool) -> Result<Vec<TableCopy>> {
    Ok(CopyPlan::new(source, destination, &CopyOptions { resume, ..CopyOptions::default() })?
        .tables)
}

fn dump(db: &Connection, table: &str) -> Vec<String> {
    let query = Query { versions: Query::ALL_VERSIONS, ..Query::default() };
    let rows =
        db.table(table).unwrap().scan(ScanOptions { query, ..ScanOptions::default() }).unwrap();
    let cells = |row: widerow::OwnedRow| -> Vec<_> {
        row.cells().map(|cell| format!("{:?} {cell:?} {:?}", row.key(), cell.ttl())).collect()
    };
    rows.flat_map(|row| cells(row.unwrap())).collect()
}

/// A read-only table in a namespace, with two regions, equal timestamps and a cell TTL.
fn awkward() -> Connection {
    let db = memory();
    db.create_namespace("zoo", vec![("keeper".into(), "ada".into())]).unwrap();
    let spec = TableSpec::new()
        .family("f", &[("max_versions", "5"), ("compression", "zstd")])
        .family("g", &[]);
    let table = db.create_table("zoo:pets", spec.split_at("m")).unwrap();
    let version = |timestamp, value: &'static str, ttl| Op::AddVersion {
        family: &b"f"[..],
        qualifier: b"\xFF",
        timestamp,
        value: value.as_bytes(),
        ttl,
    };
    let versions = [version(5, "old", None), version(7, "first", None), version(7, "second", None)];
    table.mutate_row(b"\0", |row| versions.into_iter().try_for_each(|op| row.op(op))).unwrap();
    table
        .mutate_row("ttl", |row| row.op(version(FAR_FUTURE, "", Some(9))).and(row.put("g:", "x")))
        .unwrap();
    db.alter_table("zoo:pets", TableSpec::new().setting("read_only", true)).unwrap();
    db
}

#[test]
fn a_table_copied_between_widerow_stores_is_unchanged() {
    let (source, destination) = (awkward(), memory());
    let server = serve(destination.store().clone());
    let tables = plan(&source, &connect(server.local_addr(), PATIENCE).unwrap(), false).unwrap();
    let done = tables[0].run(|_| {}).unwrap();
    assert_eq!((done.rows, done.total_rows, done.cells, done.equal_timestamps), (2, Some(2), 5, 0));
    assert!(tables[0].verify(|_| {}).unwrap().is_equal());
    let shape = |db: &Connection| {
        let table = db.table("zoo:pets").unwrap();
        let ranges: Vec<_> =
            table.regions().unwrap().into_iter().map(|region| region.range).collect();
        (table.describe(), ranges, db.namespaces(), dump(db, "zoo:pets"))
    };
    assert_eq!(shape(&destination), shape(&source));
}

#[test]
fn a_copy_to_hbase_keeps_the_latest_of_equal_timestamps_and_counts_the_rest() {
    let (source, gateway) = (awkward(), Gateway::start());
    let tables = plan(&source, &gateway.connect(), false).unwrap();
    assert_eq!(tables[0].run(|_| {}).unwrap().equal_timestamps, 1);
    assert!(tables[0].verify(|_| {}).unwrap().is_equal());
    let mut expected = dump(&source, "zoo:pets");
    expected.retain(|cell| !cell.contains("first"));
    assert_eq!(dump(&gateway.db, "zoo:pets"), expected);
}

#[test]
fn an_index_is_copied_or_reported_before_anything_is_written() {
    let (source, destination, gateway) = (memory(), memory(), Gateway::start());
    let name = filled(&source, 3).name().clone();
    let index = vec![SchemaChange::AddIndex("by_a".into(), Column::parse("f:a"))];
    source.admin().alter_table(name.clone(), index.clone()).unwrap();
    plan(&source, &destination, false).unwrap()[0].run(|_| {}).unwrap();
    assert!(
        destination.table("t").unwrap().describe().unwrap().schema.indexes.contains_key("by_a")
    );

    let hbase = gateway.connect();
    let error = plan(&source, &hbase, false).err().unwrap();
    assert!(error.message().contains("HBase lacks the index by_a"), "{error}");
    let options = CopyOptions { drop_unsupported: true, ..CopyOptions::default() };
    assert_eq!(
        CopyPlan::new(&source, &hbase, &options).unwrap().tables[0].run(|_| {}).unwrap().rows,
        3
    );
    assert_eq!(kind(hbase.admin().alter_table(name, index)), ErrorKind::Unsupported);
}

#[test]
fn an_existing_table_is_never_written_to() {
    let (source, destination) = (awkward(), memory());
    filled(&source, 3);
    filled(&destination, 0).put("mine", [("f:a", "1")]).unwrap();
    let before = dump(&destination, "t");
    assert_eq!(plan(&source, &destination, false).err().unwrap().kind(), ErrorKind::AlreadyExists);
    assert_eq!(destination.tables().unwrap().len(), 1);

    let tables = plan(&source, &destination, true).unwrap();
    assert!(tables.iter().map(TableCopy::start).eq([CopyStart::Present, CopyStart::Absent]));
    assert_eq!(tables[0].run(|_| {}).unwrap().rows, 0);
    assert_eq!(dump(&destination, "t"), before);
}

#[test]
fn an_interrupted_copy_resumes_near_where_it_stopped() {
    let (source, destination) = (memory(), memory());
    filled(&source, 4500);
    let tables = plan(&source, &destination, false).unwrap();
    let stopped = tables[0].run(|progress| {
        if progress.rows >= 3000 {
            destination.disable_table("t").unwrap();
        }
    });
    assert!(stopped.is_err());
    destination.enable_table("t").unwrap();
    // HBase may apply any part of the last write.
    let copy = destination.table("t").unwrap();
    copy.delete(key(2000)).unwrap();
    copy.mutate_row(key(2999), |row| row.delete("f:b")).unwrap();

    let error = plan(&source, &destination, false).err().unwrap();
    assert!(error.message().contains("unfinished copy; go on with --resume"), "{error}");
    let done = plan(&source, &destination, true).unwrap()[0].run(|_| {}).unwrap();
    assert!((2500..2600).contains(&done.rows), "{done:?}");
    assert_eq!(dump(&destination, "t"), dump(&source, "t"));
    assert_eq!(copy.describe(), source.table("t").unwrap().describe());
}

#[test]
fn a_row_larger_than_one_write_arrives_whole() {
    let (source, destination) = (memory(), memory());
    let cells = (0..5_u8).map(|column| (format!("f:{column}"), vec![column; 2 << 20]));
    filled(&source, 2).put(key(0), cells).unwrap();
    let tables = plan(&source, &destination, false).unwrap();
    let mut writes = 0;
    tables[0].run(|_| writes += 1).unwrap();
    assert_eq!(writes, 3);
    let found = tables[0].verify(|_| {}).unwrap();
    assert_eq!((found.differences, found.compared.cells), (0, 9));
}

#[test]
fn verification_names_each_kind_of_difference() {
    let (source, destination) = (memory(), memory());
    filled(&source, 4);
    let tables = plan(&source, &destination, false).unwrap();
    tables[0].run(|_| {}).unwrap();
    let copy = destination.table("t").unwrap();
    copy.delete(key(0)).unwrap();
    copy.put(key(2), [("f:a", "1")]).unwrap();
    copy.put("z", [("f:a", "1")]).unwrap();
    destination.alter_table("t", TableSpec::new().family("g", &[])).unwrap();
    let expected = [
        Difference::Families,
        Difference::Missing(key(0).into()),
        Difference::Changed(key(2).into()),
        Difference::Extra("z".into()),
    ];
    assert_eq!(tables[0].verify(|_| {}).unwrap().examples, expected);
}
