//! The client against a widerow server, on a network that fails.

use std::net::TcpListener;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use widerow::{Cancel, Durability, Filter, Query};

use super::relay::Relay;
use super::spy::Spy;
use super::*;

const SHORT: Duration = Duration::from_millis(400);

fn spied(timeout: Duration) -> (Arc<Spy>, Server, Table) {
    let spy = Spy::new();
    filled(&spy.db, 3);
    let server = serve(spy.clone());
    let table = connect(server.local_addr(), timeout).unwrap().table("t").unwrap();
    (spy, server, table)
}

#[test]
fn errors_arrive_as_the_store_raised_them() {
    let (spy, _server, table) = spied(PATIENCE);
    let errors = |db: &Connection| {
        let table = db.table("t").unwrap();
        [
            db.table("missing").unwrap().get("a").unwrap_err(),
            table.put("a", [("g:a", "1")]).unwrap_err(),
            table.increment(key(0), "f:a", 1).unwrap_err(),
            db.delete_table("t", false).unwrap_err(),
        ]
    };
    assert_eq!(errors(table.connection()), errors(&spy.db));
}

#[test]
fn each_write_carries_its_connections_durability() {
    let (spy, _server, table) = spied(PATIENCE);
    let (sender, _outcomes) = mpsc::channel();
    for table in [table.with_durability(Durability::Process), table] {
        submit_append(&table, 0, &sender);
        table.put("a", [("f:a", "1")]).unwrap();
    }
    let expected = [Durability::Process, Durability::Process, Durability::Disk, Durability::Disk];
    assert_eq!(*spy.durabilities.lock().unwrap(), expected);
}

#[test]
fn cancelling_a_call_stops_the_servers_work() {
    let (spy, _server, table) = spied(PATIENCE);
    spy.hold.store(true, SeqCst);
    let spied = spy.clone();
    let once_held = table.with_cancel(Cancel::polling(move || spied.held.load(SeqCst) > 0));
    assert_eq!(kind(once_held.count(ScanOptions::default())), ErrorKind::Cancelled);
    wait_until(|| spy.held.load(SeqCst) == 0);
    spy.hold.store(false, SeqCst);
    assert_eq!(table.count(ScanOptions::default()), Ok(3));
}

#[test]
fn a_cancelled_write_is_not_applied_later() {
    let (spy, _server, table) = spied(PATIENCE);
    spy.hold.store(true, SeqCst);
    let cancel = Cancel::default();
    let cancellable = table.with_cancel(cancel.clone());
    let writer = thread::spawn(move || cancellable.put("new", [("f:a", "1")]));
    wait_until(|| spy.held.load(SeqCst) == 1);
    cancel.cancel();
    // On a busy machine the server's word that it wrote nothing may come too late.
    assert!(matches!(
        kind(writer.join().unwrap()),
        ErrorKind::Cancelled | ErrorKind::OutcomeUnknown
    ));
    wait_until(|| spy.held.load(SeqCst) == 0);
    assert!(table.get("new").unwrap().is_none());
}

#[test]
fn a_slow_call_outlasts_the_time_out_while_the_server_answers() {
    let (spy, _server, table) = spied(SHORT * 2);
    spy.hold.store(true, SeqCst);
    let counter = thread::spawn(move || table.count(ScanOptions::default()));
    thread::sleep(SHORT * 4);
    spy.hold.store(false, SeqCst);
    assert_eq!(counter.join().unwrap(), Ok(3));
}

#[test]
fn a_silent_or_absent_server_is_named() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let error = connect(address, SHORT).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(error.message().contains(&format!("{address} has not answered")), "{error}");

    let (_spy, server, table) = spied(SHORT);
    server.stop();
    let error = table.put("a", [("f:a", "1")]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(error.message().contains(&server.local_addr().to_string()), "{error}");
}

#[test]
fn a_lost_reply_repeats_a_read_and_never_a_write() {
    let db = memory();
    let server = serve(db.store().clone());
    let (relay, lose) = Relay::lossy(server.local_addr());
    let table = filled(&connect(relay.address, PATIENCE).unwrap(), 0);

    lose.store(true, SeqCst);
    assert_eq!(kind(table.increment("a", "f:n", 1)), ErrorKind::OutcomeUnknown);
    assert_eq!(table.counter("a", "f:n"), Ok(1));
    lose.store(true, SeqCst);
    assert_eq!(table.counter("a", "f:n"), Ok(1));

    let (sender, outcomes) = mpsc::channel();
    lose.store(true, SeqCst);
    submit_append(&table, 0, &sender);
    assert_eq!(kind(outcomes.recv().unwrap()), ErrorKind::OutcomeUnknown);
    assert_appended_in_order(&table, 1);
}

#[test]
fn a_served_scan_keeps_its_view() {
    let db = memory();
    let server = serve(db.store().clone());
    let table = filled(&connect(server.local_addr(), PATIENCE).unwrap(), 10);
    let scanners = [paged(2), ScanOptions { limit: Some(50), ..paged(3) }]
        .map(|scan| table.scan(scan).unwrap());
    table.delete(key(7)).unwrap();
    table.put("later", [("f:a", "1")]).unwrap();
    for scanner in scanners {
        assert_eq!(keys(scanner), (0..10).map(key).collect::<Vec<_>>());
    }
}

#[test]
fn a_scan_resumes_after_lost_pages_and_on_another_server() {
    let db = memory();
    let local = filled(&db, 60);
    let filtered = |text| Query { filter: Some(Filter::parse(text).unwrap()), ..Query::default() };
    for scan in [
        paged(4),
        ScanOptions { reverse: true, limit: Some(2000), ..paged(4) },
        ScanOptions { limit: Some(33), query: filtered("KeyOnlyFilter()"), ..paged(4) },
        ScanOptions { query: filtered("PageFilter(41)"), ..paged(4) },
    ] {
        let mut server = serve(db.store().clone());
        let (relay, lose) = Relay::lossy(server.local_addr());
        let remote = connect(relay.address, PATIENCE).unwrap().table("t").unwrap();
        let rows = remote.scan(scan.clone()).unwrap().enumerate().map(|(index, row)| {
            lose.store(index % 8 == 3, SeqCst);
            if index == 21 {
                server = serve(db.store().clone());
                relay.point_at(server.local_addr());
            }
            format!("{:?}", row.unwrap())
        });
        let expected = local.scan(scan).unwrap().map(|row| format!("{:?}", row.unwrap()));
        assert_eq!(rows.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    }
}

#[test]
fn the_remainder_of_a_short_scan_is_exact() {
    let db = memory();
    let server = serve(db.store().clone());
    let table = filled(&connect(server.local_addr(), PATIENCE).unwrap(), 10);
    let (store, call) = (table.connection().store(), table.connection().call());
    let scan = widerow::Scan { limit: Some(7), ..Default::default() };
    let (mut stream, mut rows) =
        (store.scan(call, table.name(), scan).unwrap(), widerow::RowBatch::new());
    assert_eq!(stream.next_page(call, 3, &mut rows), Ok(true));
    let mut rest = store.scan(call, table.name(), stream.remainder().unwrap()).unwrap();
    while rest.next_page(call, 100, &mut rows).unwrap() {}
    assert!(rows.iter().map(|row| row.key().to_vec()).eq((0..7).map(|row| key(row).into_bytes())));
}

#[test]
fn a_write_after_a_restart_does_not_use_a_dead_connection() {
    let db = memory();
    let server = serve(db.store().clone());
    let table = filled(&connect(server.local_addr(), PATIENCE).unwrap(), 0);
    server.stop();
    let writer = thread::spawn(move || table.increment("a", "f:n", 1));
    thread::sleep(Duration::from_millis(50));
    let options =
        ServerOptions { address: server.local_addr().to_string(), ..ServerOptions::default() };
    let _server = Server::start(db.store().clone(), options).unwrap();
    assert_eq!(writer.join().unwrap(), Ok(1));
}

#[test]
fn submitted_writes_are_in_flight_together_and_keep_their_order() {
    let (spy, _server, table) = spied(PATIENCE);
    let (sender, outcomes) = mpsc::channel();
    let in_flight = || spy.unanswered.lock().unwrap().as_ref().map_or(0, Vec::len);
    let answer = |next| {
        let unanswered = std::mem::replace(&mut *spy.unanswered.lock().unwrap(), next);
        unanswered.into_iter().flatten().for_each(|done| done());
    };
    answer(Some(Vec::new()));
    submit_append(&table, 0, &sender);
    wait_until(|| in_flight() == 1);
    (1..200).for_each(|number| submit_append(&table, number, &sender));
    answer(Some(Vec::new()));
    wait_until(|| in_flight() == 199);
    answer(None);
    assert!(outcomes.iter().take(200).all(|outcome| outcome.is_ok()));
    assert_appended_in_order(&table, 200);
}

#[test]
fn close_sends_what_was_submitted_and_ends_everything_else() {
    let (spy, _server, table) = spied(PATIENCE);
    let mut scanner = table.scan(paged(1)).unwrap();
    let (sender, outcomes) = mpsc::channel();
    (0..100).for_each(|number| submit_append(&table, number, &sender));
    table.connection().close().unwrap();
    assert_eq!(outcomes.try_iter().filter(Result::is_ok).count(), 100);
    assert_appended_in_order(&spy.db.table("t").unwrap(), 100);

    submit_append(&table, 0, &sender);
    assert_eq!(kind(outcomes.recv().unwrap()), ErrorKind::Closed);
    assert_eq!(kind(table.get("a")), ErrorKind::Closed);
    assert_eq!(kind(scanner.next_row()), ErrorKind::Closed);
}
