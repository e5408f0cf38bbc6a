use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 256;

pub fn kernel(keys: Global<u32>, shift: u32, counts: GlobalMut<u32>) {
    let mut index = grid::thread_index();
    while let Some(key) = keys.get(index) {
        let digit = (key >> shift) % 256;
        counts.atomic_add(digit.into(), 1);
        index += grid::threads();
    }
}
