//! Each warp and block collective by itself: one item per thread in, what the thread got out.

use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, Kernel, block, grid, shared};

use crate::operators::Heisenberg;

/// A value of [`Heisenberg`], which takes three shuffles to move.
pub type Value = [u32; 3];

/// Shuffles up, down, by xor and from a lane.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shuffles {
    /// One value per thread.
    pub input: Global<Value>,
    /// The four results of each thread.
    pub output: GlobalMut<[Value; 4]>,
    /// The argument of each shuffle.
    pub by: u32,
}

impl Kernel for Shuffles {
    const THREADS: u32 = 3 * LANES;

    fn run(self) {
        let (value, by) = (self.input.read(grid::thread_index()), self.by);
        let (up, down) = (warp::shuffle_up(value, by), warp::shuffle_down(value, by));
        let (xor, from) = (warp::shuffle_xor(value, by), warp::shuffle_from(value, by));
        self.output
            .write(grid::thread_index(), [up, down, xor, from]);
    }
}

/// Each thread votes for whether its item is other than zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Votes {
    /// One item per thread.
    pub input: Global<u32>,
    /// The warp's ballot, the mask of the lanes below, and whether the block had a yes.
    pub output: GlobalMut<[u32; 3]>,
}

impl Kernel for Votes {
    const THREADS: u32 = 3 * LANES;

    fn run(self) {
        let vote = self.input.read(grid::thread_index()) != 0;
        let seen = [
            warp::ballot(vote),
            warp::lanes_below(),
            block::sync_any(vote).into(),
        ];
        self.output.write(grid::thread_index(), seen);
    }
}

/// A warp's reduce and scans.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WarpFolds {
    /// One value per thread.
    pub input: Global<Value>,
    /// Lane 0's reduce, the exclusive scan, its total, and the inclusive scan.
    pub output: GlobalMut<[Value; 4]>,
}

impl Kernel for WarpFolds {
    const THREADS: u32 = 3 * LANES;

    fn run(self) {
        let value = self.input.read(grid::thread_index());
        let reduced = warp::shuffle_from(warp::reduce::<Heisenberg>(value), 0);
        let scanned = warp::exclusive_scan::<Heisenberg>(value);
        let inclusive = warp::inclusive_scan::<Heisenberg>(value);
        self.output.write(
            grid::thread_index(),
            [reduced, scanned.before, scanned.total, inclusive],
        );
    }
}

/// A block's reduce, and then its scan in the same slots.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BlockFolds<const WARPS: u32> {
    /// One value per thread.
    pub input: Global<Value>,
    /// The reduce, the exclusive scan, and its total.
    pub output: GlobalMut<[Value; 3]>,
}

impl<const WARPS: u32> Kernel for BlockFolds<WARPS> {
    const THREADS: u32 = WARPS * LANES;

    fn run(self) {
        let slots = shared![Value; WARPS];
        let value = self.input.read(grid::thread_index());
        let reduced = block::reduce::<Heisenberg>(value, WARPS, slots);
        block::sync();
        let scanned = block::exclusive_scan::<Heisenberg>(value, WARPS, slots);
        self.output.write(
            grid::thread_index(),
            [reduced, scanned.before, scanned.total],
        );
    }
}
