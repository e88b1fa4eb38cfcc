//! A flipped byte in any file gives the right answer or an error that names the file.
//!
//! `WIDEROW_FLIP_STRIDE=1` flips every byte rather than a sample.

use std::sync::Arc;

use fastrand::Rng;
use widerow_core::*;

use crate::contents::{Contents, engine_contents, model_contents};
use crate::disk::{Disk, Image};
use crate::harness::{Machine, setting};
use crate::workload::Workload;

/// Flips bytes in each file, and returns the names of those in which one was noticed.
fn flip_bytes(machine: &Machine, image: &Image, allowed: &[Contents]) -> Vec<String> {
    let stride = setting("WIDEROW_FLIP_STRIDE").unwrap_or(100) as usize;
    let rng = &mut Rng::with_seed(1);
    let (mut noticed, mut flips) = (Vec::new(), 0);
    for (name, bytes) in image.files() {
        // A log's preallocated zeros are all alike.
        let used =
            bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 64).min(bytes.len());
        for start in (0..used).step_by(stride) {
            let at = rng.usize(start..used.min(start + stride));
            let damaged = image.with_flipped_byte(name, at, rng.u8(1..));
            let machine = Machine { disk: Disk::from(damaged.clone()), ..machine.clone() };
            flips += 1;
            let error = match machine.open().and_then(|engine| engine_contents(&engine)) {
                Ok(contents) => {
                    assert!(allowed.contains(&contents), "a wrong answer from byte {at} of {name}");
                    continue;
                }
                Err(error) => error,
            };
            assert_eq!(error.kind(), ErrorKind::Corruption, "byte {at} of {name}: {error}");
            assert!(error.message().contains(name), "byte {at} of {name}: {error}");
            let problems = Engine::check_on(Arc::new(Disk::from(damaged))).unwrap().problems;
            assert!(problems.iter().any(|p| p.contains(name)), "byte {at} of {name}: {problems:?}");
            noticed.push(name.to_owned());
        }
    }
    println!(
        "{flips} flips, of which {} gave an error and the rest the right answer",
        noticed.len()
    );
    noticed
}

fn worked(seed: u64) -> Workload {
    let mut workload = Workload::new(Workload::machine(seed), seed);
    for _ in 0..150 {
        workload.change();
    }
    workload
}

#[test]
fn in_a_closed_store() {
    let workload = worked(3);
    workload.engine.close().unwrap();
    let machine = &workload.machine;
    let noticed = flip_bytes(machine, &machine.disk.image(), &[model_contents(&workload.model)]);
    assert!(
        ["MANIFEST", ".rows"].iter().all(|kind| noticed.iter().any(|name| name.ends_with(kind)))
    );
}

/// Nothing vouches for the log's last group, so damage there looks like a torn write.
#[test]
fn after_a_crash_only_the_last_write_may_be_lost() {
    let mut workload = worked(4);
    let mut allowed = Vec::new();
    let table = workload.model.tables.iter().find(|(_, t)| t.enabled && !t.schema.read_only);
    let (table, family) =
        table.map(|(name, t)| (name.clone(), t.schema.families[0].name.clone())).unwrap();
    for number in 0..10 {
        let mut mutations = Mutations::new();
        mutations
            .row(&[b'z', number], |row| row.put(&[&family[..], b":q"].concat(), b"v", None))
            .unwrap();
        workload.engine.mutate(&Call::default(), &table, &mutations).unwrap();
        let now = workload.model.now;
        workload.model.enabled(&table).unwrap().mutate(&mutations, now).unwrap();
        allowed.push(model_contents(&workload.model));
    }
    let noticed = flip_bytes(&workload.machine, &workload.machine.disk.image(), &allowed[8..]);
    assert!(noticed.iter().any(|name| name.ends_with(".log")));
}
