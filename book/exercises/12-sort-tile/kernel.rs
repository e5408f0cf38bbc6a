use warpladder_device::op::Sum;
use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 256;

pub fn kernel(keys: Global<u32>, sorted: GlobalMut<u32>) {
    // TODO
}
