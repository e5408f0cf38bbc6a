//! A map that follows the sample, for keys that are not spread evenly.

use warpladder_device::Shared;
use warpladder_device::math::scale;

use crate::sort::spread::Spread;

/// The sample's own distribution, as straight pieces over equal slices of the line.
#[derive(Clone, Copy)]
pub struct Curve {
    /// The height at which each slice starts, and then the last one ends.
    pub(super) heights: Shared<u16>,
}

impl Curve {
    /// The number of slices. It gives `f32` keys of both signs eight for each power of two.
    pub const SLICES: u32 = 4096;

    /// The heights in a vector of 16 bytes.
    pub(super) const VECTOR: u32 = 8;

    /// The number of heights, made up to whole vectors.
    pub const HEIGHTS: u32 = Self::SLICES + Self::VECTOR;

    const SLICE_SHIFT: u32 = Spread::POSITION_BITS - Self::SLICES.ilog2();

    /// The slice that has a position on the line.
    #[inline(always)]
    pub(super) fn slice(on_line: u32) -> u32 {
        on_line >> Self::SLICE_SHIFT
    }

    /// The height with `samples` below it, of 2^`sample_bits`.
    #[inline(always)]
    pub(super) fn height(samples: u32, sample_bits: u32) -> u16 {
        ((samples * u32::from(u16::MAX)) >> sample_bits) as u16
    }

    /// The position on the curve for one on the line. A greater one never comes out less.
    #[inline(always)]
    pub(super) fn bend(self, on_line: u32) -> u32 {
        let ends = self.heights.skip(Self::slice(on_line));
        let (low, high) = (u32::from(ends.read(0)), u32::from(ends.read(1)));
        (low << 15) + scale(on_line << (32 - Self::SLICE_SHIFT), (high - low) << 15)
    }
}
