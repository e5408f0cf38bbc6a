use warpladder_device::math::fast_root;
use warpladder_device::op::Sum;
use warpladder_device::{Global, GlobalMut, block, shared, thread};

pub const THREADS: u32 = 64;

type Point = [f32; 3];

fn distance([x, y, z]: Point, [u, v, w]: Point) -> f32 {
    fast_root((x - u) * (x - u) + (y - v) * (y - v) + (z - w) * (z - w))
}

pub fn kernel(a: Global<Point>, b: Global<Point>, partials: GlobalMut<f32>) {
    // TODO
}
