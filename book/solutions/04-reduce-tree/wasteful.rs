use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<u32>, sums: GlobalMut<u32>) {
    let tree = shared![u32; THREADS];
    let t = thread::index();
    tree.write(t, input.get(grid::thread_index()).unwrap_or(0));
    block::sync();

    // Pairing neighbours spreads a warp's slots ever further apart, over ever fewer banks.
    for step in 0..THREADS.ilog2() {
        let left = t << (step + 1);
        if left < THREADS {
            tree.write(
                left,
                tree.read(left).wrapping_add(tree.read(left + (1 << step))),
            );
        }
        block::sync();
    }

    if t == 0 {
        sums.write(block::index().into(), tree.read(0));
    }
}
