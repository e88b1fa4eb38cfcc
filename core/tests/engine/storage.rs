use crate::support::*;

#[test]
fn regions_split_by_size_and_keep_every_row() {
    let options = EngineOptions { region_size: 256 << 10, ..inline(128 << 10) };
    let db = Db::memory(options).with_table([family("f", &[])]);
    let open_scan = db.engine.scan(&db.call, &t(), Scan::default()).unwrap();
    (0..2000).for_each(|n| db.put(&key(n * 7919 % 2000), "f:q", &noise(n, 1000)));
    db.admin().compact(t(), false).unwrap();
    let regions = db.regions();
    assert!((7..=20).contains(&regions.len()), "{} regions", regions.len());
    assert!(
        regions.iter().all(|region| (64 << 10..=256 << 10).contains(&region.file_bytes)),
        "{regions:?}"
    );
    assert_eq!(db.count(), 2000);
    assert_eq!(db.drain(open_scan).len(), 0);
}

#[test]
fn a_region_that_is_one_huge_row_does_not_split() {
    let db = Db::memory(EngineOptions { region_size: 64 << 10, ..inline(64 << 10) })
        .with_table([family("f", &[])]);
    (0..500).for_each(|n| db.put(b"wide", &format!("f:{n}"), &noise(n, 1000)));
    assert_eq!(db.regions().len(), 1);
    assert_eq!(db.get(b"wide", &Query::default()).unwrap().get(0).unwrap().len(), 500);
}

#[test]
fn splits_merges_snapshots_and_clones_copy_no_data() {
    let folder = tempfile::tempdir().unwrap();
    let db = Db::open(folder.path(), inline(64 << 20)).with_table([family("f", &[])]);
    db.load(0..1000, 500);
    db.flush();
    let before = files(folder.path(), "rows");
    db.admin().split(t(), None).unwrap();
    let middle = db.regions()[1].range.start.clone();
    assert!((key(450)..key(550)).contains(&middle), "{}", Escaped(&middle));
    db.admin().take_snapshot(t(), "s".into()).unwrap();
    db.admin().clone_snapshot("s".into(), TableName::new("copy").unwrap()).unwrap();
    db.admin().merge(t(), middle).unwrap();
    assert_eq!(files(folder.path(), "rows"), before);
    assert_eq!(db.count(), 1000);
}

#[test]
fn a_dropped_table_frees_its_disk_once_no_scan_or_snapshot_needs_it() {
    let folder = tempfile::tempdir().unwrap();
    let db = Db::open(folder.path(), inline(256 << 10)).with_table([family("f", &[])]);
    db.load(0..1000, 500);
    db.admin().take_snapshot(t(), "s".into()).unwrap();
    db.load(1000..1100, 500);
    let scan = db.engine.scan(&db.call, &t(), Scan::default()).unwrap();
    db.admin().disable_table(t()).unwrap();
    db.admin().delete_table(t()).unwrap();
    assert_eq!(db.drain(scan).len(), 1100);
    assert!(bytes_in(folder.path(), "rows") > 500_000);
    db.admin().delete_snapshot("s".into()).unwrap();
    assert_eq!(bytes_in(folder.path(), "rows") + bytes_in(folder.path(), "log"), 0);
    assert_eq!(db.stats().memstore_bytes, 0);
}

#[test]
fn deleted_rows_give_their_space_back_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let db = Db::open(folder.path(), EngineOptions::default()).with_table([family("f", &[])]);
    db.load(0..2000, 500);
    db.flush();
    (0..1900).for_each(|row| db.delete(&key(row)));
    db.flush();
    eventually("the space is back", || bytes_in(folder.path(), "rows") < 100_000);
    assert_eq!(db.count(), 100);
}

#[test]
fn an_expired_file_goes_without_a_rewrite() {
    let (folder, clock) = (tempfile::tempdir().unwrap(), TestClock::at(1_000_000));
    let db =
        Db::open(folder.path(), EngineOptions { clock: clock.clone(), ..EngineOptions::default() });
    let db = db.with_table([family("f", &[("ttl", "60")])]);
    db.load(0..100, 100);
    db.flush();
    clock.advance(50_000);
    db.load(100..150, 100);
    db.flush();
    clock.advance(20_000);
    eventually("the older file is gone", || files(folder.path(), "rows").len() == 1);
    assert_eq!((db.count(), db.stats().compacted_bytes), (50, 0));
}

#[test]
fn reading_the_head_of_a_queue_clears_the_dead_rows_before_it() {
    let db = Db::memory(EngineOptions::default()).with_table([family("f", &[])]);
    db.load(0..20_001, 10);
    (0..20_000).for_each(|row| db.delete(&key(row)));
    let head = || db.scan(Scan { limit: Some(1), ..Scan::default() });
    eventually("the head is the first row looked at", || {
        let before = db.regions()[0].reads;
        assert_eq!(head().get(0).unwrap().key(), key(20_000));
        db.regions()[0].reads - before == 1
    });
}

#[test]
fn a_cold_family_does_not_hold_the_log() {
    let folder = tempfile::tempdir().unwrap();
    let db = Db::open(folder.path(), inline(64 << 10))
        .with_table([family("f", &[]), family("cold", &[])]);
    db.admin().split(t(), Some(b"b".to_vec())).unwrap();
    db.put(b"a", "cold:q", b"once");
    for round in 0..20 {
        db.load(round * 100..(round + 1) * 100, 1000);
        assert!(bytes_in(folder.path(), "log") < 200 << 10);
    }
    let killed = copy_of(folder.path());
    assert_eq!(Db::open(killed.path(), inline(64 << 10)).value(b"a", "cold:q").unwrap(), b"once");
}

#[test]
fn memory_stays_within_the_budget_though_scans_hold_old_memstores() {
    const BUDGET: usize = 256 << 10;
    let options =
        EngineOptions { memstore_size: BUDGET, cache_size: 64 << 10, ..EngineOptions::default() };
    let db = Db::memory(options).with_table([family("f", &[])]);
    (1..40).for_each(|region| db.admin().split(t(), Some(key(region * 100))).unwrap());
    let mut scans = Vec::new();
    for n in 0..4000 {
        db.put(&key(n * 7919 % 4000), "f:q", &noise(n, 1000));
        scans.extend(
            (n % 500 == 0)
                .then(|| (n + 1, db.engine.scan(&db.call, &t(), Scan::default()).unwrap())),
        );
        // One write may start just under the budget, and take a new chunk.
        assert!(db.stats().memstore_bytes as usize <= BUDGET + (100 << 10));
    }
    scans.into_iter().for_each(|(rows, scan)| assert_eq!(db.drain(scan).len(), rows));
    db.admin().compact(t(), true).unwrap();
    assert_eq!(db.scan(Scan::default()).len(), 4000);
    assert!((1..=64 << 10).contains(&db.stats().cache_bytes));
    db.put(b"larger than the budget", "f:q", &noise(0, 4 * BUDGET));
    assert_eq!(db.count(), 4001);
}

#[test]
fn a_slice_of_a_wide_row_reads_a_few_blocks() {
    let db = Db::memory(inline(64 << 20)).with_table([family("f", &[("block_size", "1024")])]);
    let column = |n: usize| format!("f:{n:06}");
    db.write(b"wide", |row| {
        (0..50_000).try_for_each(|n| row.put(column(n).as_bytes(), b"value", None))
    })
    .unwrap();
    db.put(b"zebra", "f:q", b"v");
    db.flush();
    let slice = Query {
        column_after: Some(Column::parse(column(31_000))),
        column_limit: Some(10),
        ..Query::default()
    };
    let blocks = db.blocks_for(|| {
        let rows = db.get(b"wide", &slice).unwrap();
        let names: Vec<_> =
            rows.get(0).unwrap().cells().map(|cell| cell.column().to_vec()).collect();
        assert_eq!(names, (31_001..31_011).map(|n| column(n).into_bytes()).collect::<Vec<_>>());
    });
    assert!(blocks <= 3, "{blocks}");
    assert!(db.blocks_for(|| assert_eq!(db.count(), 2)) <= 3);
}

#[test]
fn bloom_filters_spare_reads_of_absent_rows_and_columns() {
    for (bloom, for_rows, for_columns) in
        [("NONE", 900..1001, 900..1001), ("ROW", 0..50, 900..1001), ("ROWCOL", 0..50, 0..80)]
    {
        let db = Db::memory(inline(64 << 20)).with_table([family("f", &[("bloom", bloom)])]);
        (0..1000).for_each(|row| db.put(&key(2 * row), "f:q", b"v"));
        db.flush();
        let blocks = |odd: usize, column| {
            db.blocks_for(|| {
                (0..1000).for_each(|row| assert_eq!(db.value(&key(2 * row + odd), column), None))
            })
        };
        assert!(for_rows.contains(&blocks(1, "f:q")), "{bloom}");
        assert!(for_columns.contains(&blocks(0, "f:absent")), "{bloom}");
    }
}

#[test]
fn each_codec_stores_less_than_the_one_before() {
    let sizes = ["NONE", "LZ4", "ZSTD"].map(|codec| {
        let db = Db::memory(inline(64 << 20)).with_table([family("f", &[("compression", codec)])]);
        let text =
            |row: usize| format!("the reading of sensor {row} was {} degrees", row * 37 % 101);
        (0..2000).for_each(|row| db.put(&key(row), "f:q", text(row).as_bytes()));
        db.flush();
        assert_eq!(db.value(&key(1234), "f:q").unwrap(), text(1234).as_bytes());
        db.regions()[0].file_bytes
    });
    assert!(sizes[0] > sizes[1] && sizes[1] > sizes[2], "{sizes:?}");
}

#[test]
fn an_in_memory_family_outlasts_a_scan_of_another() {
    let misses = ["true", "false"].map(|in_memory| {
        let db = Db::memory(EngineOptions { cache_size: 256 << 10, ..inline(64 << 20) });
        let db = db.with_table([family("f", &[]), family("hot", &[("in_memory", in_memory)])]);
        db.load(0..1000, 1000);
        db.put(b"k", "hot:q", b"v");
        db.flush();
        db.value(b"k", "hot:q");
        db.scan(Scan {
            query: Query { columns: vec![Column::parse("f")], ..Query::default() },
            ..Scan::default()
        });
        let before = db.stats().blocks_read;
        db.value(b"k", "hot:q");
        db.stats().blocks_read - before
    });
    assert_eq!(misses, [0, 1]);
}

#[test]
fn a_clock_far_ahead_of_the_system_stops_stamping_until_it_is_reset() {
    let (folder, clock) = (tempfile::tempdir().unwrap(), TestClock::at(100_000_000));
    let open =
        || Db::open(folder.path(), EngineOptions { clock: clock.clone(), ..inline(1 << 20) });
    open().with_table([family("f", &[])]).put(b"a", "f:q", b"v");
    let stamp = |db: &Db, key: &[u8]| {
        db.write(key, |row| row.put(b"f:q", b"v", None))?;
        db.get(key, &Query::default())
            .map(|rows| rows.get(0).unwrap().cell("f:q").unwrap().timestamp())
    };
    clock.advance(-1000);
    assert_eq!(stamp(&open(), b"b"), Ok(100_000_000));
    clock.advance(-7_200_000);
    let db = open();
    let error = stamp(&db, b"c").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ClockSkew);
    assert!(
        ["100000000", "92799000", "reset-clock"].iter().all(|part| error.message().contains(part)),
        "{error}"
    );
    db.write(b"d", |row| row.put(b"f:q", b"v", Some(5))).unwrap();
    db.admin().reset_clock().unwrap();
    drop(db);
    assert_eq!(stamp(&open(), b"c"), Ok(92_799_000));
}
