//! Top-k for a small k, in one pass: a block keeps the best items so far in shared memory.
//!
//! An item joins that list only if it is within a bound that k items are known to meet, and few
//! are. Where several blocks share a row, a second launch takes the top of their results.

use core::ops::Range;

use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, Kernel, Shared, SharedArena, block, thread};

use crate::grid::Length;
use crate::key::Key;
use crate::number::Column;
use crate::order::Order;

const ITEMS: usize = 8;

/// An item of a block's part. The lesser comes first, and no two are equal.
#[derive(Clone, Copy)]
struct Rank<K> {
    ordinal: K,
    position: u32,
}

impl<K: Key> Rank<K> {
    #[inline(always)]
    fn read(ranks: Shared<K>, index: u32) -> Self {
        let mut pair = [K::ZERO; 2];
        ranks.read_vector(2 * index, &mut pair);
        let (ordinal, position) = (pair[1], pair[0].into() as u32);
        Self { ordinal, position }
    }

    #[inline(always)]
    fn write(self, ranks: Shared<K>, index: u32) {
        ranks.write_vector(2 * index, &[K::from_u32(self.position), self.ordinal]);
    }

    #[inline(always)]
    fn beats(self, other: Self) -> bool {
        let packed = |rank: Self| rank.ordinal.into() << 32 | u64::from(rank.position);
        let wins_tie = (self.ordinal == other.ordinal) & (self.position < other.position);
        match K::BITS {
            32 => packed(self) < packed(other),
            _ => (self.ordinal < other.ordinal) | wins_tie,
        }
    }

    #[inline(always)]
    fn better(self, other: Self) -> Self {
        if other.beats(self) { other } else { self }
    }

    /// How many of the `count` ranks that lie `stride` apart beat this one.
    #[inline(always)]
    fn place_among(self, ranks: Shared<K>, count: u32, stride: u32) -> u32 {
        let (mut place, mut index) = (0, 0);
        while index < count {
            place += u32::from(Self::read(ranks, index * stride).beats(self));
            index += 1;
        }
        place
    }
}

/// A block's shared memory. A rank takes two keys.
#[derive(Clone, Copy)]
struct Board<K> {
    /// Room for a rank for each thread.
    list: Shared<K>,
    /// How many have asked for a place there.
    listed: Shared<u32>,
    /// Each thread's best in a tile.
    bests: Shared<K>,
    /// A bound from each group of those.
    bounds: Shared<K>,
}

impl<K: Key> Board<K> {
    #[inline(always)]
    fn new(arena: &mut SharedArena, threads: u32) -> Self {
        Self {
            list: arena.take(2 * threads),
            listed: arena.take(1),
            bests: arena.take(2 * threads),
            bounds: arena.take(2 * threads / LANES),
        }
    }

    /// A bound that `k` of the bests meet: the worst of those that an equal share of each group
    /// meets. The groups interleave, so that it is tight for sorted items too.
    #[inline(always)]
    fn guess(self, own: Rank<K>, k: u32) -> Rank<K> {
        let groups = block::size() / LANES;
        let group = thread::index() & (groups - 1);
        let place = own.place_among(self.bests.skip(2 * group), thread::settle(LANES), groups);
        if place == (k - 1) >> groups.trailing_zeros() {
            own.write(self.bounds, group);
        }
        block::sync();
        let (mut worst, mut group) = (Rank::read(self.bounds, 0), 1);
        while group < groups {
            let other = Rank::read(self.bounds, group);
            worst = if worst.beats(other) { other } else { worst };
            group = thread::settle(group + 1);
        }
        worst
    }

    /// Sorts the list of `count` ranks, and cuts it to `k`.
    #[inline(always)]
    fn cut(self, count: u32, k: u32) {
        let own = (thread::index() < count).then(|| {
            let own = Rank::read(self.list, thread::index());
            (own, own.place_among(self.list, count, 1))
        });
        block::sync();
        if let Some((own, place)) = own {
            own.write(self.list, place);
        }
        if thread::index() == 0 {
            self.listed.write(0, count.min(k));
        }
        block::sync();
    }
}

/// How rows are cut into parts, one for each block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Parts {
    /// How many a row has.
    pub count: u32,
    /// The items in each but the last: at least k.
    pub len: u32,
}

/// Writes the first k items of each part, and their positions in the row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shortlist<K> {
    /// The items, which are no wider than `K`.
    pub input: Column,
    /// The items in one of the caller's rows: at most 2^31.
    pub len: Length,
    /// If the input is an earlier launch's result, the positions that came with it.
    pub origins: Global<u64>,
    /// That launch's parts, or else this one's.
    pub parts: Parts,
    /// How the items compare.
    pub order: Order<K>,
    /// Gets the items.
    pub top: Column,
    /// Gets the positions.
    pub positions: Column,
    /// From 1 to [`MOST_SHORTLISTED`].
    pub k: u32,
    /// A power of two, and at least a warp and 2k.
    pub threads: u32,
}

/// The greatest k of a [`Shortlist`].
pub const MOST_SHORTLISTED: u32 = super::THREADS / 2;

impl<K: Key> Kernel for Shortlist<K> {
    const THREADS: u32 = super::THREADS;
    const RESIDENT_BLOCKS: u32 = 2;

    fn threads(&self) -> u32 {
        self.threads
    }

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(|arena| Board::<K>::new(arena, self.threads))
    }

    #[inline(always)]
    fn run(self) {
        let board = Board::<K>::new(&mut SharedArena::dynamic(), self.threads);
        let (row_start, part_start, len) = self.part_of_block();
        let items = self.input.between(row_start + part_start, self.input.len);
        let part_start = part_start as u32;
        if thread::index() == 0 {
            board.listed.write(0, 0);
        }

        // What lies past the end has the greatest ordinal, and so is beyond this.
        let mut bound = Rank {
            ordinal: K::MAX,
            position: len.wrapping_sub(1),
        };
        let mut start = 0;
        while start < len {
            let next = start + Self::ITEMS * self.threads;
            let ahead = next + Self::ITEMS * thread::index();
            (items.between(ahead.into(), len.into()).words::<u8>()).prefetch(0);
            let mut waiting = self.screen(board, items, start..len, &mut bound);
            loop {
                while waiting != 0 {
                    let position = self.position(start, waiting.trailing_zeros());
                    let [ordinal] = self.ordinals(items, [position]);
                    let rank = Rank { ordinal, position };
                    if !bound.beats(rank) {
                        let place = board.listed.fetch_add(0, 1);
                        if place >= self.threads {
                            break;
                        }
                        rank.write(board.list, place);
                    }
                    waiting &= waiting - 1;
                }
                let is_full = block::sync_any(waiting != 0);
                // A cut takes time with the square of the count, so it is not put off for long.
                let count = board.listed.read(0).min(self.threads);
                if count >= 2 * self.k || next >= len {
                    board.cut(count, self.k);
                    if count >= self.k {
                        bound = bound.better(Rank::read(board.list, self.k - 1));
                    }
                }
                if !is_full {
                    break;
                }
            }
            start = next;
        }

        if thread::index() < self.k.min(len) {
            let position = Rank::read(board.list, thread::index()).position;
            let place = u64::from(block::index()) * u64::from(self.k) + u64::from(thread::index());
            let in_row = u64::from(part_start + position);
            self.top.write(place, items.read(position.into()));
            let origin = self.origins.get(self.start_of_winners() + in_row);
            self.positions.write(place, origin.unwrap_or(in_row));
        }
    }
}

impl<K: Key> Shortlist<K> {
    /// The items that a thread has in flight.
    pub const ITEMS: u32 = ITEMS as u32;

    /// Where this block's row starts, where its part starts in that, and the part's length.
    #[inline(always)]
    fn part_of_block(self) -> (u64, u64, u32) {
        let (len, Parts { count, len: each }) = (self.len.get(), self.parts);
        if self.origins.is_empty() {
            let row = block::index().checked_div(count).unwrap_or(0);
            let start = u64::from(block::index() - row * count) * u64::from(each);
            let own = len.saturating_sub(start).min(each.into());
            return (u64::from(row) * len, start, own as u32);
        }
        // Only the last part that has any items can have given fewer than k.
        let full = len.checked_div(each.into()).unwrap_or(0);
        let rest = (len - full * u64::from(each)) as u32;
        (
            self.start_of_winners(),
            0,
            full as u32 * self.k + rest.min(self.k),
        )
    }

    /// Where this block's row starts in the earlier launch's result.
    #[inline(always)]
    fn start_of_winners(self) -> u64 {
        u64::from(thread::settle(block::index())) * u64::from(self.parts.count * self.k)
    }

    /// That of one of this thread's items in a tile. The threads shift from one item to the next,
    /// so that a period in the data does not give one group all the worst.
    #[inline(always)]
    fn position(self, start: u32, own: u32) -> u32 {
        let shifted = (thread::index_afresh() + own * (LANES + 1)) & (self.threads - 1);
        start + own * self.threads + shifted
    }

    #[inline(always)]
    fn ordinals<const N: usize>(self, items: Column, positions: [u32; N]) -> [K; N] {
        let (mut keys, bytes) = ([K::ZERO; N], items.format.bytes);
        macro_rules! read {
            ($word:ty) => {
                for (key, &position) in keys.iter_mut().zip(&positions) {
                    *key = K::truncate(items.words::<$word>().read(position.into()).into());
                }
            };
        }
        match bytes {
            _ if K::BITS == 64 || bytes == 4 => read!(K),
            2 => read!(u16),
            _ => read!(u8),
        }
        for key in &mut keys {
            let padding = if K::BITS == 64 {
                0
            } else {
                32 - 8 * u32::from(bytes)
            };
            *key = self.order.ties.apply(self.order.encode(*key << padding));
        }
        keys
    }

    /// A bit for each of this thread's items in the first tile of `range` that is within the bound.
    /// If many are, it first tightens that.
    #[inline(always)]
    fn screen(
        self,
        board: Board<K>,
        items: Column,
        Range { start, end }: Range<u32>,
        bound: &mut Rank<K>,
    ) -> u32 {
        let (mut positions, mut within) = ([0; ITEMS], [0; ITEMS]);
        for own in 0..ITEMS {
            positions[own] = self.position(start, own as u32);
            within[own] = positions[own].min(end - 1);
        }
        let ordinals = self.ordinals(items, within);
        let rank = |own: usize| Rank {
            ordinal: if positions[own] < end {
                ordinals[own]
            } else {
                K::MAX
            },
            position: positions[own],
        };
        let mut best = rank(0);
        for own in 1..ITEMS {
            if rank(own).ordinal < best.ordinal {
                best = rank(own);
            }
        }

        best.write(board.bests, thread::index());
        if block::sync_any(warp::ballot(bound.beats(best)) == 0) {
            *bound = bound.better(board.guess(best, self.k));
        }
        let mut waiting = 0;
        for own in 0..ITEMS {
            waiting |= u32::from(!bound.beats(rank(own))) << own;
        }
        waiting
    }
}
