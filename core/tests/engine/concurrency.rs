use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;

use crate::support::*;

const THREADS: usize = 8;
const ROWS: usize = 16;

fn counter(db: &Db, row: usize, column: &str) -> i64 {
    db.value(&key(row), column).map_or(0, |value| i64::from_be_bytes(value.try_into().unwrap()))
}

fn busy_store(folder: &std::path::Path) -> Db {
    let options = EngineOptions {
        memstore_size: 64 << 10,
        region_size: 16 << 10,
        ..EngineOptions::default()
    };
    Db::open(folder, options).with_table([family("a", &[("block_size", "1024")]), family("b", &[])])
}

/// Runs `work` on each of eight threads while regions split, merge, flush and compact.
fn race_with_maintenance(db: &Db, work: impl Fn(usize, &mut fastrand::Rng) + Sync) {
    let working = AtomicBool::new(true);
    thread::scope(|scope| {
        let upkeep = scope.spawn(|| {
            let (mut rng, mut rounds) = (fastrand::Rng::with_seed(99), 0);
            while working.load(SeqCst) || rounds < 8 {
                match rounds % 4 {
                    0 | 1 => db.admin().split(t(), Some(key(rng.usize(..ROWS)))).unwrap(),
                    2 => db.admin().compact(t(), rng.bool()).unwrap(),
                    _ => db.admin().merge(t(), db.regions().pop().unwrap().range.start).unwrap(),
                }
                rounds += 1;
            }
        });
        let work = &work;
        let workers: Vec<_> = (0..THREADS)
            .map(|n| scope.spawn(move || work(n, &mut fastrand::Rng::with_seed(n as u64))))
            .collect();
        let results: Vec<_> = workers.into_iter().map(|worker| worker.join()).collect();
        working.store(false, SeqCst);
        upkeep.join().unwrap();
        results.into_iter().for_each(|result| result.unwrap());
    });
}

#[test]
fn counters_and_checked_puts_end_with_exact_totals() {
    const EACH: usize = 600;
    let folder = tempfile::tempdir().unwrap();
    let db = busy_store(folder.path());
    race_with_maintenance(&db, |_, rng| {
        for _ in 0..EACH {
            let row = rng.usize(..ROWS);
            let add = Op::Increment { family: &b"a"[..], qualifier: b"n", amount: 1, ttl: None };
            db.write(&key(row), |row| row.op(add)).unwrap();
            loop {
                let seen = db.value(&key(row), "b:n");
                let next =
                    seen.clone().map_or(0, |seen| i64::from_be_bytes(seen.try_into().unwrap())) + 1;
                let swap = db.write(&key(row), |row| {
                    row.check(Check::equals(Column::parse("b:n"), seen.as_deref()));
                    row.put(b"b:n", &next.to_be_bytes(), None)
                });
                if swap.unwrap().applied() {
                    break;
                }
            }
        }
    });
    let stats = db.stats();
    assert!(stats.splits > 0 && stats.compactions > 0 && stats.flushes > 0, "{stats:?}");
    let totals = |db: &Db| {
        ["a:n", "b:n"].map(|column| (0..ROWS).map(|row| counter(db, row, column)).sum::<i64>())
    };
    assert_eq!(totals(&db), [(THREADS * EACH) as i64; 2]);
    drop(db);
    assert_eq!(Engine::check(folder.path()).unwrap().problems, Vec::<String>::new());
    assert_eq!(
        totals(&Db::open(folder.path(), EngineOptions::default())),
        [(THREADS * EACH) as i64; 2]
    );
}

#[test]
fn readers_never_see_half_a_write_or_step_back() {
    let folder = tempfile::tempdir().unwrap();
    let db = busy_store(folder.path());
    let acknowledged = AtomicU64::new(0);
    let write_all = |generation: u64| {
        let mut batch = Mutations::new();
        for row in 0..ROWS {
            let value = generation.to_be_bytes();
            batch
                .row(&key(row), |row| {
                    row.put(b"a:g", &value, None).and(row.put(b"b:g", &value, None))
                })
                .unwrap();
        }
        db.engine.mutate(&db.call, &t(), &batch).unwrap();
        acknowledged.store(generation, SeqCst);
    };
    write_all(1);
    race_with_maintenance(&db, |thread, rng| {
        for generation in 2..300 {
            if thread == 0 {
                write_all(generation);
                continue;
            }
            let at_least = acknowledged.load(SeqCst) as i64;
            let (rows, cells) = match rng.bool() {
                true => (db.scan(Scan { reverse: rng.bool(), ..Scan::default() }), 2 * ROWS),
                false => (db.get(&key(rng.usize(..ROWS)), &Query::default()).unwrap(), 2),
            };
            let seen: Vec<_> = rows
                .iter()
                .flat_map(|row| row.cells())
                .map(|cell| cell.counter().unwrap())
                .collect();
            assert_eq!(seen, vec![seen[0]; cells]);
            assert!(seen[0] >= at_least);
        }
    });
}

#[test]
fn submitted_writes_all_complete_even_if_the_store_closes() {
    let folder = tempfile::tempdir().unwrap();
    let db = Db::open(folder.path(), EngineOptions::default()).with_table([family("f", &[])]);
    let (sender, outcomes) = std::sync::mpsc::channel();
    for row in 0..500 {
        let mut write = Mutations::new();
        write.row(&key(row), |row| row.put(b"f:q", b"v", None)).unwrap();
        let sender = sender.clone();
        db.engine.submit(
            &Call::default(),
            &t(),
            &write,
            Box::new(move |outcome| sender.send(outcome).unwrap()),
        );
    }
    db.engine.close().unwrap();
    assert_eq!(outcomes.try_iter().filter(Result::is_ok).count(), 500);
    assert_eq!(Db::open(folder.path(), EngineOptions::default()).count(), 500);
}

#[test]
fn closing_under_writers_loses_no_acknowledged_write() {
    let folder = tempfile::tempdir().unwrap();
    let db = busy_store(folder.path());
    let acknowledged = AtomicU64::new(0);
    let mut scan = db.engine.scan(&db.call, &t(), Scan::default()).unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let add =
                    Op::Increment { family: &b"a"[..], qualifier: b"n", amount: 1, ttl: None };
                let writes = std::iter::repeat_with(|| db.write(&key(0), |row| row.op(add)));
                let error = writes
                    .take(10_000_000)
                    .find_map(|write| write.map(|_| acknowledged.fetch_add(1, SeqCst)).err());
                assert_eq!(error.unwrap().kind(), ErrorKind::Closed);
            });
        }
        eventually("some writes", || acknowledged.load(SeqCst) > 2000);
        db.engine.close().unwrap();
    });
    assert_eq!(
        scan.next_page(&db.call, 1, &mut RowBatch::new()).unwrap_err().kind(),
        ErrorKind::Closed
    );
    let reopened = Db::open(folder.path(), EngineOptions::default());
    assert_eq!(counter(&reopened, 0, "a:n") as u64, acknowledged.load(SeqCst));
}
