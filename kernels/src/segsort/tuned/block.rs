//! A block for each segment of some thousand keys without values.
//!
//! The segment's own range of keys is cut into bins of about two keys each. One scatter by bin
//! leaves every key within a few places of home, and small networks on overlapping windows finish
//! the job. A segment whose keys crowd into few bins is left for the radix sort.

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{GlobalMut, Kernel, Operator, Shared, SharedArena, block, grid, thread};

use super::network;
use crate::segsort::segments::Picks;
use crate::sort::key::{Key, Order};
use crate::sort::spread::{Extremes, Spread};
use crate::sort::tile::{Column, Rows};

/// The keys in a window. An odd number puts the threads' windows in different banks.
const WINDOW: usize = 15;

/// The second set of windows starts this far in, so that each has 8 keys of one and 7 of the next.
const STAGGER: u32 = 7;

/// Rounds of both sets of windows, before a segment is given up. One nearly always suffices.
const ROUNDS: u32 = 3;

const BINS_PER_THREAD: usize = 8;
const RANK_BITS: u32 = 16;

/// Sorts segments in place, or lists them as left over.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BlockSort<K> {
    /// The keys.
    pub keys: GlobalMut<K>,
    /// Their segments.
    pub picks: Picks,
    /// Gets the numbers of the segments that were too long or too crowded, and are unchanged.
    pub left_over: GlobalMut<u64>,
    /// The length of that list.
    pub left_over_count: GlobalMut<u64>,
    /// How the keys compare.
    pub order: Order<K>,
    /// The threads in a block: a whole number of warps.
    pub threads: u32,
}

#[derive(Clone, Copy)]
struct Memory<K> {
    extreme_slots: Shared<[K; 2]>,
    count_slots: Shared<u32>,
    bins: Shared<u32>,
    keys: Shared<K>,
}

impl<K: Key> Kernel for BlockSort<K> {
    const THREADS: u32 = if K::BITS == 32 { 1024 } else { 896 };

    fn threads(&self) -> u32 {
        self.threads
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.threads)
    }

    #[inline(always)]
    fn run(self) {
        let memory = Self::layout(&mut SharedArena::dynamic(), self.threads);
        let places = self.picks.places();
        let mut place = places.start + u64::from(block::index());
        let mut keys = self.keys_at(place, places.end);

        while place < places.end {
            let fits = keys.len() <= (self.threads * Self::KEYS_PER_THREAD).into();
            let rows = Rows::new(
                if fits { keys.len() as u32 } else { 0 },
                Self::KEYS_PER_THREAD,
            );
            let held = rows.load(keys.read_only(), K::ZERO);
            // Finding the next segment takes as long as loading this one, so the two overlap.
            let next = self.keys_at(place + u64::from(grid::blocks()), places.end);

            if !(fits && self.sort(keys, rows, held, next, memory)) && thread::index() == 0 {
                let end = self.left_over_count.fetch_add(0, 1);
                self.left_over.write(end, self.picks.number(place));
            }
            block::sync();
            (place, keys) = (place + u64::from(grid::blocks()), next);
        }
    }
}

impl<K: Key> BlockSort<K> {
    /// A block sorts up to this many keys for each of its threads.
    pub const KEYS_PER_THREAD: u32 = 16;

    /// The shared memory that a block of `threads` needs.
    pub fn shared_bytes_for(threads: u32) -> u32 {
        SharedArena::measure(|arena| Self::layout(arena, threads))
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena, threads: u32) -> Memory<K> {
        Memory {
            extreme_slots: arena.take(LANES),
            count_slots: arena.take(LANES),
            bins: arena.take(threads * BINS_PER_THREAD as u32),
            keys: arena.take(threads * Self::KEYS_PER_THREAD + LANES),
        }
    }

    #[inline(always)]
    fn keys_at(self, place: u64, end: u64) -> GlobalMut<K> {
        let segment = self.picks.segment_or_empty(place, end);
        GlobalMut::new(self.keys.address_of(segment.begin), segment.items())
    }

    /// Sorts `keys`, whose bits the block holds. Returns whether it succeeded.
    #[inline(always)]
    fn sort(
        self,
        keys: GlobalMut<K>,
        rows: Rows,
        mut held: Column<K>,
        next: GlobalMut<K>,
        memory: Memory<K>,
    ) -> bool {
        let len = keys.len() as u32;
        memory.bins.write_vector(
            thread::index() * BINS_PER_THREAD as u32,
            &[0; BINS_PER_THREAD],
        );

        let mut own_extremes = Extremes::IDENTITY;
        rows.for_each_held(|row| {
            held[row] = self.order.encode(held[row]);
            own_extremes = Extremes::combine(own_extremes, [held[row]; 2]);
        });
        let [least, greatest] =
            block::reduce::<Extremes<K>>(own_extremes, self.threads / LANES, memory.extreme_slots);
        if least >= greatest {
            return true;
        }

        let spread = Spread::new(least, greatest, self.threads * BINS_PER_THREAD as u32);
        self.scatter_by_bin(rows, &held, spread, memory);
        if warp::index() == 0 {
            memory.keys.write(len + warp::lane(), K::MAX);
        }
        block::prefetch(
            next.read_only()
                .take((self.threads * Self::KEYS_PER_THREAD).into()),
        );
        block::sync();

        let is_sorted = self.sort_nearly_sorted(memory.keys, len);
        if is_sorted {
            let (sorted, own) = (
                memory.keys.skip(rows.first()),
                keys.skip(rows.first().into()),
            );
            rows.for_each_held(|row| {
                let offset = row as u32 * LANES;
                own.write(offset.into(), self.order.decode(sorted.read(offset)));
            });
        }
        is_sorted
    }

    /// A counting sort by bin, into shared memory.
    #[inline(always)]
    fn scatter_by_bin(self, rows: Rows, held: &Column<K>, spread: Spread, memory: Memory<K>) {
        let mut tags: Column<u32> = [0; _];
        rows.for_each_held(|row| {
            let bin = spread.bin(held[row]);
            tags[row] = bin << RANK_BITS | memory.bins.fetch_add(bin, 1);
        });
        block::sync();
        block::exclusive_scan_in_place::<Sum<u32>, BINS_PER_THREAD>(
            memory.bins,
            self.threads / LANES,
            memory.count_slots,
        );
        block::sync();
        rows.for_each_held(|row| {
            let (bin, rank) = (tags[row] >> RANK_BITS, tags[row] % (1 << RANK_BITS));
            memory.keys.write(memory.bins.read(bin) + rank, held[row]);
        });
    }

    /// Returns whether [`ROUNDS`] were enough. The greatest key follows the last, as padding.
    #[inline(always)]
    fn sort_nearly_sorted(self, keys: Shared<K>, len: u32) -> bool {
        let mut rounds_left = ROUNDS;
        loop {
            self.for_each_window(keys, len, |window| {
                rearrange(window, |it| network::sort(it, |a, b| a < b))
            });
            block::sync();
            self.for_each_window(keys.skip(STAGGER), len, |window| {
                rearrange(window, |it| network::merge_halves(it, |a, b| a < b));
            });
            block::sync();

            // Each staggered window is now in order, which leaves only their seams to check.
            let mut is_out_of_order = false;
            self.for_each_window(keys.skip(STAGGER - 1), len, |seam| {
                is_out_of_order |= seam.read(0) > seam.read(1)
            });
            if !block::sync_any(is_out_of_order) {
                return true;
            }
            rounds_left -= 1;
            if rounds_left == 0 {
                return false;
            }
        }
    }

    #[inline(always)]
    fn for_each_window(self, keys: Shared<K>, len: u32, mut visit: impl FnMut(Shared<K>)) {
        let mut start = thread::index() * WINDOW as u32;
        while start < len {
            visit(keys.skip(start));
            start += self.threads * WINDOW as u32;
        }
    }
}

#[inline(always)]
fn rearrange<K: Key>(window: Shared<K>, network: impl Fn(&mut [K; WINDOW])) {
    let mut keys = [K::ZERO; WINDOW];
    for (k, key) in keys.iter_mut().enumerate() {
        *key = window.read(k as u32);
    }
    network(&mut keys);
    for (k, &key) in keys.iter().enumerate() {
        window.write(k as u32, key);
    }
}
