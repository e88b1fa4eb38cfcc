//! Showing stored bytes to people.

use std::fmt::{self, Write};

/// Displays bytes as HBase does: printable ASCII as it is, and all else, backslash too, as `\xNN`.
pub struct Escaped<'a>(pub &'a [u8]);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&byte| match byte {
            b' '..=b'~' if byte != b'\\' => f.write_char(char::from(byte)),
            _ => write!(f, "\\x{byte:02X}"),
        })
    }
}

/// Quotes a caller's bytes for an error message, cut short if they are long.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 128;
    match bytes.split_at_checked(SHOWN) {
        Some((head, [_, ..])) => format!("\"{}...\"", Escaped(head)),
        _ => format!("\"{}\"", Escaped(bytes)),
    }
}
