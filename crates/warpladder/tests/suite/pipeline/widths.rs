//! Sorts of keys of 8 and 16 bits, and with values of any size.

use anyhow::Context;
use warpladder::{
    Bf16, Counted, F16, FloatOrder, SegmentSortOptions, Shape, SortKey, SortMethod, SortOptions,
    Tuning, Variant,
};
use warpladder_oracle::gather;
use warpladder_oracle::pipeline::{self as oracle, Ranking};
use warpladder_oracle::strategy::{Layout, Pattern, Recipe, Spacing};

use super::case::{Case, Check, check_each, must_start_with, values, with_input};
use super::numbers::{Tested, scalars};
use crate::folds::operations::Data;
use crate::harness::{Machine, Outcome, Rig};
use crate::sorts::{EVERY_SORT, checks, lowered, options};

fn order_of<T: Tested>(keys: &[T], ranking: Ranking) -> Vec<usize> {
    oracle::first_k(&scalars(keys), usize::MAX, ranking)
}

fn sort_options(case: &Case) -> SortOptions {
    let options = options(EVERY_SORT[[0, 1, 2, 2, 2, 3, 3][case.choice % 7]]);
    match case.ranking.descending {
        true => options.float_order(case.float_order()).descending(),
        false => options.float_order(case.float_order()),
    }
}

fn pairs<T: Tested + SortKey, V: Data>(rig: &Rig, case: &Case) -> Outcome {
    let (keys, values) = (T::items(case.input), values::<V>(case.input.len));
    let (input, carried) = (case.load(rig, &keys)?, case.load(rig, &values)?);
    let (mut sorted, mut moved) = (case.output(rig)?, case.output(rig)?);
    let (to, with, options) = (sorted.slice_mut(), moved.slice_mut(), sort_options(case));
    with_input!(input => rig.sort_pairs_into(input, carried.slice(), to, with, options))?;
    let order = order_of(&keys, case.ranking);
    must_start_with(&sorted, gather(&keys, &order), "the keys")?;
    must_start_with(&moved, gather(&values, &order), "the values")?;

    // In place, the other way: the sort's output is now its input.
    let mut reversed = *case;
    reversed.ranking.descending ^= true;
    let (keys, values) = (gather(&keys, &order), gather(&values, &order));
    let count = rig.upload(&[keys.len() as u64])?;
    let counted = Counted::new(sorted.slice_mut(), &count);
    rig.sort_pairs(counted, moved.slice_mut(), sort_options(&reversed))?;
    let order = order_of(&keys, reversed.ranking);
    must_start_with(&sorted, gather(&keys, &order), "the keys in place")?;
    must_start_with(&moved, gather(&values, &order), "the values in place")
}

#[test]
fn pairs_of_any_widths_sort_stably() -> Outcome {
    let subjects: [(_, Check); _] = [
        ("u8, u32", pairs::<u8, u32>),
        ("i8, u64", pairs::<i8, u64>),
        ("F16, u32", pairs::<F16, u32>),
        ("Bf16, u64", pairs::<Bf16, u64>),
        ("i16, 12 bytes", pairs::<i16, [u32; 3]>),
        ("f32, u8", pairs::<f32, u8>),
        ("i64, 6 bytes", pairs::<i64, [u16; 3]>),
    ];
    check_each(&subjects, 500)
}

fn keys_and_argsort<T: Tested + SortKey>(rig: &Rig, case: &Case) -> Outcome {
    let keys = T::items(case.input);
    let (input, mut positions) = (case.load(rig, &keys)?, case.output::<i64>(rig)?);
    with_input!(input => rig.argsort(input, positions.slice_mut(), sort_options(case)))?;
    let order = order_of(&keys, case.ranking);
    must_start_with(
        &positions,
        order.iter().map(|&at| at as i64),
        "the positions",
    )?;

    // Among tied keys without values the bits decide, so only the total order has one answer.
    let (mut sorted, options) = (rig.place(&keys, case.offsets[0])?, sort_options(case));
    rig.sort_with(sorted.slice_mut(), options.float_order(FloatOrder::Total))?;
    let ranking = Ranking {
        numpy: false,
        ..case.ranking
    };
    sorted.must_hold(&gather(&keys, &order_of(&keys, ranking)), "the keys")
}

#[test]
fn narrow_keys_sort_alone_and_give_their_positions() -> Outcome {
    let subjects: [(_, Check); _] = [
        ("i8", keys_and_argsort::<i8>),
        ("u16", keys_and_argsort::<u16>),
        ("Bf16", keys_and_argsort::<Bf16>),
    ];
    check_each(&subjects, 500)
}

/// Onesweep shortens its tiles until they fill the device, so short inputs leave most rows unused.
#[test]
fn narrow_keys_fill_the_largest_tiles_of_onesweep() -> Outcome {
    let subjects: [(_, Check, usize); _] = [
        ("i8", keys_and_argsort::<i8>, 32),
        ("Bf16", keys_and_argsort::<Bf16>, 32),
        ("u8, u32", pairs::<u8, u32>, 24),
        ("Bf16, u32", pairs::<Bf16, u32>, 28),
        ("i8, u64", pairs::<i8, u64>, 20),
        ("F16, u64", pairs::<F16, u64>, 20),
    ];
    let machine = Machine {
        multiprocessors: 1,
        ..Machine::scheduled(1)
    };
    let onesweep_shape = Shape {
        threads: 256,
        items_per_thread: 32,
    };
    let tuning = Tuning {
        onesweep_shape,
        ..Tuning::default()
    };
    for (name, check, rows) in subjects {
        let rig = Rig::on(machine, tuning.clone())?;
        let row = 256 * rig.info().multiprocessors as usize;
        // A group of four rows takes a path of its own unless it is full, and equal keys are only copied.
        let partial = (1..=rows / 4).flat_map(|groups| {
            let len = 4 * groups * row - 7;
            [
                (len, Pattern::Bits, groups == rows / 4),
                (len, Pattern::Constant, false),
            ]
        });
        let others = [
            (2 * rows * row - 7, Pattern::Bits, false),
            (rows * row, Pattern::Constant, false),
        ];
        for (len, pattern, numpy) in partial.chain(others) {
            let case = Case {
                input: Recipe::new(len, pattern, 7),
                layout: Layout::new(Spacing::Uniform, 1, 0),
                offsets: [1, 0],
                spare_items: None,
                ranking: Ranking {
                    descending: false,
                    numpy,
                },
                choice: 2,
            };
            check(&rig, &case).context(name)?;
        }
    }
    Ok(())
}

fn segments<T: Tested + SortKey, V: Data>(rig: &Rig, case: &Case) -> Outcome {
    let (keys, values) = (T::items(case.input), values::<V>(case.input.len));
    let variant = [Variant::Naive, Variant::Shared, Variant::Tuned][(case.choice % 5).min(2)];
    let mut options = SegmentSortOptions::new().variant(variant);
    if case.ranking.descending {
        options = options.descending();
    }
    let (mut sorted, mut moved) = (rig.place(&keys, 1)?, rig.place(&values, 3)?);
    let (bounds, options) = (case.bounds(rig)?, options.float_order(case.float_order()));
    rig.sort_segment_pairs(
        sorted.slice_mut(),
        moved.slice_mut(),
        bounds.segments(),
        options,
    )?;

    let mut order = Vec::from_iter(0..keys.len());
    for range in bounds.ranges {
        let within = order_of(&keys[range.clone()], case.ranking);
        order.splice(range.clone(), within.iter().map(|at| range.start + at));
    }
    sorted.must_hold(&gather(&keys, &order), "the keys")?;
    moved.must_hold(&gather(&values, &order), "the values")
}

#[test]
fn segments_of_any_widths_sort_stably() -> Outcome {
    let subjects: [(_, Check); _] = [
        ("Bf16, u32", segments::<Bf16, u32>),
        ("i8, 16 bytes", segments::<i8, [u64; 2]>),
        ("u32, u16", segments::<u32, u16>),
    ];
    check_each(&subjects, 300)
}

/// Past the merge by ranks, and with several tiles to look back over.
#[test]
fn every_pattern_of_16_bits_has_its_place_without_a_wider_copy() -> Outcome {
    let bits = Vec::from_iter((0..=u16::MAX).step_by(7).map(|it| it.wrapping_mul(40_503)));
    let edges = [0, 0x8000, 0x7c00, 0xfc00, 0x7c01, 0xfc01, 0x7fff, 0xffff];
    let keys = Vec::from_iter(bits.into_iter().chain(edges).map(F16::from_bits));
    let total = Ranking {
        descending: false,
        numpy: false,
    };
    // NumPy's order is the total one, with the negative NaNs moved to the end.
    let mut expected = gather(&keys, &order_of(&keys, total));
    let negative_nans = keys.iter().filter(|it| it.to_bits() > 0xfc00).count();
    expected.rotate_left(negative_nans);

    for tuning in [lowered(), Tuning::default()] {
        let is_widened = tuning.by_ranks_up_to_len[0] > 0;
        let rig = Rig::on(Machine::scheduled(1), tuning)?;
        let mut sorted = rig.place(&keys, 1)?;
        let options = SortOptions::new().float_order(FloatOrder::Numpy);
        rig.sort_with(sorted.slice_mut(), options)?;
        sorted.must_hold(&expected, "the keys")?;
        let profiles = rig.take_profiles();
        let ran = |name| profiles.iter().any(|it| it.kernel == name);
        assert!(profiles.is_empty() || ran("glue_tuned_resize") == is_widened);
    }
    Ok(())
}

#[test]
fn a_range_of_bits_counts_within_a_narrow_key() -> Outcome {
    let (rig, keys) = (Rig::new()?, [0x0f10i16, 0x0020, -0x0ff0, 0x7001]);
    for how in EVERY_SORT {
        let mut sorted = rig.upload(&keys)?;
        rig.sort_with(&mut sorted, options(how).bits(4..4))?;
        assert_eq!(sorted.to_vec()?, keys);
        rig.sort_with(&mut sorted, options(how).bits(4..8))?;
        assert_eq!(sorted.to_vec()?, [0x7001, 0x0f10, -0x0ff0, 0x0020]);
        let refusal = rig.sort_with(&mut sorted, options(how).bits(8..17));
        assert!(refusal.is_err_and(|error| error.to_string().contains("a key of 16 bits")));
    }
    Ok(())
}

#[test]
fn onesweep_counts_a_range_of_bits_in_each_group_of_rows() -> Outcome {
    fn sort<T: Data + SortKey + Into<u32>>(rig: &Rig, len: usize) -> Outcome {
        let mut keys = values::<T>(len);
        let (mut sorted, options) = (rig.place(&keys, 0)?, SortOptions::new().bits(1..7));
        rig.sort_with(sorted.slice_mut(), options.method(SortMethod::Onesweep))?;
        keys.sort_by_key(|&key| key.into() & 0x7e);
        sorted.must_hold(&keys, "the keys")
    }
    let rig = checks::on_one_multiprocessor(Tuning::default())?;
    checks::ends_of_groups(4).try_for_each(|end| {
        sort::<u8>(&rig, 512 + end)?;
        sort::<u16>(&rig, 512 + end)
    })
}

#[test]
fn many_narrow_keys_take_little_more_scratch_than_their_own_size() -> Outcome {
    let (rig, len) = (Rig::new()?, 1 << 24);
    let mut keys = rig.uninitialized::<Bf16>(len)?;
    for method in [SortMethod::Auto, SortMethod::Onesweep] {
        let options = SortOptions::new().method(method);
        let bytes = rig.scratch_needed(|| rig.sort_with(&mut keys, options))?;
        assert!(bytes as f64 <= 1.1 * 2.0 * len as f64, "{bytes}");
    }
    Ok(())
}
