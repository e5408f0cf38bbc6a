//! Sorts of keys that a test has made by hand, held to the oracle. Values go with them if asked.

use warpladder::{SegmentSortOptions, Segments, SortOptions, Tuning, Variant};
use warpladder_oracle::{self as oracle, Order, gather};

use super::paths::{self, Path};
use super::{Key, values};
use crate::harness::{Machine, Outcome, Rig, settings};

/// With one multiprocessor, blocks are too few for all the work and so go on from one piece to the
/// next. And onesweep, which shrinks its tiles until every multiprocessor has one, keeps them whole.
pub(super) fn on_one_multiprocessor(tuning: Tuning) -> Outcome<Rig> {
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
    let positions = oracle::argsort(keys, Order::new());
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
    let positions = oracle::argsort_segments(
        keys,
        &oracle::Segments::csr(offsets, keys.len())?,
        Order::new(),
    );
    let (segments, options) = (
        Segments::host_csr(offsets),
        SegmentSortOptions::new().variant(variant),
    );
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
