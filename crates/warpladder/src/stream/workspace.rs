//! The device memory that a stream keeps between calls.

use warpladder_kernels::segsort::binning::ERROR_WORDS;

use crate::backend::{Backend, Queue};
use crate::{Error, Result, Tuning};

/// The control buffer is zeroed this often, so that a 32-bit tag never comes round again.
const LAUNCHES_BETWEEN_RESETS: u64 = 1 << 31;

/// Memory that grows to the largest need so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    pub(super) address: u64,
    pub(super) bytes: u64,
}

impl Region {
    /// Returns whether the region had to be replaced.
    fn grow(
        &mut self,
        bytes: u64,
        purpose: &'static str,
        backend: &dyn Backend,
        queue: &dyn Queue,
    ) -> Result<bool> {
        if bytes <= self.bytes {
            return Ok(false);
        }
        if self.bytes > 0 {
            queue.synchronize()?;
            self.release(backend);
        }
        // Up to 2% of slack saves a slowly growing input from allocating on every call.
        let bytes = bytes.next_multiple_of(1 << bytes.ilog2().saturating_sub(6));
        *self = Self {
            address: backend.allocate(bytes, purpose)?,
            bytes,
        };
        Ok(true)
    }

    fn release(&mut self, backend: &dyn Backend) {
        if self.bytes > 0 {
            backend.free(std::mem::take(self).address);
        }
    }
}

/// What one call needs.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub(super) scratch_bytes: u64,
    pub(super) control_bytes: u64,
    pub(super) launches: u64,
    pub(super) defers_error: bool,
}

#[derive(Default)]
pub(super) struct Workspace {
    pub(super) tuning: Tuning,
    /// Holds rubbish at the start of every call.
    pub(super) scratch: Region,
    /// Zeroed when allocated, and from then on advanced by kernels.
    pub(super) control: Region,
    /// Where a kernel leaves an error for the host to find when it next waits.
    pub(super) error: Region,
    may_hold_error: bool,
    launches_since_reset: u64,
}

impl Workspace {
    pub(super) fn provide(
        &mut self,
        needs: Needs,
        backend: &dyn Backend,
        queue: &dyn Queue,
    ) -> Result<()> {
        self.launches_since_reset += needs.launches;
        let is_new = self
            .control
            .grow(needs.control_bytes, "control words", backend, queue)?;
        if is_new
            || (self.launches_since_reset >= LAUNCHES_BETWEEN_RESETS && self.control.bytes > 0)
        {
            queue.fill(self.control.address, 0, self.control.bytes)?;
            self.launches_since_reset = needs.launches;
        }

        if needs.defers_error {
            if self.error.grow(
                size_of::<[u64; ERROR_WORDS]>() as u64,
                "an error report",
                backend,
                queue,
            )? {
                queue.fill(self.error.address, 0, self.error.bytes)?;
            }
            self.may_hold_error = true;
        }

        self.scratch
            .grow(needs.scratch_bytes, "scratch", backend, queue)?;
        match self.tuning.scratch_fill {
            _ if needs.scratch_bytes == 0 => Ok(()),
            Some(byte) => {
                queue.fill(self.scratch.address, byte, needs.scratch_bytes)?;
                queue.discard(self.scratch.address, needs.scratch_bytes)
            }
            None => queue.discard(self.scratch.address, needs.scratch_bytes),
        }
    }

    pub(super) fn take_deferred_error(&mut self, queue: &dyn Queue) -> Result<()> {
        if !std::mem::take(&mut self.may_hold_error) {
            return Ok(());
        }
        let mut words = [0u64; ERROR_WORDS];
        queue.download(self.error.address, bytemuck::bytes_of_mut(&mut words))?;
        let [is_set, details @ ..] = words;
        if is_set == 0 {
            return Ok(());
        }
        queue.fill(self.error.address, 0, self.error.bytes)?;
        Err(Error::invalid_segment(details))
    }

    pub(super) fn bytes(&self) -> u64 {
        self.scratch.bytes + self.control.bytes + self.error.bytes
    }

    /// The stream must be idle.
    pub(super) fn release(&mut self, backend: &dyn Backend) {
        self.scratch.release(backend);
        self.control.release(backend);
        self.error.release(backend);
        self.may_hold_error = false;
    }
}
