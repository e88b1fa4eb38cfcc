//! `widerow.Server`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::connection::Connection;

/// Listeners started by `Connection.serve`. They run until `stop`, the end of a `with` block, or
/// the closing of their connection.
#[pyclass(frozen, module = "widerow")]
pub struct Server {
    pub server: widerow::Server,
    /// The connection being served.
    #[pyo3(get)]
    pub connection: Py<Connection>,
}

#[pymethods]
impl Server {
    /// The port that Thrift clients reach, or None if Thrift is off.
    #[getter]
    fn thrift_port(&self) -> Option<u16> {
        self.server.thrift_port()
    }

    /// `host:port` for Thrift clients, or None if Thrift is off.
    #[getter]
    fn thrift_address(&self) -> Option<String> {
        self.server.thrift_address().map(|address| address.to_string())
    }

    /// The port of the REST gateway, the status page and metrics, or None if HTTP is off.
    #[getter]
    fn http_port(&self) -> Option<u16> {
        self.server.http_port()
    }

    /// `host:port` for HTTP clients, or None if HTTP is off.
    #[getter]
    fn http_address(&self) -> Option<String> {
        self.server.http_address().map(|address| address.to_string())
    }

    /// Stops listening and drops the clients. The store stays open.
    fn stop(&self, py: Python<'_>) {
        py.detach(|| self.server.stop());
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyTuple>) {
        self.stop(py);
    }
}
