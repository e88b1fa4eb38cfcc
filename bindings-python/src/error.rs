//! Turns the SDK's errors into the classes of `widerow._errors`.

use pyo3::prelude::*;
use pyo3::types::PyType;

pub type Result<T> = std::result::Result<T, Failure>;

/// An error from either side, so that `?` works on both.
pub enum Failure {
    Store(widerow::Error),
    Python(Box<PyErr>),
}

impl From<widerow::Error> for Failure {
    fn from(error: widerow::Error) -> Self {
        Failure::Store(error)
    }
}

impl From<PyErr> for Failure {
    #[cold]
    fn from(error: PyErr) -> Self {
        Failure::Python(Box::new(error))
    }
}

impl From<Failure> for PyErr {
    #[cold]
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => *error,
            Failure::Store(error) => Python::attach(|py| match class(py, error.kind()) {
                Ok(class) => PyErr::from_type(class, error.message().to_owned()),
                Err(lookup_failed) => lookup_failed,
            }),
        }
    }
}

fn class(py: Python<'_>, kind: widerow::ErrorKind) -> PyResult<Bound<'_, PyType>> {
    Ok(py.import("widerow._errors")?.getattr(kind.name())?.cast_into()?)
}

/// A `TypeError` that reads "`what` must be `expected`, not TYPE".
#[cold]
pub fn wrong_type(what: &str, expected: &str, found: &Bound<'_, PyAny>) -> Failure {
    match found.get_type().name() {
        Ok(found) => type_error(format!("{what} must be {expected}, not {found}")),
        Err(error) => error.into(),
    }
}

#[cold]
pub fn type_error(message: impl Into<String>) -> Failure {
    pyo3::exceptions::PyTypeError::new_err(message.into()).into()
}
