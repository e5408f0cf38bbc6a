//! A block's sort of some thousand keys.
//!
//! The keys' own range is cut into bins of about two keys each. One scatter by bin leaves every key
//! within a few places of home, and `windows` finish the job. Keys that crowd into few bins are left
//! for the radix sort.
//!
//! None of that is stable, so keys with values are sorted by way of `cards`.

mod cards;
mod windows;

use core::marker::PhantomData;

use warpladder_device::warp::LANES;
use warpladder_device::{Item, Operator, Shared, SharedArena, block, thread};

use super::columns::Columns;
use super::counters::Counters;
use super::key::{Key, Order};
use super::outbox::Outbox;
use super::spread::{Extremes, Spread};
use super::tile::{Column, Rows};

const KEYS_PER_BIN: u32 = 2;

/// What became of the keys. Only sorted ones are stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// They are in order.
    Sorted,
    /// They are all the same.
    Constant,
    /// They need another sort.
    Unsorted,
}

/// The shared memory in which a block of whole warps sorts.
#[derive(Clone, Copy)]
pub struct BinSorter<K, V> {
    extreme_slots: Shared<[K; 2]>,
    bins: Counters,
    /// The keys or their cards, once they are scattered. Until then it is free for other uses.
    pub stage: Shared<u32>,
    /// With values: the keys as they came, and later the values.
    unsorted: Shared<u32>,
    value: PhantomData<V>,
}

impl<K: Key, V: Item> BinSorter<K, V> {
    /// Room for `rows` keys, 16 or 32, for each of `threads`, and for `spare` more on the stage.
    #[inline(always)]
    pub fn new(arena: &mut SharedArena, threads: u32, rows: u32, spare: u32) -> Self {
        let (len, widest) = (threads * rows, size_of::<K>().max(size_of::<V>()) as u32);
        let staged = len + spare + windows::PADDING;
        let (stage, unsorted) = if size_of::<V>() == 0 {
            (Outbox::<K>::words(staged), 0)
        } else {
            (staged, len * widest / 4)
        };
        Self {
            extreme_slots: arena.take(LANES),
            bins: Counters::new(arena, threads, rows / KEYS_PER_BIN),
            stage: arena.take(stage),
            unsorted: arena.take(unsorted),
            value: PhantomData,
        }
    }

    /// Sorts the keys whose bits the block holds into `to`, which is asked for late to save
    /// registers. It calls `load_values` while the stage is
    /// still free, and `meanwhile` when the keys have left the registers.
    #[inline(always)]
    pub fn sort(
        self,
        rows: Rows,
        mut held: Column<K>,
        to: impl Fn() -> Columns<K, V>,
        order: Order<K>,
        load_values: impl FnOnce() -> Column<V>,
        meanwhile: impl FnOnce(),
    ) -> Outcome {
        self.bins.clear();
        let mut own_extremes = Extremes::IDENTITY;
        rows.for_each_held(|row| {
            held[row] = order.encode(held[row]);
            own_extremes = Extremes::combine(own_extremes, [held[row]; 2]);
        });
        let extremes =
            block::reduce::<Extremes<K>>(own_extremes, block::size() / LANES, self.extreme_slots);
        if extremes[0] >= extremes[1] {
            return Outcome::Constant;
        }

        let is_sorted = if size_of::<V>() == 0 {
            let outbox = Outbox::new(self.stage);
            let is_sorted = self.sort_onto(
                outbox.stage_for(to().keys),
                rows,
                &held,
                extremes,
                meanwhile,
            );
            if is_sorted {
                outbox.store(to().keys, |key| order.decode(key));
            }
            is_sorted
        } else {
            self.sort_by_cards(rows, &held, extremes, to, order, load_values)
        };
        if is_sorted {
            Outcome::Sorted
        } else {
            Outcome::Unsorted
        }
    }

    /// Puts the `held` keys on `stage` in order, and returns whether that succeeded.
    #[inline(always)]
    fn sort_onto<T: Key>(
        self,
        stage: Shared<T>,
        rows: Rows,
        held: &Column<T>,
        [least, greatest]: [T; 2],
        meanwhile: impl FnOnce(),
    ) -> bool {
        let (spread, cursors) = (
            Spread::new(least, greatest, self.bins.count()),
            self.bins.words,
        );
        rows.for_each_held(|row| cursors.atomic_add(spread.bin(held[row]), 1));
        block::sync();
        self.bins.scan();
        block::sync();

        // The bin is worked out again, since to keep it would take as many registers as the keys.
        rows.scatter(held, stage, |row| {
            cursors.fetch_add(spread.bin(thread::settle(held[row])), 1)
        });
        windows::pad(stage, rows.len());
        meanwhile();
        block::sync();
        windows::sort(stage, rows.len())
    }
}
