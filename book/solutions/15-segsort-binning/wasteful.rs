use warpladder_device::{Global, GlobalMut, grid};

pub const THREADS: u32 = 128;

pub fn kernel(offsets: Global<u32>, cursors: GlobalMut<u32>, order: GlobalMut<u32>) {
    let segment = grid::thread_index();
    if let Some(end) = offsets.get(segment + 1) {
        let bin = 32 - (end - offsets.read(segment)).leading_zeros();
        // One atomic for each segment, on a handful of addresses.
        order.write(cursors.fetch_add(bin.into(), 1).into(), segment as u32);
    }
}
