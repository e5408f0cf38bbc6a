//! In a float product every rounding reaches the result, so the grouping does not change its bound.

use std::marker::PhantomData;

use super::{Depth, Float, odd_times_power_of_two};
use crate::Tally;

pub(crate) struct FloatProduct<F> {
    /// The magnitude of the ordinary factors is `(high + low) * 2^exponent`, with `high` in 1..=2.
    high: f64,
    low: f64,
    exponent: i64,
    /// The product of the zeros, infinities and NaNs, and of the others' signs.
    special: f64,
    /// Logarithms to base 2 of the greatest and the least that a partial product can be.
    rise: f64,
    fall: f64,
    /// The factors that are not powers of two. Only multiplying two of those rounds.
    inexact: u64,
    float: PhantomData<F>,
}

impl<F> Default for FloatProduct<F> {
    fn default() -> Self {
        Self {
            high: 1.0,
            low: 0.0,
            exponent: 0,
            special: 1.0,
            rise: 0.0,
            fall: 0.0,
            inexact: 0,
            float: PhantomData,
        }
    }
}

/// `number * 2^exponent`, in steps that stay within the range of `f64`.
#[inline]
fn scale(number: f64, exponent: i64) -> f64 {
    let exponent = exponent.clamp(-2000, 2000);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    number * power(exponent / 2) * power(exponent - exponent / 2)
}

impl<F: Float> Tally for FloatProduct<F> {
    type Value = F;

    fn push(&mut self, value: F) {
        let factor: f64 = value.into();
        if factor == 0.0 || !factor.is_finite() {
            self.special *= factor;
            return;
        }
        self.special *= factor.signum();
        let logarithm = factor.abs().log2();
        self.rise += logarithm.max(0.0);
        self.fall += logarithm.min(0.0);

        let (odd, exponent) = odd_times_power_of_two(factor);
        self.inexact += u64::from(odd > 1);
        let high = self.high * odd as f64;
        let low = self.high.mul_add(odd as f64, -high) + self.low * odd as f64;
        let shift = i64::from((high as u64).max(1).ilog2());
        (self.high, self.low) = (scale(high, -shift), scale(low, -shift));
        self.exponent += i64::from(exponent) + shift;
    }

    fn value(&self) -> F {
        let is_ordinary = self.special.abs() == 1.0;
        F::from_real(
            self.special
                * if is_ordinary {
                    scale(self.high + self.low, self.exponent)
                } else {
                    1.0
                },
        )
    }

    fn admits(&self, found: F, _: Depth) -> bool {
        let found: f64 = found.into();
        let error = F::relative_error(self.inexact.saturating_sub(1));
        let margin = 1.0 + error;
        let can_overflow = self.special.is_infinite() || self.rise + margin > F::GREATEST.log2();
        let can_underflow = self.special == 0.0 || self.fall - margin < F::LEAST_NORMAL.log2();

        if self.special.is_nan() || found.is_nan() {
            return found.is_nan() && (self.special.is_nan() || (can_overflow && can_underflow));
        }
        if self.special.abs() != 1.0 || found.is_sign_negative() != self.special.is_sign_negative()
        {
            return found.to_bits() == self.special.to_bits() && self.special.abs() != 1.0;
        }
        // A subnormal partial product loses digits without limit, so then only the sign is known.
        if found.is_infinite() || can_underflow {
            return found.is_finite() || can_overflow;
        }
        ((scale(found.abs(), -self.exponent) - self.high) - self.low).abs() <= error * self.high
    }
}

#[cfg(test)]
mod tests {
    use crate::{Depth, op, reduce, verify_reduce};

    fn admits(items: &[f64], found: f64) -> bool {
        verify_reduce(op::Product, items, None, Some(found), Depth::ANY).is_ok()
    }

    #[test]
    fn the_reference_neither_overflows_nor_rounds_on_the_way() {
        let huge = f64::MAX / (2.0 - f64::EPSILON);
        assert_eq!(
            reduce(
                op::Product,
                &[huge, -huge, 3.0, 1.0 / huge, 1.0 / huge],
                None
            ),
            Some(-3.0)
        );
        assert_eq!(
            reduce(op::Product, &[3.0; 50], None),
            Some(3u128.pow(50) as f64)
        );
    }

    #[test]
    fn both_orders_pass_and_a_lost_factor_does_not() {
        let items: Vec<f64> = (0..3000)
            .map(|i| 1.0 + f64::from(i % 17 - 8) * 1.3e-4)
            .collect();
        assert!(admits(&items, items.iter().product()));
        assert!(admits(&items, items.iter().rev().product()));
        assert!(!admits(&items, items[1..].iter().product()));
        assert!(!admits(&[0.5, -4.0, 0.3], (-0.6f64).next_up()));
    }

    #[test]
    fn zero_infinity_and_nan_need_a_cause() {
        let infinity = f64::INFINITY;
        // Which of zero, minus zero, infinity and NaN each input may give.
        let rows: [(&[f64], _); 6] = [
            (&[3.0, 0.2], [false, false, false, false]),
            (&[0.0, -2.0], [false, true, false, false]),
            (&[-infinity, -2.0], [false, false, true, false]),
            (&[infinity, 0.0], [false, false, false, true]),
            (&[1e200, 1e200, 0.0], [true, false, false, true]),
            (&[1e200, 1e200, 1e-200, 1e-200], [true, false, true, true]),
        ];
        for (items, expected) in rows {
            assert_eq!(
                [0.0, -0.0, infinity, f64::NAN].map(|found| admits(items, found)),
                expected,
                "{items:?}"
            );
        }
    }
}
