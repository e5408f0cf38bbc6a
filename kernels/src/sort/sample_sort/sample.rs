//! Which keys are sampled.

/// One key from each of `count` strides. Its place in its stride is random, so that neither a trend
/// nor a period in the keys can mislead.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The number that are sampled.
    pub count: u32,
    stride: u32,
    seed: u32,
}

impl Sample {
    /// Up to `wanted` of `len` keys. Neither is zero.
    #[inline(always)]
    pub fn new(len: u32, wanted: u32, seed: u32) -> Self {
        let stride = len.div_ceil(wanted);
        Self {
            stride,
            count: len / stride,
            seed,
        }
    }

    /// The place of the key from stride `number`.
    #[inline(always)]
    pub fn place(self, number: u32) -> u32 {
        let offset = (u64::from(mix(number ^ self.seed)) * u64::from(self.stride)) >> 32;
        number * self.stride + offset as u32
    }
}

/// A hash whose top bits depend on all of `word`.
#[inline(always)]
pub(super) fn mix(word: u32) -> u32 {
    let mixed = word.wrapping_mul(0x9E37_79B9);
    (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B)
}
