use warpladder_device::op::Sum;
use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 128;
const WARPS: u32 = THREADS / 32;
/// Block 0's word of `states`.
const FIRST: u64 = 3;
/// The flag of a word whose low half is the sum of one tile.
const TOTAL: u64 = 1 << 32;
/// The flag of a word whose low half is the sum of a tile and all before it.
const PREFIX: u64 = 2 << 32;

pub fn kernel(input: Global<u32>, output: GlobalMut<u32>, states: GlobalMut<u64>) {
    let (totals, carry) = (shared![u32; WARPS], shared![u32; 1]);
    let item = input.get(grid::thread_index()).unwrap_or(0);
    let scanned = block::exclusive_scan::<Sum<u32>>(item, WARPS, totals);
    if thread::index() == 0 {
        carry.write(0, look_back(states, scanned.total));
    }
    block::sync();
    let before = carry.read(0).wrapping_add(scanned.before);
    output.set(grid::thread_index(), before.wrapping_add(item));
}

/// The sum of all earlier tiles.
fn look_back(states: GlobalMut<u64>, total: u32) -> u32 {
    let own = FIRST + u64::from(block::index());
    states.store_relaxed(own, TOTAL | u64::from(total));
    let mut before = 0u32;
    for earlier in (0..own).rev() {
        let mut state = 0;
        while state == 0 {
            state = states.load_relaxed(earlier);
        }
        before = before.wrapping_add(state as u32);
        if state >= PREFIX {
            break;
        }
    }
    states.store_relaxed(own, PREFIX | u64::from(before.wrapping_add(total)));
    before
}
