use warpladder_device::{Global, GlobalMut, grid};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<u32>, output: GlobalMut<u32>) {
    let index = grid::thread_index();
    if let Some(item) = input.get(index) {
        output.write(index, item.wrapping_mul(2));
    }
}
