//! A float sum may be off by the relative error of its depth, times the sum of the magnitudes.

use std::marker::PhantomData;

use super::{Depth, Float, odd_times_power_of_two};
use crate::Tally;

#[derive(Default)]
pub(crate) struct FloatSum<F> {
    /// The sum of the finite terms is `high + low`.
    high: f64,
    low: f64,
    /// The magnitudes of the finite terms of each sign, added up.
    gains: f64,
    losses: f64,
    /// The sum of the infinities and NaNs, or 0.
    not_finite: f64,
    /// Every term is a multiple of this power of two.
    grain: f64,
    /// Zeros do not count, since adding one never rounds.
    terms: u64,
    float: PhantomData<F>,
}

impl<F: Float> FloatSum<F> {
    fn relative_error(&self, depth: Depth) -> f64 {
        // Multiples of the grain that fit in the float's digits add up with no rounding at all.
        let is_exact = (self.gains + self.losses) * F::UNIT_ROUNDOFF < self.grain;
        if is_exact {
            0.0
        } else {
            F::relative_error(depth.0.min(self.terms.saturating_sub(1)))
        }
    }
}

impl<F: Float> Tally for FloatSum<F> {
    type Value = F;

    fn push(&mut self, value: F) {
        let term: f64 = value.into();
        if !term.is_finite() {
            self.not_finite += term;
        } else if term != 0.0 {
            let sum = self.high + term;
            let (large, small) = if self.high.abs() >= term.abs() {
                (self.high, term)
            } else {
                (term, self.high)
            };
            self.low += if sum.is_finite() {
                (large - sum) + small
            } else {
                0.0
            };
            self.high = sum;

            self.gains += term.max(0.0);
            self.losses -= term.min(0.0);
            let grain = term.abs() / odd_times_power_of_two(term).0 as f64;
            self.grain = if self.terms == 0 {
                grain
            } else {
                self.grain.min(grain)
            };
            self.terms += 1;
        }
    }

    fn value(&self) -> F {
        F::from_real(if self.not_finite == 0.0 {
            self.high + self.low
        } else {
            self.not_finite
        })
    }

    fn admits(&self, found: F, depth: Depth) -> bool {
        let found: f64 = found.into();
        let error = self.relative_error(depth);
        if found.is_finite() {
            let distance = ((found - self.high) - self.low).abs();
            let reference_overflowed = self.high.is_infinite();
            return self.not_finite == 0.0
                && (reference_overflowed || distance <= error * self.gains + error * self.losses);
        }

        // Large terms overflow in one grouping and cancel in another.
        let can_reach = |infinity: f64| {
            let towards = if infinity > 0.0 {
                self.gains
            } else {
                self.losses
            };
            self.not_finite == infinity || towards * (1.0 + error) > F::GREATEST
        };
        if found.is_nan() {
            self.not_finite.is_nan() || (can_reach(f64::INFINITY) && can_reach(f64::NEG_INFINITY))
        } else {
            can_reach(found) && self.not_finite + found == found
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Depth, op, reduce, verify_reduce};

    fn admits(items: &[f32], found: f32, depth: Depth) -> bool {
        verify_reduce(op::Sum, items, None, Some(found), depth).is_ok()
    }

    #[test]
    fn the_reference_is_wider_than_f64() {
        assert_eq!(reduce(op::Sum, &[1e20f64, 1.0, -1e20], None), Some(1.0));
    }

    #[test]
    fn a_sum_that_cannot_round_must_be_exact() {
        let items = [0.75; 5000];
        assert!(admits(&items, 3750.0, Depth::ANY));
        assert!(!admits(&items, 3750f32.next_up(), Depth::ANY));
        assert!(!admits(&[0.1], 0.1f32.next_up(), Depth::ANY));
    }

    #[test]
    fn a_plain_loop_is_too_coarse_to_pass_for_a_tree() {
        let items = vec![0.1f32; 1 << 16];
        let (by_loop, by_tree) = (items.iter().sum(), 0.1 * 65536.0);
        assert!(admits(&items, by_loop, Depth::ANY));
        assert!(admits(&items, by_tree, Depth::at_most(16)));
        assert!(!admits(&items, by_loop, Depth::at_most(16)));
        assert!(!admits(&items, by_tree - 0.1, Depth::at_most(16)));
    }

    #[test]
    fn infinity_and_nan_need_a_cause() {
        let (max, infinity) = (f32::MAX, f32::INFINITY);
        // Which of infinity, minus infinity, NaN and the greatest float each input may give.
        let rows: [(&[f32], _); 6] = [
            (&[1.0, 2.0], [false, false, false, false]),
            (&[infinity, 2.0], [true, false, false, false]),
            (&[infinity, -infinity], [false, false, true, false]),
            (&[f32::NAN, infinity], [false, false, true, false]),
            (&[-infinity, max, max], [false, true, true, false]),
            (
                &[max, max, -max / 2.0, -max / 4.0, -max / 8.0, -max / 8.0],
                [true, true, true, true],
            ),
        ];
        for (items, expected) in rows {
            let admitted =
                [infinity, -infinity, f32::NAN, max].map(|found| admits(items, found, Depth::ANY));
            assert_eq!(admitted, expected, "{items:?}");
        }
    }
}
