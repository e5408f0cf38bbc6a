use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<u32>, output: GlobalMut<u32>) {
    let (mut sums, mut spare) = (shared![u32; THREADS], shared![u32; THREADS]);
    let t = thread::index();
    let mut sum = input.get(grid::thread_index()).unwrap_or(0);

    for step in 0..THREADS.ilog2() {
        sums.write(t, sum);
        block::sync();
        if t >= 1 << step {
            sum = sum.wrapping_add(sums.read(t - (1 << step)));
        }
        // A slow thread may still be reading this buffer, but none is reading the other.
        (sums, spare) = (spare, sums);
    }
    output.set(grid::thread_index(), sum);
}
