//! An I/O error, once or for a while, loses no acknowledged write and gives no wrong answer.
//!
//! `WIDEROW_FAULT_STRIDE=1` fails every I/O step in turn rather than a sample.

use std::ops::Range;

use fastrand::Rng;
use widerow_core::*;

use crate::contents::{engine_contents, model_contents};
use crate::crashes::recover;
use crate::harness::{Machine, difference, plain, setting};
use crate::reference::Model;
use crate::workload::{Change, Workload, random_scan};

/// Does the change to both. Returns the engine's error, if it is one that a fault causes.
fn apply(
    change: &Change,
    machine: &Machine,
    engine: &mut Engine,
    model: &mut Model,
) -> Option<Error> {
    let (now, call) = (model.now, Call::default());
    let (result, expected) = match change {
        Change::Write { table, mutations, durability } => (
            engine.mutate(&Call { durability: *durability, ..call }, table, mutations).map(drop),
            Some(model.enabled(table).and_then(|table| table.mutate(mutations, now)).map(drop)),
        ),
        Change::Admin(request) => {
            (engine.admin(&call, request.clone()).map(drop), Some(model.admin(request)))
        }
        // After a fault the regions may not be those that the request was made for.
        Change::Maintain(request) => (engine.admin(&call, request.clone()).map(drop), None),
        Change::Clock(now) => {
            machine.set_time(*now);
            model.set_time(*now);
            return None;
        }
        Change::Reopen => {
            (engine.close().and_then(|()| machine.open()).map(|new| *engine = new), Some(Ok(())))
        }
    };
    match result {
        Err(error) if error.message().contains("simulated fault") => Some(error),
        result => {
            assert!(
                expected.is_none_or(|expected| result.clone().map_err(|e| e.kind()) == expected),
                "{result:?}"
            );
            None
        }
    }
}

fn replay(seed: u64, changes: &[Change], failing: Range<u64>) {
    let machine = Workload::machine(seed);
    machine.disk.fail(failing.clone());
    let heal_and_open = || {
        machine.disk.fail(0..0);
        machine.open().unwrap_or_else(|error| panic!("faults {failing:?}: {error}"))
    };
    let mut engine = machine.open().unwrap_or_else(|_| heal_and_open());
    let mut model = Model::new(machine.clock.now());
    for change in changes {
        let before = model.clone();
        let Some(error) = apply(change, &machine, &mut engine, &mut model) else { continue };
        assert!(matches!(error.kind(), ErrorKind::Io | ErrorKind::OutcomeUnknown), "{error}");
        if error.kind() == ErrorKind::Io && !matches!(change, Change::Reopen) {
            model = before;
            continue;
        }
        drop(engine);
        engine = heal_and_open();
        let (contents, _) = recover(&machine, machine.disk.image()).unwrap();
        if contents == model_contents(&before) {
            model = before;
        }
    }
    machine.disk.fail(0..0);
    let expected = model_contents(&model);
    let (recovered, _) = recover(&machine, machine.disk.image())
        .unwrap_or_else(|e| panic!("faults {failing:?}: {e}"));
    // A store that has stopped after a failed sync may refuse to be read, but may not be wrong.
    for contents in engine_contents(&engine).iter().chain([&recovered]) {
        assert!(*contents == expected, "faults {failing:?}\n{}", difference(contents, &expected));
    }
}

#[test]
fn a_failed_change_is_absent_unless_its_outcome_is_unknown() {
    let seed = setting("WIDEROW_SEED").unwrap_or(2);
    let mut workload = Workload::new(Workload::machine(seed), seed);
    let changes: Vec<_> = (0..60).map(|_| workload.change()).collect();
    let stride = setting("WIDEROW_FAULT_STRIDE").unwrap_or(7) as usize;
    for first in (0..workload.machine.disk.attempts()).step_by(stride) {
        replay(seed, &changes, first..first + 1);
        replay(seed, &changes, first..first + 20);
    }
    println!("failed 1 in {stride} of {} I/O steps", workload.machine.disk.attempts());
}

#[test]
fn a_scan_goes_on_after_a_failed_read_with_no_gap_or_repeat() {
    let mut machine = Workload::machine(1);
    machine.options.cache_size = 0;
    let mut workload = Workload::new(machine.clone(), 1);
    for _ in 0..400 {
        workload.change();
    }
    let tables = workload.model.tables.iter().filter(|(_, table)| table.enabled);
    let (name, table) = tables.max_by_key(|(_, table)| table.rows.len()).unwrap();
    let (rng, call) = (&mut Rng::with_seed(1), Call::default());
    Admin::new(&workload.engine, &call).flush(name.clone()).unwrap();
    let mut failures = 0;
    for _ in 0..500 {
        let scan = random_scan(rng, workload.model.now);
        let Ok(expected) = table.scan(&scan) else { continue };
        let mut stream = workload.engine.scan(&call, name, scan.clone()).unwrap();
        let mut rows = RowBatch::new();
        loop {
            let next = machine.disk.attempts() + rng.u64(..30);
            machine.disk.fail(next..next + 1);
            match stream.next_page(&call, 1000, &mut rows) {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Io, "{error}");
                    failures += 1;
                }
            }
        }
        assert!(plain(&rows) == expected, "{scan:?}\n{}", difference(&plain(&rows), &expected));
    }
    assert!(failures > 100, "only {failures} reads failed");
}
