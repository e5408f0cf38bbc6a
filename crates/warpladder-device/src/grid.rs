//! All the blocks of a launch.

use crate::intrinsics::threads;
use crate::{block, thread};

/// The number of blocks.
#[inline(always)]
pub fn blocks() -> u32 {
    threads::grid_size()
}

/// The number of threads in all blocks together.
#[inline(always)]
pub fn threads() -> u64 {
    u64::from(blocks()) * u64::from(block::size())
}

/// This thread's place among the threads of all blocks.
#[inline(always)]
pub fn thread_index() -> u64 {
    u64::from(block::index()) * u64::from(block::size()) + u64::from(thread::index())
}
