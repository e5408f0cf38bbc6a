use warpladder_device::{Global, GlobalMut, block, thread};

pub const THREADS: u32 = 128;

pub fn kernel(offsets: Global<u32>, keys: Global<u32>, sorted: GlobalMut<u32>) {
    let (segment, t) = (u64::from(block::index()), thread::index());
    let begin = offsets.read(segment);
    let len = offsets.read(segment + 1) - begin;
    if t >= len {
        return;
    }

    let key = keys.read((begin + t).into());
    // No barrier, but every warp reads the whole segment from global memory.
    let ahead = (0..len).filter(|&other| (keys.read((begin + other).into()), other) < (key, t));
    sorted.write(u64::from(begin) + ahead.count() as u64, key);
}
