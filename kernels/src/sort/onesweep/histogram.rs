//! Counts every digit of every key in one read.

use warpladder_device::{Global, GlobalMut, Kernel, Shared, block, grid, shared, warp};

use super::Onesweep;
use crate::block::rows::for_each_key;
use crate::key::{Key, Or};
use crate::order::{DIGIT_BITS, Order, RADIX, for_each_digit};

/// Counts each segment's keys by each digit, and finds the bits in which any segment's keys differ.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Histogram<K> {
    /// The keys: the input, and the output.
    pub keys: [Global<K>; 2],
    /// The segments, which get their counts.
    pub onesweep: Onesweep,
    /// The look-back's words, [`RADIX`] for each tile. Only those that will be used are cleared.
    pub look_back: GlobalMut<u32>,
    /// How the keys compare.
    pub order: Order<K>,
}

impl<K: Key> Histogram<K> {
    /// One count for each value of each digit.
    pub const COUNTS: u32 = K::BITS / DIGIT_BITS * RADIX;
}

impl<K: Key> Kernel for Histogram<K> {
    const THREADS: u32 = 512;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(self) {
        let (counts, onesweep) = (shared![u32; Self::COUNTS], self.onesweep);
        let ((segments, tiles), [input, output]) = (onesweep.count(), self.keys);
        if segments == 0 {
            return;
        }
        let is_moved = onesweep.moved.read(0) != 0;
        let keys = if is_moved { output } else { input };
        let share = tiles.div_ceil(grid::blocks());
        let mut tile = tiles.min(block::index() * share);
        let end_tile = tiles.min(tile + share);

        let words = self.look_back.skip(u64::from(tile) * u64::from(RADIX));
        block::for_each_index((end_tile - tile) * RADIX / 4, |vector| {
            words.write_vector((4 * vector).into(), &[0; 4])
        });

        let mut differing = K::ZERO;
        while tile < end_tile {
            let (number, tiled, first_tile) = onesweep.find(tile, segments);
            let most_keys = u64::from(end_tile - tile) * u64::from(onesweep.tile_len);
            let own = keys.take(tiled.segment.end).skip(first_tile.begin);
            let first = keys.read(tiled.segment.begin);
            differing = differing | count_digits(own.take(most_keys), first, self.order, counts);
            block::for_each_index(Self::COUNTS, |i| {
                if let count @ 1.. = counts.read(i) {
                    onesweep
                        .counts_of(number)
                        .atomic_add(i.into(), count.into());
                }
            });
            tile = tiled.end_tile as u32;
        }

        let differing = warp::reduce::<Or<K>>(differing).into();
        // Most warps find nothing new, and need not queue up at the one word.
        if warp::lane() == 0 && differing & !onesweep.differing.load_relaxed(0) != 0 {
            onesweep.differing.atomic_or(0, differing);
        }
    }
}

/// Has a block count fewer than 2^32 `keys` by every digit into `counts`. Returns the bits in which
/// this thread's keys differ from `first`.
#[inline(always)]
pub fn count_digits<K: Key>(keys: Global<K>, first: K, order: Order<K>, counts: Shared<u32>) -> K {
    block::for_each_index(Histogram::<K>::COUNTS, |i| counts.write(i, 0));
    block::sync();

    let (first, mut differing) = (order.ordinal(order.encode(first)), K::ZERO);
    let mut count = |ordinal| {
        differing = differing | order.difference(ordinal, first);
        for_each_digit(ordinal, |place, value| {
            counts.skip(place * RADIX).atomic_add(value, 1)
        });
    };
    // The usual order takes half the instructions.
    if order.is_lossy() {
        for_each_key(keys, |bits| count(order.ordinal(order.encode(bits))));
    } else {
        for_each_key(keys, |bits| count(order.encode(bits)));
    }
    block::sync();
    differing
}
