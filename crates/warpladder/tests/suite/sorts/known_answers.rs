//! Inputs that have broken other libraries' sorts, with answers that need no oracle.

use anyhow::Context;
use warpladder::{SegmentSortOptions, Segments, SortOptions, Variant};
use warpladder_oracle::gather;

use super::{EVERY_SORT, Key, options};
use crate::harness::{Outcome, Rig};

/// Checks the keys alone, the keys with values, and the argsort, on every variant.
fn check_sort<T: Key>(
    keys: &[T],
    adjust: fn(SortOptions) -> SortOptions,
    order: &[usize],
) -> Outcome {
    let (rig, values) = (Rig::new()?, Vec::from_iter((10u32..).take(keys.len())));
    let check = |options: SortOptions| {
        let (mut alone, mut positions) = (rig.place(keys, 0)?, rig.blank(keys.len(), 0)?);
        let mut pairs = (rig.place(keys, 0)?, rig.place(&values, 0)?);
        rig.argsort(alone.slice(), positions.slice_mut(), options.clone())?;
        rig.sort_with(alone.slice_mut(), options.clone())?;
        rig.sort_pairs(pairs.0.slice_mut(), pairs.1.slice_mut(), options)?;

        positions.must_hold(
            &Vec::from_iter(order.iter().map(|&it| it as u64)),
            "the positions",
        )?;
        alone.must_hold(&gather(keys, order), "the keys alone")?;
        pairs
            .0
            .must_hold(&gather(keys, order), "the keys of the pairs")?;
        pairs.1.must_hold(&gather(&values, order), "the values")
    };
    EVERY_SORT
        .into_iter()
        .try_for_each(|how| check(adjust(options(how))).with_context(|| format!("{how:?}")))
}

/// Checks keys with and without values, on every variant.
fn check_segments<T: Key>(
    keys: &[T],
    offsets: &[u32],
    descending: bool,
    order: &[usize],
) -> Outcome {
    let (rig, values) = (Rig::new()?, Vec::from_iter((10u32..).take(keys.len())));
    let offsets = rig.place(offsets, 0)?;
    let check = |options: SegmentSortOptions| {
        let options = if descending {
            options.descending()
        } else {
            options
        };
        let (mut alone, mut pairs) = (
            rig.place(keys, 0)?,
            (rig.place(keys, 0)?, rig.place(&values, 0)?),
        );
        rig.sort_segments(alone.slice_mut(), Segments::csr(offsets.slice()), options)?;
        rig.sort_segment_pairs(
            pairs.0.slice_mut(),
            pairs.1.slice_mut(),
            Segments::csr(offsets.slice()),
            options,
        )?;

        alone.must_hold(&gather(keys, order), "the keys alone")?;
        pairs.1.must_hold(&gather(&values, order), "the values")
    };
    Variant::ALL
        .into_iter()
        .try_for_each(|variant| check(SegmentSortOptions::new().variant(variant)).context(variant))
}

/// Checks the keys as a whole buffer, and as one segment.
fn check_both<T: Key>(keys: &[T], descending: bool, order: &[usize]) -> Outcome {
    check_sort(
        keys,
        if descending {
            SortOptions::descending
        } else {
            std::convert::identity
        },
        order,
    )?;
    check_segments(keys, &[0, keys.len() as u32], descending, order)
}

#[test]
fn the_largest_key_is_not_taken_for_padding() -> Outcome {
    check_both(&[u32::MAX, 5, u32::MAX], false, &[1, 0, 2])?;
    check_both(&[0u32, 5, 0], true, &[1, 0, 2])?;
    check_both(
        &[u64::MAX, 1 << 32, u32::MAX.into(), u64::MAX],
        false,
        &[2, 1, 0, 3],
    )
}

#[test]
fn ties_keep_their_order_when_descending() -> Outcome {
    check_both(&[4u32, 7, 4, 7, 1], true, &[1, 3, 0, 2, 4])?;
    check_both(&[0, i32::MIN, 5], true, &[2, 0, 1])
}

#[test]
fn a_sort_by_some_bits_is_stable_in_the_others() -> Outcome {
    check_sort(
        &[6u32, 2, 5, 1],
        |options| options.bits(0..2),
        &[2, 3, 0, 1],
    )?;
    check_sort(
        &[6u32, 2, 5, 1],
        |options| options.bits(3..3),
        &[0, 1, 2, 3],
    )
}

#[test]
fn nan_sorts_by_its_sign_and_disturbs_nothing() -> Outcome {
    check_both(&[9.0, f32::NAN, 4.0, 6.0, 1.0], false, &[4, 2, 3, 0, 1])?;
    check_both(
        &[f64::NAN, f64::INFINITY, -f64::NAN, f64::NEG_INFINITY],
        false,
        &[2, 3, 1, 0],
    )
}

#[test]
fn negative_zero_sorts_first() -> Outcome {
    check_both(&[0.0f32, -0.0, -1.0, 0.0, -0.0], false, &[2, 1, 4, 0, 3])
}

#[test]
fn items_outside_the_segments_stay() -> Outcome {
    check_segments(
        &[50u32, 40, 33, 11, 22, 9, 8],
        &[2, 5],
        false,
        &[0, 1, 3, 4, 2, 5, 6],
    )
}

#[test]
fn empty_segments_are_fine() -> Outcome {
    check_segments(
        &[6u32, 2, 9, 1, 5],
        &[0, 0, 2, 2, 2, 5, 5],
        false,
        &[1, 0, 3, 4, 2],
    )
}

#[test]
fn no_items_need_no_launch_of_size_zero() -> Outcome {
    check_both::<u32>(&[], false, &[])?;
    check_segments::<u32>(&[], &[0], false, &[])?;
    check_segments(&[2u32, 1], &[], false, &[0, 1])
}
