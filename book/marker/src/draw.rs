//! Seeded inputs, the same on every machine.

use rand::{RngExt, SeedableRng};
use rand_xorshift::XorShiftRng;

/// A source of inputs. Each size is tried with small numbers, which are easy to follow by hand and
/// full of ties, and then with numbers of the whole range.
pub struct Draw {
    random: XorShiftRng,
    is_small: bool,
}

impl Draw {
    pub fn new(seed: usize, is_small: bool) -> Self {
        let random = XorShiftRng::seed_from_u64(seed as u64);
        Self { random, is_small }
    }

    /// `n` numbers below `end`, even in the round of small numbers.
    pub fn below(&mut self, end: u32, n: usize) -> Vec<u32> {
        (0..n).map(|_| self.random.random_range(0..end)).collect()
    }

    /// `n` words: 1 to 9, or of any size with a few at each extreme.
    pub fn words(&mut self, n: usize) -> Vec<u32> {
        let word = |_| match (self.is_small, self.random.random_range(0..64)) {
            (true, _) => self.random.random_range(1..10),
            (_, 0) => u32::MAX,
            (_, 1) => 1 << 31,
            _ => self.random.random(),
        };
        (0..n).map(word).collect()
    }

    /// `n` points with whole coordinates below 10 or below 100, whose squared distances are exact.
    pub fn points<const D: usize>(&mut self, n: usize) -> Vec<[f32; D]> {
        let coordinates = self.below(if self.is_small { 10 } else { 100 }, n * D);
        let points = coordinates.as_chunks::<D>().0.iter();
        points
            .map(|point| point.map(|value| value as f32))
            .collect()
    }

    /// The `n + 1` offsets of `n` segments of up to `longest` items, of every order of magnitude.
    /// Some are empty.
    pub fn offsets(&mut self, longest: u32, n: usize) -> Vec<u32> {
        let longest = if self.is_small {
            longest.min(4)
        } else {
            longest
        };
        let mut offsets = vec![0];
        for segment in 0..n {
            let most = longest >> self.random.random_range(0..=longest.ilog2());
            let len = match self.random.random_range(0..8) {
                0 => longest,
                _ => self.random.random_range(0..=most),
            };
            offsets.push(offsets[segment] + len);
        }
        offsets
    }
}
