//! Arrow's C streams, in the capsules that Python libraries exchange them in.

#![allow(unsafe_code, reason = "a capsule holds a raw pointer")]

use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use widerow::arrow::ArrowScan;
use widerow::arrow::array::ffi::FFI_ArrowSchema;
use widerow::arrow::array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use widerow::arrow::array::{RecordBatchIterator, RecordBatchReader};
use widerow::arrow::schema::ArrowError;

use crate::error::{Result, wrong_type};
use crate::gil;
use crate::input::{Object, Optional};
use crate::table::Table;

const STREAM: &CStr = c"arrow_array_stream";

/// A table's rows, for any library that reads Arrow: `pyarrow.table(stream)`,
/// `polars.DataFrame(stream)`. Each reader gets a scan of its own, of the table as it is then.
#[pyclass(frozen, module = "widerow")]
pub struct ArrowStream {
    scan: ArrowScan,
    /// Keeps the connection open.
    table: Py<Table>,
    /// An error crosses Arrow's interface as text alone, so the first is also kept here.
    failure: Arc<OnceLock<widerow::Error>>,
}

impl ArrowStream {
    pub fn new(scan: ArrowScan, table: &Bound<'_, Table>) -> ArrowStream {
        ArrowStream { scan, table: table.clone().unbind(), failure: Arc::default() }
    }
}

#[pymethods]
impl ArrowStream {
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Optional<'_, 'py>,
    ) -> Result<Bound<'py, PyCapsule>> {
        // The protocol lets a producer keep to its own schema.
        let _ = requested_schema;
        let mut reader = gil::call(py, || self.scan.open())?;
        let (schema, failure) = (reader.schema(), self.failure.clone());
        let table = self.table.clone_ref(py);
        let batches = std::iter::from_fn(move || {
            let _ = &table;
            let batch = reader.next_batch().inspect_err(|error| _ = failure.set(error.clone()));
            batch.map_err(|error| ArrowError::ExternalError(error.into())).transpose()
        });
        let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
        Ok(PyCapsule::new_with_value(py, stream, STREAM)?)
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyCapsule>> {
        let schema = FFI_ArrowSchema::try_from(&*self.scan.schema()).map_err(bad_data)?;
        Ok(PyCapsule::new_with_value(py, schema, c"arrow_schema")?)
    }

    /// Raises the error that a reader met, if any did.
    fn _check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |error| Err(error.clone().into()))
    }
}

/// Opens the stream of any object that has one.
pub fn reader(data: Object<'_, '_>) -> Result<RecordBatchStreamReader> {
    let Some(open) = data.getattr_opt("__arrow_c_stream__")? else {
        return Err(wrong_type("the data", "a dataframe or an Arrow table or stream", data));
    };
    let capsule = open.call0()?.cast_into::<PyCapsule>().map_err(PyErr::from)?;
    let stream = capsule.pointer_checked(Some(STREAM))?.cast();
    // SAFETY: a capsule of this name holds an ArrowArrayStream, which is moved out and left released.
    Ok(unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr()) }.map_err(bad_data)?)
}

pub fn bad_data(cause: ArrowError) -> widerow::Error {
    widerow::Error::invalid(format!("cannot read the Arrow data: {cause}"))
}
