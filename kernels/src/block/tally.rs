//! Counts a tile's keys by part, and gives each its place.
//!
//! Each part has several counters, side by side. Keys without values cannot be told apart, so any
//! order within a part will do: a place is one atomic, and the lanes use different counters only so as
//! not to meet in a bank. To keep pairs in order, each warp has a counter of its own and ranks its
//! lanes by ballots, as onesweep does. Padding, which is the greatest key, then ends up last by itself.

use warpladder_device::warp::LANES;
use warpladder_device::{Item, Shared, block, thread};

use crate::block::counters::Counters;
use crate::block::rank::take_place;
use crate::block::rows::{Column, Rows, ShortColumn};
use crate::order::RADIX;

/// The counters of a block: clear them, [`count`](Self::count) after a barrier, then
/// [`scatter`](Self::scatter).
#[derive(Clone, Copy)]
pub struct Tally {
    /// [`Self::PER_THREAD`] for each thread.
    pub counters: Counters,
    is_stable: bool,
}

/// An odd number of counters spreads the parts over all the banks, and over the values of a digit.
#[inline(always)]
fn stable_copies(threads: u32) -> u32 {
    (threads / LANES) | 1
}

impl Tally {
    /// The counters that it needs for each thread.
    pub const PER_THREAD: u32 = 8;

    /// If it `is_stable`, the keys of a part keep their order.
    #[inline(always)]
    pub fn new(counters: Counters, is_stable: bool) -> Self {
        Self {
            counters,
            is_stable,
        }
    }

    /// The most parts that it has counters for.
    pub fn most_parts(threads: u32, is_stable: bool) -> u32 {
        let counters = threads * Self::PER_THREAD;
        if is_stable {
            RADIX.min(counters / stable_copies(threads))
        } else {
            counters
        }
    }

    /// The counters that each part has.
    #[inline(always)]
    fn copies(self, parts: u32) -> u32 {
        if self.is_stable {
            stable_copies(block::size())
        } else {
            1 << (self.counters.count() / parts).min(LANES).ilog2()
        }
    }

    /// Counts each row's key, turns the counters into cursors, and returns the one that each key used.
    #[inline(always)]
    pub fn count(
        self,
        rows: Rows,
        parts: u32,
        mut part_of: impl FnMut(usize) -> u32,
    ) -> ShortColumn {
        let (copies, t) = (thread::settle(self.copies(parts)), thread::index_afresh());
        let own_copy = if self.is_stable {
            t / LANES
        } else {
            t & (copies - 1)
        };
        let mut used = ShortColumn::EMPTY;
        if rows.warp_holds_any() {
            rows.for_each(|row| {
                let counter = part_of(row) * copies + own_copy;
                // A branch here would keep the rows from overlapping.
                let or_padding = if self.is_stable || rows.holds(row) {
                    counter
                } else {
                    self.counters.count()
                };
                self.counters.words.atomic_add(or_padding, 1);
                used.set(row, counter);
            });
        }
        block::sync();
        self.counters.scan();
        block::sync();
        used
    }

    /// Puts each key on `stage` at its counter's next place. If it is stable, it returns those places.
    #[inline(always)]
    pub fn scatter<T: Item>(
        self,
        rows: Rows,
        keys: &Column<T>,
        used: &ShortColumn,
        stage: Shared<T>,
    ) -> ShortColumn {
        let (cursors, mut places) = (self.counters.words, *used);
        if !self.is_stable {
            rows.scatter(keys, stage, |row| cursors.fetch_add(used.get(row), 1));
        } else if rows.warp_holds_any() {
            rows.for_each(|row| {
                let place = take_place(cursors, used.get(row));
                stage.write(place, keys[row]);
                places.set(row, place);
            });
        }
        places
    }

    /// Where `part` begins, once the keys are scattered: where the cursor before it has got to.
    #[inline(always)]
    pub fn edge(self, part: u32, parts: u32) -> u32 {
        if part == 0 {
            0
        } else {
            self.counters.words.read(part * self.copies(parts) - 1)
        }
    }
}
