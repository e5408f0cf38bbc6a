//! Keys made to take each path of the sample sort, and each of its ways out.

use warpladder::{SortOptions, Tuning};
use warpladder_oracle::strategy::{Pattern, Recipe};

use super::checks::{self, on_every_width, shaped, sort_keys, sort_pairs};
use super::paths::Path::{self, *};
use super::paths::{assert_among, assert_taken};
use super::{Key, lowered, values};
use crate::harness::{Outcome, only_on_the_simulator};

const LEN: usize = 12_000;

const TWO_LEVELS: &[Path] = &[Partition, SecondLevel];

fn uncounted() -> Tuning {
    Tuning {
        counting_from_len: u64::MAX,
        ..lowered()
    }
}

fn in_one_level() -> Tuning {
    Tuning {
        one_level_up_to_len: u64::MAX,
        most_parts: 64,
        ..uncounted()
    }
}

#[test]
fn tiles_of_the_shipped_size_use_every_row() -> Outcome {
    let tuning = Tuning {
        by_ranks_up_to_len: [0; 2],
        narrow_by_onesweep_up_to_len: [0; 2],
        block_sort_up_to_len: 1,
        one_level_up_to_len: 0,
        uneven_by_onesweep_up_to_len: 0,
        ..Tuning::default()
    };
    // The first level takes a line, and with the floats' lopsided bits both take a tree.
    on_every_width(&values(29_001), &tuning, TWO_LEVELS)?;
    on_every_width(
        &shaped(15_001, |i, key| key >> (i % 16)),
        &tuning,
        TWO_LEVELS,
    )
}

#[test]
fn the_deepest_trees_find_every_part() -> Outcome {
    let tuning = Tuning {
        partition_threads: Tuning::default().partition_threads,
        most_parts: Tuning::default().most_parts,
        bucket_len: [12; 2],
        smallest_bucket_len: 12,
        ..in_one_level()
    };
    let uneven = shaped(2500, |i, key| key >> (i % 16));
    on_every_width(&uneven, &tuning, &[Partition])
}

#[test]
fn fewer_keys_take_one_level() -> Outcome {
    on_every_width(&values(LEN), &in_one_level(), &[Partition])
}

#[test]
fn no_kind_of_key_needs_a_radix_sort() -> Outcome {
    let tuning = Tuning {
        bucket_threads: 128,
        ..in_one_level()
    };
    for &pattern in Pattern::KEYS {
        let recipe = Recipe::new(LEN, pattern, 1);
        let taken = [
            sort_keys(&recipe.items::<f32>(), tuning.clone())?,
            sort_pairs::<_, u32>(&recipe.items::<i64>(), tuning.clone())?,
        ];
        let is_radix = |path: &Path| matches!(path, BlockRadix | Onesweep);
        assert!(
            !taken.concat().iter().any(is_radix),
            "{pattern:?}: {taken:?}"
        );
    }
    Ok(())
}

/// Nearly every slice is then empty, and the rest fill whole tiles. With tiles this small, a group has
/// more slices than one round of a walk or a gather takes.
#[test]
fn keys_that_are_nearly_in_order_leave_long_gaps_between_slices() -> Outcome {
    let len = 270_000;
    let step = u64::MAX / len;
    let keys = Vec::from_iter((0..len).map(|i| if i % 9001 == 0 { !(i * step) } else { i * step }));
    let tuning = Tuning {
        bucket_len: [7000; 2],
        bucket_threads: 1024,
        samples_per_part: 2,
        most_parts: 64,
        ..uncounted()
    };
    assert_among(&sort_keys(&keys, tuning)?, SecondLevel);
    Ok(())
}

#[test]
fn keys_that_equal_a_repeated_splitter_are_only_moved() -> Outcome {
    for heavy in [0, 77 << 20, u32::MAX] {
        let keys = shaped(LEN / 2, |i, key| if i % 2 == 0 { heavy } else { key });
        on_every_width(&keys, &uncounted(), &[Partition, SecondLevel, LongBucket])?;
        assert_taken(&sort_keys(&keys, in_one_level())?, &[Partition, LongBucket]);
    }
    Ok(())
}

#[test]
fn a_long_buckets_last_piece_ends_in_each_group_of_rows() -> Outcome {
    for (group, end) in checks::ends_of_groups(8).enumerate() {
        let heavy = 2048 + end;
        let keys = shaped(heavy + 200, |i, key| if i < heavy { 77 << 20 } else { key });
        let expected = &[Partition, LongBucket];
        // Only lone keys of 32 bits have more than four groups.
        match group {
            ..4 => on_every_width(&keys, &in_one_level(), expected)?,
            _ => assert_taken(&sort_keys(&keys, in_one_level())?, expected),
        }
    }
    Ok(())
}

#[test]
fn lone_keys_of_two_values_skip_the_second_level() -> Outcome {
    let keys = shaped(LEN, |_, key| if key % 2 == 0 { 5 } else { !5 });
    let tuning = Tuning {
        smallest_bucket_len: 50,
        bucket_len: [50; 2],
        ..uncounted()
    };
    assert_taken(&sort_keys(&keys, tuning)?, &[Partition, LongBucket]);
    Ok(())
}

#[test]
fn pairs_that_differ_in_two_digits_go_to_onesweep() -> Outcome {
    let days = shaped(LEN, |_, key| 18_000 + key % 2526);
    assert_taken(&sort_pairs::<_, u32>(&days, lowered())?, &[Onesweep]);
    let rounded = Recipe::new(LEN, Pattern::Bf16, 0).items::<f32>();
    assert_taken(&sort_pairs::<_, u64>(&rounded, lowered())?, &[Onesweep]);
    Ok(())
}

#[test]
fn a_middling_array_of_uneven_keys_goes_to_onesweep() -> Outcome {
    let tuning = Tuning {
        uneven_by_onesweep_up_to_len: LEN as u64,
        ..uncounted()
    };
    let uneven = shaped(LEN, |i, key| key >> (i % 16));
    assert_taken(&sort_keys(&uneven, tuning.clone())?, &[Onesweep]);
    assert_taken(&sort_keys(&values::<u32>(LEN), tuning.clone())?, TWO_LEVELS);
    // With so few values, every part is an equality part.
    let few = shaped(LEN, |_, key| (key % 3) * 0x5555_5555);
    assert_among(&sort_keys(&few, tuning)?, LongBucket);
    Ok(())
}

/// Random keys, of which one in `every` that the sample does not see is moved into a narrow range.
fn sort_with_a_hidden_heap<K: Key + From<u32>, V: Key>(
    has_values: bool,
    every: usize,
    tuning: Tuning,
) -> Outcome<Vec<Path>> {
    let rig = checks::on_one_multiprocessor(tuning)?;
    let sampled = match has_values {
        true => rig.sampled_positions::<K, V>(LEN)?,
        false => rig.sampled_positions::<K, ()>(LEN)?,
    };
    let is_hidden = |i: usize| i.is_multiple_of(every) && sampled.binary_search(&i).is_err();
    let keys = shaped(LEN, |i, key| {
        if is_hidden(i) {
            1 << 31 | key >> 12
        } else {
            key
        }
    });
    let keys = Vec::from_iter(keys.into_iter().map(K::from));
    checks::whole::<K, V>(&rig, &keys, has_values, [1, 3], SortOptions::new())
}

#[test]
fn a_bucket_that_the_sample_misses_takes_a_larger_block_or_a_radix_sort() -> Outcome {
    let by_block = &[Partition, LongBucket, BlockRadix];
    let by_onesweep = &[Partition, LongBucket, Onesweep];
    let tuning = |block_radix_up_to_len| Tuning {
        block_radix_up_to_len,
        ..in_one_level()
    };
    let large = sort_with_a_hidden_heap::<u32, u32>(false, 10, in_one_level())?;
    assert_taken(&large, &[Partition]);
    assert_among(&large, LargeBucket);
    for (len, expected) in [(8000, by_block), (512, by_onesweep)] {
        assert_taken(
            &sort_with_a_hidden_heap::<u32, u32>(false, 4, tuning(len))?,
            expected,
        );
        assert_taken(
            &sort_with_a_hidden_heap::<u64, u32>(false, 4, tuning(len))?,
            expected,
        );
        assert_taken(
            &sort_with_a_hidden_heap::<u32, u64>(true, 4, tuning(len))?,
            expected,
        );
        assert_taken(
            &sort_with_a_hidden_heap::<u64, u32>(true, 4, tuning(len))?,
            expected,
        );
    }
    Ok(())
}

#[test]
fn one_long_bucket_goes_to_onesweep_alone() -> Outcome {
    only_on_the_simulator!();
    let tuning = Tuning {
        block_radix_up_to_len: 512,
        ..in_one_level()
    };
    let rig = checks::on_one_multiprocessor(tuning)?;
    let sampled = rig.sampled_positions::<u32, ()>(LEN)?;
    let is_hidden = |i: usize| i.is_multiple_of(4) && sampled.binary_search(&i).is_err();
    rig.sort(&mut rig.upload(&shaped(
        LEN,
        |i, key| if is_hidden(i) { key >> 12 } else { key },
    ))?)?;

    let launches = rig.take_profiles();
    let histogram = launches
        .iter()
        .find(|it| it.kernel.starts_with("sort_tuned_histogram"));
    // It has an atomic for each digit of each key, and up to one for each of its counts.
    let keys = histogram.expect("onesweep is enqueued").totals.atomics as usize / 4;
    assert!((LEN / 5..LEN / 2).contains(&keys), "{keys}");
    Ok(())
}

#[test]
fn ranges_of_bits_are_partitioned_too() -> Outcome {
    fn sort<K: Key, V: Key>() -> Outcome {
        let rig = checks::on_one_multiprocessor(in_one_level())?;
        let taken = checks::by_bits::<K, V>(&rig, &values(2100), true, 3..20, SortOptions::new())?;
        assert_taken(&taken, &[Partition]);
        Ok(())
    }
    sort::<u32, u32>()?;
    sort::<i32, u64>()?;
    sort::<f64, u32>()?;
    sort::<u64, u64>()
}

/// Heaps of several lengths end in each group of the rows that the block counts.
#[test]
fn a_blocks_radix_sort_heeds_a_range_of_bits() -> Outcome {
    fn sort<K: Key + From<u32>, V: Key>(has_values: bool, heap: usize) -> Outcome {
        const LEN: usize = 3000;
        let rig = checks::on_one_multiprocessor(Tuning {
            block_radix_up_to_len: 8000,
            ..in_one_level()
        })?;
        let sampled = rig.sampled_positions::<K, V>(LEN)?;
        let is_hidden = |i: usize| i < heap && sampled.binary_search(&i).is_err();
        let keys = shaped(LEN, |i, key| if is_hidden(i) { key >> 18 } else { key });
        let keys = Vec::from_iter(keys.into_iter().map(K::from));
        let taken = checks::by_bits::<K, V>(&rig, &keys, has_values, 3..30, SortOptions::new())?;
        assert_among(&taken, BlockRadix);
        Ok(())
    }
    for heap in (1500..2200).step_by(60) {
        sort::<u32, u32>(false, heap)?;
        sort::<u64, u32>(false, heap)?;
    }
    sort::<u32, u32>(true, 1500)?;
    sort::<u64, u32>(true, 1500)?;
    sort::<u32, u64>(true, 1500)?;
    sort::<u64, u64>(true, 1500)
}
