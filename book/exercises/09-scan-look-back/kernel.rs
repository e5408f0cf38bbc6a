use warpladder_device::op::Sum;
use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 128;
const WARPS: u32 = THREADS / 32;
/// Block 0's word of `states`.
const FIRST: u64 = 3;
/// The flag of a word whose low half is the sum of one tile.
const TOTAL: u64 = 1 << 32;
/// The flag of a word whose low half is the sum of a tile and all before it.
const PREFIX: u64 = 2 << 32;

pub fn kernel(input: Global<u32>, output: GlobalMut<u32>, states: GlobalMut<u64>) {
    // TODO
}
