use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 128;
const MOST_CENTRES: u32 = 64;

fn squared_distance([x, y]: [f32; 2], [u, v]: [f32; 2]) -> f32 {
    (x - u) * (x - u) + (y - v) * (y - v)
}

pub fn kernel(points: Global<[f32; 2]>, centres: Global<[f32; 2]>, labels: GlobalMut<u32>) {
    // TODO: copy the centres to shared memory.

    if let Some(point) = points.get(grid::thread_index()) {
        // TODO: find the nearest.
        let label = 0;
        labels.write(grid::thread_index(), label);
    }
}
