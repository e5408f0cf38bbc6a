//! Counts every digit of every key in one read.

use warpladder_device::{Global, GlobalMut, Kernel, Shared, block, grid, shared, thread, warp};

use crate::sort::key::{BitRange, DIGIT_BITS, Key, Or, Order, RADIX};
use crate::sort::runs::{Runs, for_each_key};

/// Counts each run's keys by each digit, and finds the bits in which any run's keys differ.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Histogram<K> {
    /// The keys.
    pub keys: Global<K>,
    /// The runs of them that are sorted.
    pub runs: Runs,
    /// Zeroed. [`Self::COUNTS_PER_RUN`] for each run, digit by digit.
    pub counts: GlobalMut<u64>,
    /// One zeroed word.
    pub differing: GlobalMut<u64>,
    /// How the keys compare.
    pub order: Order<K>,
    /// The bits that are sorted by.
    pub bits: BitRange,
}

impl<K: Key> Histogram<K> {
    /// One count for each value of each digit.
    pub const COUNTS_PER_RUN: u32 = K::BITS / DIGIT_BITS * RADIX;
}

impl<K: Key> Kernel for Histogram<K> {
    const THREADS: u32 = 512;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(self) {
        let counts = shared![u32; Self::COUNTS_PER_RUN];
        let runs = self.runs.count();
        let tiles = self.runs.tiles(runs);
        let share = tiles.div_ceil(grid::blocks());
        let (mut tile, end_tile) = (
            block::index() * share,
            tiles.min((block::index() + 1) * share),
        );

        let mut differing = K::ZERO;
        while tile < end_tile {
            let piece = self.runs.find(tile, runs);
            let most_keys = u64::from(end_tile - tile) * u64::from(self.runs.tile_len());
            let keys = self
                .keys
                .take(piece.run.end)
                .skip(piece.start)
                .take(most_keys);
            let first = self.order.encode(self.keys.read(piece.run.start));

            differing = differing | count_digits(keys, first, self.order, self.bits, counts);
            self.add_to_run(counts, piece.run_index);
            tile = piece.run.end_tile as u32;
        }

        let differing = warp::reduce::<Or<K>>(differing).into();
        // Most warps find nothing new, and need not queue up at the one word.
        if warp::lane() == 0 && differing & !self.differing.load_relaxed(0) != 0 {
            self.differing.atomic_or(0, differing);
        }
    }
}

impl<K: Key> Histogram<K> {
    #[inline(always)]
    fn add_to_run(self, counts: Shared<u32>, run: u32) {
        for round in 0..Self::COUNTS_PER_RUN / Self::THREADS {
            let i = round * Self::THREADS + thread::index();
            let count = counts.read(i);
            if count > 0 {
                self.counts
                    .atomic_add((run * Self::COUNTS_PER_RUN + i).into(), count.into());
            }
        }
    }
}

/// Has a block count fewer than 2^32 `keys` by every digit into `counts`. Returns the bits in which
/// this thread's keys differ from `first`.
#[inline(always)]
pub fn count_digits<K: Key>(
    keys: Global<K>,
    first: K,
    order: Order<K>,
    bits: BitRange,
    counts: Shared<u32>,
) -> K {
    let mut i = thread::index();
    while i < Histogram::<K>::COUNTS_PER_RUN {
        counts.write(i, 0);
        i += block::size();
    }
    block::sync();

    let mut differing = K::ZERO;
    for_each_key(keys, order, |key| {
        differing = differing | (key ^ first);
        bits.for_each_digit(key, |place, value| {
            counts.skip(place * RADIX).atomic_add(value, 1)
        });
    });
    block::sync();
    differing
}
