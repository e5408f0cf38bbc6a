//! Equal slices of a range of keys.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use warpladder_device::Operator;
use warpladder_device::math::scale;

use super::key::Key;

/// Cuts the keys from `least` to `greatest` into bins of equal width. Unlike a digit, it wastes no
/// bins on keys that do not occur, wherever the range starts and ends.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    least: u64,
    greatest: u64,
    /// The power of two that moves the top bit of the range's width to the top of a key.
    stretch: u64,
    scale: u64,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Spread {}
// SAFETY: as above.
unsafe impl Pod for Spread {}

impl Spread {
    /// The bits in the number of a bin of [`positions`](Self::positions).
    pub const POSITION_BITS: u32 = 31;

    /// Up to 2^16 `bins`. `least` must be less than `greatest`.
    #[inline(always)]
    pub fn new<K: Key>(least: K, greatest: K, bins: u32) -> Self {
        let width = greatest - least;
        let shift = width.into().leading_zeros() - (u64::BITS - K::BITS);
        // Both sides lose 17 bits to keep the division in 32. It rounds down, and so does the bin.
        let scale = (bins << 15) / ((top_word(width << shift) >> 17) + 1);
        Self {
            least: least.into(),
            greatest: greatest.into(),
            stretch: 1 << shift,
            scale: scale.into(),
        }
    }

    /// Bins so many that a key's bin is as good as its position in the range.
    #[inline(always)]
    pub fn positions<K: Key>(least: K, greatest: K) -> Self {
        let coarse = Self::new(least, greatest, 1 << 16);
        Self {
            scale: coarse.scale << (Self::POSITION_BITS - 16),
            ..coarse
        }
    }

    /// [`positions`](Self::positions) in a range that is widened to round numbers, so that a round
    /// position is a round key. Floats are twice as dense on one side of such a key as on the other.
    #[inline(always)]
    pub fn round_positions<K: Key>(least: K, greatest: K) -> Self {
        let low_bits = u64::MAX >> (greatest - least).into().leading_zeros() >> 8;
        Self {
            scale: 1 << Self::POSITION_BITS,
            ..Self::new(K::truncate(least.into() & !low_bits), greatest, 1)
        }
    }

    /// The bin of a key within the range. A greater key never has a lower bin.
    #[inline(always)]
    pub fn bin<K: Key>(self, key: K) -> u32 {
        let stretched = (key - K::truncate(self.least)) * K::truncate(self.stretch);
        scale(top_word(stretched), self.scale as u32)
    }

    /// The bin of any key: one outside the range goes to the nearer end.
    #[inline(always)]
    pub fn nearest_bin<K: Key>(self, key: K) -> u32 {
        self.bin(
            key.max(K::truncate(self.least))
                .min(K::truncate(self.greatest)),
        )
    }
}

#[inline(always)]
fn top_word<K: Key>(key: K) -> u32 {
    (key >> (K::BITS - 32)).into() as u32
}

/// The least and the greatest key, in one fold.
#[derive(Clone, Copy)]
pub struct Extremes<K>(PhantomData<K>);

impl<K: Key> Operator for Extremes<K> {
    type Input = K;
    type Value = [K; 2];
    const IDENTITY: [K; 2] = [K::MAX, K::ZERO];
    const COMMUTATIVE: bool = true;

    #[inline(always)]
    fn lift(_: u64, key: K) -> [K; 2] {
        [key, key]
    }

    #[inline(always)]
    fn combine(earlier: [K; 2], later: [K; 2]) -> [K; 2] {
        [earlier[0].min(later[0]), earlier[1].max(later[1])]
    }
}
