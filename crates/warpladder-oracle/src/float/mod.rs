//! Float folds: a wider reference, and how far from it a right answer may lie.
//!
//! One rounding multiplies a result by `1 + e`, where `|e| <= u`, and `u` is 2^-24 or 2^-53. So `k`
//! roundings multiply it by a factor within `(1 + u)^k - 1` of 1. Both bounds come from that.

mod product;
mod sum;

use std::cmp::Ordering;

pub(crate) use product::FloatProduct;
pub(crate) use sum::FloatSum;

use crate::{Element, Tally};

/// The most additions that any one item passes through on its way into a float sum.
///
/// The error allowed grows with it: a tree has a depth of `log2(n)`, and a plain loop one of `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Depth(u64);

impl Depth {
    /// Any grouping. For millions of `f32` items, that allows almost any finite result.
    pub const ANY: Self = Self(u64::MAX);

    /// A grouping no deeper than `additions`.
    pub const fn at_most(additions: u64) -> Self {
        Self(additions)
    }
}

pub(crate) trait Float: Element + Default + Into<f64> {
    const DIGITS: i32;
    const GREATEST: f64;
    const LEAST_NORMAL: f64;
    const UNIT_ROUNDOFF: f64 = 1.0 / (1u64 << Self::DIGITS) as f64;

    /// A bound on `(1 + u)^roundings - 1`, with room for the reference's own error.
    fn relative_error(roundings: u64) -> f64 {
        let first_order = roundings as f64 * Self::UNIT_ROUNDOFF * (1.0 + 1e-6);
        if first_order < 1.0 {
            first_order * (1.0 + first_order)
        } else {
            first_order.exp_m1()
        }
    }
}

macro_rules! floats {
    ($($type:ident),*) => {$(
        impl Float for $type {
            const DIGITS: i32 = Self::MANTISSA_DIGITS as i32;
            const GREATEST: f64 = Self::MAX as f64;
            const LEAST_NORMAL: f64 = Self::MIN_POSITIVE as f64;
        }
    )*};
}

floats!(f32, f64);

/// Splits the magnitude of a finite number other than zero into `odd * 2^exponent`.
#[inline]
fn odd_times_power_of_two(number: f64) -> (u64, i32) {
    let bits = number.abs().to_bits();
    let (whole, exponent) = match bits >> 52 {
        0 => (bits, -1074),
        biased => (bits % (1 << 52) + (1 << 52), biased as i32 - 1075),
    };
    (
        whole >> whole.trailing_zeros(),
        exponent + whole.trailing_zeros() as i32,
    )
}

/// A minimum or maximum. Any NaN may stand for any other.
pub(crate) struct FloatExtreme<F> {
    best: F,
    wins_if: Ordering,
}

impl<F> FloatExtreme<F> {
    pub(crate) fn least(identity: F) -> Self {
        Self {
            best: identity,
            wins_if: Ordering::Less,
        }
    }

    pub(crate) fn greatest(identity: F) -> Self {
        Self {
            best: identity,
            wins_if: Ordering::Greater,
        }
    }
}

impl<F: Float> Tally for FloatExtreme<F> {
    type Value = F;

    fn push(&mut self, value: F) {
        let wins = value.into().is_nan() || value.compare(self.best) == self.wins_if;
        if wins && !self.best.into().is_nan() {
            self.best = value;
        }
    }

    fn value(&self) -> F {
        self.best
    }

    fn admits(&self, found: F, _: Depth) -> bool {
        found.compare(self.best).is_eq() || (found.into().is_nan() && self.best.into().is_nan())
    }
}
