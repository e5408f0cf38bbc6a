//! Keys that the counting sort takes, and keys that it must give back.

use warpladder::Tuning;
use warpladder_oracle::strategy::{Pattern, Recipe};

use super::checks::{ends_of_groups, shaped, sort_keys};
use super::lowered;
use super::paths::Path::{Counted, Partition};
use super::paths::{assert_among, assert_taken};
use crate::harness::Outcome;

const LEN: usize = 24_000;

#[test]
fn keys_in_a_narrow_window_are_counted() -> Outcome {
    for width in [1, 2, 1000, 20_000, 32_768] {
        let narrow = shaped(LEN, move |_, key| key % width);
        let around_zero = narrow
            .iter()
            .map(|&key| i64::from(key) - i64::from(width / 4));
        let at_the_top = Vec::from_iter(narrow.iter().map(|key| !key));
        assert_taken(&sort_keys(&narrow, lowered())?, &[Counted]);
        assert_taken(&sort_keys(&at_the_top, lowered())?, &[Counted]);
        assert_taken(
            &sort_keys(&Vec::from_iter(around_zero), lowered())?,
            &[Counted],
        );
    }
    Ok(())
}

#[test]
fn both_windows_count_keys_that_end_in_each_group_of_rows() -> Outcome {
    for len in ends_of_groups(4).map(|end| 512 + end) {
        for width in [100, 30_000] {
            let keys = shaped(len, |_, key| key % width);
            assert_taken(&sort_keys(&keys, lowered())?, &[Counted]);
            let wide = Vec::from_iter(keys.into_iter().map(u64::from));
            assert_taken(&sort_keys(&wide, lowered())?, &[Counted]);
        }
    }
    Ok(())
}

#[test]
fn floats_that_were_rounded_to_16_bits_are_counted() -> Outcome {
    let keys = Recipe::new(LEN, Pattern::Bf16, 0).items::<f32>();
    assert_taken(&sort_keys(&keys, lowered())?, &[Counted]);
    Ok(())
}

#[test]
fn a_key_that_is_not_counted_leaves_them_all_to_the_sample_sort() -> Outcome {
    let is_given_back = |keys: &[u64], tuning: Tuning| -> Outcome {
        let taken = sort_keys(keys, tuning)?;
        assert_among(&taken, Counted);
        assert_among(&taken, Partition);
        Ok(())
    };
    let widened = |keys: Vec<u32>| Vec::from_iter(keys.into_iter().map(u64::from));
    for outlier in [0, 1 << 32 | 100_000, u64::MAX] {
        let mut keys = widened(shaped(LEN / 4, |_, key| 100_000 + key % 100));
        keys[1] = outlier;
        is_given_back(&keys, lowered())?;
    }
    let mut with_a_low_bit = widened(shaped(LEN / 4, |_, key| (key % 100) << 20));
    with_a_low_bit[1] |= 1;
    is_given_back(&with_a_low_bit, lowered())?;

    // Each of the wider window's counters has 16 bits, and a carry goes into its neighbour.
    let overflowing = shaped(80_000, |i, key| if i % 8 == 0 { key % 30_000 } else { 5 });
    is_given_back(&widened(overflowing), lowered())
}
