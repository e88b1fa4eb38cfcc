use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use widerow::{Cancel, ErrorKind, OwnedRow, RowBatch, ScanOptions, Table};

const ROWS: u32 = 5000;

fn filled() -> Table {
    let table = crate::table();
    let mut batch = table.batch();
    for key in all_keys() {
        batch.put(&key, [("f:a", &key)]).unwrap();
    }
    batch.send().unwrap();
    table
}

fn all_keys() -> Vec<Vec<u8>> {
    (0..ROWS).map(|row| row.to_be_bytes().to_vec()).collect()
}

#[test]
fn owned_rows_outlive_their_page() {
    let rows: Vec<OwnedRow> =
        filled().scan(ScanOptions::default()).unwrap().map(Result::unwrap).collect();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.value("f:a").unwrap())), all_keys());
}

#[test]
fn rows_and_pages_may_be_mixed() {
    let options = ScanOptions { page_size: Some(7), ..ScanOptions::default() };
    let mut scanner = filled().scan(options).unwrap();
    let (mut keys, mut page) = (Vec::new(), RowBatch::new());
    for step in 0.. {
        if step % 3 == 0 {
            keys.extend(scanner.next_row().unwrap().map(|row| row.key().to_vec()));
        } else if scanner.next_page(&mut page).unwrap() {
            assert!(page.len() <= 7);
            keys.extend(page.iter().map(|row| row.key().to_vec()));
        } else {
            break;
        }
    }
    assert_eq!(keys, all_keys());
}

#[test]
fn an_interrupted_scan_carries_on_with_no_gap_or_repeat() {
    let polls = Arc::new(AtomicU32::new(0));
    let cancel = Cancel::polling(move || polls.fetch_add(1, Ordering::Relaxed) % 3 == 2);
    let options = ScanOptions { page_size: Some(500), ..ScanOptions::default() };
    let mut scanner = filled().with_cancel(cancel).scan(options).unwrap();
    let (mut keys, mut page, mut interruptions) = (Vec::new(), RowBatch::new(), 0);
    loop {
        match scanner.next_page(&mut page) {
            Ok(true) => keys.extend(page.iter().map(|row| row.key().to_vec())),
            Ok(false) => break,
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Cancelled);
                interruptions += 1;
            }
        }
    }
    assert_eq!(keys, all_keys());
    assert!(interruptions > 0);
}

#[test]
fn the_iterator_ends_after_an_error() {
    let cancel = Cancel::default();
    let scanner = filled().with_cancel(cancel.clone()).scan(ScanOptions::default()).unwrap();
    cancel.cancel();
    let kinds: Vec<_> = scanner.map(|row| row.unwrap_err().kind()).collect();
    assert_eq!(kinds, [ErrorKind::Cancelled]);
}
