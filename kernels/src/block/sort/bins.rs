//! One scatter that leaves nearly every key within a few places of home.
//!
//! The bins lie evenly over the keys' range. Floats, clusters and two fields in one word crowd into a
//! few of them. Then each crowded bin is cut again, over its own keys' range and into as many bins as
//! those deserve.

use core::convert::identity;

use warpladder_device::math::Float;
use warpladder_device::{Item, Shared, block, thread};

use super::{BlockSorter, windows};
use crate::block::line::Line;
use crate::block::rows::{Column, Rows, ShortColumn, by_group};
use crate::key::Key;

pub const KEYS_PER_BIN: u32 = 2;

/// One round of windows nearly always sorts bins that are not crowded, and two do the rest.
const ROUNDS: u32 = 2;

/// The windows cannot be trusted to sort a bin of more keys.
const MOST_IN_BIN: u32 = 16;

// A bin that is cut again is described in one word: its first place, under the top bits of a float
// that scales a key's offset to a place. That is negated if the offsets are to be the keys' indices.
const START: u32 = 0x7FFF;
const BY_INDEX: u32 = 1 << 31;

/// From 2^23 up, a float's low bits are an integer.
const WHOLE_NUMBERS: u32 = 0x4B00_0000;

impl<K: Key, V: Item> BlockSorter<K, V> {
    /// Puts the `held` keys at `to` in the order of their bins, which go by the bits in `mask`, and
    /// pads them for the windows. Returns how many rounds of those are worth trying: none if
    /// the keys are in order already, or if they are crowded and `sorts_crowds`. A barrier must follow.
    #[inline(always)]
    pub(super) fn scatter<T: Key>(
        self,
        to: Shared<T>,
        rows: Rows,
        held: &Column<T>,
        extremes: [T; 2],
        mask: T,
        sorts_crowds: impl FnOnce() -> bool,
    ) -> u32 {
        let (line, cursors) = (Line::new(extremes, self.bins.count()), self.bins.words);
        rows.for_each_held(|row| cursors.atomic_add(line.bin(held[row] & mask), 1));
        block::sync();
        let is_crowded = self.bins.scan() > MOST_IN_BIN && !line.is_exact::<T>();

        // Bins are worked out again, since to keep them would take as many registers as the keys.
        let key = |row: usize| thread::settle(held[row]) & mask;
        let mut rounds = if line.is_exact::<T>() { 0 } else { ROUNDS };
        if block::sync_any(is_crowded) {
            if sorts_crowds() {
                return 0;
            }
            let bins = self.refine(rows, |row| {
                let key = key(row);
                (line.bin(key), line.fraction(key))
            });
            // Keys that are still crowded will be merged, which needs only one.
            if block::sync_any(self.bins.scan() > 2 * MOST_IN_BIN) {
                rounds = 1;
            }
            rows.scatter(held, to, |row| cursors.fetch_add(bins.get(row), 1));
        } else {
            rows.scatter(held, to, |row| cursors.fetch_add(line.bin(key(row)), 1));
        }
        windows::pad(to, rows.len());
        rounds
    }

    /// Gives each key a new bin from its old one and its `position` in that, and counts those.
    #[inline(always)]
    fn refine(self, rows: Rows, position: impl Fn(usize) -> (u32, u32)) -> ShortColumn {
        let (bins, cursors) = (self.bins.count(), self.bins.words);
        let (lows, highs) = (self.stage, self.stage.skip(bins));
        let position = |rows: Rows, row: usize| {
            let (bin, fraction) = position(row);
            (if rows.holds(row) { bin } else { 0 }, fraction)
        };

        // The other bins start with their whole width, and so their keys need no atomics.
        self.for_each_four(rows.len(), |first, extents| {
            let low = extents.map(|(_, len)| u32::MAX * u32::from(len > MOST_IN_BIN));
            lows.write_vector(first, &low);
            highs.write_vector(first, &low.map(|low| !low));
        });
        block::sync();
        let held = rows.afresh().trimmed();
        let widens = |row: usize| {
            let (bin, fraction) = position(held, row);
            let (low, high) = (lows.load_relaxed(bin), highs.load_relaxed(bin));
            let is_outside = (fraction < low) | (fraction > high);
            (bin, fraction, held.holds(row) & is_outside)
        };
        let mut widens = by_group(widens, identity);
        held.for_each(|row| {
            if let (bin, fraction, true) = widens(row) {
                lows.atomic_min(bin, fraction);
                highs.atomic_max(bin, fraction);
            }
        });
        block::sync();

        self.for_each_four(rows.len(), |first, extents| {
            let mut words = extents.map(|(start, _)| start);
            for (k, &(_, len)) in extents.iter().enumerate() {
                if len > MOST_IN_BIN {
                    // Equal keys are spread by index. That is their order, and they do not queue.
                    let (flag, width) =
                        match highs.read(first + k as u32) - lows.read(first + k as u32) {
                            0 => (BY_INDEX, rows.len()),
                            width => (0, width),
                        };
                    words[k] |= flag | ((len - 1) as f32 / width as f32).to_bits() & !START;
                }
            }
            highs.write_vector(first, &words);
        });
        block::sync();
        self.bins.clear();
        block::sync();

        let (held, mut new_bins) = (rows.afresh().trimmed(), ShortColumn::EMPTY);
        held.for_each(|row| {
            let (bin, fraction) = position(held, row);
            let (low, word) = (lows.read(bin), highs.read(bin));
            let offset = match word & BY_INDEX {
                0 => fraction.wrapping_sub(low),
                _ => held.place(row),
            };
            let slope = f32::from_bits(word & !(BY_INDEX | START));
            let place = (offset as f32).fma(slope, f32::from_bits(WHOLE_NUMBERS | word & START));
            let bin = (place.to_bits() & START) / KEYS_PER_BIN;
            cursors.atomic_add(if held.holds(row) { bin } else { bins }, 1);
            new_bins.set(row, bin);
        });
        block::sync();
        new_bins
    }

    /// Has the block visit the start and length of each bin of `len` keys, four bins at a time.
    #[inline(always)]
    fn for_each_four(self, len: u32, visit: impl Fn(u32, [(u32, u32); 4])) {
        let (bins, cursors) = (self.bins.count(), self.bins.words);
        block::for_each_index(bins / 4, |index| {
            let (first, mut edges) = (4 * index, [len; 5]);
            cursors.read_vector(first, &mut edges[..4]);
            if first + 4 < bins {
                edges[4] = cursors.read(first + 4);
            }
            visit(
                first,
                core::array::from_fn(|k| (edges[k], edges[k + 1] - edges[k])),
            );
        });
    }
}
