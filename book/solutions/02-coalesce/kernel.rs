use warpladder_device::{Global, GlobalMut, block, thread};

pub const THREADS: u32 = 128;
const PER_THREAD: u32 = 8;

pub fn kernel(a: Global<u32>, b: Global<u32>, sums: GlobalMut<u32>) {
    let start = u64::from(block::index()) * u64::from(THREADS * PER_THREAD);
    for k in 0..PER_THREAD {
        let index = start + u64::from(k * THREADS + thread::index());
        if index < sums.len() {
            sums.write(index, a.read(index).wrapping_add(b.read(index)));
        }
    }
}
