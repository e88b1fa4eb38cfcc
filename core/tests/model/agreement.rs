//! The engine and the model agree on every answer to random work.
//!
//! `WIDEROW_STEPS` sets the total number of steps, and `WIDEROW_SEED` the first run's seed.

use std::sync::Arc;

use widerow_core::{Engine, Store};

use crate::contents::{engine_contents, model_contents};
use crate::harness::{difference, setting};
use crate::workload::Workload;

const STEPS_PER_SEED: u64 = 2000;

fn run(default_seed: u64, default_steps: u64, background: bool) {
    let first = setting("WIDEROW_SEED").unwrap_or(default_seed);
    let steps = setting("WIDEROW_STEPS").unwrap_or(default_steps);
    let (mut fruitful_scans, mut fruitful_lookups) = (0, 0);
    for seed in first..first + steps.div_ceil(STEPS_PER_SEED) {
        let mut machine = Workload::machine(seed);
        machine.options.background = background;
        let mut workload = Workload::new(machine, seed);
        for _ in 0..STEPS_PER_SEED {
            workload.step();
        }
        let (engine, model) =
            (engine_contents(&workload.engine).unwrap(), model_contents(&workload.model));
        assert!(engine == model, "{}", difference(&engine, &model));
        workload.engine.close().unwrap();
        let report = Engine::check_on(Arc::new(workload.machine.disk.clone())).unwrap();
        assert_eq!(report.problems, Vec::<String>::new());
        fruitful_scans += workload.fruitful_scans;
        fruitful_lookups += workload.fruitful_lookups;
    }
    println!(
        "{steps} steps agree; {fruitful_scans} filtered scans and {fruitful_lookups} lookups found rows"
    );
    assert!(fruitful_scans > steps / 200 && fruitful_lookups > steps / 1000);
}

#[test]
fn with_inline_maintenance() {
    run(1, 12_000, false);
}

#[test]
fn with_background_maintenance() {
    run(1001, 4000, true);
}
