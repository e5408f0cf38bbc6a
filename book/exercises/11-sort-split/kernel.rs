use warpladder_device::{Global, GlobalMut, grid, warp};

pub const THREADS: u32 = 128;

pub fn kernel(keys: Global<u32>, bit: u32, output: GlobalMut<u32>) {
    // Padding has every bit set, so it stays at the end.
    let key = keys.get(grid::thread_index()).unwrap_or(u32::MAX);
    let is_set = (key >> bit) & 1 == 1;
    let set_lanes = warp::ballot(is_set);

    // TODO: this key's place among the warp's 32.
    let place = warp::lane();

    let start = grid::thread_index() - u64::from(warp::lane());
    output.set(start + u64::from(place), key);
}
