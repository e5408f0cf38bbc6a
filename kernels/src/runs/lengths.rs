//! The lengths of runs, which are the distances between their heads.

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Kernel, Shared, grid, shared, thread};

use crate::grid::Length;
use crate::number::Column;
use crate::search::partition_point;
use crate::select::Marks;

const WARPS: u32 = 8;
const WARP_ITEMS: u32 = 32 * LANES;

/// A warp lists the heads in 32 words of marks, and measures the runs that they end.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Lengths {
    /// The heads, with their ranks.
    pub heads: Marks,
    /// The number of items.
    pub len: Length,
    /// Gets each run's length.
    pub lengths: Column,
}

impl Kernel for Lengths {
    const THREADS: u32 = WARPS * LANES;
    const RESIDENT_BLOCKS: u32 = crate::grid::filling::<u32>(Self::THREADS);

    #[inline(always)]
    fn run(self) {
        let list = shared![u16; WARPS * WARP_ITEMS].skip(warp::index() * WARP_ITEMS);
        for tile in grid::indices_of_block(self.len.get().div_ceil(Self::TILE)) {
            let start = tile * Self::TILE + u64::from(warp::index() * WARP_ITEMS);
            if start < self.len.get() {
                self.measure(start, list);
            }
        }
    }
}

impl Lengths {
    /// The group that its marks must have.
    pub const GROUP: u64 = WARP_ITEMS as u64;

    /// The items in a block's tile.
    pub const TILE: u64 = (WARPS * WARP_ITEMS) as u64;

    #[inline(always)]
    fn measure(self, start: u64, list: Shared<u16>) {
        let lane = thread::index_afresh() % LANES;
        let mut bits = self.heads.words.read(start / 32 + u64::from(lane));
        let above = self.heads.words.get((start / 32).wrapping_sub(1));
        let rank = self.heads.ranks.read(start / Self::GROUP);

        let slots = warp::exclusive_scan::<Sum<u32>>(bits.count_ones());
        let mut place = list.skip(slots.before + bits.count_ones());
        while bits != 0 {
            let bit = warp::last_lane(bits);
            place = place.skip(u32::MAX);
            place.write(0, (32 * lane + bit) as u16);
            bits ^= 1 << bit;
        }
        warp::sync();

        let lengths = self.lengths.between(rank, self.lengths.len);
        let mut slot = lane + 1;
        while slot < slots.total {
            let length = list.read(slot) - list.read(slot - 1);
            write(lengths, (slot - 1).into(), length.into());
            slot += thread::settle(LANES);
        }

        // Lane 0 measures the run that began before the warp's items, and lane 1 the very last.
        let len = self.len.get();
        let ends_first = lane == 0 && slots.total > 0 && rank > 0;
        if ends_first || (lane == 1 && len - start <= WARP_ITEMS.into()) {
            let heads = lane * slots.total;
            let begin = match heads {
                0 => self.head_before(start / 32, above.unwrap_or(0), rank),
                _ => start + u64::from(list.read(heads - 1)),
            };
            let end = match ends_first {
                true => start + u64::from(list.read(0)),
                false => len,
            };
            write(self.lengths, rank + u64::from(heads) - 1, end - begin);
        }
        warp::sync();
    }

    /// The last of the `rank` heads before `word`, which has the bits `above` before it. That of a
    /// long run is found by its rank, at ever greater distances.
    #[inline(always)]
    fn head_before(self, mut word: u64, mut above: u32, rank: u64) -> u64 {
        if above == 0 {
            const WORDS: u64 = Lengths::GROUP / 32;
            let is_before = |group: u64| self.heads.ranks.read(group) < rank;
            let (end, mut reach) = (word / WORDS, 1);
            while reach < end && !is_before(end - reach) {
                reach = end.min(4 * reach);
            }
            let first = end - reach + 1;
            word = WORDS * (first + partition_point(reach - 1, |group| is_before(first + group)));
            above = self.heads.words.read(word - 1);
            while above == 0 {
                word -= 1;
                above = self.heads.words.read(word - 1);
            }
        }
        32 * word - 1 - u64::from(above.leading_zeros())
    }
}

#[inline(always)]
fn write(lengths: Column, run: u64, length: u64) {
    match lengths.format.bytes {
        4 => lengths.words().write(run, length as u32),
        _ => lengths.words().write(run, length),
    }
}
