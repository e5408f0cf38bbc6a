//! Keys made to take each step of a block's sort, as a whole segment and as a gathered bucket.

use warpladder::{FloatOrder, SortOptions, Tuning, Variant};
use warpladder_oracle::{self as oracle, Order, gather};

use super::checks::{self, on_every_width, shaped, sort_keys, sort_pairs};
use super::paths::Path::{Block, Onesweep, Partition};
use super::paths::assert_taken;
use super::{Key, lowered, values};
use crate::harness::Outcome;

/// Even bins suit the first, finer bins the next two, and the two after need merging. With values, the
/// last two take a radix sort, of one digit and of two.
const SHAPES: [fn(usize, u32) -> u32; 8] = [
    |_, key| key,
    |_, key| key % 700,
    |_, key| key & 0xC000_0FFF,
    |_, key| (key % 5) << 28,
    |i, key| key >> (i % 32),
    |i, key| key >> (16 + i % 16),
    |i, key| if i % 3 == 0 { 127 } else { key % 128 },
    |i, key| if i % 3 == 0 { 16_383 } else { key % 16_384 },
];

/// The sort's blocks then have 64 threads, which hold all that they can.
fn in_small_blocks() -> Tuning {
    Tuning {
        by_ranks_up_to_len: [0; 2],
        narrow_by_onesweep_up_to_len: [0; 2],
        block_sort_up_to_len: 1,
        bucket_threads: 64,
        bucket_len: [u32::MAX / 200; 2],
        ..Tuning::default()
    }
}

fn in_one_block() -> Tuning {
    Tuning {
        by_ranks_up_to_len: [0; 2],
        narrow_by_onesweep_up_to_len: [0; 2],
        ..Tuning::default()
    }
}

#[test]
fn a_block_finishes_whatever_the_keys() -> Outcome {
    for shape in SHAPES {
        on_every_width(&shaped(2003, shape), &in_one_block(), &[Block])?;
    }
    Ok(())
}

/// Rows are unrolled, and the last group of a warp's rows takes a path of its own unless it is full.
fn lengths_that_end_in_each_group(longest: usize, groups: usize) -> impl Iterator<Item = usize> {
    (0..groups).map(move |group| longest - 128 * group - 9)
}

#[test]
fn segments_of_every_shape_end_in_each_group_of_rows() -> Outcome {
    fn sort<K: Key + From<u32>, V: Key>(
        has_values: bool,
        longest: usize,
        groups: usize,
    ) -> Outcome {
        let (mut keys, mut offsets) = (Vec::new(), vec![0]);
        for shape in SHAPES {
            for len in lengths_that_end_in_each_group(longest, groups) {
                keys.extend(shaped(len, shape).into_iter().map(K::from));
                offsets.push(keys.len() as u32);
            }
        }
        let rig = checks::on_one_multiprocessor(Tuning::default())?;
        let taken = checks::segments::<K, V>(&rig, &keys, has_values, &offsets, Variant::Tuned)?;
        assert_taken(&taken, &[Block]);
        Ok(())
    }
    sort::<u32, u32>(false, 4096, 8)?;
    sort::<u32, u32>(false, 1024, 2)?;
    sort::<u32, u32>(true, 1024, 4)?;
    sort::<u32, u64>(true, 1024, 4)?;
    sort::<u64, u32>(false, 1024, 4)?;
    sort::<u64, u32>(true, 1024, 4)?;
    sort::<u64, u64>(true, 1024, 4)
}

#[test]
fn the_largest_blocks_hold_what_the_plan_gives_them() -> Outcome {
    assert_taken(
        &sort_keys(&shaped(32_768, SHAPES[4]), in_one_block())?,
        &[Block],
    );
    assert_taken(
        &sort_pairs::<u64, u64>(&values(16_384), in_one_block())?,
        &[Block],
    );
    Ok(())
}

#[test]
fn the_largest_samples_end_in_each_group_of_rows() -> Outcome {
    let tuning = Tuning {
        by_ranks_up_to_len: [0; 2],
        block_sort_up_to_len: 1,
        narrow_by_onesweep_up_to_len: [0; 2],
        samples_per_part: 8192,
        ..Tuning::default()
    };
    for len in lengths_that_end_in_each_group(8192, 4) {
        // The first is too uneven for a line, but not for the bins.
        for shape in [|i, key| key >> (i % 2), SHAPES[4]] {
            let keys = shaped(len, shape);
            assert_taken(&sort_keys(&keys, tuning.clone())?, &[Partition]);
            let wide = Vec::from_iter(keys.into_iter().map(u64::from));
            assert_taken(&sort_keys(&wide, tuning.clone())?, &[Partition]);
        }
    }
    Ok(())
}

#[test]
fn the_largest_samples_tell_when_onesweep_is_quicker() -> Outcome {
    let tuning = Tuning {
        one_level_up_to_len: 0,
        samples_per_group: 8192,
        counting_from_len: u64::MAX,
        uneven_by_onesweep_up_to_len: 8192,
        ..lowered()
    };
    for len in lengths_that_end_in_each_group(8192, 4) {
        let uneven = shaped(len, |i, key| (key >> 24) >> (i % 8));
        assert_taken(&sort_keys(&uneven, tuning.clone())?, &[Onesweep]);
        assert_taken(&sort_pairs::<_, u32>(&uneven, tuning.clone())?, &[Onesweep]);
        let wide = Vec::from_iter(uneven.into_iter().map(u64::from));
        assert_taken(&sort_pairs::<_, u32>(&wide, tuning.clone())?, &[Onesweep]);
    }
    Ok(())
}

/// Keys that tie and yet differ cannot be rebuilt from their tags, and so are fetched again.
#[test]
fn keys_sorted_by_some_bits_end_in_each_group_of_rows() -> Outcome {
    fn sort<K: Key, V: Key>() -> Outcome {
        let rig = checks::on_one_multiprocessor(in_one_block())?;
        for len in checks::ends_of_groups(4) {
            // Narrow tags, and wide ones.
            for bits in [3..20, 3..30] {
                let taken =
                    checks::by_bits::<K, V>(&rig, &values(len), true, bits, SortOptions::new());
                assert_taken(&taken?, &[Block]);
            }
        }
        Ok(())
    }
    sort::<u32, u32>()?;
    sort::<u32, u64>()?;
    sort::<u64, u32>()?;
    sort::<u64, u64>()
}

/// The slices are located once, unless wide tags overwrite the result.
#[test]
fn a_bucket_sorted_by_some_bits_fetches_its_keys_again() -> Outcome {
    let rig = checks::on_one_multiprocessor(Tuning {
        bucket_threads: 128,
        ..in_small_blocks()
    })?;
    for bits in [3..20, 1..32] {
        let taken =
            checks::by_bits::<u32, u32>(&rig, &values(3000), true, bits, SortOptions::new());
        assert_taken(&taken?, &[Partition]);
    }
    Ok(())
}

#[test]
fn a_bucket_finishes_whatever_the_keys() -> Outcome {
    for shape in SHAPES {
        on_every_width(&shaped(450, shape), &in_small_blocks(), &[Partition])?;
    }
    Ok(())
}

#[test]
fn tags_that_tie_are_settled_by_their_keys() -> Outcome {
    // Neighbours share all but their lowest bits, for which a tag has no room.
    for run in [2, 5, 40] {
        let (tops, lows) = (values::<u64>(450), values::<u32>(450));
        let keys =
            Vec::from_iter((0..450).map(|i| tops[i % (450 / run)] & !3 | u64::from(lows[i] % 4)));
        for tuning in [in_one_block(), in_small_blocks()] {
            sort_pairs::<_, u32>(&keys, tuning.clone())?;
            sort_pairs::<_, u64>(&keys, tuning)?;
        }
    }
    Ok(())
}

#[test]
fn numpys_order_puts_every_nan_last_and_lets_the_zeros_tie() -> Outcome {
    let rig = checks::on_one_multiprocessor(Tuning::default())?;
    let keys = [
        f32::NAN,
        0.0,
        -f32::NAN,
        f32::INFINITY,
        -0.0,
        -1.0,
        0.0,
        f32::NEG_INFINITY,
    ];
    let options = SortOptions::new().float_order(FloatOrder::Numpy);
    let mut positions = rig.zeros::<u32>(keys.len())?;
    rig.argsort(&rig.upload(&keys)?, &mut positions, options.clone())?;
    assert_eq!(positions.to_vec()?, [7, 5, 1, 4, 6, 3, 0, 2]);
    rig.argsort(
        &rig.upload(&keys)?,
        &mut positions,
        options.clone().descending(),
    )?;
    assert_eq!(positions.to_vec()?, [0, 2, 3, 1, 4, 6, 5, 7]);

    let (mut placed, mut carried) = (rig.place(&keys, 0)?, rig.upload(&[0u32; 8])?);
    rig.sort_pairs(placed.slice_mut(), &mut carried, options.clone())?;
    placed.must_hold(
        &gather(&keys, &oracle::argsort(&keys, Order::new().numpy())),
        "the keys",
    )?;
    let refusal = rig
        .sort_with(placed.slice_mut(), options.bits(0..8))
        .unwrap_err();
    assert!(refusal.to_string().contains("NumPy"), "{refusal}");
    Ok(())
}
