use std::sync::mpsc;

use widerow::limits::MAX_REQUEST;
use widerow::{BatchOptions, ErrorKind, Mutations, RowEdit, ScanOptions, TableSpec};

use crate::table;

const MEGABYTE: usize = 1 << 20;

#[test]
fn a_batch_may_be_larger_than_a_request() {
    let db = widerow::connect("memory:").unwrap();
    let spec = TableSpec::new().family("f", &[("compression", "none")]);
    let table = db.create_table("t", spec).unwrap();
    let (rows, value) = (MAX_REQUEST / MEGABYTE + 1, vec![7; MEGABYTE]);
    let mut batch = table.batch();
    for row in 0..rows {
        batch.put(row.to_be_bytes(), [("f:a", &value)]).unwrap();
    }
    batch.send().unwrap();
    assert_eq!(table.count(ScanOptions::default()).unwrap(), rows as u64);
}

#[test]
fn an_unknown_family_in_a_late_request_writes_nothing() {
    let table = table();
    let mut batch = table.batch();
    for row in 0..10_u8 {
        batch.put([row], [("f:a", vec![0; MEGABYTE])]).unwrap();
    }
    batch.put("last", [("nope:a", "1")]).unwrap();
    assert_eq!(batch.send().unwrap_err().kind(), ErrorKind::FamilyNotFound);
    assert_eq!((table.count(ScanOptions::default()).unwrap(), batch.len()), (0, 11));
}

#[test]
fn batch_size_sends_and_transaction_holds_back() {
    let table = table();
    let count = || table.count(ScanOptions::default()).unwrap();
    let options = BatchOptions { batch_size: Some(2), ..BatchOptions::default() };
    let mut batch = table.batch_with(options).unwrap();
    for (key, written) in [("a", 0), ("b", 2), ("c", 2)] {
        batch.put(key, [("f:a", "1")]).unwrap();
        assert_eq!(count(), written);
    }
    batch.finish(true).unwrap();
    assert_eq!(count(), 3);

    let options = BatchOptions { transaction: true, ..BatchOptions::default() };
    let mut batch = table.batch_with(options).unwrap();
    batch.delete("a").unwrap();
    batch.finish(true).unwrap();
    assert_eq!(count(), 3);
}

#[test]
fn submitted_writes_apply_in_order() {
    let table = table();
    let mut mutations = Mutations::new();
    RowEdit::write(&mut mutations, b"k", |row| row.increment("f:n", 1)).unwrap();
    let (sender, outcomes) = mpsc::channel();
    for expected in 1..=50 {
        let sender = sender.clone();
        table.submit(&mutations, Box::new(move |done| sender.send((expected, done)).unwrap()));
    }
    for (expected, done) in outcomes.iter().take(50) {
        let rows = done.unwrap().rows;
        assert_eq!(rows.get(0).unwrap().cell("f:n").unwrap().counter(), Ok(expected));
    }
}
