//! Listing tables, and changing their state.

use regex_automata::meta::Regex;
use widerow::{Connection, Error, Result, TableName};

use crate::shell::arguments::{Argument, Arguments};
use crate::shell::editor;
use crate::shell::session::Session;
use crate::shell::value::Value;
use crate::wording::quoted;

/// A change of state: its verb, its past tense, and the call.
pub struct Change(pub &'static str, pub &'static str, pub fn(&Connection, &str) -> Result<()>);

pub const DISABLE: Change = Change("Disable", "disabled", |db, name| db.disable_table(name));
pub const ENABLE: Change =
    Change("Enable", "enabled", |db, name| match db.is_table_enabled(name)? {
        true => Ok(()),
        false => db.enable_table(name),
    });
pub const DROP: Change = Change("Drop", "dropped", |db, name| db.delete_table(name, false));

/// A test of whole names against a regular expression; with none, every name passes.
pub fn matcher(pattern: Option<Argument>) -> Result<impl Fn(&str) -> bool + use<>> {
    let pattern = pattern.map_or(Ok(".*".to_owned()), Argument::text)?;
    let bad = |_| {
        let pattern = quoted(&pattern);
        Error::invalid(format!("{pattern} is not a regular expression; for any text, write .*"))
    };
    // Checked alone first, since "a)|(b" would escape the anchors.
    Regex::new(&pattern).map_err(bad)?;
    let regex = Regex::new(&format!("^(?:{pattern})$")).map_err(bad)?;
    Ok(move |name: &str| regex.is_match(name))
}

fn matching(session: &Session, pattern: Option<Argument>) -> Result<Vec<String>> {
    // As in HBase, a pattern that starts `default:` also reaches the tables listed without it.
    let qualified = matches!(&pattern, Some(Argument { value: Value::Text(text), .. })
        if text.starts_with(b"default:"));
    let matches = matcher(pattern)?;
    let is_named = |table: &TableName| match qualified {
        true => matches(&format!("{}:{}", table.namespace(), table.qualifier())),
        false => matches(table.as_str()),
    };
    Ok(session.db.tables()?.iter().filter(|t| is_named(t)).map(ToString::to_string).collect())
}

/// Prints names under a title, and returns them as a list.
pub fn listing(session: &mut Session, title: &str, names: &[String]) -> Result<Value> {
    session.out.line(title)?;
    names.iter().try_for_each(|name| session.out.line(name))?;
    session.out.footer(names.len())?;
    Ok(Value::List(names.iter().map(Value::text).collect()))
}

pub fn list(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let pattern = arguments.optional("the pattern");
    arguments.finish()?;
    let names = matching(session, pattern)?;
    listing(session, "TABLE", &names)
}

pub fn exists(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let name = arguments.last_table()?;
    let exists = session.db.table_exists(name.as_str())?;
    session
        .out
        .line(format_args!("Table {name} does {}exist", if exists { "" } else { "not " }))?;
    Ok(Value::Bool(exists))
}

pub fn get_table(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let name = arguments.last_table()?;
    session.table(&name)?.describe().map(|_| Value::Table(name))
}

pub fn is_enabled(session: &mut Session, arguments: &mut Arguments, state: bool) -> Result<Value> {
    let answer = session.db.is_table_enabled(arguments.last_table()?.as_str())? == state;
    session.out.line(answer).map(|()| Value::Bool(answer))
}

pub fn truncate(
    session: &mut Session,
    arguments: &mut Arguments,
    keep_splits: bool,
) -> Result<Value> {
    let name = arguments.last_table()?;
    let enabled = session.db.is_table_enabled(name.as_str())?;
    session.out.line(format_args!("Truncating '{name}' table (it may take a while):"))?;
    if enabled {
        session.out.line("Disabling table...")?;
    }
    session.out.line("Truncating table...")?;
    session.db.truncate_table(name.as_str(), keep_splits).map(|()| Value::Nil)
}

pub fn one(session: &mut Session, arguments: &mut Arguments, change: Change) -> Result<Value> {
    change.2(&session.db, arguments.last_table()?.as_str()).map(|()| Value::Nil)
}

pub fn all(session: &mut Session, arguments: &mut Arguments, change: Change) -> Result<Value> {
    let names = matching(session, Some(arguments.last("the pattern")?))?;
    change_all(session, arguments.answer, "tables", &names, change)
}

/// Lists `names`, asks, and changes each. One that fails does not stop the others.
pub fn change_all(
    session: &mut Session,
    answer: Option<bool>,
    noun: &str,
    names: &[String],
    Change(verb, past, change): Change,
) -> Result<Value> {
    if names.is_empty() {
        return session.out.line(format_args!("No {noun} matched")).map(|()| Value::Nil);
    }
    names.iter().try_for_each(|name| session.out.line(name))?;
    session.out.lines(&format!("\n{verb} the above {} {noun} (y/n)?", names.len()))?;
    session.out.flush()?;
    if !answer.map_or_else(editor::ask, Ok)? {
        return Ok(Value::Nil);
    }
    let failures = names.iter().filter_map(|name| change(&session.db, name).err());
    let failures = Vec::from_iter(failures);
    session
        .out
        .line(format_args!("{} {noun} successfully {past}", names.len() - failures.len()))?;
    failures.first().map_or(Ok(Value::Nil), |first| {
        Err(Error::new(first.kind(), format!("{} {noun} not {past}: {first}", failures.len())))
    })
}
