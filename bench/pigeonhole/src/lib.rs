//! Pigeonhole behind C functions, for `bench/native/pigeonhole.cpp`.
//!
//! A call crosses the boundary once, and reads its values on this side. Any error aborts the run.

use std::ffi::{CStr, c_char};
use std::ops::Bound;

use pigeonhole::{Durability, Family, Options, Pigeonhole, RowRef, Table, WriteBatch};

const FAMILY: &str = "f";

#[repr(C)]
pub struct Bytes {
    data: *const u8,
    size: usize,
}

impl Bytes {
    fn get(&self) -> &[u8] {
        // SAFETY: the harness passes live, non-null bytes that outlast the call.
        unsafe { std::slice::from_raw_parts(self.data, self.size) }
    }

    fn qualifier(&self) -> &[u8] {
        &self.get()[FAMILY.len() + 1..]
    }
}

/// The same as `Digest` in `bench/native/data.hpp`.
#[repr(C)]
#[derive(Default)]
pub struct Digest {
    cells: u64,
    sum: u64,
}

impl Digest {
    fn add(&mut self, value: &[u8]) {
        let (words, rest) = value.as_chunks();
        let words = words.iter().map(|&word| u64::from_ne_bytes(word));
        self.sum = words.fold(self.sum, u64::wrapping_add);
        self.sum = rest.iter().map(|&byte| byte.into()).fold(self.sum, u64::wrapping_add);
        self.cells += 1;
    }

    fn add_row(&mut self, row: &RowRef) {
        row.iter().for_each(|entry| self.add(entry.cell.value()));
    }
}

pub struct Store {
    db: Pigeonhole,
    table: Table,
    batch: WriteBatch,
}

/// # Safety
/// `path` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pigeonhole_open(path: *const c_char, cache_bytes: usize) -> Box<Store> {
    // SAFETY: the caller's promise.
    let path = unsafe { CStr::from_ptr(path) }.to_str().unwrap();
    let options = Options::default().block_cache(cache_bytes).durability(Durability::Buffered);
    let db = Pigeonhole::open(path, options).unwrap();
    let family = Family::default().max_versions(1).bloom_bits(10);
    let table = db.table("t").unwrap().family(FAMILY, family).create_if_missing().unwrap();
    Box::new(Store { batch: db.write_batch(), db, table })
}

#[unsafe(no_mangle)]
pub extern "C" fn pigeonhole_close(store: Box<Store>) {
    let Store { db, table, batch } = *store;
    drop((table, batch));
    db.close().unwrap();
}

#[unsafe(no_mangle)]
pub extern "C" fn pigeonhole_put(store: &mut Store, key: Bytes, column: Bytes, value: Bytes) {
    store.batch.put(&store.table, key.get(), FAMILY, column.qualifier(), value.get());
}

#[unsafe(no_mangle)]
pub extern "C" fn pigeonhole_commit(store: &mut Store) {
    std::mem::replace(&mut store.batch, store.db.write_batch()).commit().unwrap();
}

#[unsafe(no_mangle)]
pub extern "C" fn pigeonhole_compact(store: &Store) {
    store.db.flush().unwrap();
    store.db.compact().unwrap();
}

#[unsafe(no_mangle)]
pub extern "C" fn pigeonhole_row(store: &Store, key: Bytes) -> Digest {
    let mut digest = Digest::default();
    if let Some(row) = store.table.row(key.get()).latest().read().unwrap() {
        digest.add_row(&row);
    }
    digest
}

#[unsafe(no_mangle)]
pub extern "C" fn pigeonhole_column(store: &Store, key: Bytes, column: Bytes) -> Digest {
    let mut digest = Digest::default();
    if let Some(cell) = store.table.get(key.get(), FAMILY, column.qualifier()).unwrap() {
        digest.add(cell.value());
    }
    digest
}

#[unsafe(no_mangle)]
pub extern "C" fn pigeonhole_scan(store: &Store, start: Bytes, limit: u64) -> Digest {
    let mut digest = Digest::default();
    let scan = store.table.scan_bounds(Bound::Included(start.get()), Bound::Unbounded);
    let mut rows = scan.limit(limit).iter().unwrap();
    while let Some(row) = rows.next_ref().unwrap() {
        digest.add_row(&row);
    }
    digest
}
