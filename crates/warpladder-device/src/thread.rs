//! One thread.

use crate::intrinsics::threads;

/// This thread's place in its block.
#[inline(always)]
pub fn index() -> u32 {
    threads::thread_index()
}
