//! Finds where each value starts, and whether every key was counted.

use bytemuck::Zeroable;
use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, Kernel, block, shared, thread};

use super::Window;
use crate::sort::top_digits::Fallback;

const THREADS: u32 = 1024;
const WARPS: u32 = THREADS / LANES;
const PER_THREAD: usize = 8;

/// Scans the counts. One block runs it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScanCounts {
    /// The values that were counted. It is emptied if the counts do not add up,
    pub window: GlobalMut<Window>,
    /// and then this gets the input.
    pub fallback: Fallback,
    /// Each value's count, which becomes the place after its last key.
    pub counts: GlobalMut<u32>,
}

impl Kernel for ScanCounts {
    const THREADS: u32 = THREADS;

    #[inline(always)]
    fn run(self) {
        let slots = shared![u32; WARPS];
        let values = self.window.read(0).len as u32;
        let (mut round_start, mut counted) = (0, 0);
        while round_start < values {
            let (first, mut own) = (
                round_start + thread::index() * PER_THREAD as u32,
                [0; PER_THREAD],
            );
            if first < values {
                self.counts.read_vector(first.into(), &mut own);
            }
            let scanned = block::exclusive_scan::<Sum<u32>>(own.iter().sum(), WARPS, slots);
            let mut end = counted + scanned.before;
            for count in &mut own {
                end += *count;
                *count = end;
            }
            if first < values {
                self.counts.write_vector(first.into(), &own);
            }
            (round_start, counted) = (
                round_start + THREADS * PER_THREAD as u32,
                counted + scanned.total,
            );
            block::sync();
        }

        if values > 0 && u64::from(counted) != self.fallback.len {
            self.window.set(thread::index().into(), Window::zeroed());
            self.fallback.refuse_all();
        }
    }
}
