use warpladder_device::math::fast_root;
use warpladder_device::{Global, GlobalMut, grid};

pub const THREADS: u32 = 64;

type Point = [f32; 3];

fn distance([x, y, z]: Point, [u, v, w]: Point) -> f32 {
    fast_root((x - u) * (x - u) + (y - v) * (y - v) + (z - w) * (z - w))
}

pub fn kernel(a: Global<Point>, b: Global<Point>, sums: GlobalMut<f32>) {
    let in_both = |index| [a, b].map(|set| set.get(index).unwrap_or([0.0; 3]));
    let row = grid::thread_index();
    let own = in_both(row);

    let mut sum = 0.0;
    // No tile and so no race, but every warp fetches every column from global memory.
    for other in (0..row).map(in_both) {
        let gap = distance(own[0], other[0]) - distance(own[1], other[1]);
        sum += gap * gap;
    }
    sums.set(row, sum);
}
