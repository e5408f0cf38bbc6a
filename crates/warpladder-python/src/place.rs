//! Where a call runs: on the caller's stream and memory, or for host arrays on a device of ours.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use warpladder::{Device, Result, Stream, Variant};
use warpladder_dispatch::{Arguments, Choice, Column, Groups, Located, Work, fast_simulator};

use crate::dlpack::{self, Span};
use crate::exception;
use crate::lender::Lender;

/// A stream that has needed more scratch gives it back, for other libraries to use.
const MOST_IDLE_SCRATCH: u64 = 64 << 20;

/// Each stays open, with its compiled kernels, until the process ends. `None` is the plain loops.
static DEVICES: LazyLock<Mutex<HashMap<Choice, Option<Arc<Opened>>>>> =
    LazyLock::new(Mutex::default);

struct Opened {
    device: Device,
    /// A call has one to itself, so that threads overlap and keep their errors apart.
    idle_streams: Mutex<Vec<Stream>>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn open(choice: Choice) -> Result<Option<Arc<Opened>>> {
    let mut devices = lock(&DEVICES);
    if let Some(opened) = devices.get(&choice) {
        return Ok(opened.clone());
    }
    let device = choice.open(false, fast_simulator(), drop)?;
    // `auto` shares its GPU with `cuda:0`.
    let ordinal = device.as_ref().and_then(|device| device.info().ordinal);
    let opened = device.map(|device| {
        let idle_streams = Mutex::default();
        Arc::new(Opened {
            device,
            idle_streams,
        })
    });
    let first = devices.entry(ordinal.map_or(choice, Choice::Cuda));
    let opened = first.or_insert(opened).clone();
    devices.insert(choice, opened.clone());
    Ok(opened)
}

fn parse(device: &str) -> PyResult<Choice> {
    let refuse = |why| PyValueError::new_err(format!("device={device:?} is unknown: {why}"));
    device.parse().map_err(refuse)
}

/// Refuses a `device` that is unknown, or that is not the `gpu` which the arrays are on.
#[pyfunction]
pub fn check_device(device: &str, gpu: Option<u32>) -> PyResult<()> {
    match (parse(device)?, gpu) {
        (Choice::Auto, _) | (_, None) => Ok(()),
        (choice, Some(gpu)) if choice == Choice::Cuda(gpu) => Ok(()),
        (_, Some(gpu)) => Err(PyValueError::new_err(format!(
            "device={device:?} was asked for, but the array is on cuda:{gpu}; move the array"
        ))),
    }
}

/// Whether the stream is being captured in a graph.
#[pyfunction]
pub fn is_capturing(py: Python<'_>, place: Place) -> PyResult<bool> {
    place.enter(py, |stream| stream.map_or(Ok(false), Stream::is_capturing))
}

pub enum Place {
    /// From the name of a device.
    Host(Choice),
    /// From a GPU's number, a `CUstream`, and the functions of a [`Lender`].
    Borrowed(u32, usize, Arc<Lender>),
}

impl FromPyObject<'_, '_> for Place {
    type Error = PyErr;

    fn extract(place: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if place.is_instance_of::<PyString>() {
            return parse(&place.extract::<String>()?).map(Self::Host);
        }
        let (gpu, stream, allocate, free) = place.extract()?;
        let lender = Lender::new(stream, allocate, free);
        Ok(Self::Borrowed(gpu, stream, Arc::new(lender)))
    }
}

/// The capsules of a call's inputs and outputs, and its groups: `None`, the number and length of rows,
/// or a capsule of offsets.
#[derive(FromPyObject)]
pub struct Capsules<'py>(
    Vec<Bound<'py, PyAny>>,
    Vec<Bound<'py, PyAny>>,
    Option<Bound<'py, PyAny>>,
);

impl Capsules<'_> {
    fn read(&self, gpu: Option<u32>) -> PyResult<Arguments<Span, Span>> {
        let Self(inputs, outputs, groups) = self;
        let read = |capsules: &[Bound<'_, PyAny>], to_write| {
            (capsules.iter().map(|it| dlpack::read(it, gpu, to_write))).collect::<PyResult<_>>()
        };
        let groups = match groups {
            None => Groups::Whole,
            Some(rows) if rows.is_instance_of::<PyTuple>() => {
                let (count, len) = rows.extract()?;
                Groups::Rows(count, len)
            }
            Some(offsets) => Groups::Csr(dlpack::read(offsets, gpu, false)?.bytes),
        };
        Ok(Arguments {
            inputs: read(inputs, false)?,
            outputs: read(outputs, true)?,
            groups,
        })
    }
}

impl Place {
    /// Runs `job` on the arrays, without the GIL. `work` says what the longest input costs a simulator.
    pub fn run<R: Send>(
        &self,
        py: Python<'_>,
        capsules: &Capsules<'_>,
        work: impl FnOnce(usize) -> Work + Send,
        job: impl FnOnce(Located<'_>) -> Result<R> + Send,
    ) -> PyResult<R> {
        let gpu = match *self {
            Self::Host(_) => None,
            Self::Borrowed(gpu, ..) => Some(gpu),
        };
        let spans = capsules.read(gpu)?;
        self.enter(py, |stream| {
            if let Some(stream) = stream {
                let count = |it: &Column<Span>| it.bytes.len / it.dtype.size();
                let longest = spans.inputs.iter().map(count).max().unwrap_or(0);
                work(longest).admit(stream, Variant::Tuned, "device=\"cpu\"")?;
            }
            // SAFETY: the capsules say where their memory is, and outlive this. An allocator that is
            // ordered by stream keeps it for the kernels. The package makes each output afresh.
            job(unsafe {
                match stream.filter(|_| gpu.is_some()) {
                    None => Located::Host(
                        stream,
                        spans.try_map(|it| Ok(it.on_host()), |it| Ok(it.on_host_mut()))?,
                    ),
                    Some(stream) => {
                        let arguments = spans.try_map(
                            |it| stream.slice_from_raw(it.address, it.len),
                            |it| stream.slice_from_raw_mut(it.address, it.len),
                        );
                        Located::Device(stream, arguments?)
                    }
                }
            })
        })
    }

    /// Runs `job` without the GIL, on a stream or with none in the plain loops.
    fn enter<R: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(Option<&Stream>) -> Result<R> + Send,
    ) -> PyResult<R> {
        let choice = match *self {
            Self::Host(choice) => choice,
            Self::Borrowed(gpu, ..) => Choice::Cuda(gpu),
        };
        let outcome = py.detach(|| match (open(choice)?, self) {
            (None, _) => job(None),
            (Some(opened), Self::Host(_)) => opened.on_own_stream(|stream| job(Some(stream))),
            (Some(opened), Self::Borrowed(_, handle, lender)) => {
                let (handle, lender) = (*handle as *mut c_void, Arc::clone(lender));
                // SAFETY: it is this thread's current stream in the library that `lender` stands for,
                // which uses the primary context. The device is never closed.
                job(Some(&unsafe {
                    opened.device.borrow_stream(handle, lender)
                }?))
            }
        });
        outcome.map_err(|error| match self {
            Self::Borrowed(.., lender) => lender.take_failure().unwrap_or_else(|| exception(error)),
            Self::Host(_) => exception(error),
        })
    }
}

impl Opened {
    fn on_own_stream<R>(&self, job: impl FnOnce(&Stream) -> Result<R>) -> Result<R> {
        let idle = lock(&self.idle_streams).pop();
        let stream = idle.map_or_else(|| self.device.new_stream(), Ok)?;
        // After a failure the stream is dropped, with whatever it still holds.
        let result = job(&stream)?;
        if stream.scratch_bytes() > MOST_IDLE_SCRATCH {
            stream.release_scratch()?;
        }
        lock(&self.idle_streams).push(stream);
        Ok(result)
    }
}
