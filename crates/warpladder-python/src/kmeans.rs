//! A k-means fit, which Python can follow and interrupt.

use std::cell::Cell;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use warpladder::Variant;
use warpladder_dispatch::kmeans::{Iteration, Settings, Watcher};
use warpladder_dispatch::{Located, afford};

use crate::dlpack;
use crate::place::{Capsules, Place, lock};

/// A look at the signals takes the GIL, which a busy thread may keep for 5 ms.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
/// The plain loops ask for every point, and reading the clock can cost more than a point does.
const QUESTIONS_BETWEEN_LOOKS: u8 = 16;

/// A copy of a host array of `float64`.
pub fn read_centers(capsule: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
    // SAFETY: it is on the host, and the capsule outlives the copying.
    let bytes = unsafe { dlpack::read(capsule, None, false)?.bytes.on_host() };
    Ok(bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f64::from_ne_bytes)
        .collect())
}

struct Follower<'a> {
    report: Option<&'a Py<PyAny>>,
    raised: &'a Mutex<Option<PyErr>>,
    has_raised: Cell<bool>,
    last_look: Cell<Instant>,
    questions: Cell<u8>,
}

impl Follower<'_> {
    fn attempt(&self, step: impl FnOnce(Python<'_>) -> PyResult<()>) {
        if !self.has_raised.get()
            && let Err(error) = Python::attach(step)
        {
            *lock(self.raised) = Some(error);
            self.has_raised.set(true);
        }
    }

    fn look_at_signals(&self) {
        if self.last_look.get().elapsed() >= BETWEEN_LOOKS {
            self.attempt(|py| py.check_signals());
            self.last_look.set(Instant::now());
        }
    }
}

impl Watcher for Follower<'_> {
    fn must_stop(&self) -> bool {
        self.questions
            .update(|it| (it + 1) % QUESTIONS_BETWEEN_LOOKS);
        if self.questions.get() == 0 {
            self.look_at_signals();
        }
        self.has_raised.get()
    }

    fn iterated(&self, done: Iteration) {
        if let Some(report) = self.report {
            self.attempt(|py| report.call1(py, (done.iteration, done.inertia)).map(drop));
        }
        self.look_at_signals();
    }
}

/// Gives the centers as bytes of `float64`, the inertia, the iterations and the empty clusters.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "Python names them")]
pub fn fit<'py>(
    py: Python<'py>,
    place: Place,
    arrays: Capsules<'py>,
    clusters: usize,
    dimensions: usize,
    initial_centers: Option<Bound<'py, PyAny>>,
    from_random_points: bool,
    seed: u64,
    restarts: u32,
    max_iterations: u32,
    tolerance: f64,
    report: Option<Py<PyAny>>,
) -> PyResult<(Bound<'py, PyBytes>, f64, u32, usize)> {
    let initial_centers = initial_centers.as_ref().map(read_centers).transpose()?;
    let settings = || Settings {
        clusters,
        dimensions,
        initial_centers: initial_centers.as_deref(),
        by_cosine: false,
        from_random_points,
        seed,
        restarts,
        max_iterations,
        tolerance,
        variant: Variant::Tuned,
        watcher: &(),
        exchange: None,
    };
    let raised = Mutex::default();
    let fit = place.run(
        py,
        &arrays,
        |values| settings().work(values),
        |arguments| {
            if let Located::Host(None, arrays) = &arguments {
                // The loops copy the points in `f64`, and keep some words for each and some sets of centers.
                let values = arrays.inputs.first().map_or(0, |points| points.count());
                let centers = clusters.saturating_mul(dimensions).min(values);
                afford::<f64>(values + 12 * (values / dimensions.max(1)) + 8 * centers)?;
            }
            let watcher = &Follower {
                report: report.as_ref(),
                raised: &raised,
                has_raised: Cell::new(false),
                last_look: Cell::new(Instant::now()),
                questions: Cell::new(0),
            };
            Settings {
                watcher,
                ..settings()
            }
            .fit(arguments)
        },
    );
    let fit = lock(&raised).take().map_or(fit, Err)?;
    let centers = Vec::from_iter(fit.centers.iter().flat_map(|value| value.to_ne_bytes()));
    Ok((
        PyBytes::new(py, &centers),
        fit.inertia,
        fit.iterations,
        fit.empty_clusters,
    ))
}
