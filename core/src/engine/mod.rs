//! The storage engine.

/// File access.
pub mod fs {}

/// A source of time.
pub trait Clock: Send + Sync {
    /// Milliseconds since 1970.
    fn now(&self) -> i64;
}

/// The system's clock.
pub struct SystemClock;

/// What a check of a folder found.
pub struct CheckReport;

/// How to open an engine.
#[derive(Clone)]
#[expect(missing_docs, reason = "signatures only")]
pub struct EngineOptions {
    pub cache_size: usize,
    pub memstore_size: usize,
    pub region_size: u64,
    pub max_open_files: usize,
    pub read_only: bool,
    pub create: bool,
    pub background: bool,
}

impl Default for EngineOptions {
    fn default() -> Self {
        EngineOptions {
            cache_size: 256 << 20,
            memstore_size: 256 << 20,
            region_size: 1 << 30,
            max_open_files: 512,
            read_only: false,
            create: true,
            background: true,
        }
    }
}

/// A store in a folder or in memory.
pub enum Engine {}

use crate::{
    AdminReply, AdminRequest, Call, Mutations, Outcome, Query, Result, RowBatch, RowStream, Scan,
    TableName,
};

impl Engine {
    /// Opens a folder.
    pub fn open(_: &std::path::Path, options: EngineOptions) -> Result<Engine> {
        Engine::memory(options)
    }

    /// Opens a store in memory.
    pub fn memory(_: EngineOptions) -> Result<Engine> {
        Err(crate::Error::unsupported("there is no engine"))
    }
}

impl crate::Store for Engine {
    fn get(&self, _: &Call, _: &TableName, _: &[&[u8]], _: &Query, _: &mut RowBatch) -> Result<()> {
        match *self {}
    }
    fn scan(&self, _: &Call, _: &TableName, _: Scan) -> Result<Box<dyn RowStream>> {
        match *self {}
    }
    fn count(&self, _: &Call, _: &TableName, _: Scan) -> Result<u64> {
        match *self {}
    }
    fn mutate(&self, _: &Call, _: &TableName, _: &Mutations) -> Result<Outcome> {
        match *self {}
    }
    fn admin(&self, _: &Call, _: AdminRequest) -> Result<AdminReply> {
        match *self {}
    }
    fn close(&self) -> Result<()> {
        match *self {}
    }
}
