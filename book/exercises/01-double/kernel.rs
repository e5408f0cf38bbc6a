use warpladder_device::{Global, GlobalMut, block, grid, thread};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<u32>, output: GlobalMut<u32>) {
    let index = grid::thread_index();
    // TODO: read this thread's item, if it has one, and write its double.
}
