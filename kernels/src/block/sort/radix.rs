//! A stable radix sort of tags whose keys have few bits. Unlike bins, it is no slower for duplicates.

use core::ops::Range;

use warpladder_device::{Item, block, thread};

use super::BlockSorter;
use crate::block::rows::{Column, Rows};
use crate::block::tally::Tally;
use crate::key::Key;

/// The bits of a digit for which the bins have counters enough.
const DIGIT: u32 = 7;

/// A third pass would cost more than to refine the bins.
pub const MOST_BITS: u32 = 2 * DIGIT;

impl<K: Key, V: Item> BlockSorter<K, V> {
    /// Puts the `tags` on the stage in the order of their `bits`. A barrier must follow.
    #[inline(always)]
    pub(super) fn radix_sort<T: Key>(self, rows: Rows, mut tags: Column<T>, mut bits: Range<u32>) {
        let (tally, sorted, own) = (
            Tally::new(self.bins, true),
            self.stage.cast(),
            rows.afresh(),
        );
        own.for_each(|row| tags[row] = if own.holds(row) { tags[row] } else { T::MAX });
        loop {
            self.bins.clear();
            block::sync();
            let digit = |row: usize| (tags[row] >> bits.start).into() as u32 % (1 << DIGIT);
            let used = tally.count(rows, 1 << DIGIT, digit);
            tally.scatter(rows, &tags, &used, sorted);
            bits.start = thread::settle(bits.start + DIGIT);
            if bits.is_empty() {
                return;
            }
            block::sync();
            let own = rows.afresh();
            if own.warp_holds_any() {
                own.for_each(|row| tags[row] = sorted.read(own.place(row)));
            }
        }
    }
}
