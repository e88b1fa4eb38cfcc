//! What only the server's options, or a store that misbehaves, can show. Stock clients test the
//! methods themselves, in `tests/thrift/`.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use widerow_core::*;

use super::*;
use crate::hbase::errors::TIOError;
use crate::hbase::structs::{TColumnValue, TGet, TPut, TResult, TScan, durability};
use crate::wire::{Format, Header, Inbox, Kind, Reader, Writer, read_fields, wire_structs};

const TABLE: &[u8] = b"t";
const PATIENCE: Duration = Duration::from_secs(60);

/// An engine that records what it is asked, and fails on request.
struct Spy {
    engine: Engine,
    durabilities: Mutex<Vec<Durability>>,
    /// Each open stream holds a clone. While it is set, a stream fails after reading a page.
    failing: Arc<AtomicBool>,
}

struct SpyStream(Box<dyn RowStream>, Arc<AtomicBool>);

impl Store for Spy {
    fn get(
        &self,
        call: &Call,
        table: &TableName,
        keys: &[&[u8]],
        query: &Query,
        out: &mut RowBatch,
    ) -> Result<()> {
        assert_ne!(keys, [b"panic"]);
        self.engine.get(call, table, keys, query, out)
    }

    fn scan(&self, call: &Call, table: &TableName, scan: Scan) -> Result<Box<dyn RowStream>> {
        Ok(Box::new(SpyStream(self.engine.scan(call, table, scan)?, self.failing.clone())))
    }

    fn count(&self, call: &Call, table: &TableName, scan: Scan) -> Result<u64> {
        self.engine.count(call, table, scan)
    }

    fn mutate(&self, call: &Call, table: &TableName, mutations: &Mutations) -> Result<Outcome> {
        self.durabilities.lock().unwrap().push(call.durability);
        self.engine.mutate(call, table, mutations)
    }

    fn admin(&self, call: &Call, request: AdminRequest) -> Result<AdminReply> {
        self.engine.admin(call, request)
    }

    fn close(&self) -> Result<()> {
        self.engine.close()
    }
}

impl RowStream for SpyStream {
    fn next_page(&mut self, call: &Call, max_rows: usize, out: &mut RowBatch) -> Result<bool> {
        let more = self.0.next_page(call, max_rows, out)?;
        match self.1.load(Ordering::Relaxed) {
            true => Err(Error::new(ErrorKind::Unavailable, "try again")),
            false => Ok(more),
        }
    }

    fn remainder(&self) -> Option<Scan> {
        self.0.remainder()
    }
}

impl Spy {
    fn open_streams(&self) -> usize {
        Arc::strong_count(&self.failing) - 1
    }
}

fn serve(options: ServerOptions) -> (Arc<Spy>, Server, Client) {
    let engine = Engine::memory(EngineOptions::default()).unwrap();
    let schema = TableSchema::new(TableName::new(TABLE).unwrap(), vec![FamilySchema::new("f")]);
    Admin::new(&engine, &Call::default()).create_table(schema, Vec::new()).unwrap();
    let spy = Arc::new(Spy { engine, durabilities: Mutex::default(), failing: Arc::default() });
    let options = ServerOptions { address: "127.0.0.1:0".to_owned(), ..options };
    let server = Server::start(spy.clone(), options).unwrap();
    let client = Client::new(&server);
    (spy, server, client)
}

fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(5));
    }
}

struct Client(TcpStream, Inbox);

impl Client {
    fn new(server: &Server) -> Client {
        let stream = TcpStream::connect(server.local_addr()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Client(stream, Inbox::default())
    }

    /// The reply's struct, or `None` if the server closed the connection.
    fn call(&mut self, method: &str, arguments: impl FnOnce(&mut Writer)) -> Option<Reader<'_>> {
        let mut writer = Writer::default();
        writer.begin(Format::default(), Header { method, kind: Kind::Call, sequence: 1 });
        writer.structure(arguments);
        self.0.write_all(writer.finish()).ok()?;
        let (format, message) = self.1.receive(&mut self.0, usize::MAX).ok()?;
        let mut reply = Reader::new(message, format.protocol);
        assert_eq!(reply.header().unwrap().kind, Kind::Reply);
        Some(reply)
    }

    fn on_table(
        &mut self,
        method: &str,
        argument: &impl crate::wire::Encode,
    ) -> Option<Reader<'_>> {
        self.call(method, |writer| {
            writer.field(1, &TABLE);
            writer.field(2, argument);
        })
    }

    fn is_served(&mut self) -> bool {
        self.call("getThriftServerType", |_| {}).is_some()
    }

    /// Puts the columns `f:1` and `f:2` in each row, at that row's durability.
    fn put(&mut self, rows: &[(&str, Option<i32>)]) {
        let cell = |qualifier| TColumnValue { family: b"f", qualifier, ..TColumnValue::default() };
        let puts = rows.iter().map(|&(row, durability)| TPut {
            row: row.as_bytes(),
            column_values: vec![cell(b"1"), cell(b"2")],
            durability,
            ..TPut::default()
        });
        let mut reply = self.on_table("putMultiple", &Vec::from_iter(puts)).unwrap();
        assert_eq!(reply.field(0), Ok(None));
    }

    fn open(&mut self, scan: TScan<'_>) -> Result<i32> {
        let mut reply = self.on_table("openScanner", &scan).unwrap();
        read_fields!(reply; 0 => id: i32);
        Ok(id)
    }

    /// Each result's key and qualifiers, as in `"a12 b1"`.
    fn fetch(&mut self, id: i32, count: i32) -> Result<String> {
        let arguments = |writer: &mut Writer| {
            [(1, id), (2, count)].iter().for_each(|(at, n)| writer.field(*at, n))
        };
        let mut reply = self.call("getScannerRows", arguments).unwrap();
        read_fields!(reply; 0 => results: Option<Vec<TResult<'_>>>, 1 | 2 => error: Option<TIOError>);
        let shown = results.ok_or_else(|| Error::from(error.unwrap()))?.into_iter().map(|result| {
            let qualifiers = result.column_values.iter().map(|cell| cell.qualifier);
            Vec::from_iter(result.row.into_iter().chain(qualifiers)).concat()
        });
        Ok(String::from_utf8(Vec::from_iter(shown).join(&b' ')).unwrap())
    }
}

#[test]
fn an_idle_scanner_lets_go_and_resumes_in_mid_row_with_its_limit() {
    let (spy, _server, mut client) =
        serve(ServerOptions { scanner_idle: Duration::from_millis(20), ..Default::default() });
    client.put(&[("a", None), ("c", None), ("d", None), ("e", None)]);
    let id =
        client.open(TScan { batch_size: Some(1), limit: Some(3), ..TScan::default() }).unwrap();
    assert_eq!(client.fetch(id, 1).unwrap(), "a1");
    eventually(|| spy.open_streams() == 0);
    client.put(&[("b", None)]);
    assert_eq!(client.fetch(id, 99).unwrap(), "a2 b1 b2 c1 c2");
}

#[test]
fn an_abandoned_scanner_expires() {
    let (spy, _server, mut client) =
        serve(ServerOptions { scanner_lease: Duration::from_millis(20), ..Default::default() });
    let id = client.open(TScan::default()).unwrap();
    eventually(|| spy.open_streams() == 0);
    assert!(client.fetch(id, 1).unwrap_err().message().starts_with("Invalid scanner Id"));
}

#[test]
fn a_failed_fetch_loses_no_row() {
    let (spy, _server, mut client) = serve(ServerOptions::default());
    client.put(&[("a", None), ("b", None), ("c", None)]);
    let id = client.open(TScan::default()).unwrap();
    spy.failing.store(true, Ordering::Relaxed);
    assert_eq!(client.fetch(id, 2).unwrap_err().kind(), ErrorKind::Unavailable);
    spy.failing.store(false, Ordering::Relaxed);
    assert_eq!(client.fetch(id, 1).unwrap(), "a12");
    assert_eq!(client.fetch(id, 9).unwrap(), "b12 c12");
}

#[test]
fn a_batch_is_as_durable_as_its_most_demanding_row() {
    use Durability::{Disk, Process};
    let (skip, fsync) = (Some(durability::SKIP_WAL), Some(durability::FSYNC_WAL));
    for usual in [Disk, Process] {
        let (spy, _server, mut client) =
            serve(ServerOptions { durability: usual, ..Default::default() });
        client.put(&[("a", skip), ("b", Some(durability::ASYNC_WAL))]);
        client.put(&[("a", None), ("b", skip)]);
        client.put(&[("a", fsync), ("b", None)]);
        client.put(&[("a", None)]);
        assert_eq!(*spy.durabilities.lock().unwrap(), [Process, usual, Disk, usual]);
    }
}

#[test]
fn thrift1_skips_the_sync_only_if_every_mutation_asks() {
    wire_structs! {
        'a;
        struct Mutation<'a> {
            2 => column: &'a str,
            4 => write_to_wal: Option<bool>,
        }
    }
    let (spy, _server, mut client) = serve(ServerOptions::default());
    for wishes in [[Some(false), Some(false)], [Some(false), None], [Some(true), Some(false)]] {
        let mutations = wishes.map(|write_to_wal| Mutation { column: "f:1", write_to_wal });
        client.call("mutateRow", |writer| {
            writer.field(1, &TABLE);
            writer.field(2, &"row");
            writer.field(3, &mutations.to_vec());
        });
    }
    let expected = [Durability::Process, Durability::Disk, Durability::Disk];
    assert_eq!(*spy.durabilities.lock().unwrap(), expected);
}

#[test]
fn a_panic_costs_only_its_connection() {
    let (_spy, server, mut client) = serve(ServerOptions::default());
    let mut bystander = Client::new(&server);
    assert!(client.on_table("get", &TGet { row: b"panic", ..TGet::default() }).is_none());
    assert!(bystander.is_served() && Client::new(&server).is_served());
}

#[test]
fn silence_ends_half_a_request_but_not_an_idle_connection() {
    let (_spy, server, mut idle) =
        serve(ServerOptions { request_timeout: Duration::from_millis(50), ..Default::default() });
    assert!(idle.is_served());
    for _ in 0..2 {
        let Client(mut stalled, _) = Client::new(&server);
        stalled.write_all(&[0x80, 1, 0]).unwrap();
        assert_eq!(stalled.read(&mut [0]).unwrap(), 0);
    }
    assert!(idle.is_served());
}

#[test]
fn connections_past_the_limit_are_closed_until_one_leaves() {
    let (_spy, server, mut first) =
        serve(ServerOptions { max_connections: 1, ..Default::default() });
    assert!(first.is_served() && !Client::new(&server).is_served());
    drop(first);
    eventually(|| Client::new(&server).is_served());
}

#[test]
fn stopping_gives_back_the_store_and_every_scanner() {
    let (spy, server, mut client) = serve(ServerOptions::default());
    client.open(TScan::default()).unwrap();
    server.stop();
    assert_eq!((Arc::strong_count(&spy), spy.open_streams()), (1, 0));
    assert!(!client.is_served());
}

#[test]
fn slow_calls_are_listed_newest_first_and_by_table() {
    wire_structs! {
        'a;
        struct Record<'a> {
            7 => method: &'a str,
        }
        struct ByTable<'a> {
            3 => table: &'a str,
        }
    }
    let (_spy, _server, mut client) =
        serve(ServerOptions { slow_call: Duration::ZERO, ..Default::default() });
    client.is_served();
    client.put(&[("a", None)]);
    client.open(TScan::default()).unwrap();
    let mut methods = |table| -> Result<Vec<String>> {
        let mut reply = client
            .call("getSlowLogResponses", |writer| writer.field(2, &ByTable { table }))
            .unwrap();
        read_fields!(reply; 0 => records: Vec<Record<'_>>);
        Ok(records.iter().map(|record| record.method.to_owned()).collect())
    };
    assert_eq!(methods("t").unwrap(), ["openScanner", "putMultiple"]);
    assert_eq!(methods("other").unwrap(), [""; 0]);
}
