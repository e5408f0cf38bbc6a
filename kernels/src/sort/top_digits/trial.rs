//! Tries a map on the sample, to find out what would otherwise show only after both cuts.

use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Shared, block};

use super::curve::Curve;
use super::map::Map;
use super::sample::Samples;
use crate::sort::key::Key;

const TABLE_BITS: u32 = 13;

/// The shared memory that it needs.
pub const TABLE_WORDS: u32 = 1 << TABLE_BITS;

/// Bins have two keys on average. With this many, windows no longer sort them.
const CROWDED_BIN: u32 = 12;

/// Fewer meetings than this are too often chance.
const FEWEST_MEETINGS: u32 = 7;

/// A block's trial of a map.
#[derive(Clone, Copy)]
pub struct Trial<K> {
    pub map: Map,
    pub curve: Curve,
    pub samples: Samples<K>,
    pub table: Shared<u32>,
    pub slots: Shared<u32>,
}

impl<K: Key> Trial<K> {
    /// Whether one bucket would have more than `largest` of the samples, or too many too large a share.
    #[inline(always)]
    pub fn finds_heaps(self, largest: u32) -> bool {
        // A count for each slice, and then a bit for each of as many cells as there are samples.
        let (cells, taken) = (self.samples.count(), self.table.skip(Curve::SLICES));
        self.fill_table(|_, position| {
            let cell = self.map.part(position, cells);
            taken.atomic_or(cell / u32::BITS, 1 << (cell % u32::BITS));
            self.table.atomic_add(Curve::slice(position), 1);
        });
        block::sync();

        let (mut cells_taken, mut has_heap) = (0, false);
        block::for_each_index(Curve::SLICES, |index| {
            cells_taken += taken.read(index).count_ones();
            has_heap |= self.table.read(index) > largest + 2 * cells / Curve::SLICES;
        });
        // Samples that fall at random take 63% of as many cells.
        let is_uneven = self.sum(cells_taken) < cells / 2;
        block::sync_any(has_heap) || is_uneven
    }

    /// Whether the `len` keys would crowd into few of the bins that a bucket is sorted by.
    ///
    /// Two samples meet in a bin as often as bins are full. Equal keys without values are in order
    /// however they fall, so they do no harm where no other key could share their bin.
    #[inline(always)]
    pub fn finds_crowds(self, len: u32, has_values: bool) -> bool {
        // Where the table is too small for all the samples, only some bins are watched.
        let unwatched_bits = self.samples.bits().saturating_sub(TABLE_BITS);
        let (bin_at, mut meetings) = (|position| self.map.part(position, len / 2), 0);
        self.fill_table(|key, position| {
            let bin = scramble(bin_at(position).into());
            if bin >> TABLE_BITS & ((1 << unwatched_bits) - 1) == 0 {
                // A word that has had just one sample holds its bin's mark above its key's.
                let marks = (bin | 1 << 31) & !0xFFFF | scramble(key.into()) & 0xFFFF;
                let differing = self.table.fetch_add(bin % TABLE_WORDS, marks) ^ marks;
                if differing <= 0xFFFF {
                    let is_alone = bin_at(self.position(key ^ K::truncate(1))) != bin_at(position);
                    meetings += u32::from(has_values || differing != 0 || !is_alone);
                }
            }
        });

        // About two in three meetings are seen.
        let pairs =
            (u64::from(self.samples.count()) << self.samples.bits()) >> (1 + unwatched_bits);
        let if_crowded = (pairs * 2 / 3) as u32 / (len / CROWDED_BIN).max(1);
        self.sum(meetings) >= if_crowded.max(FEWEST_MEETINGS)
    }

    /// Clears the table, and visits each sample and its position.
    #[inline(always)]
    fn fill_table(self, mut visit: impl FnMut(K, u32)) {
        block::for_each_index(TABLE_WORDS, |word| self.table.write(word, 0));
        block::sync();
        self.samples.for_each(|key| visit(key, self.position(key)));
    }

    #[inline(always)]
    fn position(self, key: K) -> u32 {
        let on_line = self.map.line.nearest_bin(key);
        if self.map.is_curved == 0 {
            on_line
        } else {
            self.curve.bend(on_line)
        }
    }

    #[inline(always)]
    fn sum(self, own: u32) -> u32 {
        block::reduce::<Sum<u32>>(own, block::size() / LANES, self.slots)
    }
}

/// Mixes every bit into every other.
#[inline(always)]
fn scramble(bits: u64) -> u32 {
    let mixed = (bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let folded = (mixed >> 32) as u32;
    (folded ^ folded >> 15)
        .wrapping_mul(0x85EB_CA6B)
        .rotate_left(13)
}
