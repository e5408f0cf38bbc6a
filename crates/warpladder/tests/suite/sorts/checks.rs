//! Sorts of keys that a test has made by hand, held to the oracle. Values go with them if asked.

use std::ops::Range;

use warpladder::{Offset, SegmentSortOptions, Segments, SortOptions, Tuning, Variant};
use warpladder_oracle::{self as oracle, Order, gather};

use super::paths::{self, Path, assert_taken};
use super::{Key, values};
use crate::harness::{Machine, Outcome, Rig, settings};

/// With one multiprocessor, blocks are too few for all the work and so go on from one piece to the
/// next. And onesweep, which shrinks its tiles until every multiprocessor has one, keeps them whole.
pub fn on_one_multiprocessor(tuning: Tuning) -> Outcome<Rig> {
    let machine = Machine {
        multiprocessors: 1,
        ..Machine::scheduled(settings().seed)
    };
    Rig::on(machine, tuning)
}

/// Sorts all the keys, and says by which paths. Keys and values start at `offsets` in their buffers.
pub(super) fn whole<K: Key, V: Key>(
    rig: &Rig,
    keys: &[K],
    has_values: bool,
    offsets: [usize; 2],
    options: SortOptions,
) -> Outcome<Vec<Path>> {
    whole_in_order::<K, V>(rig, keys, has_values, offsets, (options, Order::new()))
}

/// [`whole`], by a range of `bits`.
pub(super) fn by_bits<K: Key, V: Key>(
    rig: &Rig,
    keys: &[K],
    has_values: bool,
    bits: Range<u32>,
    options: SortOptions,
) -> Outcome<Vec<Path>> {
    let order = (options.bits(bits.clone()), Order::new().bits(bits));
    whole_in_order::<K, V>(rig, keys, has_values, [0, 0], order)
}

/// [`whole`], with options that give the oracle's `order`.
pub(super) fn whole_in_order<K: Key, V: Key>(
    rig: &Rig,
    keys: &[K],
    has_values: bool,
    offsets: [usize; 2],
    (options, order): (SortOptions, Order),
) -> Outcome<Vec<Path>> {
    let positions = oracle::argsort(keys, order);
    let mut placed = rig.place(keys, offsets[0])?;
    if has_values {
        let values = values::<V>(keys.len());
        let mut carried = rig.place(&values, offsets[1])?;
        rig.sort_pairs(placed.slice_mut(), carried.slice_mut(), options)?;
        carried.must_hold(&gather(&values, &positions), "the values")?;
    } else {
        rig.sort_with(placed.slice_mut(), options)?;
    }
    placed.must_hold(&gather(keys, &positions), "the keys")?;
    Ok(paths::taken(&rig.take_profiles()))
}

/// Sorts the segments between CSR `offsets`, and says by which paths.
pub(super) fn segments<K: Key, V: Key>(
    rig: &Rig,
    keys: &[K],
    has_values: bool,
    offsets: &[u32],
    variant: Variant,
) -> Outcome<Vec<Path>> {
    let described = (offsets, Segments::host_csr(offsets));
    segments_as::<K, V>(rig, keys, has_values, described, variant)
}

/// [`segments`], where the sort is given another description of the same `offsets`.
pub(super) fn segments_as<K: Key, V: Key>(
    rig: &Rig,
    keys: &[K],
    has_values: bool,
    (offsets, segments): (&[u32], Segments<'_, impl Offset>),
    variant: Variant,
) -> Outcome<Vec<Path>> {
    let positions = oracle::argsort_segments(
        keys,
        &oracle::Segments::csr(offsets, keys.len())?,
        Order::new(),
    );
    let options = SegmentSortOptions::new().variant(variant);
    let mut placed = rig.place(keys, 0)?;
    if has_values {
        let values = values::<V>(keys.len());
        let mut carried = rig.place(&values, 0)?;
        rig.sort_segment_pairs(placed.slice_mut(), carried.slice_mut(), segments, options)?;
        carried.must_hold(&gather(&values, &positions), "the values")?;
    } else {
        rig.sort_segments(placed.slice_mut(), segments, options)?;
    }
    placed.must_hold(&gather(keys, &positions), "the keys")?;
    Ok(paths::taken(&rig.take_profiles()))
}

pub(super) fn sort_keys<K: Key>(keys: &[K], tuning: Tuning) -> Outcome<Vec<Path>> {
    let rig = on_one_multiprocessor(tuning)?;
    whole::<K, u32>(&rig, keys, false, [1, 3], SortOptions::new())
}

pub(super) fn sort_pairs<K: Key, V: Key>(keys: &[K], tuning: Tuning) -> Outcome<Vec<Path>> {
    let rig = on_one_multiprocessor(tuning)?;
    whole::<K, V>(&rig, keys, true, [1, 3], SortOptions::new())
}

/// Checks that each of the six widths of pair takes the `expected` paths. A 64-bit key gets the 32
/// bits above others that follow from them.
#[track_caller]
pub(super) fn on_every_width(keys: &[u32], tuning: &Tuning, expected: &[Path]) -> Outcome {
    let wide = Vec::from_iter(keys.iter().map(|&key| u64::from(key) * 0x1_0000_0001));
    assert_taken(&sort_keys(keys, tuning.clone())?, expected);
    assert_taken(&sort_keys(&wide, tuning.clone())?, expected);
    assert_taken(&sort_pairs::<_, u32>(keys, tuning.clone())?, expected);
    assert_taken(&sort_pairs::<_, u64>(keys, tuning.clone())?, expected);
    assert_taken(&sort_pairs::<_, u32>(&wide, tuning.clone())?, expected);
    assert_taken(&sort_pairs::<_, u64>(&wide, tuning.clone())?, expected);
    Ok(())
}

/// Rows are unrolled, and a warp's last group of four takes a path of its own unless it is full. After
/// whole warps, these many keys end in the last row of each of the first `groups`.
pub fn ends_of_groups(groups: usize) -> impl Iterator<Item = usize> + Clone {
    (1..=groups).map(|group| 128 * group - 7)
}

/// The CSR offsets of segments of these lengths.
pub(super) fn offsets_of(lens: impl Iterator<Item = u32>) -> Vec<u32> {
    let ends = lens.scan(0, |end, len| {
        *end += len;
        Some(*end)
    });
    Vec::from_iter([0].into_iter().chain(ends))
}

/// Random keys, each changed by its index.
pub(super) fn shaped(len: usize, shape: impl Fn(usize, u32) -> u32) -> Vec<u32> {
    let random = values::<u32>(len).into_iter().enumerate();
    random.map(|(index, key)| shape(index, key)).collect()
}
