//! From a key to its part.
//!
//! A key's *position* is a guess at the fraction of the keys that are less, in 31 bits. For keys that
//! are spread evenly it is a straight line, a [`Spread`]. For others a [`Curve`](super::Curve) bends that line.

use warpladder_device::math::scale;

use crate::sort::spread::Spread;

/// How the keys of a run are cut.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Map {
    /// The line.
    pub line: Spread,
    /// Whether the curve bends it: 0 or 1.
    pub is_curved: u32,
    /// The run has one of this many equal stretches of the positions.
    pub stretches: u32,
}

impl Map {
    /// The map of a run that has all the positions.
    #[inline(always)]
    pub fn new(line: Spread, is_curved: bool) -> Self {
        Self {
            line,
            is_curved: is_curved.into(),
            stretches: 1,
        }
    }

    /// Which of `parts` equal parts of the run's stretch has `position`.
    #[inline(always)]
    pub fn part(self, position: u32, parts: u32) -> u32 {
        // The stretch's own number overflows, and leaves the fraction.
        scale(position.wrapping_mul(2 * self.stretches), parts)
    }
}
