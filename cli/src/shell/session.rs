//! Runs statements, and reports their results and errors as HBase's shell does.

use std::collections::HashMap;
use std::time::Instant;

use widerow::{Connection, Error, ErrorKind, Escaped, Result, Table, TableName, limits};

use super::arguments::Arguments;
use super::commands::{self, Action};
use super::output::Output;
use super::syntax::{self, Call, Expression, Items, MAX_DEPTH, Piece, Statement};
use super::time::LocalTime;
use super::value::Value;
use crate::interrupt::Interrupt;

/// The status of a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Why statements stopped running.
pub(super) enum Stop {
    Exit(i32),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Failed(error)
    }
}

pub(super) struct Session {
    pub db: Connection,
    pub out: Output,
    pub time: LocalTime,
    pub interrupt: Interrupt,
    pub variables: HashMap<String, Value>,
    /// `-n`: no banner, no echo of results, and the first error ends the shell.
    strict: bool,
    /// Whether the error on its way up has been printed.
    reported: bool,
}

impl Session {
    pub fn new(db: &Connection, interrupt: Interrupt, strict: bool) -> Self {
        Session {
            db: db.with_cancel(interrupt.cancel()),
            out: Output::new(),
            time: LocalTime::system(),
            interrupt,
            variables: HashMap::new(),
            strict,
            reported: false,
        }
    }

    pub fn table(&self, name: &TableName) -> Result<Table> {
        self.db.table(name.as_str())
    }

    pub fn greet(&mut self) -> Result<()> {
        if self.strict {
            return Ok(());
        }
        self.out.line(format_args!("widerow {}, on {}", commands::VERSION, self.db.target()))?;
        self.out.line("Use \"help\" to list the commands, and \"exit\" to leave.")?;
        self.out.flush()
    }

    pub fn parse(&self, text: &[u8]) -> Result<Vec<(usize, Statement)>, syntax::Mistake> {
        syntax::parse(text, self.variables.keys().cloned().collect())
    }

    /// Runs a script, or none of it if any part cannot be parsed.
    pub fn run_script(&mut self, name: &str, text: &[u8]) -> Result<(), Stop> {
        let statements = match self.parse(text) {
            Ok(statements) => statements,
            Err(mistake) => {
                let syntax::Mistake { line, message, .. } = &mistake;
                let label = if self.strict { "ERROR SyntaxError" } else { "ERROR" };
                self.out.line(format_args!("{label}: {name}, line {line}: {message}"))?;
                self.out.lines(&mistake.excerpt)?;
                self.out.line("Nothing in it was run.")?;
                return self.exit(1);
            }
        };
        for (line, statement) in &statements {
            // Ctrl-C may also have cut short the pipe that the script came through.
            self.exit_if_interrupted()?;
            self.run_reporting(statement, Some((name, *line)))?;
        }
        self.exit_if_interrupted()
    }

    fn exit_if_interrupted(&mut self) -> Result<(), Stop> {
        self.interrupt.check().or_else(|_| self.exit(INTERRUPTED))
    }

    /// Runs a statement and prints its result or error. Returns whether it succeeded, unless the
    /// shell must end.
    pub fn run_reporting(
        &mut self,
        statement: &Statement,
        place: Option<(&str, usize)>,
    ) -> Result<bool, Stop> {
        self.reported = false;
        let ran = self.run(statement);
        let succeeded = ran.is_ok();
        match ran {
            Ok(value) if self.strict || value == Value::Nil => {}
            Ok(value) => self.out.line(format_args!("=> {value}"))?,
            Err(Stop::Exit(status)) => return self.exit(status),
            Err(Stop::Failed(error)) if self.strict => {
                self.out.line(format_args!("ERROR {}: {error}", error.kind().name()))?;
                if let Some((name, line)) = place {
                    self.out.line(format_args!("Stopped at {name}, line {line}."))?;
                }
                let interrupted = error.kind() == ErrorKind::Cancelled;
                return self.exit(if interrupted { INTERRUPTED } else { 1 });
            }
            Err(Stop::Failed(_)) if self.reported => {}
            Err(Stop::Failed(error)) => self.out.line(format_args!("ERROR: {error}"))?,
        }
        self.out.flush()?;
        Ok(succeeded)
    }

    fn exit<T>(&mut self, status: i32) -> Result<T, Stop> {
        self.out.flush()?;
        Err(Stop::Exit(status))
    }

    fn run(&mut self, statement: &Statement) -> Result<Value, Stop> {
        match statement {
            Statement::Evaluate(expression) => self.evaluate(expression),
            Statement::Assign(name, expression) => {
                let value = self.evaluate(expression)?;
                if value.depth() > MAX_DEPTH {
                    return Err(Error::invalid(syntax::too_deep()).into());
                }
                self.variables.insert(name.clone(), value.clone());
                Ok(value)
            }
            Statement::For(name, items, body) => {
                for item in self.items(items)? {
                    self.interrupt.check()?;
                    self.variables.insert(name.clone(), item);
                    body.iter().try_for_each(|statement| self.run(statement).map(drop))?;
                }
                Ok(Value::Nil)
            }
        }
    }

    fn items(&mut self, items: &Items) -> Result<Box<dyn Iterator<Item = Value>>, Stop> {
        let cannot = |what: String| {
            let forms = "for takes a range such as 1..10 or 'a'..'z', or a list";
            Err(Error::invalid(format!("{forms}, not {what}")).into())
        };
        match *items {
            Items::List(ref list) => match self.evaluate(list)? {
                Value::List(items) => Ok(Box::new(items.into_iter())),
                other => cannot(other.to_string()),
            },
            Items::Range { ref first, ref last, with_last } => {
                match (self.evaluate(first)?, self.evaluate(last)?) {
                    (Value::Integer(first), Value::Integer(last)) => {
                        let numbers = (first..=last).filter(move |&n| with_last || n != last);
                        Ok(Box::new(numbers.map(Value::Integer)))
                    }
                    (Value::Text(first), Value::Text(last)) => match (&first[..], &last[..]) {
                        (&[first], &[last]) => {
                            let bytes = (first..=last).filter(move |&b| with_last || b != last);
                            Ok(Box::new(bytes.map(|byte| Value::text([byte]))))
                        }
                        _ => cannot("a range of longer strings".to_owned()),
                    },
                    (first, last) => cannot(format!("{first}..{last}")),
                }
            }
        }
    }

    fn variable(&self, name: &str) -> Result<Value> {
        let unset = || Error::invalid(format!("{name} has no value, since setting it failed"));
        self.variables.get(name).cloned().ok_or_else(unset)
    }

    fn evaluate(&mut self, expression: &Expression) -> Result<Value, Stop> {
        Ok(match expression {
            Expression::Literal(value) => value.clone(),
            Expression::Variable(name) => self.variable(name)?,
            Expression::Text(pieces) => {
                let mut text = Vec::new();
                for piece in pieces {
                    match piece {
                        Piece::Bytes(bytes) => text.extend(bytes),
                        Piece::Variable(name) => text.extend(self.variable(name)?.into_bytes()),
                    }
                    limits::check_size("the string", text.len(), limits::MAX_VALUE)?;
                }
                Value::Text(text)
            }
            Expression::List(items) => Value::List(self.evaluate_all(items)?),
            Expression::Hash(entries) => {
                let entries = entries.iter().map(|(name, value)| {
                    let name = self.evaluate(name)?.into_bytes();
                    Ok((String::from_utf8_lossy(&name).into_owned(), self.evaluate(value)?))
                });
                Value::Hash(entries.collect::<Result<_, Stop>>()?)
            }
            Expression::Call(call) => self.call(call)?,
        })
    }

    fn evaluate_all(&mut self, expressions: &[Expression]) -> Result<Vec<Value>, Stop> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    fn call(&mut self, call: &Call) -> Result<Value, Stop> {
        let values = self.evaluate_all(&call.arguments)?;
        let mut arguments = Arguments::new(call.command, values, call.answer);
        let run = match call.command.action {
            Action::Timed(run) => run,
            Action::Plain(run) => return run(self, &mut arguments).map(|()| Value::Nil),
        };
        let started = Instant::now();
        let result =
            run(self, &mut arguments).map_err(|error| self.reworded(error, arguments.table));
        if let Err(error) = &result
            && !self.strict
        {
            self.out.line("")?;
            self.out.line(format_args!("ERROR: {error}"))?;
            self.out.lines(&format!("\nFor usage try 'help \"{}\"'\n\n", call.command.name))?;
            self.reported = true;
        }
        self.out.line(format_args!("Took {:.4} seconds", started.elapsed().as_secs_f64()))?;
        self.out.flush()?;
        Ok(result?)
    }

    /// HBase's words for the errors that scripts look for.
    fn reworded(&self, error: Error, table: Option<TableName>) -> Error {
        let message = match (error.kind(), table) {
            (ErrorKind::TableNotFound, Some(table)) => format!("Unknown table {table}!"),
            (ErrorKind::AlreadyExists, Some(table)) => format!("Table already exists: {table}!"),
            (ErrorKind::TableDisabled, Some(table)) => format!("Table {table} is disabled!"),
            (ErrorKind::TableEnabled, Some(table)) => format!("Table {table} should be disabled!"),
            (ErrorKind::FamilyNotFound, Some(table)) => {
                let Ok(info) = self.db.admin().describe_table(table) else { return error };
                let names = info.schema.families.iter().map(|f| format!("{}:*", Escaped(&f.name)));
                let names = Vec::from_iter(names).join(", ");
                format!("Unknown column family! Valid column names: {names}")
            }
            (ErrorKind::Cancelled, _) => "interrupted".to_owned(),
            _ => return error,
        };
        Error::new(error.kind(), message)
    }
}
