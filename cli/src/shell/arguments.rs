//! A command's arguments and options, read as the types it needs.

use std::collections::VecDeque;

use widerow::{Error, Result, TableName};

use super::commands::Command;
use super::time::LocalTime;
use super::value::{Entries, Value};
use crate::wording::{closest, quoted};

const ALIASES: &[(&str, &str)] = &[
    ("COLUMN", "COLUMNS"),
    ("ENDKEY", "STOPROW"),
    ("ENDROW", "STOPROW"),
    ("STARTKEY", "STARTROW"),
];

/// Options that only tune HBase. Reads and writes accept them, and they change nothing.
const TUNING: &[&str] = &[
    "ALLOW_PARTIAL_RESULTS",
    "ALL_METRICS",
    "ATTRIBUTES",
    "CACHE",
    "CACHE_BLOCKS",
    "CONSISTENCY",
    "ISOLATION_LEVEL",
    "MAX_RESULT_SIZE",
    "METRICS",
    "READ_TYPE",
    "REGION_REPLICA_ID",
];

/// A value, and what the command calls it.
pub(super) struct Argument {
    pub name: String,
    pub value: Value,
}

impl Argument {
    pub fn new(name: &str, value: Value) -> Self {
        Argument { name: name.to_owned(), value }
    }

    pub fn expected(&self, what: &str) -> Error {
        Error::invalid(format!("{} must be {what}, not {}", self.name, self.value))
    }

    /// A string; or a number or flag, as its text.
    pub fn bytes(self) -> Result<Vec<u8>> {
        match self.value {
            Value::Text(_) | Value::Integer(_) | Value::Bool(_) => Ok(self.value.into_bytes()),
            _ => Err(self.expected("a string")),
        }
    }

    pub fn text(self) -> Result<String> {
        let name = self.name.clone();
        String::from_utf8(self.bytes()?)
            .map_err(|_| Error::invalid(format!("{name} must be UTF-8")))
    }

    pub fn integer(self) -> Result<i64> {
        let number = match &self.value {
            Value::Integer(number) => Some(*number),
            Value::Text(text) => String::from_utf8_lossy(text).parse().ok(),
            _ => None,
        };
        number.ok_or_else(|| self.expected("a whole number"))
    }

    pub fn positive(self) -> Result<u64> {
        let error = self.expected("a whole number above 0");
        self.integer().ok().filter(|&number| number > 0).map(i64::unsigned_abs).ok_or(error)
    }

    pub fn flag(self) -> Result<bool> {
        match &self.value {
            Value::Bool(flag) => Ok(*flag),
            Value::Text(text) if text.eq_ignore_ascii_case(b"true") => Ok(true),
            Value::Text(text) if text.eq_ignore_ascii_case(b"false") => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn timestamp(self, time: &LocalTime) -> Result<i64> {
        match &self.value {
            Value::Integer(milliseconds) => Ok(*milliseconds),
            Value::Text(text) => time.parse(text),
            _ => Err(self.expected("milliseconds since 1970, or a time as scan prints it")),
        }
    }

    pub fn table(self) -> Result<TableName> {
        match self.value {
            Value::Table(name) => Ok(name),
            _ => TableName::new(self.bytes()?),
        }
    }

    /// A list's items; anything else is a list of one.
    pub fn items(self) -> Vec<Argument> {
        match self.value {
            Value::List(items) => items.into_iter().map(|v| Argument::new(&self.name, v)).collect(),
            _ => vec![self],
        }
    }

    pub fn entries(self) -> Result<Entries> {
        match self.value {
            Value::Hash(entries) => Ok(entries),
            _ => Err(self.expected("written {NAME => value, ...}")),
        }
    }

    /// A hash of strings.
    pub fn properties(self) -> Result<Vec<(String, String)>> {
        let text =
            |(name, value): (String, _)| Ok((name.clone(), Argument { name, value }.text()?));
        self.entries()?.into_iter().map(text).collect()
    }
}

/// A command reads all of its arguments, and calls [`Arguments::finish`], before it acts.
pub(super) struct Arguments {
    command: &'static Command,
    values: VecDeque<Value>,
    /// The last table that was read, for error messages.
    pub table: Option<TableName>,
    /// The script's answer to a question that the command asks.
    pub answer: Option<bool>,
}

impl Arguments {
    pub fn new(command: &'static Command, values: Vec<Value>, answer: Option<bool>) -> Self {
        Arguments { command, values: values.into(), table: None, answer }
    }

    pub fn next(&mut self, name: &str) -> Result<Argument> {
        let missing = || Error::invalid(format!("{name} is missing: {}", self.command.usage()));
        Ok(Argument::new(name, self.values.pop_front().ok_or_else(missing)?))
    }

    /// The next argument, unless it is `nil` or the options.
    pub fn optional(&mut self, name: &str) -> Option<Argument> {
        let value = self.values.pop_front_if(|value| !matches!(value, Value::Hash(_)))?;
        (value != Value::Nil).then(|| Argument::new(name, value))
    }

    pub fn table(&mut self) -> Result<TableName> {
        let name = self.next("the table")?.table()?;
        Ok(self.table.insert(name).clone())
    }

    pub fn rest(&mut self, name: &str) -> Vec<Argument> {
        self.values.drain(..).map(|value| Argument::new(name, value)).collect()
    }

    /// The hashes that come next, if any do.
    pub fn options(&mut self) -> Result<Options> {
        let mut options = Options(Vec::new());
        while let Some(Value::Hash(entries)) =
            self.values.pop_front_if(|value| matches!(value, Value::Hash(_)))
        {
            entries.into_iter().try_for_each(|entry| options.add(entry, self.command.options))?;
        }
        Ok(options)
    }

    pub fn finish(&self) -> Result<()> {
        self.values.front().map_or(Ok(()), |extra| {
            Err(Error::invalid(format!("unexpected argument {extra}: {}", self.command.usage())))
        })
    }

    /// Reads the last argument.
    pub fn last(&mut self, name: &str) -> Result<Argument> {
        let argument = self.next(name)?;
        self.finish().map(|()| argument)
    }

    /// Reads a table that is the last argument.
    pub fn last_table(&mut self) -> Result<TableName> {
        let name = self.table()?;
        self.finish().map(|()| name)
    }
}

/// Options whose names the command knows.
pub(super) struct Options(Entries);

impl Options {
    fn add(&mut self, (written, value): (String, Value), known: &[&str]) -> Result<()> {
        let name = ALIASES.iter().find(|alias| alias.0 == written).map_or(&*written, |a| a.1);
        let refused = |why| Err(Error::unsupported(format!("{name} is not supported: {why}")));
        match name {
            _ if self.0.iter().any(|entry| entry.0 == name) => {
                return Err(Error::invalid(format!("{name} is given twice; keep one")));
            }
            _ if known.contains(&name) => self.0.push((name.to_owned(), value)),
            "RAW" if Argument::new(name, value).flag()? => {
                return refused("deleted cells are gone at once; VERSIONS shows all that remain");
            }
            "VISIBILITY" | "AUTHORIZATIONS" => return refused("there are no visibility labels"),
            _ if name == "RAW" || TUNING.contains(&name) => {}
            _ => return Err(unknown_option(name, known)),
        }
        Ok(())
    }

    /// Reads an option with `read`, if it is there and not `nil`.
    pub fn get<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(Argument) -> Result<T>,
    ) -> Result<Option<T>> {
        let found = self.0.extract_if(.., |entry| entry.0 == name).next();
        let given = found.filter(|entry| entry.1 != Value::Nil);
        given.map(|(name, value)| read(Argument { name, value })).transpose()
    }
}

pub(super) fn unknown_option(name: &str, known: &[&str]) -> Error {
    let hint = match closest(name, known.iter().copied()) {
        Some(known) => format!("did you mean {known}?"),
        None => format!("use {}", known.join(", ")),
    };
    Error::invalid(format!("unknown option {}; {hint}", quoted(name)))
}
