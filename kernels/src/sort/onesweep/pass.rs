//! One pass: every key is read once and written once.

use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, Item, Kernel, Shared, SharedArena, block, grid, thread};

use super::{LookBack, Onesweep};
use crate::block::rank::DigitSorter;
use crate::block::rows::Rows;
use crate::columns::{Buffers, Columns};
use crate::grid::Segment;
use crate::key::Key;
use crate::order::{DIGIT_BITS, Order, RADIX, places_that_differ};

/// Moves every segment by the next digit on which the keys differ. Blocks take tiles by ticket, so
/// every earlier tile is in a block that is running, and the grid can be small.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pass<K, V> {
    /// The pairs.
    pub buffers: Buffers<K, V>,
    /// The segments, and what [`Histogram`](super::Histogram) found out.
    pub onesweep: Onesweep,
    /// A zero, which counts the tiles that are taken.
    pub tickets: GlobalMut<u32>,
    /// How the keys compare.
    pub order: Order<K>,
    /// The look-back's words, and which pass this is.
    pub look_back: LookBack,
    /// How many keys ahead of its own tile a block fetches one into the cache.
    pub prefetch_distance: u32,
}

#[derive(Clone, Copy)]
struct Memory<K, V> {
    ticket: Shared<u32>,
    slots: Shared<u64>,
    /// Where each digit value's keys start, in the segment at hand.
    starts: Shared<u64>,
    sorter: DigitSorter<K, V>,
}

impl<K: Key, V: Item> Kernel for Pass<K, V> {
    const THREADS: u32 = 768;

    fn threads(&self) -> u32 {
        self.onesweep.threads
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.onesweep.threads, self.onesweep.tile_len)
    }

    #[inline(always)]
    fn run(mut self) {
        self.order = self.order.with_values::<V>();
        if self.onesweep.moved.read(0) != 0 {
            self.buffers = self.buffers.in_place();
        }
        let mut places = places_that_differ(K::truncate(self.onesweep.differing.read(0)));
        let moves = self.buffers.moves(places.count_ones());
        if self.onesweep.count().0 == 0 || self.look_back.pass >= moves {
            return;
        }

        let (from, to) = self.buffers.route(self.look_back.pass, moves);
        for _ in 0..self.look_back.pass {
            places &= places.wrapping_sub(1);
        }
        if places == 0 {
            self.copy(from, to);
        } else {
            self.sort_by(places.trailing_zeros(), from, to);
        }
    }
}

impl<K: Key, V: Item> Pass<K, V> {
    /// The most keys that a thread holds.
    pub const ROWS: u32 = match (size_of::<K>(), size_of::<V>()) {
        (..=4, 0) | (4, 4) => 32,
        (2, 4) => 28,
        (1, 4) | (4, _) => 24,
        (..=2, _) | (_, 0) => 20,
        _ => 16,
    };

    /// The shared memory that a block of `threads` needs for tiles of `tile_len`.
    pub fn shared_bytes_for(threads: u32, tile_len: u32) -> u32 {
        SharedArena::measure(|arena| Self::layout(arena, threads, tile_len))
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena, threads: u32, tile_len: u32) -> Memory<K, V> {
        Memory {
            ticket: arena.take(1),
            slots: arena.take(LANES),
            starts: arena.take(RADIX),
            sorter: DigitSorter::new(arena, threads, tile_len),
        }
    }

    #[inline(always)]
    fn sort_by(self, place: u32, from: Columns<K, V>, to: Columns<K, V>) {
        let (onesweep, arena) = (self.onesweep, &mut SharedArena::dynamic());
        let memory = Self::layout(arena, onesweep.threads, onesweep.tile_len);
        let digit = self.order.digit(place, DIGIT_BITS);
        let (segments, tiles) = self.onesweep.count();
        let (mut ticket, mut known) = (self.draw_ticket(), u32::MAX);

        loop {
            if thread::index() == 0 {
                memory.ticket.write(0, ticket);
            }
            block::sync();
            let index = memory.ticket.read(0);
            if index >= tiles {
                return;
            }
            let (number, tiled, span) = self.onesweep.find(index, segments);
            if number != known {
                self.find_starts(number, tiled.segment, place, memory);
                known = number;
            }

            let tile = from.part(span.begin, span.items());
            let rows = Rows::new(span.items() as u32, Self::ROWS);
            let keys = rows.load_keys(tile.keys.read_only(), self.order);
            self.prefetch(from, span);
            let (board, first) = (self.look_back, tiled.first_tile as u32);
            let start = || memory.starts.read(thread::index_afresh());
            memory.sorter.pass(
                rows,
                (&keys, tile.values.read_only()),
                digit,
                |count| board.post_total(index, count),
                |count| board.count_before(index, first, count) + start(),
            );

            // The next ticket is on its way while this tile is stored.
            ticket = self.draw_ticket();
            memory.sorter.store(rows, to, self.order, digit);
        }
    }

    /// The next tile, in thread 0.
    #[inline(always)]
    fn draw_ticket(self) -> u32 {
        if thread::index() == 0 {
            self.tickets.fetch_add(0, 1)
        } else {
            0
        }
    }

    /// Scans the segment's histogram. Every block does so for itself, which saves a launch.
    #[inline(always)]
    fn find_starts(self, number: u32, segment: Segment, place: u32, memory: Memory<K, V>) {
        let counts = self.onesweep.counts_of(number).skip((place * RADIX).into());
        let d = thread::index_afresh();
        let count = if d < RADIX { counts.read(d.into()) } else { 0 };
        let before = block::exclusive_scan::<Sum<u64>>(count, RADIX / LANES, memory.slots).before;
        if d < RADIX {
            memory.starts.write(d, segment.begin + before);
        }
    }

    /// Starts fetching the keys of a tile that is soon to be taken, and this tile's values.
    #[inline(always)]
    fn prefetch(self, from: Columns<K, V>, tile: Segment) {
        let ahead = from
            .keys
            .skip(tile.begin + u64::from(self.prefetch_distance));
        block::prefetch(ahead.take(tile.items()).read_only());
        block::prefetch(from.part(tile.begin, tile.items()).values.read_only());
    }

    /// The move that ends a sort whose passes left the pairs in the wrong buffer.
    #[inline(always)]
    fn copy(self, from: Columns<K, V>, to: Columns<K, V>) {
        let (mut index, (segments, tiles)) = (block::index(), self.onesweep.count());
        while index < tiles {
            let (_, _, tile) = self.onesweep.find(index, segments);
            let (from, to) = (from.part(tile.begin, 0), to.part(tile.begin, 0));
            let rows = Rows::new(tile.items() as u32, Self::ROWS);
            let keys = rows.load(from.keys.read_only(), K::ZERO);
            rows.store(to.keys, |row| keys[row]);
            let values = rows.load(from.values.read_only(), V::zeroed());
            rows.store(to.values, |row| values[row]);
            index += grid::blocks();
        }
    }
}
