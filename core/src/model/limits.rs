//! The sizes past which a request is refused.

use crate::{Error, Result};

/// The longest row key, in bytes.
pub const MAX_ROW_KEY: usize = 32_767;
/// The longest qualifier, in bytes.
pub const MAX_QUALIFIER: usize = 64 << 10;
/// The largest value, in bytes.
pub const MAX_VALUE: usize = 64 << 20;
/// The largest network request, and the most that one call may write, in bytes.
pub const MAX_REQUEST: usize = 256 << 20;
/// The longest filter, in bytes.
pub const MAX_FILTER: usize = 1 << 20;
/// The deepest nesting of filters.
pub const MAX_FILTER_DEPTH: usize = 64;

/// Fails, naming `what` and the limit, if `size` is past it.
#[inline]
pub fn check_size(what: &str, size: usize, limit: usize) -> Result<()> {
    if size > limit {
        return Err(Error::invalid(format!(
            "{what} is {size} bytes, past the limit of {limit}; shorten or split it"
        )));
    }
    Ok(())
}

/// Fails unless `key` is a legal row key.
#[inline]
pub fn check_row_key(key: &[u8]) -> Result<()> {
    if key.is_empty() {
        return Err(Error::invalid("Row length is 0: a row key needs at least one byte"));
    }
    check_size("the row key", key.len(), MAX_ROW_KEY)
}

/// Fails if `timestamp` is negative.
#[inline]
pub fn check_timestamp(timestamp: i64) -> Result<()> {
    if timestamp < 0 {
        return Err(Error::invalid(format!("Timestamp cannot be negative: got {timestamp}")));
    }
    Ok(())
}
