use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 128;
const MOST_CENTRES: u32 = 16;

pub fn kernel(pixels: Global<u32>, centres: Global<u32>, totals: GlobalMut<u32>) {
    // TODO
}
