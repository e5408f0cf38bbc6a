use warpladder_device::{Global, GlobalMut, grid};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<i32>, least: GlobalMut<u32>) {
    let mut index = grid::thread_index();
    while let Some(item) = input.get(index) {
        // Every item queues at one address.
        least.atomic_min(0, item.unsigned_abs());
        index += grid::threads();
    }
}
