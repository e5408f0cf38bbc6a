//! Words of pinned memory, in which a kernel can leave a number for the host.

use std::sync::Mutex;

use super::{Cuda, sys};
use crate::Result;
use crate::backend::lock;

/// The addresses of those that are idle. Pinning is slow, so they are kept.
pub(super) type HostWords = Mutex<Vec<u64>>;

impl Cuda {
    pub(super) fn lend_word(&self, fill: &mut dyn FnMut(u64) -> Result<()>) -> Result<u64> {
        let idle = lock(&self.host_words).pop();
        let address = idle.map_or_else(|| self.pin_word(), Ok)?;
        // SAFETY: the word is this thread's alone, and `fill` has waited for whatever writes it.
        let word = fill(address).map(|()| unsafe { (address as *const u64).read_volatile() });
        lock(&self.host_words).push(address);
        word
    }

    fn pin_word(&self) -> Result<u64> {
        let (_current, mut start) = (self.enter()?, std::ptr::null_mut());
        // SAFETY: the driver writes one pointer, to room for a word.
        unsafe {
            sys::cuMemAllocHost_v2(&raw mut start, size_of::<u64>())
                .check_allocation(size_of::<u64>() as u64, "a pinned word")?;
            start.cast::<u64>().write(0);
        }
        Ok(start as u64)
    }

    /// The context must be current.
    pub(super) fn unpin_words(&self) {
        for address in lock(&self.host_words).drain(..) {
            // SAFETY: the driver allocated it, and nothing is using it.
            unsafe { sys::cuMemFreeHost(address as *mut u8) };
        }
    }
}
