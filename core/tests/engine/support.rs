use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::{Duration, Instant};

pub use widerow_core::*;

/// An engine with one table, `t`.
pub struct Db {
    pub engine: Engine,
    pub call: Call,
}

pub fn t() -> TableName {
    TableName::new("t").unwrap()
}

pub fn family(name: &str, settings: &[(&str, &str)]) -> FamilySchema {
    let mut family = FamilySchema::new(name);
    settings.iter().for_each(|(setting, value)| family.set(setting, value).unwrap());
    family
}

pub fn key(number: usize) -> Vec<u8> {
    format!("row{number:08}").into_bytes()
}

/// Bytes that do not compress.
pub fn noise(seed: usize, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed as u64).fill(&mut bytes);
    bytes
}

pub fn inline(memstore_size: usize) -> EngineOptions {
    EngineOptions { memstore_size, background: false, ..EngineOptions::default() }
}

pub fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|e| e == extension)).collect();
    paths.sort();
    paths
}

pub fn bytes_in(folder: &Path, extension: &str) -> u64 {
    files(folder, extension).iter().map(|path| path.metadata().map_or(0, |meta| meta.len())).sum()
}

/// A copy as a kill would leave it, provided that nothing is writing.
pub fn copy_of(folder: &Path) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    copy
}

pub fn flip(path: &Path, offset: usize) {
    let mut bytes = std::fs::read(path).unwrap();
    bytes[offset] ^= 0x40;
    std::fs::write(path, bytes).unwrap();
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct TestClock(pub AtomicI64);

impl TestClock {
    pub fn at(now: i64) -> Arc<TestClock> {
        Arc::new(TestClock(now.into()))
    }

    pub fn advance(&self, milliseconds: i64) {
        self.0.fetch_add(milliseconds, SeqCst);
    }
}

impl Clock for TestClock {
    fn now(&self) -> i64 {
        self.0.load(SeqCst)
    }
}

impl Db {
    pub fn new(engine: Engine) -> Db {
        Db { engine, call: Call { durability: Durability::Process, ..Call::default() } }
    }

    pub fn open(folder: &Path, options: EngineOptions) -> Db {
        Db::new(Engine::open(folder, options).unwrap())
    }

    pub fn memory(options: EngineOptions) -> Db {
        Db::new(Engine::memory(options).unwrap())
    }

    pub fn with_table(self, families: impl Into<Vec<FamilySchema>>) -> Db {
        self.admin().create_table(TableSchema::new(t(), families.into()), Vec::new()).unwrap();
        self
    }

    pub fn admin(&self) -> Admin<'_> {
        Admin::new(&self.engine, &self.call)
    }

    pub fn stats(&self) -> StoreStats {
        self.admin().stats().unwrap()
    }

    pub fn regions(&self) -> Vec<RegionInfo> {
        self.admin().regions(t()).unwrap()
    }

    pub fn flush(&self) {
        self.admin().flush(t()).unwrap();
    }

    pub fn write(
        &self,
        key: &[u8],
        fill: impl FnOnce(&mut RowWriter<'_>) -> Result<()>,
    ) -> Result<Outcome> {
        let mut mutations = Mutations::new();
        mutations.row(key, fill)?;
        self.engine.mutate(&self.call, &t(), &mutations)
    }

    pub fn put(&self, key: &[u8], column: &str, value: &[u8]) {
        self.write(key, |row| row.put(column.as_bytes(), value, None)).unwrap();
    }

    /// Gives each of these rows `size` bytes of its own noise in `f:q`.
    pub fn load(&self, rows: std::ops::Range<usize>, size: usize) {
        rows.for_each(|row| self.put(&key(row), "f:q", &noise(row, size)));
    }

    pub fn delete(&self, key: &[u8]) {
        self.write(key, |row| row.op(Op::DeleteRow { up_to: None })).unwrap();
    }

    pub fn get(&self, key: &[u8], query: &Query) -> Result<RowBatch> {
        let mut out = RowBatch::new();
        self.engine.get(&self.call, &t(), &[key], query, &mut out).map(|()| out)
    }

    pub fn value(&self, key: &[u8], column: &str) -> Option<Vec<u8>> {
        let query = Query { columns: vec![Column::parse(column)], ..Query::default() };
        self.get(key, &query).unwrap().get(0).unwrap().value(column).map(<[u8]>::to_vec)
    }

    pub fn drain(&self, mut stream: Box<dyn RowStream>) -> RowBatch {
        let mut out = RowBatch::new();
        while stream.next_page(&self.call, 1000, &mut out).unwrap() {}
        out
    }

    pub fn scan(&self, scan: Scan) -> RowBatch {
        self.drain(self.engine.scan(&self.call, &t(), scan).unwrap())
    }

    pub fn count(&self) -> u64 {
        self.engine.count(&self.call, &t(), Scan::default()).unwrap()
    }

    /// The blocks that `read` touches, cached or not.
    pub fn blocks_for<T>(&self, read: impl FnOnce() -> T) -> u64 {
        let touched = || self.stats().blocks_read + self.stats().cache_hits;
        let before = touched();
        read();
        touched() - before
    }
}
