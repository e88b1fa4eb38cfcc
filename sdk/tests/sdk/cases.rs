//! Runs tests/cases/ through this crate.

use std::fmt::Write;

use widerow::{
    Batch, Column, Connection, Filter, Query, Result, Row, RowEdit, RowRange, ScanOptions,
    ServeOptions, Table, TableSpec, TimeRange, check_that,
};

#[test]
fn on_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let target = std::env::var_os("WIDEROW_CASES_TARGET").unwrap_or(folder.path().into());
    run_all(&widerow::connect(target).unwrap());
}

#[test]
fn over_thrift() {
    let db = widerow::connect("memory:").unwrap();
    let server = db.serve(&ServeOptions::thrift("127.0.0.1:0")).unwrap();
    run_all(&widerow::connect(format!("thrift://{}", server.thrift_address().unwrap())).unwrap());
}

fn run_all(db: &Connection) {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases")).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    let text: String = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "cases"))
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let hbase = std::env::var_os("WIDEROW_CASES_HBASE").is_some();
    let (mut cases, mut failures) = (0, String::new());
    for case in text.split("\ncase ").skip(1) {
        let mut lines = case.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let name = match lines.next().unwrap().split_once(' ') {
            Some(_) if hbase => continue,
            _ => case.split_whitespace().next().unwrap(),
        };
        let mut runner = Runner { table: db.table(format!("case_{name}")).unwrap(), batch: None };
        let mut lines = lines.peekable();
        while let Some(command) = lines.next() {
            let expected = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("> ")));
            let expected: Vec<_> = expected.map(|line| &line[2..]).collect();
            let output = runner.run(command).unwrap_or_else(|error| {
                println!("{name}: {command}: {error}");
                vec![format!("error {}", error.kind().name())]
            });
            if output != expected {
                writeln!(failures, "{name}: {command}: {output:?}, not {expected:?}").unwrap();
            }
        }
        if db.table_exists(runner.table.name().as_str()).unwrap() {
            db.delete_table(runner.table.name().as_str(), true).unwrap();
        }
        cases += 1;
    }
    assert!(cases > 0 && failures.is_empty(), "of {cases} cases:\n{failures}");
}

struct Runner {
    table: Table,
    batch: Option<Batch>,
}

impl Runner {
    fn run(&mut self, command: &str) -> Result<Vec<String>> {
        let mut words: Vec<_> = command.split(' ').collect();
        let stamped = words.get(2).is_some_and(|word| word.starts_with('@'));
        let timestamp = stamped.then(|| words.remove(2)[1..].parse().unwrap());
        match self.read(&words)? {
            Some(output) => Ok(output),
            None => self.change(&words, timestamp).map(|()| Vec::new()),
        }
    }

    /// The commands that print something.
    fn read(&self, words: &[&str]) -> Result<Option<Vec<String>>> {
        let table = &self.table;
        let line = |row: widerow::OwnedRow| row_line(row.as_row(), words.contains(&"timestamps"));
        Ok(Some(match *words {
            ["families"] => {
                let families = table.describe()?.schema.families;
                vec![Vec::from_iter(families.iter().map(|family| shown(&family.name))).join(" ")]
            }
            ["regions"] => vec![table.regions()?.len().to_string()],
            ["increment", key, column, amount] => {
                vec![table.increment(raw(key), raw(column), amount.parse().unwrap())?.to_string()]
            }
            ["counter", key, column] => vec![table.counter(raw(key), raw(column))?.to_string()],
            ["append", key, ref rest @ ..] => {
                Vec::from_iter(table.append(raw(key), cells(rest))?.map(line))
            }
            ["check-put", key, column, op, expected, ref rest @ ..] => {
                let expected = (expected != "-").then(|| raw(expected));
                let outcome = table.mutate_row(raw(key), |row| {
                    row.check(check_that(raw(column), op, expected.as_deref())?);
                    cells(rest).try_for_each(|(column, value)| row.put(column, value))
                });
                vec![outcome?.applied().to_string()]
            }
            ["get", key, ref rest @ ..] => {
                Vec::from_iter(table.get_with(raw(key), &options(rest)?.query)?.map(line))
            }
            ["get-many", ref keys @ ..] => {
                let keys = Vec::from_iter(keys.iter().map(|key| raw(key)));
                table.get_many(&keys, &Query::default())?.into_iter().flatten().map(line).collect()
            }
            ["exists", key, ref rest @ ..] => {
                vec![table.exists(raw(key), options(rest)?.query)?.to_string()]
            }
            ["scan", ref rest @ ..] => {
                table.scan(options(rest)?)?.map(|row| row.map(line)).collect::<Result<_>>()?
            }
            ["count", ref rest @ ..] => vec![table.count(options(rest)?)?.to_string()],
            _ => return Ok(None),
        }))
    }

    fn change(&mut self, words: &[&str], timestamp: Option<i64>) -> Result<()> {
        let table = self.table.clone();
        let (db, name) = (table.connection(), table.name().as_str());
        let edit = |row: &mut RowEdit<'_, '_>| {
            row.timestamp = timestamp;
            match (words[0], &words[2..]) {
                ("put", rest) => cells(rest).try_for_each(|(column, value)| row.put(column, value)),
                ("delete", []) => row.delete_row(),
                ("delete", columns) => columns.iter().try_for_each(|name| row.delete(raw(name))),
                (_, rest) => row.delete_version(raw(rest[0]), timestamp),
            }
        };
        match *words {
            ["create", ref rest @ ..] => db.create_table(name, spec(rest)).map(drop),
            ["alter", ref rest @ ..] => db.alter_table(name, spec(rest)),
            ["disable"] => db.disable_table(name),
            ["enable"] => db.enable_table(name),
            ["truncate"] => db.truncate_table(name, false),
            ["flush"] => table.flush(),
            ["compact"] => table.compact(true),
            ["split", key] => table.split(Some(&raw(key))),
            ["merge", key] => table.merge(raw(key)),
            ["snapshot"] => db.take_snapshot(name, name),
            ["restore"] => db.restore_snapshot(name, true).and_then(|()| db.delete_snapshot(name)),
            ["batch"] => {
                self.batch = Some(table.batch());
                Ok(())
            }
            ["send"] => self.batch.take().unwrap().send(),
            ["put" | "delete" | "delete-version", key, ..] => match &mut self.batch {
                Some(batch) => batch.mutate_row(raw(key), edit),
                None => table.mutate_row(raw(key), edit).map(drop),
            },
            _ => panic!("unknown command {words:?}"),
        }
    }
}

fn raw(text: &str) -> Vec<u8> {
    let mut parts = text.split("\\x");
    let mut bytes = Vec::from(parts.next().unwrap());
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(part[2..].bytes());
    }
    bytes
}

fn shown(bytes: &[u8]) -> String {
    let show = |&byte: &u8| match byte.is_ascii_graphic() && !b"\\=@,".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\x{byte:02X}"),
    };
    bytes.iter().map(show).collect()
}

fn row_line(row: Row<'_>, timestamps: bool) -> String {
    row.cells().fold(shown(row.key()), |line, cell| {
        let stamp = if timestamps { format!("@{}", cell.timestamp()) } else { String::new() };
        format!("{line} {}{stamp}={}", shown(cell.column()), shown(cell.value()))
    })
}

fn cells(words: &[&str]) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    words.iter().map(|word| word.split_once('=').unwrap()).map(|(c, v)| (raw(c), raw(v)))
}

fn spec(words: &[&str]) -> TableSpec {
    let mut spec = TableSpec::new();
    for word in words {
        match word.split_once('=') {
            Some((name, value)) => {
                spec.families.last_mut().unwrap().1.push((name.into(), value.into()));
            }
            None => spec = spec.family(word, &[]),
        }
    }
    spec
}

fn options(words: &[&str]) -> Result<ScanOptions> {
    let mut scan = ScanOptions::default();
    for (index, word) in words.iter().enumerate() {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let (low, high) = value.split_once(',').unwrap_or_default();
        let query = &mut scan.query;
        match name {
            "filter" => {
                query.filter = Some(Filter::parse(&words[index..].join(" ")["filter=".len()..])?);
                break;
            }
            "columns" => query.columns = value.split(',').map(raw).map(Column::parse).collect(),
            "versions" => query.versions = value.parse().unwrap(),
            "time" => {
                query.time_range =
                    TimeRange { min: low.parse().unwrap(), max: high.parse().unwrap() };
            }
            "column-after" => query.column_after = Some(Column::parse(raw(value))),
            "column-limit" => query.column_limit = Some(value.parse().unwrap()),
            "start" => scan.start = raw(value),
            "stop" => scan.stop = raw(value),
            "prefix" => scan.prefix = raw(value),
            "after" => scan.after = Some(raw(value)),
            "limit" => scan.limit = Some(value.parse().unwrap()),
            "range" => scan.ranges.get_or_insert_default().push(RowRange::new(raw(low), raw(high))),
            "reverse" => scan.reverse = true,
            _ => assert_eq!(name, "timestamps"),
        }
    }
    Ok(scan)
}
