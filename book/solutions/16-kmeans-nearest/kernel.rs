use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 128;
const MOST_CENTRES: u32 = 64;

fn squared_distance([x, y]: [f32; 2], [u, v]: [f32; 2]) -> f32 {
    (x - u) * (x - u) + (y - v) * (y - v)
}

pub fn kernel(points: Global<[f32; 2]>, centres: Global<[f32; 2]>, labels: GlobalMut<u32>) {
    let staged = shared![[f32; 2]; MOST_CENTRES];
    if let Some(centre) = centres.get(thread::index().into()) {
        staged.write(thread::index(), centre);
    }
    block::sync();

    if let Some(point) = points.get(grid::thread_index()) {
        let (mut label, mut least) = (0, f32::INFINITY);
        for centre in 0..centres.len() as u32 {
            let distance = squared_distance(point, staged.read(centre));
            if distance < least {
                (label, least) = (centre, distance);
            }
        }
        labels.write(grid::thread_index(), label);
    }
}
