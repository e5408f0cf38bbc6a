//! A stable sort out of one that is not.
//!
//! Each pair gets a *tag*: its key's distance from the least, above its index. No two tags are equal,
//! and in order they give the keys, and say where to fetch each value from.
//!
//! ```text
//! keys     17   12   17   10
//! tags     7|0  2|1  7|2  0|3
//! sorted   0|3  2|1  7|0  7|2
//! ```
//!
//! Where even 64 bits are too few, the distance's lowest bits are kept aside, and settle the ties.

use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, Item, block, thread};

use super::{BlockSorter, merge, radix, windows};
use crate::block::rows::{Column, Rows, ShortColumn};
use crate::key::{Key, Or};
use crate::order::Order;

/// The top bits of a tag that its bin, and its position in that, are sure to tell apart.
const BINNED_BITS: u32 = 40;

impl<K: Key, V: Item> BlockSorter<K, V> {
    /// Returns the index of the pair that belongs in each of this thread's rows, and whether the
    /// tags were wide. Unless the order is lossy, it stores the sorted keys too.
    #[inline(always)]
    pub(super) fn sort_by_tags(
        self,
        rows: Rows,
        mut held: Column<K>,
        order: Order<K>,
        to: impl Fn() -> GlobalMut<K>,
    ) -> (ShortColumn, bool) {
        if order.is_lossy() {
            rows.for_each(|row| held[row] = order.ordinal(held[row]));
        }
        let extremes @ [least, greatest] = self.start(rows, &held);
        let bits = (greatest - least).bit_len() + (rows.len() - 1).bit_len();
        if K::BITS > 32 {
            let dropped = bits.saturating_sub(u64::BITS);
            return self.sort_by::<u64>(rows, &held, extremes, dropped, order, to);
        }

        // Narrow tags are the quicker. Floats that were rounded fit in them without their lowest bits.
        let mut dropped = 0;
        if bits > u32::BITS {
            let mut distances = K::ZERO;
            rows.for_each_held(|row| distances = distances | (held[row] - least));
            let slots = self.stage.cast();
            let distances = block::reduce::<Or<K>>(distances, block::size() / LANES, slots);
            dropped = distances.into().trailing_zeros();
        }
        if bits - dropped <= u32::BITS {
            self.sort_by::<u32>(rows, &held, extremes, dropped, order, to)
        } else {
            self.sort_by::<u64>(rows, &held, extremes, 0, order, to)
        }
    }

    /// The same with tags of type `T`, which leave out the `dropped` lowest bits.
    #[inline(always)]
    fn sort_by<T: Key>(
        self,
        rows: Rows,
        held: &Column<K>,
        [least, greatest]: [K; 2],
        dropped: u32,
        order: Order<K>,
        to: impl Fn() -> GlobalMut<K>,
    ) -> (ShortColumn, bool) {
        let index_bits = (rows.len() - 1).bit_len();
        let has_ties = K::BITS > 32 && dropped > 0;
        let (index_mask, low_mask) = ((1 << index_bits) - 1, (1 << dropped) - 1);
        let index_of = |tag: T| tag.into() as u32 & index_mask;
        let tag = |key: K, index: u32| {
            T::truncate(((key - least) >> dropped).into()) << index_bits | T::from_u32(index)
        };

        let (own, mut tags) = (rows.afresh(), [T::ZERO; _]);
        if has_ties {
            let low_bits = |row: usize| (held[row] - least).into() as u16 & low_mask;
            own.for_each(|row| self.low_bits.write(own.place(row), low_bits(row)));
        }
        let own = rows.afresh();
        own.for_each(|row| {
            tags[row] = thread::settle(tag(thread::settle(held[row]), own.place(row)))
        });

        // Bins that saw only some of the index would take equal keys for a few different ones.
        let (sorted, extremes) = (self.stage.cast(), [T::ZERO, tag(greatest, index_mask)]);
        let mask = !T::from_u32(index_mask * u32::from(extremes[1].into() >> BINNED_BITS > 0));
        let rounds = self.scatter(sorted, rows, &tags, extremes, mask, || {
            let bits = extremes[1].bit_len();
            let are_few = T::BITS == K::BITS && bits <= index_bits + radix::MOST_BITS;
            if are_few {
                self.radix_sort(rows, tags, index_bits..bits);
            }
            are_few
        });
        block::sync();

        let low_bits = |tag: T| self.low_bits.read(index_of(tag));
        let precedes = |mut a: T, mut b: T| {
            if has_ties && (a ^ b) <= T::from_u32(index_mask) {
                let rest = |tag: T| T::from_u32(u32::from(low_bits(tag)) << 16 | index_of(tag));
                (a, b) = (rest(a), rest(b));
            }
            a < b
        };
        let mut is_sorted = rounds == 0 || windows::sort(sorted, rows.len(), rounds);
        if has_ties {
            is_sorted = windows::sort_again(sorted, rows.len(), precedes);
        }
        if !is_sorted && has_ties {
            merge::sort(sorted, rows.len(), self.rows, precedes);
        } else if !is_sorted {
            merge::sort(sorted, rows.len(), self.rows, |a, b| a < b);
        }

        let (own, mut indices) = (rows.afresh(), ShortColumn::EMPTY);
        let tag_in = |row| sorted.read(own.place(row));
        if !order.is_lossy() {
            rows.store(to(), |row| {
                let tag = tag_in(row);
                let low = K::from_u32(if has_ties { low_bits(tag).into() } else { 0 });
                let distance = K::truncate((tag >> index_bits).into()) << dropped | low;
                order.decode(least.plus(distance))
            });
        }
        rows.for_each_held(|row| indices.set(row, index_of(tag_in(row))));
        (indices, T::BITS > 32)
    }

    /// Stores keys or values in the order of `indices`.
    #[inline(always)]
    pub(super) fn permute<T: Item>(
        self,
        rows: Rows,
        indices: &ShortColumn,
        column: Column<T>,
        to: impl Fn() -> GlobalMut<T>,
    ) {
        let stage = self.stage.cast();
        // Narrow items overwrite only this thread's own narrow tags, and leave the spare words alone.
        if size_of::<T>() > 4 {
            block::sync();
        }
        let own = stage.skip(rows.afresh().first());
        rows.for_each(|row| own.write(row as u32 * LANES, column[row]));
        block::sync();
        rows.store(to(), |row| stage.read(indices.get(row)));
    }
}
