use warpladder_device::{Global, GlobalMut, grid};

pub const THREADS: u32 = 128;

pub fn kernel(labels: Global<u32>, sizes: GlobalMut<u32>) {
    let mut index = grid::thread_index();
    while let Some(label) = labels.get(index) {
        // Nothing to clear, but every point goes to global memory.
        sizes.atomic_add(label.into(), 1);
        index += grid::threads();
    }
}
