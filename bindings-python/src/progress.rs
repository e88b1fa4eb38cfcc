//! Long calls that tell a Python function how far they have got.

use pyo3::prelude::*;
use widerow::Cancel;

use crate::error::Result;
use crate::gil;

/// Runs `work`, whose reports reach `progress`. If that raises, the work is cancelled.
pub fn reporting<T>(
    py: Python<'_>,
    progress: Option<Py<PyAny>>,
    work: impl Fn(Cancel, &mut dyn FnMut(u64, u64)) -> widerow::Result<T> + Sync,
) -> Result<T> {
    let mut raised = None;
    let result = gil::slow_call(py, || {
        let cancel = gil::interruptible();
        work(cancel.clone(), &mut |done, total| {
            if let (Some(progress), None) = (&progress, &raised) {
                raised = gil::call_back(|py| progress.call1(py, (done, total)).err());
                raised.iter().for_each(|_| cancel.cancel());
            }
        })
    });
    raised.map_or(result, |error| Err(error.into()))
}
