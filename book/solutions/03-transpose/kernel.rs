use warpladder_device::{Global, GlobalMut, block, shared, warp};

pub const THREADS: u32 = 256;
const WARPS: u32 = THREADS / 32;
/// The words from the start of one row of the tile to the next.
const PITCH: u32 = 33;

pub fn kernel(input: Global<u32>, output: GlobalMut<u32>) {
    let tile = shared![u32; 32 * PITCH];
    let (start, lane) = (u64::from(block::index()) * 1024, warp::lane());
    let rows = || (0..32 / WARPS).map(|k| k * WARPS + warp::index());

    for row in rows() {
        tile.write(
            row * PITCH + lane,
            input.read(start + u64::from(row * 32 + lane)),
        );
    }
    block::sync();
    for row in rows() {
        output.write(
            start + u64::from(row * 32 + lane),
            tile.read(lane * PITCH + row),
        );
    }
}
