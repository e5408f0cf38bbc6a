//! Where to sample a run, and the range that the sample suggests.

use warpladder_device::{Global, block};

use crate::sort::key::Key;
use crate::sort::spread::Spread;

/// The place of sample `number` of 2^`sample_bits`, at most 2^16, in a run of `len` keys.
///
/// It is scrambled within the sample's own stretch of the run, so that neither a trend nor a period
/// in the keys can mislead.
#[inline(always)]
pub fn place(number: u32, sample_bits: u32, len: u32) -> u64 {
    let jitter = number
        .wrapping_mul(0x9E37_79B9)
        .rotate_left(15)
        .wrapping_mul(0x85EB_CA6B)
        >> 16;
    (u64::from(number << 16 | jitter) * u64::from(len)) >> (16 + sample_bits)
}

/// A line through the extremes of 2^`sample_bits` samples. A margin catches the keys beyond them,
/// which would swell the buckets at the ends.
#[inline(always)]
pub fn line<K: Key>([least, greatest]: [K; 2], sample_bits: u32) -> Spread {
    let margin = ((greatest - least) >> sample_bits.max(2) << 2).max(K::truncate(1));
    Spread::positions(
        least - margin.min(least),
        K::MAX - ((K::MAX - greatest).max(margin) - margin),
    )
}

const BATCH: usize = 8;

/// Encoded keys, whose number is a power of two.
#[derive(Clone, Copy)]
pub struct Samples<K>(pub Global<K>);

impl<K: Key> Samples<K> {
    /// What a thread reads at once.
    pub const FEWEST: u32 = BATCH as u32;

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.0.len() as u32
    }

    /// log2 of their number.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.count().trailing_zeros()
    }

    /// Has the block visit each once.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(K)) {
        block::for_each_index(self.count() / Self::FEWEST, |index| {
            let mut batch = [K::ZERO; BATCH];
            self.0
                .read_vector((index * Self::FEWEST).into(), &mut batch);
            for &key in &batch {
                visit(key);
            }
        });
    }
}
