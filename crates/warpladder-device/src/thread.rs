//! One thread.

use crate::intrinsics::threads;
use crate::{Item, warp};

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

/// `value`, worked out here. The compiler would otherwise put off the work until the value is
/// needed, and keep everything that it is made from in registers until then.
#[inline(always)]
pub fn settle<T: Item>(value: T) -> T {
    warp::map_words(value, threads::copy)
}
