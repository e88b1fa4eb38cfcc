//! An engine on a simulated disk with a clock that tests move, and plain copies of what it returns.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use widerow_core::*;

use crate::disk::Disk;

/// A number from the environment, for longer runs and for replaying a failure.
pub fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect(name))
}

pub struct ManualClock(pub AtomicI64);

impl Clock for ManualClock {
    fn now(&self) -> i64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// The same options every time it opens.
#[derive(Clone)]
pub struct Machine {
    pub disk: Disk,
    pub clock: Arc<ManualClock>,
    pub options: EngineOptions,
}

impl Machine {
    pub fn new(now: i64) -> Machine {
        let clock = Arc::new(ManualClock(now.into()));
        let options =
            EngineOptions { background: false, clock: clock.clone(), ..Default::default() };
        Machine { disk: Disk::default(), clock, options }
    }

    pub fn set_time(&self, now: i64) {
        self.clock.0.store(now, Ordering::Relaxed);
    }

    pub fn open(&self) -> Result<Engine> {
        Engine::open_on(Arc::new(self.disk.clone()), self.options.clone())
    }
}

#[derive(Clone, PartialEq)]
pub struct PlainCell {
    pub family: Vec<u8>,
    pub qualifier: Vec<u8>,
    pub timestamp: i64,
    pub value: Vec<u8>,
    pub ttl: Option<u64>,
}

#[derive(Clone, PartialEq)]
pub struct PlainRow {
    pub key: Vec<u8>,
    pub cells: Vec<PlainCell>,
}

pub fn plain(batch: &RowBatch) -> Vec<PlainRow> {
    let cell = |cell: Cell<'_>| PlainCell {
        family: cell.family().to_vec(),
        qualifier: cell.qualifier().to_vec(),
        timestamp: cell.timestamp(),
        value: cell.value().to_vec(),
        ttl: cell.ttl(),
    };
    let row =
        |row: Row<'_>| PlainRow { key: row.key().to_vec(), cells: row.cells().map(cell).collect() };
    batch.iter().map(row).collect()
}

pub fn get(
    store: &dyn Store,
    table: &TableName,
    keys: &[Vec<u8>],
    query: &Query,
) -> Result<Vec<PlainRow>> {
    let mut batch = RowBatch::new();
    let keys: Vec<_> = keys.iter().map(Vec::as_slice).collect();
    store.get(&Call::default(), table, &keys, query, &mut batch)?;
    Ok(plain(&batch))
}

pub fn scan(store: &dyn Store, table: &TableName, scan: Scan) -> Result<Vec<PlainRow>> {
    let mut stream = store.scan(&Call::default(), table, scan)?;
    let mut batch = RowBatch::new();
    while stream.next_page(&Call::default(), 1000, &mut batch)? {}
    Ok(plain(&batch))
}

/// Scans a few rows at a time, each time afresh from the last one's remainder, as sent by wire.
pub fn scan_by_remainders(
    store: &dyn Store,
    table: &TableName,
    scan: Scan,
    rows: usize,
) -> Result<Vec<PlainRow>> {
    let mut batch = RowBatch::new();
    let mut rest = Some(scan);
    while let Some(scan) = rest {
        let mut stream = store.scan(&Call::default(), table, scan)?;
        stream.next_page(&Call::default(), rows, &mut batch)?;
        rest = rmp_serde::from_slice(&rmp_serde::to_vec(&stream.remainder()).unwrap()).unwrap();
    }
    Ok(plain(&batch))
}

impl fmt::Debug for PlainRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Escaped(&self.key))?;
        for PlainCell { family, qualifier, timestamp, value, ttl } in &self.cells {
            write!(
                f,
                " {}:{}@{timestamp}={}",
                Escaped(family),
                Escaped(qualifier),
                Escaped(value)
            )?;
            ttl.map_or(Ok(()), |ttl| write!(f, "/{ttl}ms"))?;
        }
        Ok(())
    }
}

impl PlainCell {
    pub fn is(&self, family: &[u8], qualifier: &[u8]) -> bool {
        self.family == family && self.qualifier == qualifier
    }

    pub fn same_column(&self, other: &PlainCell) -> bool {
        self.is(&other.family, &other.qualifier)
    }
}

/// The first place where two large answers differ.
pub fn difference(engine: &impl fmt::Debug, model: &impl fmt::Debug) -> String {
    let (engine, model) = (format!("{engine:#?}"), format!("{model:#?}"));
    let (engine, model) =
        engine.lines().zip(model.lines()).find(|(a, b)| a != b).unwrap_or_default();
    let same = engine.split(' ').zip(model.split(' ')).take_while(|(a, b)| a == b).count();
    let show = |line: &str| {
        let near: Vec<_> = line.split(' ').skip(same.saturating_sub(2)).take(8).collect();
        format!("{} ... {}", line.split_whitespace().next().unwrap_or_default(), near.join(" "))
    };
    format!("engine: {}\nmodel:  {}", show(engine), show(model))
}
