//! One thread.

use crate::intrinsics::threads;

/// This thread's place in its block.
#[inline(always)]
pub fn index() -> u32 {
    threads::thread_index()
}

/// [`index`], read where it is called. The compiler would otherwise lift each offset that is made
/// from it out of the enclosing loop, and keep every one in a register of its own.
#[inline(always)]
pub fn index_afresh() -> u32 {
    threads::thread_index_afresh()
}
