//! A block's sort of some thousand keys, which finishes whatever they are.
//!
//! ```text
//! bins       scatter the keys into bins of about two, so that each lands close to home
//! windows    sort short, overlapping windows by networks
//! merge      only if any key is still out of place, merge the windows
//! ```
//!
//! None of that is stable, so keys with values are sorted by way of tags (`pairs`). Tags that crowd
//! the bins with duplicates take a radix sort instead, if that needs only a pass or two (`radix`).

mod bins;
mod merge;
mod pairs;
mod radix;
mod windows;

use core::marker::PhantomData;

use warpladder_device::warp::LANES;
use warpladder_device::{Item, Operator, Shared, SharedArena, block};

use super::counters::Counters;
use super::outbox::Outbox;
use super::rows::{Column, Rows};
use crate::columns::Columns;
use crate::key::{Extremes, Key};
use crate::order::Order;

/// The shared memory in which a block of whole warps sorts.
#[derive(Clone, Copy)]
pub struct BlockSorter<K, V> {
    slots: Shared<[K; 2]>,
    bins: Counters,
    /// The keys or their tags, once they are scattered. Until then it is free for other uses.
    pub stage: Shared<u32>,
    /// The end of the stage, which narrow tags leave alone.
    pub spare: Shared<u32>,
    /// The bits of each key that its tag has no room for.
    low_bits: Shared<u16>,
    rows: u32,
    value: PhantomData<V>,
}

impl<K: Key, V: Item> BlockSorter<K, V> {
    /// Room for `rows` keys, 16 or 32, for each of `threads`, and for `spare` more on the stage.
    #[inline(always)]
    pub fn new(arena: &mut SharedArena, threads: u32, rows: u32, spare: u32) -> Self {
        let (len, has_values) = (threads * rows, size_of::<V>() > 0);
        let words = if has_values {
            2 * (len + windows::PADDING) + spare
        } else {
            Outbox::<K>::words(len + spare + windows::PADDING)
        };
        let front = 2 * windows::PADDING;
        let slots = arena.take(LANES);
        let bins = Counters::new(arena, threads, rows / bins::KEYS_PER_BIN);
        let stage = arena.take(front + words).skip(front);
        Self {
            slots,
            bins,
            stage,
            spare: stage.skip(if has_values {
                len + windows::PADDING
            } else {
                0
            }),
            low_bits: arena.take(if has_values && K::BITS > 32 { len } else { 0 }),
            rows,
            value: PhantomData,
        }
    }

    /// Sorts one or more pairs into `to`, which is asked for late to save registers.
    ///
    /// The loaders may read what `locate` left in the spare words, and it is called again if tags
    /// overwrite those. `meanwhile` is called when the keys have left the registers. Keys that must keep
    /// their order and yet have no values take any `V` but `NoValue`.
    #[inline(always)]
    pub fn sort(
        self,
        rows: Rows,
        order: Order<K>,
        (locate, load_keys): (impl Fn(), impl Fn() -> Column<K>),
        (has_values, load_values): (bool, impl Fn() -> Column<V>),
        to: impl Fn() -> Columns<K, V>,
        meanwhile: impl FnOnce(),
    ) {
        let mut held = load_keys();
        rows.for_each(|row| held[row] = order.encode(held[row]));
        if size_of::<V>() > 0 {
            let (indices, are_wide) = self.sort_by_tags(rows, held, order, || to().keys);
            let locate_again = || {
                if are_wide {
                    block::sync();
                    locate();
                }
            };
            meanwhile();
            if order.is_lossy() {
                locate_again();
                self.permute(rows, &indices, load_keys(), || to().keys);
                block::sync();
            }
            if has_values {
                locate_again();
                self.permute(rows, &indices, load_values(), || to().values);
            }
            return;
        }

        let extremes @ [least, greatest] = self.start(rows, &held);
        if least == greatest {
            return rows.store(to().keys, |_| order.decode(least));
        }
        let outbox = Outbox::new(self.stage);
        let sorted = outbox.stage_for(to().keys);
        self.sort_onto(sorted, rows, &held, extremes, meanwhile);
        outbox.store(to().keys, |key| order.decode(key));
    }

    /// Begins a sort, and returns the least and the greatest of the `held` keys.
    #[inline(always)]
    pub fn start(self, rows: Rows, held: &Column<K>) -> [K; 2] {
        self.bins.clear();
        let mut own = Extremes::IDENTITY;
        rows.for_each_held(|row| own = Extremes::combine(own, [held[row]; 2]));
        block::reduce::<Extremes<K>>(own, block::size() / LANES, self.slots)
    }

    /// Finishes it, with the keys in order at `sorted`, which is on the stage.
    #[inline(always)]
    pub fn sort_onto<T: Key>(
        self,
        sorted: Shared<T>,
        rows: Rows,
        held: &Column<T>,
        extremes: [T; 2],
        meanwhile: impl FnOnce(),
    ) {
        let rounds = self.scatter(sorted, rows, held, extremes, T::MAX, || false);
        meanwhile();
        block::sync();
        if rounds > 0 && !windows::sort(sorted, rows.len(), rounds) {
            merge::sort(sorted, rows.len(), self.rows, |a, b| a < b);
        }
    }
}
