//! The primitives, with their options.

use pyo3::prelude::*;
use warpladder::Variant;
use warpladder_dispatch::kmeans::Predict;
use warpladder_dispatch::{self as dispatch, Located, Op, Reduce, Scan, Sort};

use crate::kmeans::read_centers;
use crate::place::{Capsules, Place};

#[pyclass(frozen, module = "warpladder._native")]
pub struct Call(Box<dyn dispatch::Call>);

fn call(call: impl dispatch::Call + 'static) -> Call {
    Call(Box::new(call))
}

fn summing(widens: bool) -> Reduce {
    let op = if widens { Op::WideSum } else { Op::Sum };
    Reduce {
        op,
        ..Reduce::default()
    }
}

#[pymethods]
impl Call {
    #[staticmethod]
    fn sort(descending: bool, keeps_ties: bool) -> Self {
        call(Sort {
            descending,
            keeps_ties,
            variant: Variant::Tuned,
        })
    }

    #[staticmethod]
    fn argsort(descending: bool) -> Self {
        call(dispatch::Argsort(Sort {
            descending,
            ..Sort::default()
        }))
    }

    #[staticmethod]
    fn sum(widens: bool) -> Self {
        call(summing(widens))
    }

    #[staticmethod]
    fn cumsum(widens: bool) -> Self {
        call(Scan {
            fold: summing(widens),
            ..Scan::default()
        })
    }

    #[staticmethod]
    fn arg_extreme(greatest: bool) -> Self {
        call(dispatch::ArgExtreme { greatest })
    }

    #[staticmethod]
    fn top_k(greatest: bool) -> Self {
        call(dispatch::TopK { greatest })
    }

    #[staticmethod]
    fn unique(is_sorted: bool) -> Self {
        call(dispatch::Unique { is_sorted })
    }

    #[staticmethod]
    fn greatest() -> Self {
        call(dispatch::Greatest)
    }

    #[staticmethod]
    fn search(goes_right: bool) -> Self {
        call(dispatch::Search { goes_right })
    }

    #[staticmethod]
    fn histogram(even: Option<(f64, f64)>) -> Self {
        let even = even.map(|(low, high)| low..=high);
        call(dispatch::Histogram { even })
    }

    #[staticmethod]
    fn select() -> Self {
        call(dispatch::Select)
    }

    #[staticmethod]
    fn gather() -> Self {
        call(dispatch::Gather)
    }

    #[staticmethod]
    fn galaxy() -> Self {
        call(dispatch::Galaxy(Variant::Tuned))
    }

    #[staticmethod]
    fn distances(dimensions: usize, clusters: usize) -> Self {
        call(dispatch::Distances {
            dimensions,
            clusters,
        })
    }

    #[staticmethod]
    fn predict(dimensions: usize, centers: &Bound<'_, PyAny>) -> PyResult<Self> {
        let centers = read_centers(centers)?;
        Ok(call(Predict {
            centers,
            dimensions,
        }))
    }
}

/// Runs a call. On the caller's stream it only enqueues, unless it `waits` for what the kernels refuse.
#[pyfunction]
pub fn run(
    py: Python<'_>,
    call: &Call,
    place: Place,
    arrays: Capsules<'_>,
    waits: bool,
) -> PyResult<()> {
    let job = |arguments: Located<'_>| match arguments {
        Located::Device(stream, _) if waits => {
            arguments.run(&*call.0).and_then(|()| stream.synchronize())
        }
        _ => arguments.run(&*call.0),
    };
    place.run(py, &arrays, |items| call.0.work(items), job)
}

/// Runs a call whose last output is one integer, which is not among the arrays, and waits for that.
/// Under a capture it does nothing, and gives `None`.
#[pyfunction]
pub fn ask(
    py: Python<'_>,
    call: &Call,
    place: Place,
    arrays: Capsules<'_>,
) -> PyResult<Option<i128>> {
    let job = |arguments: Located<'_>| match arguments {
        Located::Device(stream, _) if stream.is_capturing()? => Ok(None),
        _ => arguments.ask(&*call.0).map(Some),
    };
    place.run(py, &arrays, |items| call.0.work(items), job)
}
