//! One pass: every key is read once and written once.

use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{
    Global, GlobalMut, Item, Kernel, Shared, SharedArena, block, grid, thread,
};

use super::{Histogram, LookBack};
use crate::sort::columns::{Buffers, Columns};
use crate::sort::digit_sorter::DigitSorter;
use crate::sort::key::{BitRange, DIGIT_BITS, Key, Order, RADIX};
use crate::sort::runs::{Piece, Runs};
use crate::sort::tile::Rows;

/// Moves every run by the next digit on which the keys differ. Blocks take tiles by ticket, so
/// every earlier tile is in a block that is running, and the grid can be small.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pass<K, V> {
    /// The pairs.
    pub buffers: Buffers<K, V>,
    /// The runs of them that are sorted.
    pub runs: Runs,
    /// What [`Histogram`] counted.
    pub counts: Global<u64>,
    /// The bits that it found to differ.
    pub differing: Global<u64>,
    /// A zeroed counter for each pass.
    pub tickets: GlobalMut<u32>,
    /// The look-back's words, and which pass this is.
    pub look_back: LookBack,
    /// How the keys compare.
    pub order: Order<K>,
    /// The bits that are sorted by.
    pub bits: BitRange,
    /// The threads in a block: a multiple of 128, from 256 up.
    pub threads: u32,
    /// How many keys ahead of its own tile a block fetches one into the cache.
    pub prefetch_distance: u32,
}

#[derive(Clone, Copy)]
struct Memory<K, V> {
    ticket: Shared<u32>,
    slots: Shared<u64>,
    /// Where each digit value's keys start, in the run at hand.
    starts: Shared<u64>,
    /// What to add to a key's place in the sorted tile, for each digit value.
    shifts: Shared<u64>,
    sorter: DigitSorter<K, V>,
}

impl<K: Key, V: Item> Kernel for Pass<K, V> {
    const THREADS: u32 = 768;

    fn threads(&self) -> u32 {
        self.threads
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.threads, self.runs.tile_len())
    }

    #[inline(always)]
    fn run(self) {
        let runs = self.runs.count();
        let mut places = self
            .bits
            .places_that_differ(K::truncate(self.differing.read(0)));
        let moves = self.buffers.moves(places.count_ones());
        if runs == 0 || self.look_back.pass >= moves {
            return;
        }

        let (from, to) = self.buffers.route(self.look_back.pass, moves);
        for _ in 0..self.look_back.pass {
            places &= places.wrapping_sub(1);
        }
        if places == 0 {
            self.copy(from, to, runs);
        } else {
            self.sort_by(places.trailing_zeros(), from, to, runs);
        }
    }
}

impl<K: Key, V: Item> Pass<K, V> {
    /// The most keys that a thread holds.
    pub const ROWS: u32 = match (size_of::<K>(), size_of::<V>()) {
        (4, 0 | 4) => 32,
        (4, _) => 24,
        (_, 0) => 20,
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
            shifts: arena.take(RADIX),
            sorter: DigitSorter::new(arena, threads, tile_len),
        }
    }

    #[inline(always)]
    fn sort_by(self, place: u32, from: Columns<K, V>, to: Columns<K, V>, runs: u32) {
        let memory = Self::layout(
            &mut SharedArena::dynamic(),
            self.threads,
            self.runs.tile_len(),
        );
        let (digit, d) = (self.bits.digit(place, DIGIT_BITS), thread::index());
        let tiles = self.runs.tiles(runs);
        let (mut ticket, mut known_run) = (self.draw_ticket(), u32::MAX);

        loop {
            if d == 0 {
                memory.ticket.write(0, ticket);
            }
            block::sync();
            let index = memory.ticket.read(0);
            if index >= tiles {
                return;
            }
            let piece = self.runs.find(index, runs);
            if piece.run_index != known_run {
                self.find_starts(piece, place, memory);
                known_run = piece.run_index;
            }

            let (tile, rows) = (
                from.part(piece.start, piece.len.into()),
                Rows::new(piece.len, Self::ROWS),
            );
            let keys = rows.load_keys(tile.keys.read_only(), self.order);
            self.prefetch(from, piece);
            let own = memory.sorter.count(rows, &keys, digit, |count| {
                self.look_back.post_total(index, count)
            });
            memory
                .sorter
                .scatter_with(rows, &keys, digit, tile.values.read_only());

            if d < RADIX {
                let before =
                    self.look_back
                        .count_before(index, piece.run.first_tile as u32, own.count);
                let start = memory.starts.read(d) + before;
                memory.shifts.write(d, start.wrapping_sub(own.start.into()));
            }
            block::sync();

            // The next ticket is on its way while this tile is stored.
            ticket = self.draw_ticket();
            memory.sorter.store(rows, to, self.order, |key| {
                memory.shifts.read(digit.of(key))
            });
        }
    }

    /// The next tile, in thread 0.
    #[inline(always)]
    fn draw_ticket(self) -> u32 {
        if thread::index() == 0 {
            self.tickets.fetch_add(self.look_back.pass.into(), 1)
        } else {
            0
        }
    }

    /// Scans the run's histogram. Every block does so for itself, which saves a launch.
    #[inline(always)]
    fn find_starts(self, piece: Piece, place: u32, memory: Memory<K, V>) {
        let d = thread::index();
        let of_digit = piece.run_index * Histogram::<K>::COUNTS_PER_RUN + place * RADIX;
        let count = if d < RADIX {
            self.counts.read((of_digit + d).into())
        } else {
            0
        };
        let before = block::exclusive_scan::<Sum<u64>>(count, RADIX / LANES, memory.slots).before;
        if d < RADIX {
            memory.starts.write(d, piece.run.start + before);
        }
    }

    /// Starts fetching the keys of a tile that is soon to be taken, and this tile's values.
    #[inline(always)]
    fn prefetch(self, from: Columns<K, V>, piece: Piece) {
        let ahead = piece.start + u64::from(self.prefetch_distance);
        block::prefetch(from.keys.read_only().skip(ahead).take(piece.len.into()));
        block::prefetch(
            from.values
                .read_only()
                .skip(piece.start)
                .take(piece.len.into()),
        );
    }

    /// The move that ends a sort whose passes left the pairs in the wrong buffer.
    #[inline(always)]
    fn copy(self, from: Columns<K, V>, to: Columns<K, V>, runs: u32) {
        let mut index = block::index();
        while index < self.runs.tiles(runs) {
            let piece = self.runs.find(index, runs);
            from.part(piece.start, piece.len.into())
                .copy_by_block(to.part(piece.start, 0));
            index += grid::blocks();
        }
    }
}
