//! Seeded random work, done to an engine and to the model, which must give the same answers.
//!
//! Set `WIDEROW_TRACE=1` to print each step.

mod reads;
mod values;
mod writes;

use std::fmt::Debug;

use fastrand::Rng;
use widerow_core::*;

use self::reads::random_query;
pub use self::reads::{random_filter, random_scan};
use self::values::*;
use crate::harness::{self, Machine, PlainRow, plain};
use crate::reference::{self, Model};

pub struct Workload {
    pub machine: Machine,
    pub engine: Engine,
    pub model: Model,
    /// Scans with a filter that returned some row, to show that agreement is not on nothing.
    pub fruitful_scans: u64,
    pub fruitful_lookups: u64,
    rng: Rng,
    seed: u64,
    steps: u64,
    held: Vec<HeldScan>,
    trace: bool,
}

struct HeldScan {
    table: TableName,
    scan: Scan,
    stream: Box<dyn RowStream>,
    rows: RowBatch,
    expected: Vec<PlainRow>,
}

/// A step other than a read, which can be done again to another engine.
pub enum Change {
    Write {
        table: TableName,
        mutations: Mutations,
        durability: Durability,
    },
    Admin(AdminRequest),
    /// A flush, compaction, split or merge, none of which the model knows of.
    Maintain(AdminRequest),
    Clock(i64),
    Reopen,
}

impl Change {
    /// Whether what it changes must survive a power cut once it has returned.
    pub fn is_durable(&self) -> bool {
        matches!(self, Change::Admin(_) | Change::Write { durability: Durability::Disk, .. })
    }
}

impl Drop for Workload {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("failed at step {}; replay with WIDEROW_SEED={}", self.steps, self.seed);
        }
    }
}

fn agree<T: PartialEq + Debug>(asked: impl Debug, engine: Result<T>, model: reference::Result<T>) {
    let same = engine.as_ref().map_err(Error::kind) == model.as_ref().map_err(|kind| *kind);
    assert!(same, "{asked:?}\n{}", harness::difference(&engine, &model));
}

impl Workload {
    /// A machine with sizes so small that a few writes flush, compact and split.
    pub fn machine(seed: u64) -> Machine {
        let rng = &mut Rng::with_seed(seed);
        let mut machine = Machine::new(1_000_000);
        machine.options.memstore_size = pick(rng, &[8 << 10, 32 << 10, 256 << 10]);
        machine.options.region_size = pick(rng, &[4 << 10, 32 << 10]);
        machine.options.cache_size = pick(rng, &[0, 16 << 10, 1 << 20]);
        machine.options.max_open_files = pick(rng, &[2, 100]);
        machine
    }

    pub fn new(machine: Machine, seed: u64) -> Workload {
        Workload {
            engine: machine.open().unwrap(),
            model: Model::new(machine.clock.now()),
            machine,
            rng: Rng::with_seed(seed),
            seed,
            steps: 0,
            fruitful_scans: 0,
            fruitful_lookups: 0,
            held: Vec::new(),
            trace: harness::setting("WIDEROW_TRACE") == Some(1),
        }
    }

    fn log(&self, action: impl Debug) {
        if self.trace {
            eprintln!("{} at {}: {action:?}", self.steps, self.model.now);
        }
    }

    /// Does one random thing.
    pub fn step(&mut self) {
        if self.rng.u32(..100) < 55 {
            self.change();
            return;
        }
        if one_in(&mut self.rng, 100) {
            return self.step_system_clock_back();
        }
        self.steps += 1;
        let table = writes::table_name(&mut self.rng);
        match self.rng.u32(..10) {
            0..5 => self.get(&table),
            5..8 => self.scan(&table),
            _ => self.hold_or_advance_scan(table),
        }
    }

    /// The store knows only the times it has seen, so it is shown the latest by a snapshot.
    fn step_system_clock_back(&mut self) {
        let Some(table) = self.model.tables.keys().next().cloned() else { return };
        self.admin(AdminRequest::TakeSnapshot { table, name: "clock".into() });
        self.admin(AdminRequest::DeleteSnapshot { name: "clock".into() });
        self.machine.set_time(self.model.now - 60_000);
    }

    /// Does one random thing that is not a read.
    pub fn change(&mut self) -> Change {
        self.steps += 1;
        let table = writes::table_name(&mut self.rng);
        let repair = writes::repair(&mut self.rng, &self.model, table.clone());
        if let Some(request) = repair.filter(|_| !one_in(&mut self.rng, 3)) {
            return self.admin(request);
        }
        let choice = self.rng.u32(..200);
        if choice < 6 || (choice < 40 && self.model.tables.values().any(|table| !table.enabled)) {
            let request = writes::random_admin(&mut self.rng, &self.model);
            return self.admin(request);
        }
        match choice {
            6..20 if self.model.enabled(&table).is_ok() => self.maintain(table),
            20..26 => {
                let now = self.model.now + pick(&mut self.rng, &[250, 250, 250, 500, 1250, 1, 249]);
                self.machine.set_time(now);
                self.model.set_time(now);
                Change::Clock(now)
            }
            26 => {
                self.log("reopen");
                self.held.clear();
                self.engine.close().unwrap();
                self.engine = self.machine.open().unwrap();
                Change::Reopen
            }
            _ => self.write(table),
        }
    }

    fn write(&mut self, table: TableName) -> Change {
        let now = self.model.now;
        let mutations = writes::random_mutations(&mut self.rng, now);
        let durability = pick(&mut self.rng, &[Durability::Disk, Durability::Process]);
        let asked = (&table, durability, Shown(&mutations));
        self.log(&asked);
        let call = Call { durability, ..Call::default() };
        let outcome = if self.rng.bool() {
            self.engine.mutate(&call, &table, &mutations)
        } else {
            let (sender, receiver) = std::sync::mpsc::channel();
            self.engine.submit(
                &call,
                &table,
                &mutations,
                Box::new(move |r| sender.send(r).unwrap()),
            );
            receiver.recv().unwrap()
        };
        let expected = self.model.enabled(&table).and_then(|table| table.mutate(&mutations, now));
        agree(
            asked,
            outcome.map(|outcome| (outcome.failed_checks, plain(&outcome.rows))),
            expected,
        );
        Change::Write { table, mutations, durability }
    }

    fn admin(&mut self, request: AdminRequest) -> Change {
        self.log(&request);
        let reply = self.engine.admin(&Call::default(), request.clone());
        agree(&request, reply.map(drop), self.model.admin(&request));
        // What a scan gives once its table is disabled is not promised.
        self.held.retain(|held| self.model.enabled(&held.table).is_ok());
        Change::Admin(request)
    }

    fn maintain(&mut self, table: TableName) -> Change {
        let call = Call::default();
        let starts = |engine: &Engine| {
            let regions = Admin::new(engine, &call).regions(table.clone()).unwrap();
            let (starts, stops): (Vec<_>, Vec<_>) =
                regions.into_iter().map(|r| (r.range.start, r.range.stop)).unzip();
            assert!(starts[0].is_empty() && starts.is_sorted_by(|a, b| a < b), "{starts:?}");
            assert_eq!(stops, [&starts[1..], &[Vec::new()]].concat());
            starts
        };
        let (before, key, table) = (starts(&self.engine), row_key(&mut self.rng), table.clone());
        let request = match self.rng.u32(..12) {
            0 if !before.contains(&key) => AdminRequest::Split { table, key: Some(key) },
            1 => AdminRequest::Split { table, key: None },
            2..5 if before.len() > 1 => {
                AdminRequest::Merge { table, key: pick(&mut self.rng, &before[1..]) }
            }
            5..8 => AdminRequest::Compact { table, major: one_in(&mut self.rng, 3) },
            8 => AdminRequest::BuildIndexes { table },
            _ => AdminRequest::Flush { table },
        };
        self.log(&request);
        agree(&request, self.engine.admin(&call, request.clone()).map(drop), Ok(()));
        let after = starts(&self.engine);
        if let AdminRequest::Split { key: Some(key), .. } = &request {
            assert!(after.contains(key), "{request:?}");
        }
        Change::Maintain(request)
    }

    fn get(&mut self, table: &TableName) {
        let keys = several(&mut self.rng, 1, 4, row_key);
        let query = random_query(&mut self.rng, self.model.now);
        let expected = self.model.enabled(table).and_then(|table| table.get(&keys, &query));
        agree((table, &keys, &query), harness::get(&self.engine, table, &keys, &query), expected);
    }

    fn scan(&mut self, table: &TableName) {
        let scan = random_scan(&mut self.rng, self.model.now);
        let expected = self.model.enabled(table).and_then(|table| table.scan(&scan));
        let found = expected.as_ref().is_ok_and(|rows| !rows.is_empty());
        self.fruitful_scans += u64::from(found && scan.query.filter.is_some());
        self.fruitful_lookups += u64::from(found && scan.lookup.is_some());
        let (engine, asked) = (&self.engine, (table, scan.clone()));
        match self.rng.usize(..8) {
            0 | 1 => {
                let count = engine.count(&Call::default(), table, scan);
                agree(("count", asked), count, expected.map(|rows| rows.len() as u64));
            }
            rows @ 2..4 => {
                agree(
                    ("by remainders", asked),
                    harness::scan_by_remainders(engine, table, scan, rows - 1),
                    expected,
                );
            }
            _ => agree(asked, harness::scan(engine, table, scan), expected),
        }
    }

    fn hold_or_advance_scan(&mut self, table: TableName) {
        let call = Call::default();
        if self.held.len() < 3 {
            let scan = random_scan(&mut self.rng, self.model.now);
            if let Ok(expected) = self.model.enabled(&table).and_then(|table| table.scan(&scan)) {
                self.log(("hold", &table, &scan));
                let stream = self.engine.scan(&call, &table, scan.clone()).unwrap();
                self.held.push(HeldScan { table, scan, stream, rows: RowBatch::new(), expected });
            }
            return;
        }
        let mut held = self.held.swap_remove(self.rng.usize(..3));
        match held.stream.next_page(&call, self.rng.usize(1..8), &mut held.rows) {
            Ok(true) => self.held.push(held),
            end => agree(
                ("held", held.table, held.scan),
                end.map(|_| plain(&held.rows)),
                Ok(held.expected),
            ),
        }
    }
}

struct Shown<'a>(&'a Mutations);

impl Debug for Shown<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|row| {
            write!(f, "\n  row {} {:?}", Escaped(row.key()), row.check())?;
            row.ops().try_for_each(|op| write!(f, "\n    {op:?}"))
        })
    }
}
