use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use crate::support::*;

fn back_up(db: &Db, folder: &Path) -> Result<BackupReport> {
    backup(&db.engine, &db.call, folder, &mut |_, _| {})
}

fn rows_in(folder: &Path) -> Vec<Vec<u8>> {
    assert_eq!(Engine::check(folder).unwrap().problems, Vec::<String>::new());
    Db::open(folder, EngineOptions::default())
        .scan(Scan::default())
        .iter()
        .map(|row| row.key().to_vec())
        .collect()
}

#[test]
fn a_backup_under_heavy_writes_holds_all_that_came_before_it() {
    let options = EngineOptions {
        memstore_size: 128 << 10,
        region_size: 256 << 10,
        ..EngineOptions::default()
    };
    let db = Db::memory(options).with_table([family("f", &[])]);
    let (written, writing) = (AtomicUsize::new(0), AtomicBool::new(true));
    let copy = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for row in (0..20_000).take_while(|_| writing.load(SeqCst)) {
                db.load(row..row + 1, 500);
                written.store(row + 1, SeqCst);
            }
        });
        for round in 1..=4 {
            eventually("more writes", || written.load(SeqCst) >= 400 * round);
            let before = written.load(SeqCst);
            back_up(&db, copy.path()).unwrap();
            let rows = rows_in(copy.path());
            assert!(rows.len() >= before);
            assert_eq!(rows, (0..rows.len()).map(key).collect::<Vec<_>>());
        }
        writing.store(false, SeqCst);
    });
}

#[test]
fn a_repeat_copies_only_new_files_and_removes_old_ones() {
    let db = Db::memory(inline(64 << 20)).with_table([family("f", &[])]);
    let copy = tempfile::tempdir().unwrap();
    let counts = || {
        back_up(&db, copy.path()).map(|report| (report.copied_files, report.kept_files)).unwrap()
    };
    db.load(0..100, 100);
    assert_eq!([counts(), counts()], [(1, 0), (0, 1)]);
    db.load(100..110, 100);
    assert_eq!(counts(), (1, 1));
    db.admin().compact(t(), true).unwrap();
    assert_eq!(counts(), (1, 0));
    assert_eq!((files(copy.path(), "rows").len(), rows_in(copy.path()).len()), (1, 110));
}

#[test]
fn a_backup_never_overwrites_other_data() {
    let [first, second] =
        [0, 1].map(|_| Db::memory(inline(1 << 20)).with_table([family("f", &[])]));
    let copy = tempfile::tempdir().unwrap();
    back_up(&first, copy.path()).unwrap();
    assert!(back_up(&second, copy.path()).unwrap_err().message().contains("another store"));
    Db::open(copy.path(), EngineOptions::default()).put(b"new", "f:q", b"v");
    assert!(back_up(&first, copy.path()).unwrap_err().message().contains("has been changed"));
    assert_eq!(rows_in(copy.path()), [b"new"]);
}

#[test]
fn a_backup_of_a_damaged_store_fails_and_does_not_pass_for_a_store() {
    let (folder, copy) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let db = Db::open(folder.path(), inline(1 << 20)).with_table([family("f", &[])]);
    db.load(0..100, 100);
    db.flush();
    flip(&files(folder.path(), "rows")[0], 50);
    assert_eq!(back_up(&db, copy.path()).unwrap_err().kind(), ErrorKind::Corruption);
    assert!(
        Engine::open(copy.path(), EngineOptions::default())
            .err()
            .unwrap()
            .message()
            .contains("never finished")
    );
}

/// Rows 0 to 999 in one store file, and 1000 to 1009 in a synced log.
fn killed_store() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut db = Db::open(folder.path(), inline(64 << 20))
        .with_table([family("f", &[("block_size", "1024")])]);
    db.load(0..1000, 100);
    db.flush();
    db.call.durability = Durability::Disk;
    db.load(1000..1010, 100);
    copy_of(folder.path())
}

/// The rows that are missing after a salvage, and what it said was lost.
fn salvaged(folder: &Path) -> (Vec<usize>, Vec<String>) {
    let contents = || {
        ["rows", "log"].map(|kind| {
            files(folder, kind).iter().map(|p| std::fs::read(p).unwrap()).collect::<Vec<_>>()
        })
    };
    let (before, new) = (contents(), tempfile::tempdir().unwrap());
    let report = salvage(folder, new.path()).unwrap();
    assert!(contents() == before, "the original changed");
    let rows = rows_in(new.path());
    ((0..1010).filter(|&row| rows.binary_search(&key(row)).is_err()).collect(), report.losses)
}

#[test]
fn salvage_loses_only_the_rows_of_a_bad_block_and_names_them() {
    let folder = killed_store();
    assert_eq!(salvaged(folder.path()), (vec![], vec![]));
    flip(&files(folder.path(), "rows")[0], 50_000);
    let (lost, losses) = salvaged(folder.path());
    assert!((1..=8).contains(&lost.len()), "{lost:?}");
    let between = format!(
        "after \"{}\" before \"{}\"",
        Escaped(&key(lost[0] - 1)),
        Escaped(&key(lost[lost.len() - 1] + 1))
    );
    assert!(losses.len() == 1 && losses[0].contains(&between), "{losses:?}");
}

#[test]
fn salvage_gets_past_a_bad_index_log_record_or_manifest() {
    let folder = killed_store();
    let file = &files(folder.path(), "rows")[0];
    flip(file, file.metadata().unwrap().len() as usize - 30);
    flip(&files(folder.path(), "log")[0], 100);
    let (lost, losses) = salvaged(folder.path());
    assert!(
        lost == [1000] && losses.len() == 1 && losses[0].contains(".log"),
        "{lost:?} {losses:?}"
    );

    let folder = killed_store();
    flip(&folder.path().join("MANIFEST"), 40);
    let (lost, losses) = salvaged(folder.path());
    assert_eq!(lost, (1000..1010).collect::<Vec<_>>());
    assert!(losses[0].contains("MANIFEST"), "{losses:?}");
}
