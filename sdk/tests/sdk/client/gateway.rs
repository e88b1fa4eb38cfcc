//! The client's plain Thrift2 side, against our own server with its extra method hidden. The suite
//! in tests/oracle/live runs it against Apache HBase.

use widerow::{Check, Column, Filter, Query, RowRange};

use super::relay::Relay;
use super::*;

/// Whether it is framed, and the protocol's first byte.
type Format = (bool, u8);
const BINARY: u8 = 0x80;
const COMPACT: u8 = 0x82;

pub struct Gateway {
    pub relay: Relay,
    pub db: Connection,
    _server: Server,
}

impl Gateway {
    /// Like HBase's, it hangs up on any format but its own.
    fn with((framed, mark): Format, replies: fn(&mut [u8], usize) -> bool) -> Gateway {
        let db = memory();
        let server = serve(db.store().clone());
        let requests = move |bytes: &mut [u8], position| {
            let name = bytes.windows(7).take(16).position(|name| name == b"widerow");
            if let (Some(at), 0) = (name, position) {
                bytes[at] = b'x';
            }
            position > 0 || (bytes[0] == 0) == framed && bytes[if framed { 4 } else { 0 }] == mark
        };
        Gateway { relay: Relay::start(server.local_addr(), requests, replies), db, _server: server }
    }

    pub fn start() -> Gateway {
        Gateway::with((false, BINARY), |_, _| true)
    }

    pub fn connect(&self) -> Connection {
        connect(self.relay.address, PATIENCE).unwrap()
    }
}

#[test]
fn every_transport_and_protocol_is_found() {
    for format in [(false, BINARY), (true, BINARY), (false, COMPACT), (true, COMPACT)] {
        let gateway = Gateway::with(format, |_, _| true);
        let db = gateway.connect();
        assert!(db.is_hbase());
        let table = filled(&db, 30);
        assert_eq!(table.increment("n", "f:n", 5), Ok(5));
        assert_eq!(table.check_and_put("n", "f:a", None, [("f:a", "1")]), Ok(true));
        assert_eq!(table.count(ScanOptions::default()), Ok(31));
        assert_eq!(db.tables().unwrap(), [table.name().clone()]);
    }
}

#[test]
fn a_thrift1_gateway_is_named_with_the_way_out() {
    let gateway = Gateway::with((false, BINARY), |reply, _| {
        if let [.., 8, 0, 0, 0, 0, 0, service @ 2, 0] = reply {
            *service = 1;
        }
        true
    });
    let error = connect(gateway.relay.address, PATIENCE).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(
        error.message().contains("Thrift1 gateway")
            && error.message().contains("hbase thrift2 start")
    );
}

#[test]
fn a_port_that_is_not_thrift_is_named() {
    let gateway = Gateway::with((false, 0), |_, _| true);
    let error = connect(gateway.relay.address, PATIENCE).unwrap_err();
    assert!(error.message().contains("answers no Thrift call"), "{error}");
}

#[test]
fn what_hbase_cannot_do_is_refused_by_name_and_writes_nothing() {
    let gateway = Gateway::start();
    let table = filled(&gateway.connect(), 0);
    let refusal = |fill: &dyn Fn(&mut RowEdit<'_, '_>) -> Result<()>| {
        let mut batch = table.batch();
        batch.put("first", [("f:a", "1")]).unwrap();
        batch.mutate_row("second", fill).unwrap();
        batch.send().unwrap_err()
    };
    let by_filter = Check::filter(Filter::FirstKeyOnly);
    for (error, name) in [
        (refusal(&|row| row.delete("f").and(row.put("f:a", "1"))), "delete and put"),
        (refusal(&|row| row.increment("f:n", 1).and(row.put("f:a", "1"))), "atomic with other"),
        (refusal(&|row| row.increment("f:n", 1).and(row.increment("f:n", 1))), "repeated column"),
        (
            refusal(&|row| row.put("f:a", "1").map(|()| row.check(by_filter.clone()))),
            "check by filter",
        ),
        (table.flush().unwrap_err(), "flush"),
        (table.connection().snapshots().unwrap_err(), "snapshots"),
    ] {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains(name), "{error}");
    }
    assert_eq!(refusal(&|row| row.put("g:a", "1")).kind(), ErrorKind::FamilyNotFound);
    assert_eq!(table.count(ScanOptions::default()), Ok(0));
}

/// Paging, reversed bounds and column windows are the client's own work over Thrift2.
#[test]
fn random_reads_answer_as_the_engine_does() {
    let gateway = Gateway::start();
    let local =
        gateway.db.create_table("t", TableSpec::new().family("f", &[]).family("g", &[])).unwrap();
    let remote = gateway.connect().table("t").unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    let key = |random: &mut fastrand::Rng| -> Vec<u8> {
        (0..random.usize(1..4)).map(|_| [0, 1, b'a', 0xFF][random.usize(..4)]).collect()
    };
    let column = |random: &mut fastrand::Rng| ["f:", "f:a", "f:b", "g:a", "g:c"][random.usize(..5)];
    for _ in 0..300 {
        let key = key(&mut random);
        let put = |row: &mut RowEdit<'_, '_>| {
            row.timestamp = Some(random.i64(1..4));
            row.put(column(&mut random), "v")
        };
        local.mutate_row(key, put).unwrap();
    }
    for _ in 0..400 {
        let random = &mut random;
        let query = Query {
            columns: (0..random.usize(..3))
                .map(|_| Column::parse(&column(random)[..random.usize(1..3)]))
                .collect(),
            versions: random.u32(1..4),
            column_after: (random.u8(..4) == 0).then(|| Column::parse(column(random))),
            column_limit: (random.u8(..4) == 0).then(|| random.u32(1..3)),
            existence_only: random.u8(..8) == 0,
            ..Query::default()
        };
        let ranges =
            (0..random.usize(1..4)).map(|_| RowRange::new(key(random), key(random))).collect();
        let scan = ScanOptions {
            ranges: random.bool().then_some(ranges),
            reverse: random.bool(),
            after: (random.u8(..4) == 0).then(|| key(random)),
            limit: random.bool().then(|| random.u64(1..20)),
            query: query.clone(),
            ..paged(random.usize(1..12))
        };
        let wanted = key(random);
        let read = |table: &Table| {
            let rows: Vec<_> = table.scan(scan.clone()).unwrap().collect();
            format!(
                "{rows:?} {:?} {:?}",
                table.count(scan.clone()),
                table.get_with(&wanted, &query)
            )
        };
        assert_eq!(read(&remote), read(&local), "{scan:?}");
    }
}
