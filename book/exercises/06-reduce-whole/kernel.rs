use warpladder_device::{Global, GlobalMut, grid, warp};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<i32>, least: GlobalMut<u32>) {
    // TODO
}
