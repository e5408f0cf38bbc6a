//! A wrong answer, whose verdict the book shows: the last step is missing.

use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<u32>, sums: GlobalMut<u32>) {
    let tree = shared![u32; THREADS];
    let t = thread::index();
    tree.write(t, input.get(grid::thread_index()).unwrap_or(0));
    block::sync();

    for width in [128, 64, 32, 16, 8, 4, 2] {
        if t < width {
            tree.write(t, tree.read(t).wrapping_add(tree.read(t + width)));
        }
        block::sync();
    }

    if t == 0 {
        sums.write(block::index().into(), tree.read(0));
    }
}
