//! Turns errors and panics into status codes and a message for each thread.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use widerow::{Error, ErrorKind, Result};

use crate::arguments::{c_string, given};
use widerow_status::*;

/// How a call ended. The numbers never change.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum widerow_status {
    /// It succeeded.
    WIDEROW_OK = 0,
    /// The call is malformed or past a limit. Nothing was written.
    WIDEROW_INVALID_ARGUMENT = 1,
    /// The table does not exist.
    WIDEROW_TABLE_NOT_FOUND = 2,
    /// The table has no such column family.
    WIDEROW_FAMILY_NOT_FOUND = 3,
    /// A store, namespace, snapshot or region does not exist. An absent row is not an error.
    WIDEROW_NOT_FOUND = 4,
    /// A table, family, namespace or snapshot already has that name.
    WIDEROW_ALREADY_EXISTS = 5,
    /// The call needs an enabled table.
    WIDEROW_TABLE_DISABLED = 6,
    /// The call needs a disabled table.
    WIDEROW_TABLE_ENABLED = 7,
    /// The store or table is read-only.
    WIDEROW_READ_ONLY = 8,
    /// The target lacks this feature, or its data was written by a newer version.
    WIDEROW_UNSUPPORTED = 9,
    /// The caller may not do this.
    WIDEROW_PERMISSION_DENIED = 10,
    /// Another process holds the folder.
    WIDEROW_LOCKED = 11,
    /// The connection has been closed.
    WIDEROW_CLOSED = 12,
    /// The caller cancelled the call.
    WIDEROW_CANCELLED = 13,
    /// The store could not be reached in time. Nothing was written, so a retry is safe.
    WIDEROW_UNAVAILABLE = 14,
    /// A write may or may not have been applied.
    WIDEROW_OUTCOME_UNKNOWN = 15,
    /// The store's clock is far ahead of the system's.
    WIDEROW_CLOCK_SKEW = 16,
    /// The operating system reported an error.
    WIDEROW_IO = 17,
    /// Stored data is damaged.
    WIDEROW_CORRUPTION = 18,
    /// A fault in widerow itself.
    WIDEROW_INTERNAL = 19,
}

macro_rules! statuses {
    ($($kind:ident = $status:ident,)*) => {
        pub(crate) fn status_of(kind: ErrorKind) -> widerow_status {
            match kind { $(ErrorKind::$kind => $status,)* }
        }

        const NAMES: &[(widerow_status, &str)] =
            &[(WIDEROW_OK, "Ok\0"), $(($status, concat!(stringify!($kind), "\0")),)*];
    };
}

statuses! {
    InvalidArgument = WIDEROW_INVALID_ARGUMENT,
    TableNotFound = WIDEROW_TABLE_NOT_FOUND,
    FamilyNotFound = WIDEROW_FAMILY_NOT_FOUND,
    NotFound = WIDEROW_NOT_FOUND,
    AlreadyExists = WIDEROW_ALREADY_EXISTS,
    TableDisabled = WIDEROW_TABLE_DISABLED,
    TableEnabled = WIDEROW_TABLE_ENABLED,
    ReadOnly = WIDEROW_READ_ONLY,
    Unsupported = WIDEROW_UNSUPPORTED,
    PermissionDenied = WIDEROW_PERMISSION_DENIED,
    Locked = WIDEROW_LOCKED,
    Closed = WIDEROW_CLOSED,
    Cancelled = WIDEROW_CANCELLED,
    Unavailable = WIDEROW_UNAVAILABLE,
    OutcomeUnknown = WIDEROW_OUTCOME_UNKNOWN,
    ClockSkew = WIDEROW_CLOCK_SKEW,
    Io = WIDEROW_IO,
    Corruption = WIDEROW_CORRUPTION,
    Internal = WIDEROW_INTERNAL,
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of a call, so that neither an error nor a panic crosses into C.
#[inline(always)]
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> widerow_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => WIDEROW_OK,
        Ok(Err(error)) => fail(error),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let cause = text.or(panic.downcast_ref().copied()).unwrap_or("no message");
            fail(Error::new(ErrorKind::Internal, format!("a fault in widerow: {cause}")))
        }
    }
}

/// [`guard`] for a call whose answer goes to `out`.
#[inline(always)]
pub(crate) fn returning<T: Copy + Default>(
    out: Option<&mut T>,
    body: impl FnOnce() -> Result<T>,
) -> widerow_status {
    guard(|| {
        let out = given(out, "out")?;
        *out = T::default();
        *out = body()?;
        Ok(())
    })
}

/// [`guard`] for a call that makes a handle.
pub(crate) fn creating<T>(
    out: Option<&mut *mut T>,
    body: impl FnOnce() -> Result<T>,
) -> widerow_status {
    returning(out, || Ok(Box::into_raw(Box::new(body()?))))
}

/// Drops a handle, which may close a store, under [`guard`].
pub(crate) fn free<T>(handle: Option<Box<T>>) {
    guard(|| {
        drop(handle);
        Ok(())
    });
}

#[cold]
fn fail(error: Error) -> widerow_status {
    // An exit handler may call in after this thread's locals are gone.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(error.message().as_bytes())));
    status_of(error.kind())
}

/// The cause of this thread's latest failed call, and the way out; never NULL.
/// Lent by the thread, until another call fails on it. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_last_error() -> *const c_char {
    const EXITING: &CStr = c"no message is kept once a thread is exiting";
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(EXITING.as_ptr())
}

/// A status's name as every SDK spells it, such as "TableNotFound"; "Unknown" for other numbers.
/// Lent by the library, for good. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_status_name(status: c_int) -> *const c_char {
    let found = NAMES.iter().find(|(known, _)| *known as c_int == status);
    found.map_or("Unknown\0", |(_, name)| name).as_ptr().cast()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        let mut out = 7;
        assert_eq!(returning(Some(&mut out), || panic!("at {}", line!())), WIDEROW_INTERNAL);
        assert_eq!(out, 0);
        assert_eq!(guard(|| panic!("broken")), WIDEROW_INTERNAL);
        assert_eq!(unsafe { CStr::from_ptr(widerow_last_error()) }, c"a fault in widerow: broken");
    }
}
