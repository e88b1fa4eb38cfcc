//! Filters that can seek read a few blocks where a full read takes hundreds.

use widerow_core::*;

use crate::harness::{self, Machine};

/// A store of the given cells, each with 100 bytes of value, in blocks of 1 KiB.
fn load(cells: impl Iterator<Item = (String, String)>) -> Machine {
    let (machine, call) = (Machine::new(1000), Call::default());
    let engine = machine.open().unwrap();
    let table = TableName::new("t").unwrap();
    let families =
        ["f", "g"].map(|name| FamilySchema { block_size: 1024, ..FamilySchema::new(name) });
    let admin = Admin::new(&engine, &call);
    admin.create_table(TableSchema::new(table.clone(), families.into()), Vec::new()).unwrap();
    let mut mutations = Mutations::new();
    for (row, column) in cells {
        mutations.row(row.as_bytes(), |row| row.put(column.as_bytes(), &[7; 100], None)).unwrap();
    }
    engine.mutate(&call, &table, &mutations).unwrap();
    admin.compact(table, true).unwrap();
    machine
}

/// The cells that a scan returns from a cold store, and the blocks it reads.
fn measure(machine: &Machine, filter: &str, reverse: bool) -> (usize, u64) {
    let engine = machine.open().unwrap();
    let query = Query { filter: Some(filter.parse().unwrap()), ..Query::default() };
    let scan = Scan { reverse, query, ..Scan::default() };
    let rows = harness::scan(&engine, &"t".parse().unwrap(), scan).unwrap();
    let stats = Admin::new(&engine, &Call::default()).stats().unwrap();
    (rows.iter().map(|row| row.cells.len()).sum(), stats.blocks_read)
}

fn assert_seeks(machine: &Machine, most_blocks: u64, cases: &[(&str, usize)]) {
    assert!(measure(machine, "ValueFilter(=, 'binary:')", false).1 > 500);
    for (&(filter, expected), reverse) in
        cases.iter().flat_map(|case| [(case, false), (case, true)])
    {
        let (cells, blocks) = measure(machine, filter, reverse);
        assert_eq!(cells, expected, "{filter}, reverse {reverse}");
        assert!(blocks <= most_blocks, "{filter}, reverse {reverse}: {blocks} blocks");
    }
}

#[test]
fn row_filters_seek() {
    let machine = load((0..6000).map(|row| (format!("{row:04}"), "f:q".to_owned())));
    let cases = [
        ("PrefixFilter('300')", 10),
        ("PrefixFilter('100') OR PrefixFilter('500')", 20),
        ("RowFilter(>=, 'binary:2995') AND RowFilter(<, 'binaryprefix:3')", 5),
        ("MultiRowRangeFilter('1000', true, '1005', false, '4000', false, '4005', true)", 10),
        ("FuzzyRowFilter('?500', '1000')", 6),
        ("FuzzyRowFilter('?500', '1000') OR PrefixFilter('0700')", 7),
        ("PageFilter(3)", 3),
        ("WHILE PrefixFilter('3')", 0),
    ];
    assert_seeks(&machine, 24, &cases);
}

#[test]
fn column_filters_seek() {
    let columns = |row: &'static str| (0..3000).map(move |q| (row.to_owned(), format!("f:{q:04}")));
    let machine = load(columns("a").chain(columns("b")).chain([("b".into(), "g:last".into())]));
    let cases = [
        ("ColumnPrefixFilter('150')", 20),
        ("MultipleColumnPrefixFilter('1000', '2000')", 4),
        ("ColumnRangeFilter('2000', true, '2005', false)", 10),
        ("QualifierFilter(=, 'binary:1234') OR QualifierFilter(=, 'binary:2345')", 4),
        ("ColumnPaginationFilter(3, '2000')", 6),
        ("ColumnValueFilter('f', '2500', !=, 'binary:')", 2),
        ("SingleColumnValueFilter('f', '2500', !=, 'binary:') AND ColumnPrefixFilter('1000')", 2),
        ("FamilyFilter(=, 'binary:g')", 1),
        ("FirstKeyOnlyFilter()", 2),
    ];
    assert_seeks(&machine, 24, &cases);
}
