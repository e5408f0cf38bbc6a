//! CUDA streams and events.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cust::stream::{Stream, StreamFlags};
use cust::sys;

use super::Cuda;
use super::driver::{check, failed};
use super::staging::{Pinned, Staging};
use crate::backend::{Launch, Marker, Queue, StreamOwner, Transfer, lock};
use crate::{Error, Result};

/// The handle of a stream that is alive.
#[derive(Clone, Copy)]
pub(super) struct CudaStream(pub(super) sys::CUstream);

// SAFETY: driver handles may be used from any thread.
unsafe impl Send for CudaStream {}
// SAFETY: the driver locks a stream itself.
unsafe impl Sync for CudaStream {}

pub(super) struct CudaQueue {
    stream: CudaStream,
    staging: Mutex<Staging>,
    _owner: Option<StreamOwner>,
    device: Arc<Cuda>,
}

impl CudaQueue {
    pub(super) fn new(device: Arc<Cuda>) -> Result<Self> {
        let _current = device.enter()?;
        let owned = Stream::new(StreamFlags::DEFAULT, None).map_err(failed("create a stream"))?;
        // SAFETY: the queue keeps the stream's owner.
        unsafe { Self::adopt(device, owned.as_inner(), Some(Arc::new(owned))) }
    }

    /// # Safety
    ///
    /// `stream` must be alive for as long as the queue is.
    pub(super) unsafe fn adopt(
        device: Arc<Cuda>,
        stream: sys::CUstream,
        owner: Option<StreamOwner>,
    ) -> Result<Self> {
        let _current = device.enter()?;
        let mut context = ptr::null_mut();
        // SAFETY: the stream is alive, and the driver writes one handle.
        check("find a stream's context", unsafe {
            sys::cuStreamGetCtx(stream, &raw mut context)
        })?;
        if context != device.context.as_raw() {
            return Err(Error::InvalidArgument(
                "the stream is not in this device's primary context".into(),
            ));
        }
        Ok(Self {
            stream: CudaStream(stream),
            staging: Mutex::default(),
            _owner: owner,
            device,
        })
    }

    /// Makes one driver call on the stream, with the context current.
    fn call(
        &self,
        action: &'static str,
        call: impl FnOnce(sys::CUstream) -> sys::CUresult,
    ) -> Result<()> {
        let _current = self.device.enter()?;
        check(action, call(self.stream.0))
    }
}

impl Queue for CudaQueue {
    fn upload(&self, to: u64, from: &[u8]) -> Result<()> {
        // A replay would copy whatever the staging memory held by then.
        if self.is_capturing()? {
            return Err(Error::Unsupported(
                "host data cannot be captured in a graph; upload it first".into(),
            ));
        }
        let _current = self.device.enter()?;
        lock(&self.staging).upload(&self.device, self.stream, to, from)
    }

    fn download(&self, from: u64, to: &mut [u8]) -> Result<()> {
        let _current = self.device.enter()?;
        lock(&self.staging).download(&self.device, self.stream, from, to)
    }

    fn start_download(&self, from: u64, bytes: usize) -> Result<Box<dyn Transfer>> {
        let _current = self.device.enter()?;
        let mut pinned = Pinned::new(&self.device, bytes)?;
        pinned.start_download(self.stream, from, bytes)?;
        Ok(Box::new(pinned))
    }

    fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<()> {
        // SAFETY: both ranges lie in allocations that outlive the stream's work on them.
        self.call("copy", |stream| unsafe {
            sys::cuMemcpyDtoDAsync_v2(to, from, bytes as usize, stream)
        })
    }

    fn fill(&self, to: u64, byte: u8, bytes: u64) -> Result<()> {
        // SAFETY: the range lies in an allocation that outlives the stream's work on it.
        self.call("set memory", |stream| unsafe {
            sys::cuMemsetD8Async(to, byte, bytes as usize, stream)
        })
    }

    fn discard(&self, _: u64, _: u64) -> Result<()> {
        Ok(())
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let _current = self.device.enter()?;
        let function = self.device.function(launch.entry)?;
        let &Launch {
            blocks,
            threads,
            shared_bytes,
            ..
        } = launch;
        let mut arguments = [launch.parameters.as_ptr().cast_mut().cast::<c_void>()];
        let (stream, arguments, extra) = (self.stream.0, arguments.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the kernel takes one parameter, these bytes, which the driver copies at once.
        // The caller vouches for what the kernel does with them.
        check("launch a kernel", unsafe {
            if let Some(chaining) = self.device.chaining(launch.entry) {
                chaining.launch(function, launch, stream, arguments)
            } else {
                sys::cuLaunchKernel(
                    function,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    shared_bytes,
                    stream,
                    arguments,
                    extra,
                )
            }
        })
    }

    fn record(&self) -> Result<Box<dyn Marker>> {
        let _current = self.device.enter()?;
        let event = CudaEvent::new(&self.device)?;
        event.record(self.stream)?;
        Ok(Box::new(event))
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        let event = CudaEvent::behind(marker)?;
        // SAFETY: the event is alive, and may be destroyed once the wait is enqueued.
        self.call("wait for an event", |stream| unsafe {
            sys::cuStreamWaitEvent(stream, event.handle, 0)
        })
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.call("finish the stream's work", |stream| unsafe {
            sys::cuStreamSynchronize(stream)
        })
    }

    fn is_capturing(&self) -> Result<bool> {
        let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        // SAFETY: the stream is alive, and the driver writes one status.
        self.call("ask about graph capture", |stream| unsafe {
            sys::cuStreamIsCapturing(stream, &raw mut status)
        })?;
        Ok(status != sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
    }

    fn raw_handle(&self) -> Option<*mut c_void> {
        Some(self.stream.0.cast())
    }
}

/// `cust`'s event hides its handle and is consumed by a wait, so this wraps the driver's.
pub(super) struct CudaEvent {
    handle: sys::CUevent,
    device: Arc<Cuda>,
}

// SAFETY: driver handles may be used from any thread.
unsafe impl Send for CudaEvent {}
// SAFETY: the driver locks an event itself.
unsafe impl Sync for CudaEvent {}

impl CudaEvent {
    /// The context must be current.
    pub(super) fn new(device: &Arc<Cuda>) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        check("create an event", unsafe {
            sys::cuEventCreate(&raw mut handle, 0)
        })?;
        Ok(Self {
            handle,
            device: Arc::clone(device),
        })
    }

    pub(super) fn record(&self, stream: CudaStream) -> Result<()> {
        // SAFETY: both handles are alive.
        check("record an event", unsafe {
            sys::cuEventRecord(self.handle, stream.0)
        })
    }

    fn behind(marker: &dyn Marker) -> Result<&Self> {
        (marker as &dyn Any)
            .downcast_ref()
            .ok_or(Error::WrongStream)
    }
}

impl Marker for CudaEvent {
    fn synchronize(&self) -> Result<()> {
        let _current = self.device.enter()?;
        // SAFETY: the event is alive.
        check("finish the stream's work", unsafe {
            sys::cuEventSynchronize(self.handle)
        })
    }

    fn elapsed_since(&self, earlier: &dyn Marker) -> Result<Duration> {
        let earlier = Self::behind(earlier)?;
        earlier.synchronize()?;
        self.synchronize()?;
        let _current = self.device.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and the driver writes one float.
        let result =
            unsafe { sys::cuEventElapsedTime(&raw mut milliseconds, earlier.handle, self.handle) };
        check("time two events", result)?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        let _current = self.device.enter();
        // SAFETY: the event is alive. The driver keeps it for as long as enqueued work needs it.
        unsafe { sys::cuEventDestroy_v2(self.handle) };
    }
}
