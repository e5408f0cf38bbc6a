//! The kinds of input that break GPU primitives.

use crate::Element;

/// A kind of input. The plainest come first, and a failing case shrinks towards them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pattern {
    /// 1, 2, 3 and so on.
    Counting,
    /// Whole numbers from -8 to 8, with many ties. Their float sums are exact.
    Small,
    /// Mostly zeros, in long runs.
    Sparse,
    /// Any integer, or floats of either sign within a few orders of magnitude.
    Uniform,
    /// Nothing above -2, which catches a maximum that starts from zero.
    Negative,
    /// Sorted, with ties: the running maximum never settles.
    Rising,
    /// Reversed, with ties: the running minimum never settles.
    Falling,
    /// Odd integers, or floats near 1 and -1, whose product neither vanishes nor overflows.
    Factors,
    /// `1e8, 1, -1e8, 1` in runs of up to a tile: a float sum that depends on its grouping.
    Cancelling,
    /// A few extreme values among ordinary ones, anywhere.
    Needles,
    /// One extreme value throughout, such as the one that pads a tile.
    Constant,
    /// Only extreme values: limits, zeros of both signs, infinities and NaNs.
    Extremes,
    /// Two values.
    TwoValued,
    /// Keys that differ only in one run of up to 16 bits.
    Narrow,
    /// The AND of three random words.
    Skewed,
    /// A few tight clusters, of very different sizes.
    Clustered,
    /// Up to 1,024 keys of any bits, each many times.
    Repeated,
    /// Any bits, but up to a fifth of the keys are the same.
    Spiked,
    /// Any bits, so floats of every exponent, subnormals and NaNs with payloads.
    Bits,
}

impl Pattern {
    /// Every pattern.
    pub const ALL: &[Self] = &[
        Self::Counting,
        Self::Small,
        Self::Sparse,
        Self::Uniform,
        Self::Negative,
        Self::Rising,
        Self::Falling,
        Self::Factors,
        Self::Cancelling,
        Self::Needles,
        Self::Constant,
        Self::Extremes,
        Self::TwoValued,
        Self::Narrow,
        Self::Skewed,
        Self::Clustered,
        Self::Repeated,
        Self::Spiked,
        Self::Bits,
    ];
}

/// Says how to make an input of any element type. A shorter one gives the start of the same items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recipe {
    /// The number of items.
    pub len: usize,
    /// Their kind.
    pub pattern: Pattern,
    /// Chooses among the inputs of that kind.
    pub seed: u64,
}

impl Recipe {
    /// A recipe chosen by hand.
    pub fn new(len: usize, pattern: Pattern, seed: u64) -> Self {
        Self { len, pattern, seed }
    }

    /// Makes the items.
    pub fn items<T: Element>(self) -> Vec<T> {
        // Chosen once, to set the scale of a pattern.
        let style = scramble(!self.seed);
        (0..self.len as u64)
            .map(|index| self.item(index, style))
            .collect()
    }

    fn item<T: Element>(self, index: u64, style: u64) -> T {
        let random = scramble(style.wrapping_add(index));
        let extreme = |choice: u64| T::EXTREMES[(choice >> 40) as usize % T::EXTREMES.len()];
        let signed_fraction = random as i64 as f64 / i64::MAX as f64;
        let uniform = || match T::IS_FLOAT {
            true => T::from_real(signed_fraction * f64::from(1 << (random % 8))),
            false => T::with_bits(random),
        };
        let slope =
            || (index * 3 / 4) as i64 + (style % 2000) as i64 - 1000 * i64::from(T::IS_FLOAT);
        let one_in = |bits: u64| random.is_multiple_of(1 << bits);

        match self.pattern {
            Pattern::Counting => T::from_whole(index as i64 + 1),
            Pattern::Small => T::from_whole((random % 17) as i64 - 8),
            Pattern::Sparse if one_in(1 + style % 12) => T::from_whole((random >> 54) as i64 + 1),
            Pattern::Sparse => T::from_whole(0),
            Pattern::Uniform => uniform(),
            Pattern::Negative => T::from_whole(-2 - (random >> 44) as i64),
            Pattern::Rising => T::from_whole(slope()),
            Pattern::Falling => T::from_whole(-1 - slope()),
            Pattern::Factors if T::IS_FLOAT => {
                let drift = signed_fraction / (64.0 + index as f64);
                T::from_real((1.0 + drift) * if one_in(1) { -1.0 } else { 1.0 })
            }
            Pattern::Factors => T::with_bits(random | 1),
            Pattern::Cancelling => T::from_whole(
                [100_000_000, 1, -100_000_000, 1][(index >> (style % 14)) as usize % 4],
            ),
            Pattern::Needles if one_in(2 + style % 14) => extreme(random),
            Pattern::Needles => uniform(),
            Pattern::Constant => extreme(style),
            Pattern::Extremes => extreme(random),
            Pattern::TwoValued => T::with_bits(scramble(style ^ u64::from(one_in(1 + style % 3)))),
            Pattern::Narrow => {
                let varying = random % (2 << (style % 16));
                T::with_bits(
                    scramble(style) ^ varying << ((style >> 8) % u64::from(T::WIDTH / 4) * 4),
                )
            }
            Pattern::Skewed => T::with_bits(random & scramble(random) & scramble(!random)),
            Pattern::Clustered => {
                let centre = scramble(!style ^ u64::from(random.trailing_zeros()));
                T::with_bits(centre.wrapping_add(random >> (63 - style % 20)))
            }
            Pattern::Repeated => T::with_bits(scramble(style ^ (random % (8 << (style % 8))))),
            Pattern::Spiked if random.is_multiple_of(5 << (self.seed % 4)) => T::with_bits(style),
            Pattern::Spiked | Pattern::Bits => T::with_bits(random),
        }
    }
}

/// SplitMix64's output function.
#[inline]
pub(super) fn scramble(number: u64) -> u64 {
    let mut mixed = number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{op, reduce};

    #[test]
    fn a_shorter_recipe_gives_the_start_of_the_same_items() {
        for &pattern in Pattern::ALL {
            let items = |len| Recipe::new(len, pattern, 5).items::<i64>();
            assert_eq!(items(100), items(300)[..100], "{pattern:?}");
        }
    }

    #[test]
    fn the_product_of_many_factors_still_says_something() {
        let recipe = Recipe::new(50_000, Pattern::Factors, 9);
        assert!(reduce(op::Product, &recipe.items::<u32>(), None).is_some_and(|it| it % 2 == 1));
        assert!(
            reduce(op::Product, &recipe.items::<f32>(), None)
                .is_some_and(|it| (0.1..10.0).contains(&it.abs()))
        );
    }
}
