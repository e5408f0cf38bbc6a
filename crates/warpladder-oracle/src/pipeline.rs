//! Select, runs, top-k, searching and histograms, on numbers of any type. Each gives positions.

use std::cmp::Ordering;
use std::ops::Range;

/// A number, whatever type it had.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    /// Its place in the total order of its type.
    rank: i128,
    /// A float's value.
    real: Option<f64>,
}

impl Scalar {
    /// An integer.
    pub fn integer(value: impl Into<i128>) -> Self {
        Self {
            rank: value.into(),
            real: None,
        }
    }

    /// A float of `width` bits, which are given too since they order the NaNs.
    pub fn float(value: f64, bits: u64, width: u32) -> Self {
        let magnitude = i128::from(bits % (1 << (width - 1)));
        let is_negative = bits >> (width - 1) == 1;
        Self {
            rank: if is_negative {
                -1 - magnitude
            } else {
                magnitude
            },
            real: Some(value),
        }
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        self.real.unwrap_or(self.rank as f64)
    }

    /// As Rust's operators compare.
    pub fn by_operators(self, other: Self) -> Option<Ordering> {
        match (self.real, other.real) {
            (Some(own), Some(other)) => own.partial_cmp(&other),
            _ => Some(self.rank.cmp(&other.rank)),
        }
    }
}

/// An order in which every number has a place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ranking {
    /// Whether the greatest is first.
    pub descending: bool,
    /// Whether NaNs tie as the greatest and the zeros tie, as opposed to `total_cmp`.
    pub numpy: bool,
}

impl Ranking {
    /// Whether `one` comes before `other`, ties with it, or comes after.
    pub fn compare(self, one: Scalar, other: Scalar) -> Ordering {
        let is_nan = |number: Scalar| number.to_f64().is_nan();
        let ascending = match self.numpy {
            true => (one.by_operators(other)).unwrap_or(is_nan(one).cmp(&is_nan(other))),
            false => one.rank.cmp(&other.rank),
        };
        if self.descending {
            ascending.reverse()
        } else {
            ascending
        }
    }
}

/// The positions of the items that pass, and of the rest.
pub fn partition(items: &[Scalar], passes: impl Fn(Scalar) -> bool) -> (Vec<usize>, Vec<usize>) {
    (0..items.len()).partition(|&position| passes(items[position]))
}

/// The runs of neighbours that tie.
pub fn runs(keys: &[Scalar], ranking: Ranking) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (position, &key) in keys.iter().enumerate() {
        match runs.last_mut() {
            Some(run) if ranking.compare(keys[run.start], key).is_eq() => run.end += 1,
            _ => runs.push(position..position + 1),
        }
    }
    runs
}

/// The positions of the first `k` items of a stable sort, or of all if there are fewer.
pub fn first_k(items: &[Scalar], k: usize, ranking: Ranking) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..items.len());
    positions.sort_by(|&one, &other| ranking.compare(items[one], items[other]));
    positions.truncate(k);
    positions
}

/// Where the keys that tie with `needle` are, or would be, among sorted keys.
pub fn equal_range(sorted: &[Scalar], needle: Scalar, ranking: Ranking) -> Range<usize> {
    let side = |&key: &Scalar| ranking.compare(key, needle);
    sorted.partition_point(|key| side(key).is_lt())..sorted.partition_point(|key| side(key).is_le())
}

/// The edges of `numpy.linspace(low, high, bins + 1)`, before any rounding to the items' type.
pub fn even_edges(low: f64, high: f64, bins: usize) -> Vec<f64> {
    let step = (high - low) / bins as f64;
    (0..bins)
        .map(|edge| edge as f64 * step + low)
        .chain([high])
        .collect()
}

/// The items in each bin. A bin holds its lower edge, and the last also its upper one.
pub fn histogram(items: &[Scalar], edges: &[Scalar]) -> Vec<u64> {
    let mut counts = vec![0; edges.len() - 1];
    let is_at_most = |one: Scalar, other| one.by_operators(other).is_some_and(Ordering::is_le);
    for &item in items {
        let reached = edges[..counts.len()].partition_point(|&edge| is_at_most(edge, item));
        if reached > 0 && is_at_most(item, edges[counts.len()]) {
            counts[reached - 1] += 1;
        }
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats<const N: usize>(values: [f64; N]) -> [Scalar; N] {
        values.map(|value| Scalar::float(value, value.to_bits(), 64))
    }

    #[test]
    fn the_two_orders_differ_in_zeros_and_nans() {
        let keys = floats([0.0, -0.0, -f64::NAN, f64::NAN, 1.0]);
        let (total, numpy) = (
            Ranking::default(),
            Ranking {
                numpy: true,
                descending: false,
            },
        );
        assert_eq!(first_k(&keys, 9, total), [2, 1, 0, 4, 3]);
        assert_eq!(first_k(&keys, 4, numpy), [0, 1, 4, 2]);
        assert_eq!(
            (runs(&keys, total).len(), runs(&keys, numpy)),
            (5, vec![0..2, 2..4, 4..5])
        );
    }

    #[test]
    fn an_item_on_an_edge_is_in_the_bin_above_but_for_the_last() {
        let items = floats([-0.5, -0.0, 1.0, 1.5, 2.0, 2.5, f64::NAN]);
        assert_eq!(even_edges(0.0, 2.0, 2), [0.0, 1.0, 2.0]);
        assert_eq!(histogram(&items, &floats([0.0, 1.0, 2.0])), [1, 3]);
    }
}
