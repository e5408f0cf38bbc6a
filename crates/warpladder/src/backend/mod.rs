//! The little that launch logic needs from a device. Nothing above this asks which one it is on.

#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod gate;
#[cfg(feature = "simulator")]
pub(crate) mod simulator;

use std::any::Any;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) use gate::{Contents, Gate, Rehearsal};

use crate::program::Entry;
use crate::{Allocator, DeviceInfo, Error, Result};

/// One device. Addresses passed to it and to its queues lie within live allocations.
pub(crate) trait Backend: Send + Sync {
    fn info(&self) -> &DeviceInfo;
    fn free_memory(&self) -> Result<u64>;
    /// Names an allocation, for a back end that reports faults.
    fn label(&self, address: u64, name: &str);
    /// Whether another library's `address` is memory of this GPU.
    #[cfg_attr(not(any(feature = "cust", feature = "cudarc")), expect(dead_code))]
    fn holds(&self, address: u64) -> bool;
    /// Gets a kernel ready, which its first launch would otherwise do.
    fn load(&self, entry: Entry) -> Result<()>;
    fn new_queue(self: Arc<Self>) -> Result<Box<dyn Queue>>;
    /// A queue on the caller's `CUstream`.
    ///
    /// # Safety
    ///
    /// `handle` must be a live stream for as long as the queue is. `owner` is dropped with it.
    unsafe fn adopt_queue(
        self: Arc<Self>,
        handle: *mut c_void,
        owner: Option<StreamOwner>,
    ) -> Result<Box<dyn Queue>>;
    /// A queue on the caller's `CUstream`, with the caller's memory.
    ///
    /// # Safety
    ///
    /// As for [`Device::borrow_stream`](crate::Device::borrow_stream).
    unsafe fn borrow_queue(
        self: Arc<Self>,
        _handle: *mut c_void,
        _allocator: Arc<dyn Allocator>,
    ) -> Result<Box<dyn Queue>> {
        Err(Error::Unsupported(
            "only a GPU can borrow a CUDA stream".into(),
        ))
    }
    /// What `fill` has kernels write to a word of the host's memory, at the address that it is given.
    /// It must wait for them, even if it fails.
    fn with_host_word(&self, _fill: &mut dyn FnMut(u64) -> Result<()>) -> Result<u64> {
        Err(Error::Unsupported(
            "only a GPU can write to the host's memory".into(),
        ))
    }
}

/// Whatever keeps a CUDA stream alive.
pub(crate) type StreamOwner = Arc<dyn Send + Sync>;

/// Work that runs in order. Only `download`, `synchronize` and `trim` have to wait for it.
///
/// The rest of the crate reaches one only through its [`Gate`].
pub(crate) trait Queue: Send + Sync {
    /// Memory for this queue's later work, and for queues that wait for it.
    fn allocate(&self, bytes: u64, purpose: &'static str) -> Result<u64>;
    /// Every use of the allocation must be on this queue, or have been waited for by it.
    fn free(&self, address: u64, bytes: u64);
    /// Gives the system the memory that is kept for reuse.
    fn trim(&self) -> Result<()>;
    /// `from` may be reused as soon as this returns.
    fn upload(&self, to: u64, from: &[u8]) -> Result<()>;
    fn download(&self, from: u64, to: &mut [u8]) -> Result<()>;
    fn start_download(&self, from: u64, bytes: usize) -> Result<Box<dyn Transfer>>;
    fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<()>;
    fn fill(&self, to: u64, byte: u8, bytes: u64) -> Result<()>;
    /// Declares the contents rubbish, so that a back end that checks can catch reads of them.
    fn discard(&self, address: u64, bytes: u64) -> Result<()>;
    fn launch(&self, launch: &Launch<'_>) -> Result<()>;
    fn record(&self) -> Result<Box<dyn Marker>>;
    /// Holds back later work until `marker`, which is from the same kind of back end, is reached.
    fn wait_for(&self, marker: &dyn Marker) -> Result<()>;
    fn synchronize(&self) -> Result<()>;
    #[cfg(feature = "simulator")]
    fn take_profiles(&self) -> Vec<warpladder_sim::Profile> {
        Vec::new()
    }
    /// Whether work is being recorded into a CUDA graph instead of run.
    fn is_capturing(&self) -> Result<bool>;
    /// Whether its memory is the caller's. It can then allocate in a capture, and need not be waited
    /// for at its end.
    fn is_borrowed(&self) -> bool {
        false
    }
    fn raw_handle(&self) -> Option<*mut c_void>;
}

pub(crate) struct Launch<'a> {
    pub(crate) entry: Entry,
    pub(crate) blocks: u32,
    pub(crate) threads: u32,
    pub(crate) shared_bytes: u32,
    pub(crate) parameters: &'a [u8],
}

/// A point in a queue.
pub(crate) trait Marker: Any + Send + Sync {
    fn synchronize(&self) -> Result<()>;
    fn elapsed_since(&self, earlier: &dyn Marker) -> Result<Duration>;
}

/// A download that is under way.
pub(crate) trait Transfer: Send {
    /// Whether `finish` would return at once.
    fn is_over(&self) -> bool;
    fn finish(&self, to: &mut [u8]) -> Result<()>;
}

/// Everything that this crate locks is valid between any two statements, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
