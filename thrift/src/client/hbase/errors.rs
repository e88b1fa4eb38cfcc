//! The gateway's exceptions as errors. It sends only their text, at times without the class.

use widerow_core::{Error, ErrorKind, TableName};

use super::Method;
use crate::hbase::errors::TIOError;

pub(super) fn table_not_found(table: &TableName) -> Error {
    let message = format!("table \"{table}\" does not exist; fix the name or create the table");
    Error::new(ErrorKind::TableNotFound, message)
}

pub(super) fn raised(exception: TIOError, method: Method<'_>) -> Error {
    let is_final = exception.can_retry == Some(false);
    let error = Error::from(exception);
    let text = error.message();
    let kind = match (error.kind(), method.table) {
        (ErrorKind::Io, Some(table)) if text == table.as_str() => return table_not_found(table),
        (ErrorKind::Io, _) if text.ends_with(" is disabled.") => ErrorKind::TableDisabled,
        _ if text.contains("region is read only") || text.contains("Read-only mode") => {
            ErrorKind::ReadOnly
        }
        (ErrorKind::Io, _) if is_final => ErrorKind::InvalidArgument,
        // The gateway gave up on the cluster, which may have applied the write all the same.
        (ErrorKind::Io | ErrorKind::Closed | ErrorKind::Unavailable, _) if method.effect.writes => {
            ErrorKind::OutcomeUnknown
        }
        (ErrorKind::Closed, _) => ErrorKind::Unavailable,
        (kind, _) => kind,
    };
    Error::new(kind, text)
}

/// HBase answers bad input this way, and keeps the cause to itself.
pub(super) fn crashed(message: &str) -> Error {
    Error::invalid(format!(
        "HBase refused the request ({message}); its gateway's log has the cause, which is often a \
         cell over hbase.client.keyvalue.maxsize"
    ))
}
