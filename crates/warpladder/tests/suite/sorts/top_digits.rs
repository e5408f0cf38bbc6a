//! Keys made to take each path of the sort from the top digits, and each of its ways out.

use warpladder::{SortOptions, Tuning};
use warpladder_kernels::sort::top_digits::sample_place;

use super::paths::Path::{self, *};
use super::paths::{assert_among, assert_taken};
use super::{Key, checks, lowered, values};
use crate::harness::Outcome;

const LEN: usize = 24_000;

const TWO_CUTS: &[Path] = &[BinsInBlock, Cut, SecondCut];
const REFUSED_BY_SAMPLE: &[Path] = &[Onesweep, RefusedBySample];

fn sort<K: Key, V: Key>(keys: &[K], has_values: bool, tuning: Tuning) -> Outcome<Vec<Path>> {
    let rig = checks::on_one_multiprocessor(tuning)?;
    checks::whole::<K, V>(&rig, keys, has_values, [1, 3], SortOptions::new())
}

fn sort_keys<K: Key>(keys: &[K], tuning: Tuning) -> Outcome<Vec<Path>> {
    sort::<K, u32>(keys, false, tuning)
}

fn sort_pairs<K: Key, V: Key>(keys: &[K], tuning: Tuning) -> Outcome<Vec<Path>> {
    sort::<K, V>(keys, true, tuning)
}

/// Checks that each of the six widths of pair takes the `expected` paths. A 64-bit key gets the 32
/// bits above others that follow from them.
fn on_every_width(keys: &[u32], tuning: &Tuning, expected: &[Path]) -> Outcome {
    let wide = Vec::from_iter(keys.iter().map(|&key| u64::from(key) * 0x1_0000_0001));
    assert_taken(&sort_keys(keys, tuning.clone())?, expected);
    assert_taken(&sort_keys(&wide, tuning.clone())?, expected);
    assert_taken(&sort_pairs::<_, u32>(keys, tuning.clone())?, expected);
    assert_taken(&sort_pairs::<_, u64>(keys, tuning.clone())?, expected);
    assert_taken(&sort_pairs::<_, u32>(&wide, tuning.clone())?, expected);
    assert_taken(&sort_pairs::<_, u64>(&wide, tuning.clone())?, expected);
    Ok(())
}

/// Random keys, each changed by its index.
fn shaped(len: usize, shape: impl Fn(usize, u32) -> u32) -> Vec<u32> {
    let random = values::<u32>(len).into_iter().enumerate();
    random.map(|(index, key)| shape(index, key)).collect()
}

fn sampling(fewest_samples: u32) -> Tuning {
    Tuning {
        fewest_samples,
        ..lowered()
    }
}

#[test]
fn tiles_and_buckets_of_the_shipped_sizes_use_every_row() -> Outcome {
    let tuning = Tuning {
        top_digits_from_len: 1,
        one_cut_up_to_len: 0,
        ..Tuning::default()
    };
    on_every_width(&values(38_001), &tuning, TWO_CUTS)
}

#[test]
fn a_few_keys_are_cut_once() -> Outcome {
    let tuning = Tuning {
        one_cut_up_to_len: LEN as u32,
        ..lowered()
    };
    assert_taken(
        &sort_keys(&values::<i32>(LEN), tuning.clone())?,
        &[BinsInBlock, Cut],
    );
    assert_taken(
        &sort_keys(&values::<u64>(LEN), tuning)?,
        &[BinsInBlock, Cut],
    );
    Ok(())
}

/// Nearly every strand is then empty, and the rest fill whole tiles. With tiles this small, a block
/// has fewer threads than a bucket has strands.
#[test]
fn keys_that_are_nearly_in_order_leave_long_gaps_between_strands() -> Outcome {
    let len = 70_000;
    let step = u64::MAX / len;
    let keys = Vec::from_iter((0..len).map(|i| if i % 9000 == 0 { !(i * step) } else { i * step }));
    let tuning = Tuning {
        bucket_len: 20_000,
        bucket_slack_percent: 0,
        ..lowered()
    };
    assert_taken(&sort_keys(&keys, tuning)?, TWO_CUTS);
    Ok(())
}

#[test]
fn a_curve_evens_out_keys_that_are_smoothly_uneven() -> Outcome {
    let keys = shaped(LEN, |_, key| {
        key / 2 + key.rotate_left(16).wrapping_mul(key | 1) / 2
    });
    on_every_width(
        &keys,
        &sampling(1 << 14),
        &[BinsInBlock, Cut, SecondCut, Curved],
    )
}

/// The sample cannot see keys that differ from those at its own places, so these hide from it.
fn hidden_from_the_sample(hide: impl Fn(usize, u32) -> u32) -> Vec<u32> {
    let bits = lowered().fewest_samples.ilog2();
    let sampled = Vec::from_iter(
        (0..lowered().fewest_samples).map(|number| sample_place(number, bits, LEN as u32) as usize),
    );
    shaped(LEN, |i, key| {
        if sampled.binary_search(&i).is_ok() {
            key
        } else {
            hide(i, key)
        }
    })
}

#[test]
fn a_heap_that_the_sample_misses_takes_a_larger_block_or_the_radix_sort() -> Outcome {
    let with_heap = |width| {
        let keys = hidden_from_the_sample(|i, key| {
            if i % 40 == 1 {
                (1 << 31) + key % width
            } else {
                key
            }
        });
        sort_keys(
            &keys,
            Tuning {
                bucket_len: 900,
                ..lowered()
            },
        )
    };
    assert_taken(
        &with_heap(1 << 27)?,
        &[BinsInBlock, Cut, SecondCut, LargeBucket],
    );
    assert_among(&with_heap(100)?, LeftOver);
    Ok(())
}

#[test]
fn a_group_or_a_bucket_that_is_too_large_calls_off_the_cuts() -> Outcome {
    let in_one_group = hidden_from_the_sample(|_, key| key / 64);
    on_every_width(&in_one_group, &lowered(), &[Onesweep, Cut, RefusedByCuts])?;
    let in_one_bucket = hidden_from_the_sample(|i, key| if i % 4 == 0 { 1 << 31 } else { key });
    on_every_width(
        &in_one_bucket,
        &lowered(),
        &[Onesweep, Cut, SecondCut, RefusedByCuts],
    )
}

#[test]
fn buckets_that_are_constant_or_crowded_are_put_in_place() -> Outcome {
    // The keys that were sampled are in other buckets than the rest, or few would be constant.
    let keys = hidden_from_the_sample(|_, key| key & 0xF800_0000 | 0x0123_4567);
    let keys = Vec::from_iter(
        keys.into_iter()
            .map(|key| if key >> 28 == 5 { 0x5123_4567 } else { key }),
    );
    let tuning = Tuning {
        bucket_len: 1000,
        ..lowered()
    };
    let taken = sort_pairs::<_, u32>(&keys, tuning.clone())?;
    assert_among(&taken, LeftOver);
    sort_keys(&keys, tuning).map(drop)
}

#[test]
fn the_sample_refuses_heaps() -> Outcome {
    let one_heap = shaped(LEN, |i, key| if i % 4 == 0 { 77 } else { key });
    on_every_width(&one_heap, &lowered(), REFUSED_BY_SAMPLE)?;
    let small_heaps = shaped(LEN, |_, key| key & 0xFC00_FFFF);
    on_every_width(&small_heaps, &lowered(), REFUSED_BY_SAMPLE)
}

#[test]
fn the_sample_refuses_crowds_but_not_equal_keys_that_have_their_bins_to_themselves() -> Outcome {
    let crowded = shaped(LEN, |_, key| key & 0xFFC0_0FFF);
    assert_taken(&sort_keys(&crowded, sampling(512))?, REFUSED_BY_SAMPLE);
    let repeated = shaped(LEN, |_, key| (key >> 22) * 0x0040_0001);
    assert_taken(&sort_keys(&repeated, sampling(512))?, REFUSED_BY_SAMPLE);

    // Around zero they differ in every digit, so onesweep would be slow.
    let dense = Vec::from_iter(values::<i32>(LEN).into_iter().map(|key| key >> 22));
    let uncounted = Tuning {
        counting_from_len: u32::MAX,
        ..sampling(512)
    };
    assert_among(&sort_keys(&dense, uncounted.clone())?, Cut);
    assert_taken(&sort_pairs::<_, u32>(&dense, uncounted)?, REFUSED_BY_SAMPLE);
    Ok(())
}

#[test]
fn one_block_tries_bins_and_then_the_radix_sort() -> Outcome {
    let len = Tuning::default().bins_first_from_len as usize;
    assert_taken(
        &sort_keys(&values::<i64>(len), Tuning::default())?,
        &[BinsInBlock],
    );
    let crowded = shaped(len, |i, key| key >> (i % 32));
    assert_taken(
        &sort_keys(&crowded, Tuning::default())?,
        &[BinsInBlock, LeftOver, RadixInBlock],
    );
    Ok(())
}

#[test]
fn cards_that_tie_are_settled_by_their_keys() -> Outcome {
    // Neighbours share all but their lowest bits, for which a card has no room.
    let tied = |run: usize| {
        let (tops, lows) = (values::<u64>(LEN), values::<u32>(LEN));
        Vec::from_iter((0..LEN).map(|i| {
            if i < 64 * run {
                tops[i % 64] & !3 | u64::from(lows[i] % 4)
            } else {
                tops[i]
            }
        }))
    };
    assert_taken(&sort_pairs::<_, u32>(&tied(5), lowered())?, TWO_CUTS);
    assert_among(&sort_pairs::<_, u32>(&tied(17), lowered())?, LeftOver);
    Ok(())
}

#[test]
fn keys_in_a_narrow_window_are_counted() -> Outcome {
    let narrow = |width: u32| shaped(LEN, move |_, key| key % width).into_iter();
    for width in [2, 1000, 20_000, 32_768] {
        let around_zero =
            Vec::from_iter(narrow(width).map(|key| i64::from(key) - i64::from(width / 4)));
        let at_the_top = Vec::from_iter(narrow(width).map(|key| !key));
        assert_taken(
            &sort_keys(&Vec::from_iter(narrow(width)), lowered())?,
            &[Counted],
        );
        assert_taken(&sort_keys(&at_the_top, lowered())?, &[Counted]);
        if width < 32_768 {
            assert_taken(&sort_keys(&around_zero, lowered())?, &[Counted]);
        }
    }
    Ok(())
}

#[test]
fn a_key_that_is_not_counted_sends_them_all_to_onesweep() -> Outcome {
    let refused = &[Onesweep, RefusedByCounts];
    for outlier in [0, 1 << 32 | 100_000, u64::MAX] {
        let mut keys = Vec::from_iter(
            shaped(LEN, |_, key| 100_000 + key % 100)
                .into_iter()
                .map(u64::from),
        );
        keys[1] = outlier;
        assert_taken(&sort_keys(&keys, sampling(512))?, refused);
    }
    // Each of the wider window's counters has 16 bits, and a carry goes into its neighbour.
    let overflowing = shaped(80_000, |i, key| if i % 8 == 0 { key % 30_000 } else { 5 });
    assert_taken(&sort_keys(&overflowing, lowered())?, refused);
    Ok(())
}
