//! A stable sort out of one that is not.
//!
//! Each pair gets a *card* of 32 bits: the top of its key's distance from the least, above its index.
//! No two cards are equal, and in order they say where to fetch each pair from.
//!
//! ```text
//! keys     17   12   17   10
//! cards    7|0  2|1  7|2  0|3
//! sorted   0|3  2|1  7|0  7|2
//! ```
//!
//! Where a card has no room for all of a key, a few cards tie in that part. The whole keys settle those.

use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, Item, Shared, block, thread};

use super::BinSorter;
use crate::sort::columns::Columns;
use crate::sort::key::{Key, Order};
use crate::sort::tile::{Column, Rows, for_each_held};

/// Each card in a tie is compared with all the others, so a longer tie is left for the radix sort.
const LONGEST_TIE: u32 = 16;

/// The indices of the pairs, in sorted order.
#[derive(Clone, Copy)]
struct Indices {
    halves: Shared<u16>,
    /// 2 if they are the low halves of the cards.
    stride: u32,
    mask: u32,
}

impl<K: Key, V: Item> BinSorter<K, V> {
    /// Sorts the encoded keys that the block holds, with their values. Returns whether it succeeded.
    #[inline(always)]
    pub(super) fn sort_by_cards(
        self,
        rows: Rows,
        held: &Column<K>,
        [least, greatest]: [K; 2],
        to: impl Fn() -> Columns<K, V>,
        order: Order<K>,
        load_values: impl FnOnce() -> Column<V>,
    ) -> bool {
        let index_bits = (rows.len() - 1).ilog2() + 1;
        let dropped_bits =
            ((greatest - least).into().ilog2() + 1 + index_bits).saturating_sub(u32::BITS);
        let card = |key: K, index: u32| {
            (((key - least) >> dropped_bits).into() as u32) << index_bits | index
        };

        let (keys, mut cards) = (self.unsorted.cast::<K>(), [0; _]);
        rows.for_each(|row| {
            let index = rows.first() + row as u32 * LANES;
            keys.write(index, held[row]);
            cards[row] = thread::settle(card(held[row], index));
        });
        let values = load_values();
        let mask = (1 << index_bits) - 1;
        if !self.sort_onto(self.stage, rows, &cards, [0, card(greatest, mask)], || ()) {
            return false;
        }

        let mut indices = Indices {
            halves: self.stage.cast(),
            stride: 2,
            mask,
        };
        if dropped_bits > 0 {
            (indices.halves, indices.stride) = (self.bins.words.cast(), 1);
            if !settle_ties(self.stage, keys, rows.len(), mask, indices.halves) {
                return false;
            }
        }

        indices.fetch(keys, to().keys, |key| order.decode(key));
        block::sync();
        let own_values = self.unsorted.cast::<V>().skip(thread::settle(rows.first()));
        rows.for_each(|row| own_values.write(row as u32 * LANES, values[row]));
        block::sync();
        indices.fetch(self.unsorted.cast(), to().values, |value| value);
        true
    }
}

/// Lists the sorted cards' indices, with each tie in the order of its keys. Returns whether all the
/// ties were short.
#[inline(always)]
fn settle_ties<K: Key>(
    cards: Shared<u32>,
    keys: Shared<K>,
    len: u32,
    mask: u32,
    indices: Shared<u16>,
) -> bool {
    let mut is_too_long = false;
    block::for_each_index(len, |place| {
        let own = cards.read(place);
        let is_tied = |other: u32| other < len && cards.read(other) ^ own <= mask;
        let (mut start, mut end) = (place, place + 1);
        while end - start <= LONGEST_TIE && is_tied(start.wrapping_sub(1)) {
            start -= 1;
        }
        while end - start <= LONGEST_TIE && is_tied(end) {
            end += 1;
        }

        let mut settled = start;
        if end - start > LONGEST_TIE {
            return is_too_long = true;
        } else if end - start > 1 {
            let own_key = keys.read(own & mask);
            let mut other = start;
            while other < end {
                let key = keys.read(cards.read(other) & mask);
                settled += u32::from(key < own_key || (key == own_key && other < place));
                other += thread::settle(1);
            }
        }
        indices.write(settled, (own & mask) as u16);
    });
    !block::sync_any(is_too_long)
}

impl Indices {
    /// Has the block fill `to` with `items` in sorted order, passing each through `finish`.
    #[inline(always)]
    fn fetch<T: Item>(self, items: Shared<T>, to: GlobalMut<T>, finish: impl Fn(T) -> T) {
        const BATCH: usize = 4;
        let (mut first, len) = (thread::index_afresh(), to.len() as u32);
        while first < len {
            let at = |k: usize| first + k as u32 * block::size();
            let indices: [_; BATCH] =
                core::array::from_fn(|k| self.halves.read(at(k).min(len - 1) * self.stride));
            let batch = indices.map(|index| finish(items.read(u32::from(index) & self.mask)));
            for_each_held::<BATCH>(|k| at(k) < len, |k| to.write(at(k).into(), batch[k]));
            first = at(BATCH);
        }
    }
}
