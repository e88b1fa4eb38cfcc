//! Snapshots.

use widerow::{Connection, Result, SnapshotInfo};

use super::tables::{Change, change_all, matcher};
use crate::shell::arguments::{Argument, Arguments};
use crate::shell::session::Session;
use crate::shell::value::Value;

pub fn take(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let (table, name) = (arguments.table()?, arguments.next("the snapshot")?.text()?);
    arguments.options()?;
    arguments.finish()?;
    session.table(&table)?.describe()?;
    // From here on, "already exists" is about the snapshot.
    arguments.table = None;
    session.db.take_snapshot(table.as_str(), &name).map(|()| Value::Nil)
}

pub fn clone(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let (name, table) = (arguments.next("the snapshot")?.text()?, arguments.last_table()?);
    session.db.clone_snapshot(&name, table.as_str()).map(|_| Value::Nil)
}

pub fn restore(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let name = arguments.last("the snapshot")?.text()?;
    arguments.table = session.db.snapshots()?.into_iter().find(|s| s.name == name).map(|s| s.table);
    session.db.restore_snapshot(&name, false).map(|()| Value::Nil)
}

pub fn delete(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    session.db.delete_snapshot(&arguments.last("the snapshot")?.text()?).map(|()| Value::Nil)
}

pub fn delete_all(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let snapshots = matching(session, Some(arguments.last("the pattern")?))?;
    let names = Vec::from_iter(snapshots.into_iter().map(|snapshot| snapshot.name));
    let change = Change("Delete", "deleted", Connection::delete_snapshot);
    change_all(session, arguments.answer, "snapshots", &names, change)
}

pub fn list(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let snapshots = matching(session, arguments.optional("the pattern"))?;
    arguments.finish()?;
    print(session, &snapshots)
}

pub fn list_by_table(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let is_table = matcher(Some(arguments.next("the table pattern")?))?;
    let mut snapshots = matching(session, arguments.optional("the pattern"))?;
    arguments.finish()?;
    snapshots.retain(|snapshot| is_table(snapshot.table.as_str()));
    print(session, &snapshots)
}

fn matching(session: &Session, pattern: Option<Argument>) -> Result<Vec<SnapshotInfo>> {
    let matches = matcher(pattern)?;
    Ok(session.db.snapshots()?.into_iter().filter(|snapshot| matches(&snapshot.name)).collect())
}

fn print(session: &mut Session, snapshots: &[SnapshotInfo]) -> Result<Value> {
    session.out.header("SNAPSHOT", "TABLE + CREATION TIME")?;
    for SnapshotInfo { name, table, created } in snapshots {
        session.out.row(name, &format!("{table} ({})", session.time.format(*created)))?;
    }
    session.out.footer(snapshots.len())?;
    Ok(Value::List(snapshots.iter().map(|snapshot| Value::text(&snapshot.name)).collect()))
}
