use warpladder_device::{Global, GlobalMut, block, grid, thread};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<u32>, output: GlobalMut<u32>) {
    // Neighbouring threads take items that lie far apart.
    let index = u64::from(thread::index() * grid::blocks() + block::index());
    if let Some(item) = input.get(index) {
        output.write(index, item.wrapping_mul(2));
    }
}
