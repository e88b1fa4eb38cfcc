//! A crash after every I/O step of random work, and after every step of the recovery that follows.
//!
//! The disk records its state after each step, so one run yields every crash point.
//! `WIDEROW_CRASH_RUNS` sets the number of runs, and `WIDEROW_SEED` the first one's seed.
//! `WIDEROW_RECOVERY_STRIDE=1` crashes every recovery rather than a sample of them.

use std::sync::Arc;

use fastrand::Rng;
use widerow_core::Engine;

use crate::contents::{Contents, engine_contents, model_contents};
use crate::disk::{Disk, Image};
use crate::harness::{Machine, difference, setting};
use crate::reference::Model;
use crate::workload::{Change, Workload};

const CHANGES_PER_RUN: u32 = 80;

struct Crashes {
    machine: Machine,
    rng: Rng,
    /// The model after each atomic change, from the last that was promised to be durable.
    states: Vec<Model>,
    count: u64,
}

/// Opens the image and checks it. Returns what it holds, and its state after each step of recovery.
pub fn recover(machine: &Machine, image: Image) -> Result<(Contents, Vec<Image>), String> {
    let machine = Machine { disk: Disk::from(image), ..machine.clone() };
    machine.disk.take_history();
    let engine = machine.open().map_err(|error| format!("opening: {error}"))?;
    let steps = machine.disk.take_history();
    let report = Engine::check_on(Arc::new(Disk::from(machine.disk.image())));
    match report.map_err(|error| format!("checking: {error}"))?.problems.first() {
        Some(problem) => Err(format!("check found: {problem}")),
        None => Ok((engine_contents(&engine).map_err(|error| format!("reading: {error}"))?, steps)),
    }
}

impl Crashes {
    fn power_cut(&mut self, image: &Image) -> Image {
        let chance = [0.0, 0.5, 0.5, 0.9][self.rng.usize(..4)];
        image.after_power_cut(&mut self.rng, chance)
    }

    /// Fails unless the image recovers to a state from `first` on, and returns the latest such.
    fn expect(&mut self, image: Image, first: usize) -> Result<(usize, Vec<Image>), String> {
        self.count += 1;
        let (contents, steps) = recover(&self.machine, image)?;
        let matches = |&index: &usize| model_contents(&self.states[index]) == contents;
        match (first..self.states.len()).find(matches) {
            Some(index) => Ok((index, steps)),
            None => Err(format!(
                "recovered no prefix that holds every acknowledged write\n{}",
                difference(&contents, &model_contents(&self.states[first]))
            )),
        }
    }

    /// `acknowledged` is the last state whose write had returned, at either durability.
    fn crash(&mut self, image: &Image, acknowledged: usize) -> Result<(), String> {
        let cut = self.power_cut(image);
        let (_, after_cut) = self.expect(cut, 0).map_err(|error| format!("power cut: {error}"))?;
        let (served, after_kill) =
            self.expect(image.clone(), acknowledged).map_err(|error| format!("kill: {error}"))?;
        if let Some(recovered) = after_kill.last() {
            // What recovery found only in the page cache must be durable before it is served.
            let cut = self.power_cut(recovered);
            self.expect(cut, served).map_err(|error| format!("after recovery: {error}"))?;
        }
        // Recoveries differ little from one crash to the next, so only some are crashed in turn.
        if self.rng.u64(..setting("WIDEROW_RECOVERY_STRIDE").unwrap_or(12)) == 0 {
            for step in after_cut.iter().chain(&after_kill) {
                let cut = self.power_cut(step);
                self.expect(cut, 0).map_err(|error| format!("during recovery: {error}"))?;
            }
        }
        Ok(())
    }
}

/// Returns the number of crashes survived.
fn run(seed: u64, ignored_syncs: Option<&'static str>) -> Result<u64, String> {
    let machine = Workload::machine(seed);
    ignored_syncs.inspect(|files| machine.disk.ignore_syncs(files));
    machine.disk.take_history();
    let mut workload = Workload::new(machine.clone(), seed);
    let states = vec![workload.model.clone()];
    let mut crashes = Crashes { machine, rng: Rng::with_seed(seed), states, count: 0 };
    for number in 1..=CHANGES_PER_RUN {
        let acknowledged = crashes.states.len() - 1;
        let change = workload.change();
        let now = workload.model.now;
        crashes.states.iter_mut().for_each(|state| state.set_time(now));
        let mut state = crashes.states[acknowledged].clone();
        let changed = workload.model != state;
        if changed && let Change::Write { table, mutations, .. } = &change {
            for row in mutations.iter() {
                state.enabled(table).unwrap().mutate_row(row, now).unwrap();
                crashes.states.push(state.clone());
            }
        }
        crashes.states.push(workload.model.clone());

        let place = |error| format!("WIDEROW_SEED={seed}, change {number}: {error}");
        for image in workload.machine.disk.take_history() {
            crashes.crash(&image, acknowledged).map_err(place)?;
        }
        if changed && change.is_durable() {
            crashes.states = vec![workload.model.clone()];
            let image = workload.machine.disk.image().after_power_cut(&mut crashes.rng, 0.0);
            crashes.expect(image, 0).map_err(place)?;
        }
    }
    Ok(crashes.count)
}

#[test]
fn every_crash_recovers_a_prefix_with_every_acknowledged_write() {
    let first = setting("WIDEROW_SEED").unwrap_or(1);
    let seeds = first..first + setting("WIDEROW_CRASH_RUNS").unwrap_or(1);
    let crashes: u64 = seeds.map(|seed| run(seed, None).unwrap_or_else(|e| panic!("{e}"))).sum();
    println!("survived {crashes} crashes");
    assert!(crashes > 500);
}

#[test]
fn a_missing_sync_of_any_kind_is_caught() {
    for files in [".log", ".rows", "MANIFEST.new", "/"] {
        let failure = (1..4).find_map(|seed| run(seed, Some(files)).err());
        let failure =
            failure.unwrap_or_else(|| panic!("nothing noticed that {files} is never synced"));
        println!("without syncs of {files}: {}", failure.lines().next().unwrap());
    }
}
