use warpladder_device::op::Sum;
use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 256;
const WARPS: u32 = THREADS / 32;

pub fn kernel(keys: Global<u32>, sorted: GlobalMut<u32>) {
    let (tile, totals) = (shared![u32; THREADS], shared![u32; WARPS]);
    let t = thread::index();
    let mut key = keys.get(grid::thread_index()).unwrap_or(u32::MAX);

    for bit in 0..4 {
        let is_clear = (key >> bit) & 1 == 0;
        // The scan's barrier also keeps the write below from overtaking the last pass's reads.
        let clear = block::exclusive_scan::<Sum<u32>>(is_clear.into(), WARPS, totals);
        let place = if is_clear {
            clear.before
        } else {
            clear.total + t - clear.before
        };
        tile.write(place, key);
        block::sync();
        key = tile.read(t);
    }
    sorted.set(grid::thread_index(), key);
}
