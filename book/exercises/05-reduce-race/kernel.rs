use warpladder_device::{Global, GlobalMut, block, grid, shared, thread, warp};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<u32>, maxima: GlobalMut<u32>) {
    let tree = shared![u32; THREADS];
    let t = thread::index();
    let fold = |width| {
        if t < width {
            tree.write(t, tree.read(t).max(tree.read(t + width)));
        }
    };

    tree.write(t, input.get(grid::thread_index()).unwrap_or(0));
    block::sync();
    for width in [128, 64] {
        fold(width);
        block::sync();
    }
    if warp::index() == 0 {
        for width in [32, 16, 8, 4, 2, 1] {
            fold(width);
        }
    }

    if t == 0 {
        maxima.write(block::index().into(), tree.read(0));
    }
}
