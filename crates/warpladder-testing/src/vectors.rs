//! Inputs of many tiles.

use std::ops::RangeInclusive;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use warpladder_oracle::strategy::lengths;

/// Vectors of `item`, of every order of magnitude in `len`. Half are within 1 of a whole number of
/// warps or blocks.
///
/// A failing one shrinks by losing its end. Unlike proptest's own `vec`, that takes only a few runs
/// even for many thousands of items.
pub fn vectors<S: Strategy>(
    item: S,
    len: RangeInclusive<usize>,
) -> impl Strategy<Value = Vec<S::Value>> {
    let least = *len.start();
    of_lengths(
        item,
        lengths(len, &[32, 256, 1024]).prop_map(move |len| len.max(least)),
    )
}

pub(crate) fn of_lengths<S: Strategy>(
    item: S,
    lengths: impl Strategy<Value = usize>,
) -> impl Strategy<Value = Vec<S::Value>> {
    (lengths, any::<u64>().no_shrink()).prop_filter_map(
        "the items' strategy rejects too much",
        move |(len, seed)| {
            // Each item may be filtered, so the rejections add up with the length.
            let most_rejected = u32::try_from(len.saturating_mul(1000)).unwrap_or(u32::MAX);
            let mut runner = seeded(
                Config {
                    max_local_rejects: most_rejected,
                    ..Config::default()
                },
                seed,
            );
            (0..len)
                .map(|_| item.new_tree(&mut runner).ok().map(|tree| tree.current()))
                .collect()
        },
    )
}

pub(crate) fn seeded(config: Config, seed: u64) -> TestRunner {
    let key = [seed.to_le_bytes(); 4].concat();
    TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &key))
}
