//! The position of the first least item. A descending order makes that the first greatest.

use core::marker::PhantomData;

use warpladder_device::control::Control;
use warpladder_device::op::Min;
use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Kernel, Operator, block, grid, shared, thread};

use crate::grid::{BATCH, Length, Picks, Share};
use crate::key::Key;
use crate::number::{Column, Word, read_rows};
use crate::order::Order;
use crate::runs::Lift;

const WARPS: u32 = 16;
const THREADS: u32 = WARPS * LANES;
const PARTIALS_PER_THREAD: usize = 3;

/// An ordinal, and then its position.
pub type Candidate = [u64; 2];

/// Keeps the lesser of two candidates.
#[derive(Clone, Copy)]
pub struct FirstLeast<W>(PhantomData<W>);

impl<W: Word> Operator for FirstLeast<W> {
    type Input = W;
    type Value = Candidate;
    const IDENTITY: Candidate = [u64::MAX; 2];

    #[inline(always)]
    fn lift(index: u64, item: W) -> Candidate {
        [item.into(), index]
    }

    #[inline(always)]
    fn combine(one: Candidate, other: Candidate) -> Candidate {
        let wins = (other[0] < one[0]) | ((other[0] == one[0]) & (other[1] < one[1]));
        if wins { other } else { one }
    }
}

/// Makes a candidate of an item, in this order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InOrder<W: Word>(pub Order<W::Key>);

impl<W: Word> Lift<FirstLeast<W>> for InOrder<W> {
    const MAY_SCAN: bool = false;

    #[inline(always)]
    fn lift(self, index: u64, item: W) -> Candidate {
        [item.ordinal(self.0).into(), index]
    }
}

/// Finds the first least item of a whole array. The grid settles only on the tile, so that an item
/// costs no more than a minimum, and the last block then looks through that tile again.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Least<W: Word> {
    /// The items.
    pub input: Global<W>,
    /// How many count.
    pub len: Length,
    /// How they compare.
    pub order: InOrder<W>,
    /// Scratch for each block's best, if there are several.
    pub partials: GlobalMut<Candidate>,
    /// Tells the last of several blocks that it is the last.
    pub control: Control,
    /// Gets the item, if there is any.
    pub least: GlobalMut<W>,
    /// Gets its position, or else all ones.
    pub position: Column,
}

impl<W: Word> Kernel for Least<W> {
    const THREADS: u32 = THREADS;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(self) {
        let (slots, places) = (shared![Candidate; WARPS], shared![u32; WARPS]);
        let input = self.input.take(self.len.get());
        let mut best = block::reduce::<FirstLeast<W>>(self.best_of_thread(input), WARPS, slots);
        if grid::blocks() > 1 {
            if thread::index() == 0 {
                self.partials.write(block::index().into(), best);
            }
            if !self.control.arrive_last() {
                return;
            }
            let partials = self.partials.take(grid::blocks().into()).read_only();
            let own: [_; PARTIALS_PER_THREAD] = core::array::from_fn(|row| {
                let index = row as u32 * THREADS + thread::index();
                partials.get(index.into()).unwrap_or(best)
            });
            let own = own.iter().copied().fold(best, FirstLeast::<W>::combine);
            best = block::reduce::<FirstLeast<W>>(own, WARPS, slots);
        }

        let [least, start] = best;
        let tile = input.skip(start.min(input.len()));
        let own = self.first_place(tile, W::Key::truncate(least));
        let place = block::reduce::<Min<u32>>(own, WARPS, places);
        if thread::index() == 0 {
            let mut position = u64::MAX;
            if let Some(item) = tile.get(place.into()) {
                self.least.write(0, item);
                position = start + u64::from(place);
            }
            self.position.write(0, position);
        }
    }
}

impl<W: Word> Least<W> {
    /// The items that a block has in flight.
    pub const TILE: u64 = Share::<THREADS>::TILE;

    /// The largest grid.
    pub const MOST_BLOCKS: u32 = THREADS * PARTIALS_PER_THREAD as u32;

    /// The least ordinal of this thread's items, and the start of the first tile that has it.
    #[inline(always)]
    fn best_of_thread(self, input: Global<W>) -> Candidate {
        let (order, mut of_ends) = (self.order.0, FirstLeast::<W>::IDENTITY);
        let (mut least, mut best_batch) = (W::Key::MAX, u64::MAX);
        Share::<THREADS>::of_grid().for_each(
            input,
            #[inline(always)]
            |first, batch| {
                let mut key = W::Key::MAX;
                for item in batch {
                    key = key.min(order.encode(item.to_key()));
                }
                // Keys that tie are neighbours, so the least key has the least ordinal.
                let ordinal = order.ties.apply(key);
                if ordinal < least || best_batch == u64::MAX {
                    (least, best_batch) = (ordinal, first);
                }
                0
            },
            #[inline(always)]
            |index| {
                let candidate = self.order.lift(index, input.read(index));
                of_ends = FirstLeast::<W>::combine(of_ends, candidate);
            },
        );
        let in_tile = u64::from(thread::index()) * (16 / size_of::<W>()) as u64;
        match best_batch {
            u64::MAX => of_ends,
            _ => FirstLeast::<W>::combine(of_ends, [least.into(), best_batch - in_tile]),
        }
    }

    /// The first of this thread's places in `tile` with that ordinal. Those past the end may seem to have it.
    #[inline(always)]
    fn first_place(self, tile: Global<W>, least: W::Key) -> u32 {
        let items: [W; BATCH] = read_rows(tile.skip(thread::index().into()), THREADS);
        let mut first = u32::MAX;
        for (row, item) in items.iter().enumerate().rev() {
            if item.ordinal(self.order.0) == least {
                first = row as u32 * THREADS + thread::index();
            }
        }
        first
    }
}

/// Writes each segment's winning item, and its position in the segment.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Announce {
    /// The segments that are valid.
    pub picks: Picks,
    /// The best candidate of each.
    pub winners: Global<Candidate>,
    /// The items.
    pub input: Column,
    /// Gets each winner. An empty segment's is left alone.
    pub extremes: Column,
    /// Gets each position, or all ones for an empty segment.
    pub positions: Column,
}

impl Kernel for Announce {
    const THREADS: u32 = 512;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(self) {
        let count = self.picks.places().end;
        for number in grid::indices_of_thread(count) {
            let segment = self.picks.segment_or_empty(number, count);
            let mut position = u64::MAX;
            if segment.items() > 0 {
                let [_, index] = self.winners.read(number);
                self.extremes.write(number, self.input.read(index));
                position = index - segment.begin;
            }
            self.positions.write(number, position);
        }
    }
}
