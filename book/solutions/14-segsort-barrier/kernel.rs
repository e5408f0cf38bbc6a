use warpladder_device::{Global, GlobalMut, block, shared, thread};

pub const THREADS: u32 = 128;

pub fn kernel(offsets: Global<u32>, keys: Global<u32>, sorted: GlobalMut<u32>) {
    let tile = shared![u32; THREADS];
    let (segment, t) = (u64::from(block::index()), thread::index());
    let begin = offsets.read(segment);
    let len = offsets.read(segment + 1) - begin;
    if t < len {
        tile.write(t, keys.read((begin + t).into()));
    }
    block::sync();
    if t >= len {
        return;
    }

    let key = tile.read(t);
    let ahead = (0..len).filter(|&other| (tile.read(other), other) < (key, t));
    sorted.write(u64::from(begin) + ahead.count() as u64, key);
}
