//! Runs the cases in `cases/`. Each is some commands, a line `----`, the output, and a blank line.
//!
//! ```text
//! create f,versions=2,ttl=60 g     a new table, which later commands use
//! alter f,versions=5               clock MILLISECONDS   flush   compact [minor]   reopen   split KEY
//! write ROW OP; OP...              one mutation; `if COLUMN OP VALUE` or `if FILTER` checks it
//!     put COLUMN[@T] VALUE [TTL]   add COLUMN@T VALUE    increment COLUMN N    append COLUMN VALUE
//!     delete [FAMILY|COLUMN][@T]   delete-version FAMILY@T|COLUMN[@T]
//! row ROW COLUMN[@T]=VALUE...      shorthand for puts
//! get ROW | scan | open [OPTION...] [where FILTER]       `open` holds a scan for `drain`
//! ```
//!
//! Every file runs three times, with its data left in the memstore, flushed, and compacted, and
//! must give the same output. Set `WIDEROW_REWRITE=1` to write the actual output into the files.

use std::fmt::Write;
use std::path::Path;

use widerow_core::*;

use crate::harness::{self, Machine, PlainRow, plain};

struct Session {
    machine: Machine,
    engine: Engine,
    table: TableName,
    held: Option<Box<dyn RowStream>>,
}

/// Reads `\xNN` escapes; `''` is the empty string.
fn bytes(text: &str) -> Vec<u8> {
    let mut parts = text.trim_matches('\'').split("\\x");
    let mut out = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        out.push(u8::from_str_radix(&part[..2], 16).unwrap());
        out.extend(part[2..].bytes());
    }
    out
}

fn family_change(text: &str) -> SchemaChange {
    let mut parts = text.split(',');
    let name = bytes(parts.next().unwrap());
    let settings = parts.map(|part| part.split_once('=').unwrap());
    SchemaChange::SetFamily(name, settings.map(|(k, v)| (k.into(), v.into())).collect())
}

fn write_op(writer: &mut RowWriter<'_>, text: &str) -> Result<()> {
    let words: Vec<_> = text.split_whitespace().collect();
    let word = |index| words.get(index).copied().unwrap_or_default();
    let (column, time) = word(1).split_once('@').unwrap_or((word(1), ""));
    let (column, timestamp) = (bytes(column), time.parse().ok());
    let (value, ttl) = (&bytes(word(2))[..], word(3).parse().ok());
    let (family, named) = Column::split(&column);
    let qualifier = named.unwrap_or_default();
    writer.op(match word(0) {
        "put" => Op::Put { family, qualifier, timestamp, value, ttl },
        "add" => Op::AddVersion { family, qualifier, timestamp: timestamp.unwrap(), value, ttl },
        "increment" => Op::Increment { family, qualifier, amount: word(2).parse().unwrap(), ttl },
        "append" => Op::Append { family, qualifier, value, ttl },
        "delete" if family.is_empty() => Op::DeleteRow { up_to: timestamp },
        "delete" => return writer.delete(&column, timestamp),
        "delete-version" if named.is_some() => Op::DeleteVersion { family, qualifier, timestamp },
        "delete-version" => Op::DeleteFamilyVersion { family, timestamp: timestamp.unwrap() },
        "if" => {
            writer.check(match CompareOp::from_symbol(value) {
                Some(op) => Check::compare(Column::parse(&column), op, &bytes(word(3))),
                None => Check::filter(text.trim()[2..].parse()?),
            });
            return Ok(());
        }
        other => panic!("unknown operation {other}"),
    })
}

fn read_request(options: &[&str], filter: Option<&str>) -> Result<Scan> {
    let mut scan = Scan::default();
    let query = &mut scan.query;
    query.filter = filter.map(|text| Filter::parse(bytes(text))).transpose()?;
    let (mut from, mut to) = (Vec::new(), Vec::new());
    let times = |text: &str| {
        let (min, max) = text.split_once("..").unwrap();
        TimeRange { min: min.parse().unwrap(), max: max.parse().unwrap() }
    };
    for option in options {
        match option.split_once('=').unwrap_or((option, "")) {
            ("reverse", _) => scan.reverse = true,
            ("from", key) => from = bytes(key),
            ("to", key) => to = bytes(key),
            ("limit", rows) => scan.limit = Some(rows.parse().unwrap()),
            ("versions", "all") => query.versions = Query::ALL_VERSIONS,
            ("versions", count) => query.versions = count.parse().unwrap(),
            ("columns", list) => query.columns = list.split(',').map(Column::parse).collect(),
            ("column-after", column) => query.column_after = Some(Column::parse(column)),
            ("column-limit", count) => query.column_limit = Some(count.parse().unwrap()),
            ("time", range) => query.time_range = times(range),
            (name, range) => {
                let family = name.strip_suffix(".time").expect("a known option");
                query.family_time_ranges.push((bytes(family), times(range)));
            }
        }
    }
    scan.ranges = vec![RowRange::directed(&from, &to, scan.reverse)];
    Ok(scan)
}

fn lines(rows: &[PlainRow]) -> String {
    rows.iter().map(|row| format!("{row:?}\n")).collect()
}

impl Session {
    fn run(&mut self, line: &str) -> Result<String> {
        let (head, filter) = line.split_once(" where ").map_or((line, None), |(h, f)| (h, Some(f)));
        let words: Vec<_> = head.split_whitespace().collect();
        let (call, table) = (Call::default(), self.table.clone());
        let admin = Admin::new(&self.engine, &call);
        let changes = || words[1..].iter().map(|word| family_change(word)).collect::<Vec<_>>();
        match words[0] {
            "create" => {
                self.table = format!("t{}", admin.list_tables()?.len()).parse()?;
                let schema = TableSchema::new(self.table.clone(), Vec::new());
                admin.create_table(schema.altered(&changes())?, Vec::new())?;
            }
            "alter" => admin.alter_table(table, changes())?,
            "clock" => self.machine.set_time(words[1].parse().unwrap()),
            "flush" => admin.flush(table)?,
            "compact" => admin.compact(table, words.len() == 1)?,
            "split" => admin.split(table, Some(bytes(words[1])))?,
            "reopen" => {
                self.engine.close()?;
                self.engine = self.machine.open()?;
            }
            "write" => return self.write(words[1], words[2..].join(" ").split(';')),
            "row" => {
                let puts = words[2..].iter().map(|cell| format!("put {}", cell.replace('=', " ")));
                return self.write(words[1], puts);
            }
            "get" => {
                let query = read_request(&words[2..], filter)?.query;
                return Ok(lines(&harness::get(&self.engine, &table, &[bytes(words[1])], &query)?));
            }
            "scan" => {
                let scan = read_request(&words[1..], filter)?;
                let rows = harness::scan(&self.engine, &table, scan.clone())?;
                assert_eq!(
                    self.engine.count(&call, &table, scan.clone())?,
                    rows.len() as u64,
                    "{line}"
                );
                assert_eq!(
                    harness::scan_by_remainders(&self.engine, &table, scan, 1)?,
                    rows,
                    "{line}"
                );
                return Ok(if rows.is_empty() { "no rows\n".to_owned() } else { lines(&rows) });
            }
            "open" => {
                self.held =
                    Some(self.engine.scan(&call, &table, read_request(&words[1..], filter)?)?);
            }
            "drain" => {
                let (mut stream, mut rows) = (self.held.take().unwrap(), RowBatch::new());
                while stream.next_page(&call, 1, &mut rows)? {}
                return Ok(lines(&plain(&rows)));
            }
            other => panic!("unknown command {other}"),
        }
        Ok(String::new())
    }

    fn write(&self, key: &str, mut ops: impl Iterator<Item = impl AsRef<str>>) -> Result<String> {
        let mut mutations = Mutations::new();
        mutations
            .row(&bytes(key), |writer| ops.try_for_each(|op| write_op(writer, op.as_ref())))?;
        let outcome = self.engine.mutate(&Call::default(), &self.table, &mutations)?;
        Ok(if outcome.applied() { lines(&plain(&outcome.rows)) } else { "check failed\n".into() })
    }
}

/// The text of a file of cases, with the output that the engine gives.
fn rerun(text: &str, after_each_write: Option<&str>) -> String {
    let machine = Machine::new(1000);
    let engine = machine.open().unwrap();
    let mut session = Session { machine, engine, table: "none".parse().unwrap(), held: None };
    let cases = text.split("\n\n").map(|case| {
        let commands = case.split("----").next().unwrap();
        let mut out = format!("{commands}----\n");
        for line in commands.lines().filter(|line| !line.starts_with('#')) {
            match session.run(line) {
                Ok(output) => out += &output,
                Err(error) => writeln!(out, "error {}", error.kind().name()).unwrap(),
            }
            let wrote = line.starts_with("write ") || line.starts_with("row ");
            if let Some(command) = after_each_write.filter(|_| wrote) {
                session.run(command).unwrap();
            }
        }
        out
    });
    cases.collect::<Vec<_>>().join("\n")
}

fn check_file(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/model/cases/{name}.txt"));
    let mut text = std::fs::read_to_string(&path).unwrap();
    if harness::setting("WIDEROW_REWRITE") == Some(1) {
        text = rerun(&text, None);
        std::fs::write(&path, &text).unwrap();
    }
    for mode in [None, Some("flush"), Some("compact")] {
        for (actual, expected) in rerun(&text, mode).split("\n\n").zip(text.split("\n\n")) {
            assert!(
                actual == expected,
                "{name}, {mode:?}\nexpected:\n{expected}\n\ngot:\n{actual}"
            );
        }
    }
}

macro_rules! files {
    ($($name:ident),*) => {
        $(#[test] fn $name() { check_file(stringify!($name)) })*
    };
}

files!(reads, deletes, versions, expiry, atomic, row_filters, cell_filters, combined_filters);
