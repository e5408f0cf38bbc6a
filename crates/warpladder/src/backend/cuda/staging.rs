//! Pinned host memory, which the GPU can copy to and from while the host does something else.

use std::sync::Arc;

use cust::sys;

use super::Cuda;
use super::driver::check;
use super::queue::{CudaEvent, CudaStream};
use crate::backend::{Marker, Transfer};
use crate::{Error, Result};

/// A large copy goes in pieces of this size, so that the host's half and the GPU's half overlap.
const PIECE_BYTES: usize = 4 << 20;

/// A pinned buffer, which the host touches only when no copy is using it.
pub(super) struct Pinned {
    start: *mut u8,
    capacity: usize,
    last_copy: CudaEvent,
    device: Arc<Cuda>,
}

// SAFETY: it owns the memory that `start` points to.
unsafe impl Send for Pinned {}

impl Pinned {
    pub(super) fn new(device: &Arc<Cuda>, capacity: usize) -> Result<Self> {
        let last_copy = CudaEvent::new(device)?;
        let mut start = std::ptr::null_mut();
        // SAFETY: the driver writes one pointer.
        match unsafe { sys::cuMemAllocHost_v2(&raw mut start, capacity) } {
            sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                return Err(Error::OutOfMemory {
                    bytes: capacity as u64,
                    purpose: "pinned staging",
                });
            }
            result => check("pin host memory", result)?,
        }
        Ok(Self {
            start: start.cast(),
            capacity,
            last_copy,
            device: Arc::clone(device),
        })
    }

    fn start_upload(&mut self, stream: CudaStream, to: u64, from: &[u8]) -> Result<()> {
        assert!(from.len() <= self.capacity);
        self.last_copy.synchronize()?;
        // SAFETY: the bytes fit, no copy is using the buffer, and it outlives the new copy.
        check("start an upload", unsafe {
            self.start
                .copy_from_nonoverlapping(from.as_ptr(), from.len());
            sys::cuMemcpyHtoDAsync_v2(to, self.start.cast(), from.len(), stream.0)
        })?;
        self.last_copy.record(stream)
    }

    pub(super) fn start_download(
        &mut self,
        stream: CudaStream,
        from: u64,
        bytes: usize,
    ) -> Result<()> {
        assert!(bytes <= self.capacity);
        // SAFETY: the bytes fit, earlier copies are on the same stream, and the buffer outlives it.
        let result = unsafe { sys::cuMemcpyDtoHAsync_v2(self.start.cast(), from, bytes, stream.0) };
        check("start a download", result)?;
        self.last_copy.record(stream)
    }
}

impl Transfer for Pinned {
    fn finish(&self, to: &mut [u8]) -> Result<()> {
        assert!(to.len() <= self.capacity);
        self.last_copy.synchronize()?;
        // SAFETY: the download has written these bytes, and is over.
        unsafe { self.start.copy_to_nonoverlapping(to.as_mut_ptr(), to.len()) };
        Ok(())
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let _current = self.device.enter();
        // A failure means that the context is lost, and no copy is running either.
        let _ = self.last_copy.synchronize();
        // SAFETY: the driver allocated it, and no copy is using it.
        unsafe { sys::cuMemFreeHost(self.start.cast()) };
    }
}

/// A stream's two pinned buffers, used in turn. The context must be current.
#[derive(Default)]
pub(super) struct Staging {
    buffers: Option<[Pinned; 2]>,
    turn: usize,
}

impl Staging {
    fn buffers(&mut self, device: &Arc<Cuda>) -> Result<&mut [Pinned; 2]> {
        let buffers = match self.buffers.take() {
            Some(buffers) => buffers,
            None => [
                Pinned::new(device, PIECE_BYTES)?,
                Pinned::new(device, PIECE_BYTES)?,
            ],
        };
        Ok(self.buffers.insert(buffers))
    }

    pub(super) fn upload(
        &mut self,
        device: &Arc<Cuda>,
        stream: CudaStream,
        to: u64,
        from: &[u8],
    ) -> Result<()> {
        for (index, piece) in from.chunks(PIECE_BYTES).enumerate() {
            self.turn ^= 1;
            let turn = self.turn;
            self.buffers(device)?[turn].start_upload(
                stream,
                to + (index * PIECE_BYTES) as u64,
                piece,
            )?;
        }
        Ok(())
    }

    pub(super) fn download(
        &mut self,
        device: &Arc<Cuda>,
        stream: CudaStream,
        from: u64,
        to: &mut [u8],
    ) -> Result<()> {
        let buffers = self.buffers(device)?;
        let mut in_flight: Option<(usize, &mut [u8])> = None;
        for (index, piece) in to.chunks_mut(PIECE_BYTES).enumerate() {
            buffers[index % 2].start_download(
                stream,
                from + (index * PIECE_BYTES) as u64,
                piece.len(),
            )?;
            if let Some((turn, earlier)) = in_flight.replace((index % 2, piece)) {
                buffers[turn].finish(earlier)?;
            }
        }
        in_flight.map_or(Ok(()), |(turn, last)| buffers[turn].finish(last))
    }
}
