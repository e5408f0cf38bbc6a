use warpladder_device::{Global, GlobalMut, grid};

pub const THREADS: u32 = 128;

fn squared_distance([x, y]: [f32; 2], [u, v]: [f32; 2]) -> f32 {
    (x - u) * (x - u) + (y - v) * (y - v)
}

pub fn kernel(points: Global<[f32; 2]>, centres: Global<[f32; 2]>, labels: GlobalMut<u32>) {
    // Every warp fetches every centre from global memory.
    if let Some(point) = points.get(grid::thread_index()) {
        let (mut label, mut least) = (0, f32::INFINITY);
        for centre in 0..centres.len() as u32 {
            let distance = squared_distance(point, centres.read(centre.into()));
            if distance < least {
                (label, least) = (centre, distance);
            }
        }
        labels.write(grid::thread_index(), label);
    }
}
