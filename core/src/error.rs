//! The one error type. Its kinds are the caller's choices: fix the call, retry, reopen or restore.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The result of any widerow call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! error_kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        /// What went wrong, in terms of what the caller can do about it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum ErrorKind {
            $($(#[$doc])* $kind,)*
        }

        impl ErrorKind {
            /// Every kind, for bindings that make a class or code of each.
            pub const ALL: &[ErrorKind] = &[$(ErrorKind::$kind,)*];

            /// The kind's name as every binding spells it, such as `TableNotFound`.
            pub fn name(self) -> &'static str {
                match self {
                    $(ErrorKind::$kind => stringify!($kind),)*
                }
            }
        }
    };
}

error_kinds! {
    /// The call is malformed or past a limit. Nothing was written.
    InvalidArgument,
    /// The table does not exist.
    TableNotFound,
    /// The table has no such column family.
    FamilyNotFound,
    /// A store, namespace, snapshot, region or scanner does not exist.
    NotFound,
    /// A table, family, namespace or snapshot already has that name.
    AlreadyExists,
    /// The call needs an enabled table.
    TableDisabled,
    /// The call needs a disabled table.
    TableEnabled,
    /// The store or table is read-only.
    ReadOnly,
    /// The target lacks this feature, or its data was written by a newer version.
    Unsupported,
    /// The caller may not do this.
    PermissionDenied,
    /// Another process holds the folder.
    Locked,
    /// The connection or store has been closed.
    Closed,
    /// The caller cancelled the call.
    Cancelled,
    /// The store could not be reached in time. Nothing was written, so a retry is safe.
    Unavailable,
    /// A write may or may not have been applied.
    OutcomeUnknown,
    /// The store's clock is far ahead of the system's.
    ClockSkew,
    /// The operating system reported an error.
    Io,
    /// Stored data is damaged.
    Corruption,
    /// A fault in widerow itself.
    Internal,
}

/// An error: a kind, and a message that names the cause and the way out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    /// Makes an error of any kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Error(Box::new((kind, message.into())))
    }

    /// Makes an [`ErrorKind::InvalidArgument`] error.
    pub fn invalid(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::InvalidArgument, message)
    }

    /// Makes an [`ErrorKind::Unsupported`] error.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Unsupported, message)
    }

    /// Makes an [`ErrorKind::Io`] error that reads "cannot `action`: `cause`".
    pub fn io(action: impl fmt::Display, cause: std::io::Error) -> Self {
        Error::new(ErrorKind::Io, format!("cannot {action}: {cause}"))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// The cause and the way out, for a person.
    pub fn message(&self) -> &str {
        &self.0.1
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
