use warpladder_device::{Global, GlobalMut, grid, warp};

pub const THREADS: u32 = 128;

pub fn kernel(offsets: Global<u32>, cursors: GlobalMut<u32>, order: GlobalMut<u32>) {
    // TODO
}
