//! Barriers in shared memory that some threads arrive at and others wait for, and the bulk copies
//! that report to them. They need sm_90, and PTX for CUDA 12.

use crate::intrinsics::warpgroup as instructions;
use crate::{Global, Item, Shared};

/// A barrier that goes through phases. One ends when all its arrivals, and all the bytes that those
/// announced, are in.
#[derive(Clone, Copy, Debug)]
pub struct Mbarrier(u32);

impl Mbarrier {
    /// The barrier in one of some words.
    #[inline(always)]
    pub fn at(words: Shared<u64>, index: u32) -> Self {
        Self(words.address_of(index))
    }

    /// Starts phase 0. One thread calls it, and a [`block::sync`](crate::block::sync) must follow.
    #[inline(always)]
    pub fn initialize(self, arrivals: u32) {
        instructions::initialize(self.0, arrivals);
        instructions::fence_proxy();
    }

    /// Counts one arrival, and hands this thread's accesses so far to whoever waits.
    #[inline(always)]
    pub fn arrive(self) {
        instructions::arrive(self.0);
    }

    /// [`arrive`](Self::arrive)s, and announces the `bytes` of some [copies](Self::copy).
    #[inline(always)]
    pub fn arrive_expecting(self, bytes: u32) {
        instructions::arrive_expecting(self.0, bytes);
    }

    /// Has the copy engine bring in all of `from`. Both ends and the size are multiples of 16 bytes.
    #[inline(always)]
    pub fn copy<T: Item>(self, from: Global<T>, to: Shared<T>) {
        let bytes = from.len() as u32 * size_of::<T>() as u32;
        instructions::copy_bulk(to.address_of(0), from.address_of(0), bytes, self.0);
    }

    /// Waits for the end of `phase`, which must be the current one or the one before. That before
    /// phase 0, `u32::MAX`, has always ended.
    #[inline(always)]
    pub fn wait(self, phase: u32) {
        while instructions::try_wait(self.0, phase % 2) == 0 {}
    }
}
