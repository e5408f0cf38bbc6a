use warpladder_device::{Global, GlobalMut, grid, warp};

pub const THREADS: u32 = 128;

/// The key that this lane holds after meeting lane `warp::lane() ^ flip`.
fn exchange(key: u32, flip: u32) -> u32 {
    let other = warp::shuffle_xor(key, flip);
    if warp::lane() < warp::lane() ^ flip {
        key.min(other)
    } else {
        key.max(other)
    }
}

pub fn kernel(offsets: Global<u32>, keys: GlobalMut<u32>) {
    let segment = grid::thread_index() / 32;
    // A whole warp leaves together, so no shuffle misses a lane.
    let Some(end) = offsets.get(segment + 1) else {
        return;
    };
    let keys = keys.take(end.into()).skip(offsets.read(segment).into());

    let mut key = keys.get(warp::lane().into()).unwrap_or(u32::MAX);
    for level in 0..5 {
        // Merge two sorted runs: the first against the mirrored second, and then by halves.
        key = exchange(key, (2 << level) - 1);
        for step in 1..level + 1 {
            key = exchange(key, 1 << (level - step));
        }
    }
    keys.set(warp::lane().into(), key);
}
