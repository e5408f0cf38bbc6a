use warpladder_device::math::fast_root;
use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 64;

type Point = [f32; 3];

fn distance([x, y, z]: Point, [u, v, w]: Point) -> f32 {
    fast_root((x - u) * (x - u) + (y - v) * (y - v) + (z - w) * (z - w))
}

pub fn kernel(a: Global<Point>, b: Global<Point>, sums: GlobalMut<f32>) {
    let tile = shared![[Point; 2]; THREADS];
    let in_both = |index| [a, b].map(|set| set.get(index).unwrap_or([0.0; 3]));
    let row = grid::thread_index();
    let own = in_both(row);

    let mut sum = 0.0;
    for start in (0..block::index() + 1).map(|tile| u64::from(tile * THREADS)) {
        tile.write(thread::index(), in_both(start + u64::from(thread::index())));
        block::sync();
        for column in 0..(row - start).min(THREADS.into()) {
            let other = tile.read(column as u32);
            let gap = distance(own[0], other[0]) - distance(own[1], other[1]);
            sum += gap * gap;
        }
    }
    sums.set(row, sum);
}
