//! What an expression evaluates to.

use std::fmt;

use widerow::{Escaped, TableName};

/// A hash's entries, in the order they were written.
pub(super) type Entries = Vec<(String, Value)>;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Value {
    Nil,
    Bool(bool),
    Integer(i64),
    Text(Vec<u8>),
    List(Vec<Value>),
    Hash(Entries),
    Table(TableName),
}

impl Value {
    pub fn text(text: impl AsRef<[u8]>) -> Value {
        Value::Text(text.as_ref().to_vec())
    }

    /// Ruby's `to_s`: what `#{name}` and `puts` give.
    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Value::Nil => Vec::new(),
            Value::Text(bytes) => bytes,
            other => other.to_string().into_bytes(),
        }
    }

    /// How many lists and hashes lie inside one another.
    pub fn depth(&self) -> usize {
        match self {
            Value::List(items) => 1 + items.iter().map(Value::depth).max().unwrap_or(0),
            Value::Hash(entries) => 1 + entries.iter().map(|e| e.1.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }
}

/// Ruby's `inspect`: what follows `=>`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Nil => f.write_str("nil"),
            Value::Bool(flag) => flag.fmt(f),
            Value::Integer(number) => number.fmt(f),
            Value::Text(bytes) => {
                write!(f, "\"{}\"", Escaped(bytes).to_string().replace('"', "\\\""))
            }
            Value::List(items) => {
                write!(f, "[{}]", Vec::from_iter(items.iter().map(Value::to_string)).join(", "))
            }
            Value::Hash(entries) => {
                let entries = entries.iter().map(|(name, value)| format!("{name:?}=>{value}"));
                write!(f, "{{{}}}", Vec::from_iter(entries).join(", "))
            }
            Value::Table(name) => write!(f, "Hbase::Table - {name}"),
        }
    }
}
