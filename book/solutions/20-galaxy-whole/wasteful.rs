use warpladder_device::math::fast_root;
use warpladder_device::op::Sum;
use warpladder_device::{Global, GlobalMut, block, shared, thread};

pub const THREADS: u32 = 64;
const WARPS: u32 = THREADS / 32;

type Point = [f32; 3];

fn distance([x, y, z]: Point, [u, v, w]: Point) -> f32 {
    fast_root((x - u) * (x - u) + (y - v) * (y - v) + (z - w) * (z - w))
}

/// The first row and the first column of this block's tile.
fn corner() -> (u64, u64) {
    let (mut row, mut column) = (0, block::index());
    while column > row {
        row += 1;
        column -= row;
    }
    ((row * THREADS).into(), (column * THREADS).into())
}

pub fn kernel(a: Global<Point>, b: Global<Point>, partials: GlobalMut<f32>) {
    let slots = shared![f32; WARPS];
    let in_both = |index| [a, b].map(|set| set.get(index).unwrap_or([0.0; 3]));
    let ((first_row, first_column), t) = (corner(), thread::index());

    let row = first_row + u64::from(t);
    let (own, mut sum) = (in_both(row), 0.0);
    if row < a.len() {
        for column in 0..(row - first_column).min(THREADS.into()) {
            // Every warp fetches every column from global memory.
            let other = in_both(first_column + column);
            let gap = distance(own[0], other[0]) - distance(own[1], other[1]);
            sum += gap * gap;
        }
    }
    let sum = block::reduce::<Sum<f32>>(sum, WARPS, slots);
    if t == 0 {
        partials.write(block::index().into(), sum);
    }
}
