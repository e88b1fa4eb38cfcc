//! Connections to one folder within one process. tests/sharing has those between processes.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::{fs, thread};

use super::*;

#[test]
fn a_second_open_shares_the_engine_by_any_path() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, link) = (scratch.path().join("data"), scratch.path().join("link"));
    let first = widerow::connect(&folder).unwrap();
    let table = filled(&first, 5);
    std::os::unix::fs::symlink(&folder, &link).unwrap();
    // Without the socket, only the engine itself can serve the second connection.
    fs::remove_file(folder.join("SOCKET")).unwrap();
    let second = widerow::connect(&link).unwrap().table("t").unwrap();
    let (mut closed_scan, open_scan) =
        (table.scan(paged(1)).unwrap(), second.scan(paged(1)).unwrap());

    first.close().unwrap();
    assert_eq!(kind(table.get(key(0))), ErrorKind::Closed);
    assert_eq!(kind(closed_scan.next_row()), ErrorKind::Closed);
    assert_eq!(keys(open_scan).len(), 5);
    second.put("a", [("f:a", "1")]).unwrap();
}

#[test]
fn a_writer_may_join_a_reader() {
    let folder = tempfile::tempdir().unwrap();
    filled(&widerow::connect(folder.path()).unwrap(), 0);
    let reader = Options { read_only: true, ..Options::default() }.connect(folder.path()).unwrap();
    widerow::connect(folder.path()).unwrap().table("t").unwrap().increment("a", "f:n", 2).unwrap();
    let table = reader.table("t").unwrap();
    assert_eq!(table.counter("a", "f:n"), Ok(2));
    assert_eq!(kind(table.increment("a", "f:n", 1)), ErrorKind::ReadOnly);
}

#[test]
fn threads_that_create_open_and_close_one_folder_lose_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("data");
    let add = || {
        let db = widerow::connect(&folder).unwrap();
        let table = db.create_table("t", TableSpec::new().family("f", &[]).exist_ok()).unwrap();
        table.increment("a", "f:n", 1).unwrap()
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| [(); 15].map(|()| add())))));
    assert_eq!(add(), 61);
}

#[test]
fn closing_under_running_writers_loses_no_acknowledged_write() {
    let folder = tempfile::tempdir().unwrap();
    let table = filled(&widerow::connect(folder.path()).unwrap(), 0);
    let acknowledged = AtomicI64::new(0);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                loop {
                    match table.increment("a", "f:n", 1) {
                        Ok(_) => acknowledged.fetch_add(1, SeqCst),
                        Err(error) => break assert_eq!(error.kind(), ErrorKind::Closed),
                    };
                }
            });
        }
        wait_until(|| acknowledged.load(SeqCst) > 20);
        table.connection().close().unwrap();
    });
    let reopened = widerow::connect(folder.path()).unwrap().table("t").unwrap();
    assert_eq!(reopened.counter("a", "f:n"), Ok(acknowledged.into_inner()));
}

#[test]
fn a_takeover_keeps_submitted_writes_in_order() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("data");
    filled(&widerow::connect(&folder).unwrap(), 0);
    // A bare engine with a host of its own stands for another process.
    let engine = Arc::new(widerow::Engine::open(&folder, Default::default()).unwrap());
    let host = widerow_thrift::Host::new(engine.clone());
    let listener = std::os::unix::net::UnixListener::bind(folder.join("SOCKET")).unwrap();
    let accepting = thread::spawn({
        let host = host.clone();
        move || {
            let socket = std::os::fd::OwnedFd::from(listener.accept()?.0).into();
            host.serve(widerow_thrift::fork::Uninherited::open(|| Ok(socket))?)
        }
    });
    let table = widerow::connect(&folder).unwrap().table("t").unwrap();
    accepting.join().unwrap().unwrap();

    let (sender, outcomes) = mpsc::channel();
    for number in 0..1500 {
        submit_append(&table, number, &sender);
        if number == 100 {
            host.drain();
            engine.close().unwrap();
        } else if number % 50 == 0 {
            thread::sleep(Duration::from_millis(5));
        }
    }
    assert!(outcomes.iter().take(1500).all(|outcome| outcome.is_ok()));
    assert_appended_in_order(&table, 1500);
    assert_eq!(
        fs::read_to_string(folder.join("OWNER")).unwrap().trim(),
        std::process::id().to_string()
    );
}

#[test]
fn only_those_who_may_write_to_the_store_may_use_its_socket() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("SOCKET");
    widerow::connect(folder.path()).unwrap().close().unwrap();
    for (folder_mode, file_mode, socket_mode) in
        [(0o755, 0o666, 0o600), (0o777, 0o644, 0o600), (0o775, 0o664, 0o660), (0o777, 0o666, 0o666)]
    {
        assert!(!socket.exists());
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(folder_mode)).unwrap();
        fs::set_permissions(folder.path().join("LOCK"), fs::Permissions::from_mode(file_mode))
            .unwrap();
        let _db = widerow::connect(folder.path()).unwrap();
        assert_eq!(fs::metadata(&socket).unwrap().permissions().mode() & 0o777, socket_mode);
    }
}
