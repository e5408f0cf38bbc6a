use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 256;

pub fn kernel(keys: Global<u32>, sorted: GlobalMut<u32>) {
    let (tile, t) = (shared![u32; THREADS], thread::index());
    let key = keys.get(grid::thread_index()).unwrap_or(u32::MAX);
    tile.write(t, key % 16);
    block::sync();
    // Every key is compared with every other.
    let ahead = (0..THREADS).filter(|&other| (tile.read(other), other) < (key % 16, t));
    sorted.set(
        grid::thread_index() - u64::from(t) + ahead.count() as u64,
        key,
    );
}
