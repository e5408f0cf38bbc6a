//! `warpladder._native`: the dispatch on run-time types, on arrays that come as DLPack capsules.
//!
//! Shapes, NumPy's rules and the making of results are in `python/src/warpladder`, where `_native.pyi`
//! describes this module.

#![cfg(feature = "module")]

mod calls;
mod dlpack;
mod kmeans;
mod lender;
mod place;

use pyo3::exceptions::{PyIndexError, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use warpladder::Error;

#[pymodule(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<calls::Call>()?;
    module.add_function(wrap_pyfunction!(calls::ask, module)?)?;
    module.add_function(wrap_pyfunction!(calls::run, module)?)?;
    module.add_function(wrap_pyfunction!(kmeans::fit, module)?)?;
    module.add_function(wrap_pyfunction!(place::check_device, module)?)?;
    module.add_function(wrap_pyfunction!(place::is_capturing, module)?)
}

fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::InvalidPosition { .. } => PyIndexError::new_err(message),
        Error::NoDevice { .. }
        | Error::Driver { .. }
        | Error::Simulator(_)
        | Error::Unsupported(_) => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
