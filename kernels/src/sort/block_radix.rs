//! A radix sort by one block, for a segment of any length.

use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Item, Kernel, Shared, SharedArena, block, thread};

use super::onesweep::{Histogram, count_digits};
use crate::block::rank::DigitSorter;
use crate::block::rows::Rows;
use crate::columns::{Buffers, Columns};
use crate::grid::Picks;
use crate::key::{Key, Or};
use crate::order::{DIGIT_BITS, Order, RADIX, places_that_differ};

/// Radix sorts each segment, of fewer than 2^32 items, in one block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RadixSort<K, V> {
    /// The pairs. The spare buffer is used only by segments longer than a tile.
    pub buffers: Buffers<K, V>,
    /// Their segments.
    pub picks: Picks,
    /// How the keys compare.
    pub order: Order<K>,
    /// The threads in a block: a multiple of 128, from 256 up.
    pub threads: u32,
    /// The pairs in a tile.
    pub tile_len: u32,
}

#[derive(Clone, Copy)]
struct Memory<K, V> {
    bit_slots: Shared<K>,
    count_slots: Shared<u32>,
    counts: Shared<u32>,
    sorter: DigitSorter<K, V>,
}

impl<K: Key, V: Item> Kernel for RadixSort<K, V> {
    const THREADS: u32 = 768;

    fn threads(&self) -> u32 {
        self.threads
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.threads, self.tile_len)
    }

    #[inline(always)]
    fn run(mut self) {
        self.order = self.order.with_values::<V>();
        let memory = Self::layout(&mut SharedArena::dynamic(), self.threads, self.tile_len);
        self.picks.for_each_of_block(|segment| {
            let buffers = self.buffers.part(segment.begin, segment.items());
            if segment.items() > self.tile_len.into() {
                self.sort_through_global(buffers, memory);
            } else if segment.items() > 0 {
                self.sort_in_shared(buffers, memory);
            }
            block::sync();
        });
    }
}

impl<K: Key, V: Item> RadixSort<K, V> {
    /// The most pairs that a thread holds.
    pub const ROWS: u32 = match size_of::<K>() + size_of::<V>() {
        4 => 16,
        8 => 12,
        _ => 8,
    };

    /// The shared memory that a block of `threads` needs for tiles of `tile_len`.
    pub fn shared_bytes_for(threads: u32, tile_len: u32) -> u32 {
        SharedArena::measure(|arena| Self::layout(arena, threads, tile_len))
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena, threads: u32, tile_len: u32) -> Memory<K, V> {
        Memory {
            bit_slots: arena.take(LANES),
            count_slots: arena.take(LANES),
            counts: arena.take(Histogram::<K>::COUNTS),
            sorter: DigitSorter::new(arena, threads, tile_len),
        }
    }

    /// One bit for each digit that needs a pass, given what each thread found.
    #[inline(always)]
    fn places_that_differ(self, differing: K, memory: Memory<K, V>) -> u32 {
        let warps = self.threads / LANES;
        places_that_differ(block::reduce::<Or<K>>(differing, warps, memory.bit_slots))
    }

    #[inline(always)]
    fn sort_in_shared(self, buffers: Buffers<K, V>, memory: Memory<K, V>) {
        let (input, sorter) = (buffers.input, memory.sorter);
        let rows = Rows::new(input.keys.len() as u32, Self::ROWS).trimmed();
        let first = self.order.ordinal(self.order.encode(input.keys.read(0)));
        let mut values = rows.load(input.values.read_only(), V::zeroed());
        let mut keys = rows.load_keys(input.keys.read_only(), self.order);

        let mut differing = K::ZERO;
        rows.for_each_held(|row| {
            differing = differing | self.order.difference(self.order.ordinal(keys[row]), first)
        });
        let mut places = self.places_that_differ(differing, memory);
        while places != 0 {
            let digit = self.order.digit(places.trailing_zeros(), DIGIT_BITS);
            sorter.count(rows, &keys, digit, drop);
            sorter.scatter(rows, &keys, digit, |row| values[row]);
            block::sync();
            rows.for_each(|row| (keys[row], values[row]) = sorter.stage.read(rows.place(row)));
            places &= places - 1;
        }
        rows.store(buffers.output.keys, |row| self.order.decode(keys[row]));
        rows.store(buffers.output.values, |row| values[row]);
    }

    /// Onesweep in one block: with the tiles taken in order, a running sum replaces the look-back.
    #[inline(always)]
    fn sort_through_global(self, buffers: Buffers<K, V>, memory: Memory<K, V>) {
        let keys = buffers.input.keys.read_only();
        let differing = count_digits(keys, keys.read(0), self.order, memory.counts);
        let mut places = self.places_that_differ(differing, memory);

        let moves = buffers.moves(places.count_ones());
        for step in 0..moves {
            let (from, to) = buffers.route(step, moves);
            // A pass by the digit just done, or by one that never differs, serves as the copy.
            self.pass(places.max(1).trailing_zeros(), from, to, memory);
            if places.count_ones() > 1 {
                places &= places - 1;
            }
            // The next pass has a barrier before it loads a key.
        }
    }

    #[inline(always)]
    fn pass(self, place: u32, from: Columns<K, V>, to: Columns<K, V>, memory: Memory<K, V>) {
        let (digit, d) = (self.order.digit(place, DIGIT_BITS), thread::index());
        let counts = memory.counts.skip(place * RADIX);
        let count = if d < RADIX { counts.read(d) } else { 0 };
        let mut next =
            block::exclusive_scan::<Sum<u32>>(count, RADIX / LANES, memory.count_slots).before;

        let mut rest = from;
        while !rest.keys.is_empty() {
            let len = self.tile_len.min(rest.keys.len() as u32);
            let rows = Rows::new(len, Self::ROWS);
            let keys = rows.load_keys(rest.keys.read_only(), self.order);
            let destination = |count| {
                next += count;
                u64::from(next - count)
            };
            let tile = (&keys, rest.values.read_only());
            memory.sorter.pass(rows, tile, digit, drop, destination);
            memory.sorter.store(rows, to, self.order, digit);
            rest = rest.part(len.into(), rest.keys.len() - u64::from(len));
        }
    }
}
