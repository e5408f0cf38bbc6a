use warpladder_device::{Global, GlobalMut, grid, warp};

pub const THREADS: u32 = 128;

pub fn kernel(keys: Global<u32>, bit: u32, output: GlobalMut<u32>) {
    // Padding has every bit set, so it stays at the end.
    let key = keys.get(grid::thread_index()).unwrap_or(u32::MAX);
    let is_set = (key >> bit) & 1 == 1;

    // It asks each lane in turn what one ballot would tell.
    let is_ahead = |&lane: &u32| {
        (warp::shuffle_from(key, lane) >> bit & 1, lane) < (is_set.into(), warp::lane())
    };
    let place = (0..32).filter(is_ahead).count() as u32;

    let start = grid::thread_index() - u64::from(warp::lane());
    output.set(start + u64::from(place), key);
}
