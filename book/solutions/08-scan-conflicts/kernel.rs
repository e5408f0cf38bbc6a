use warpladder_device::op::Sum;
use warpladder_device::{Global, GlobalMut, block, shared, thread};

pub const THREADS: u32 = 128;
const WARPS: u32 = THREADS / 32;
const PER_THREAD: u32 = 8;
const TILE: u32 = THREADS * PER_THREAD;

/// Where an item of the tile is kept.
const fn slot(item: u32) -> u32 {
    item + item / 32
}

pub fn kernel(input: Global<u32>, output: GlobalMut<u32>) {
    let (tile, totals) = (shared![u32; slot(TILE)], shared![u32; WARPS]);
    let (start, t) = (u64::from(block::index()) * u64::from(TILE), thread::index());
    let striped = || (0..PER_THREAD).map(|k| k * THREADS + t);
    let blocked = || (0..PER_THREAD).map(|k| t * PER_THREAD + k);

    for item in striped() {
        tile.write(slot(item), input.get(start + u64::from(item)).unwrap_or(0));
    }
    block::sync();

    let own = blocked()
        .map(|item| tile.read(slot(item)))
        .fold(0, u32::wrapping_add);
    let mut sum = block::exclusive_scan::<Sum<u32>>(own, WARPS, totals).before;
    for item in blocked() {
        sum = sum.wrapping_add(tile.read(slot(item)));
        tile.write(slot(item), sum);
    }
    block::sync();

    for item in striped() {
        output.set(start + u64::from(item), tile.read(slot(item)));
    }
}
