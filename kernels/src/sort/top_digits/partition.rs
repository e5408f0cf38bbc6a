//! Moves keys into up to 256 parts, in no particular order within each.
//!
//! Without stability, a key's rank in its tile is one shared atomic and a tile's place in each part
//! is one global atomic. There are no ballots and no look-back.

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, Kernel, Shared, SharedArena, block, grid, thread};

use crate::sort::key::{DIGIT_BITS, Key, Order, RADIX};
use crate::sort::runs::{Piece, Runs};
use crate::sort::spread::Spread;
use crate::sort::tile::for_each_held;

/// The most keys that a thread holds.
const ROWS: usize = 16;

/// Splits each run by some bits of its keys' bucket numbers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Partition<K> {
    /// The keys: fewer than 2^31.
    pub from: Global<K>,
    /// Where they go.
    pub to: GlobalMut<K>,
    /// The runs to split. A tile has [`Self::ROWS`] keys for each of at least [`RADIX`] threads.
    pub runs: Runs,
    /// The map from keys to buckets.
    pub spread: Global<Spread>,
    /// The next free place in each part of each run.
    pub cursors: GlobalMut<u32>,
    /// How the keys compare.
    pub order: Order<K>,
    /// A key's part is its bucket shifted right by this,
    pub shift: u32,
    /// and cut to this many bits.
    pub part_bits: u32,
}

#[derive(Clone, Copy)]
struct Memory<K> {
    slots: Shared<u32>,
    counts: Shared<u32>,
    starts: Shared<u32>,
    /// What to add to a key's place in the tile, for each part.
    shifts: Shared<i32>,
    keys: Shared<K>,
}

impl<K: Key> Kernel for Partition<K> {
    const THREADS: u32 = 1024;

    fn threads(&self) -> u32 {
        self.runs.tile_len() / Self::ROWS
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.runs.tile_len())
    }

    #[inline(always)]
    fn run(self) {
        let memory = Self::layout(&mut SharedArena::dynamic(), self.runs.tile_len());
        let runs = self.runs.count();
        let tiles = self.runs.tiles(runs);
        let spread = self.spread.read(0);
        let part_of = |bits| {
            (spread.nearest_bin(self.order.encode(bits)) >> self.shift)
                & ((1 << self.part_bits) - 1)
        };

        if thread::index() < RADIX {
            memory.counts.write(thread::index(), 0);
        }
        block::sync();

        let mut index = block::index();
        while index < tiles {
            let piece = self.runs.find(index, runs);
            // Two copies of the work, so that a full tile checks no bounds.
            if piece.len == self.runs.tile_len() {
                self.move_tile(piece, memory, part_of, |row| (row as u32) < Self::ROWS);
            } else {
                let left = piece.len.saturating_sub(Self::first());
                self.move_tile(piece, memory, part_of, |row| {
                    (row as u32) < Self::ROWS && (row as u32) * LANES < left
                });
            }
            index += grid::blocks();
        }
    }
}

impl<K: Key> Partition<K> {
    /// The keys that each thread holds.
    pub const ROWS: u32 = 64 / size_of::<K>() as u32;

    /// The shared memory that a block needs for tiles of `tile_len`.
    pub fn shared_bytes_for(tile_len: u32) -> u32 {
        SharedArena::measure(|arena| Self::layout(arena, tile_len))
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena, tile_len: u32) -> Memory<K> {
        Memory {
            slots: arena.take(LANES),
            counts: arena.take(RADIX),
            starts: arena.take(RADIX),
            shifts: arena.take(RADIX),
            keys: arena.take(tile_len),
        }
    }

    /// The place in the tile of this thread's key in row 0.
    #[inline(always)]
    fn first() -> u32 {
        let t = thread::index_afresh();
        t / LANES * Self::ROWS * LANES + t % LANES
    }

    #[inline(always)]
    fn move_tile(
        self,
        piece: Piece,
        memory: Memory<K>,
        part_of: impl Fn(K) -> u32,
        holds: impl Fn(usize) -> bool,
    ) {
        let mine = self.from.skip(piece.start + u64::from(Self::first()));
        let mut keys = [K::ZERO; ROWS];
        for_each_held::<ROWS>(&holds, |row| {
            keys[row] = mine.read(row as u64 * u64::from(LANES));
        });

        // Each becomes the key's rank in its part, above the part itself.
        let mut tags = keys.map(&part_of);
        rank(&mut tags[..Self::ROWS as usize], memory.counts, &holds);
        block::sync();

        let shift = self.reserve(piece, memory);
        block::sync();

        for_each_held::<ROWS>(&holds, |row| {
            let place = memory.starts.read(tags[row] % RADIX) + (tags[row] >> DIGIT_BITS);
            memory.keys.write(place, keys[row]);
        });
        if thread::index() < RADIX {
            memory.shifts.write(thread::index(), shift());
        }
        block::sync();

        let first = Self::first();
        let (staged, output) = (memory.keys.skip(first), self.to.skip(first.into()));
        for_each_held::<ROWS>(&holds, |row| {
            let key = staged.read(row as u32 * LANES);
            let shift = i64::from(memory.shifts.read(part_of(key)));
            output
                .skip(shift.cast_unsigned())
                .write(row as u64 * u64::from(LANES), key);
        });
    }

    /// Thread `p` finds where part `p` starts in the tile, and claims room for it in the output.
    /// The claim takes a while to come back, so what depends on it is left to be asked for later.
    #[inline(always)]
    fn reserve(self, piece: Piece, memory: Memory<K>) -> impl FnOnce() -> i32 {
        let part = thread::index();
        let (mut count, mut claimed) = (0, 0);
        if part < RADIX {
            count = memory.counts.read(part);
            memory.counts.write(part, 0);
        }
        if count > 0 {
            claimed = self
                .cursors
                .fetch_add((piece.run_index << self.part_bits | part).into(), count);
        }
        let start = block::exclusive_scan::<Sum<u32>>(count, RADIX / LANES, memory.slots).before;
        if part < RADIX {
            memory.starts.write(part, start);
        }
        move || claimed.wrapping_sub(start).cast_signed()
    }
}

/// Counts the keys of each part, and puts each key's rank above its part in `tags`.
#[inline(always)]
fn rank(tags: &mut [u32], counts: Shared<u32>, holds: impl Fn(usize) -> bool) {
    // Atomics on one counter take turns, so a warp whose keys are all in one part, as they are in
    // sorted input, counts them at a stroke.
    let leading_part = warp::shuffle_from(tags[0], 0);
    let mut is_mixed = false;
    for (row, &part) in tags.iter().enumerate() {
        is_mixed |= part != leading_part || !holds(row);
    }

    if warp::ballot(is_mixed) != 0 {
        for_each_held::<ROWS>(&holds, |row| {
            tags[row] |= counts.fetch_add(tags[row], 1) << DIGIT_BITS;
        });
    } else {
        let first = if warp::lane() == 0 {
            counts.fetch_add(leading_part, tags.len() as u32 * LANES)
        } else {
            0
        };
        let first = warp::shuffle_from(first, 0) + warp::lane();
        for (row, tag) in tags.iter_mut().enumerate() {
            *tag |= (first + row as u32 * LANES) << DIGIT_BITS;
        }
    }
}
