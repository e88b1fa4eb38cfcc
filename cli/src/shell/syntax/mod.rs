//! The part of Ruby that HBase's tutorials and scripts use.
//!
//! The parser knows the commands and, as Ruby's does, the variables assigned so far. So a misspelt
//! name stops a script before any of it runs.

mod expressions;
mod literals;
mod reader;
mod statements;

use std::collections::HashSet;

use super::commands::Command;
use super::value::Value;

/// The deepest nesting of loops, lists, hashes and calls.
pub(super) const MAX_DEPTH: usize = 64;

pub(super) enum Statement {
    Evaluate(Expression),
    Assign(String, Expression),
    For(String, Items, Vec<Statement>),
}

/// What a `for` runs over.
pub(super) enum Items {
    Range { first: Expression, last: Expression, with_last: bool },
    List(Expression),
}

pub(super) enum Expression {
    Literal(Value),
    Variable(String),
    Text(Vec<Piece>),
    List(Vec<Expression>),
    Hash(Vec<(Expression, Expression)>),
    Call(Call),
}

/// A part of a double-quoted string.
pub(super) enum Piece {
    Bytes(Vec<u8>),
    Variable(String),
}

/// In `t.get 'row'`, the handle is the first argument.
pub(super) struct Call {
    pub command: &'static Command,
    pub arguments: Vec<Expression>,
    /// A `y` or `n` on the next line, for a command that asks.
    pub answer: Option<bool>,
}

/// Why some text cannot be run.
pub(super) struct Mistake {
    pub line: usize,
    pub message: String,
    /// The line, and under it a mark at the place.
    pub excerpt: String,
    /// How deep in loops and brackets the text ends, if more lines could complete it.
    pub unfinished: Option<usize>,
}

/// The statements of `text`, each with the line it starts on.
pub(super) fn parse(
    text: &[u8],
    variables: HashSet<String>,
) -> Result<Vec<(usize, Statement)>, Mistake> {
    reader::Parser::new(text, variables).script()
}

pub(super) fn too_deep() -> String {
    format!("this is nested more than {MAX_DEPTH} levels deep")
}
