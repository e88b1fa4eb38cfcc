//! Names of tables, namespaces, snapshots and families, with HBase's rules for each.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::text::quoted;
use crate::{Error, Result};

pub(crate) const DEFAULT_NAMESPACE: &str = "default";
pub(crate) const SYSTEM_NAMESPACE: &str = "hbase";
const MAX_NAME: usize = 32_767;

/// A valid table name: `namespace:table`, or a bare `table` in the namespace `default`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TableName(Arc<str>);

impl TableName {
    /// Checks and normalises a name, so that `default:pets` and `pets` are equal.
    pub fn new(name: impl AsRef<[u8]>) -> Result<Self> {
        let name = name.as_ref();
        let text = str::from_utf8(name)
            .map_err(|_| Error::invalid(format!("table name {} is not UTF-8", quoted(name))))?;
        let (namespace, table) = text.split_once(':').unwrap_or((DEFAULT_NAMESPACE, text));
        check_namespace(namespace)?;
        check_name("table", table)?;
        Ok(TableName(if namespace == DEFAULT_NAMESPACE { table } else { text }.into()))
    }

    /// The full name, without the prefix `default:`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part before the colon, or `default`.
    pub fn namespace(&self) -> &str {
        self.0.split_once(':').map_or(DEFAULT_NAMESPACE, |(namespace, _)| namespace)
    }

    /// The name within its namespace.
    pub fn qualifier(&self) -> &str {
        self.0.split_once(':').map_or(&self.0, |(_, table)| table)
    }
}

impl TryFrom<String> for TableName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        TableName::new(name)
    }
}

impl FromStr for TableName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        TableName::new(name)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn check_word(what: &str, name: &str, legal: bool, rule: &str) -> Result<()> {
    super::limits::check_size(&format!("the {what} name"), name.len(), MAX_NAME)?;
    let problem = match name {
        "" => "it is empty",
        "zookeeper" => "HBase reserves it",
        _ if !legal => rule,
        _ => return Ok(()),
    };
    Err(Error::invalid(format!("illegal {what} name {}: {problem}", quoted(name.as_bytes()))))
}

pub(crate) fn check_namespace(name: &str) -> Result<()> {
    let legal = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    check_word("namespace", name, legal, "use letters, digits and '_'")
}

/// The rule for snapshots, and for tables within their namespace.
pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    let legal = !name.starts_with(['.', '-'])
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'));
    check_word(what, name, legal, "use letters, digits, '_', and after the first also '-' and '.'")
}

pub(crate) fn check_family(name: &[u8]) -> Result<()> {
    let illegal = |byte: &u8| byte.is_ascii_control() || b":/\\".contains(byte);
    let problem = match name {
        [] => "it is empty",
        [b'.', ..] => "it may not start with '.'",
        b"recovered.edits" => "HBase reserves it",
        _ if name.len() > 127 => "it is longer than 127 bytes",
        _ if name.iter().any(illegal) => "it may not hold ':', '/', '\\' or control characters",
        _ => return Ok(()),
    };
    Err(Error::invalid(format!("illegal column family name {}: {problem}", quoted(name))))
}
