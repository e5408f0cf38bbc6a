use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<u32>, sums: GlobalMut<u32>) {
    let tree = shared![u32; THREADS];
    let t = thread::index();
    tree.write(t, input.get(grid::thread_index()).unwrap_or(0));
    block::sync();

    // TODO: fold the tree into slot 0.

    if t == 0 {
        sums.write(block::index().into(), tree.read(0));
    }
}
