use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 256;

pub fn kernel(keys: Global<u32>, shift: u32, counts: GlobalMut<u32>) {
    let (own_counts, t) = (shared![u32; 256], thread::index());
    own_counts.write(t, 0);
    block::sync();

    let mut index = grid::thread_index();
    while let Some(key) = keys.get(index) {
        let digit = (key >> shift) % 256;
        own_counts.atomic_add(digit, 1);
        index += grid::threads();
    }
    block::sync();
    counts.atomic_add(t.into(), own_counts.read(t));
}
