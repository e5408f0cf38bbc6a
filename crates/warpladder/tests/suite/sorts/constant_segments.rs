//! A block leaves a segment of equal keys early, past most of its barriers. It must still not start
//! on its next segment while some of its warps are in the last.

use warpladder::{SegmentSortOptions, Segments, Tuning, Variant};
use warpladder_oracle::{self as oracle, Order, gather};

use super::paths::{self, Path};
use super::{Key, SMALLEST_TILE, values};
use crate::harness::{Machine, Outcome, Rig, settings};

/// More segments than one multiprocessor has blocks, so that each block meets both kinds.
const EACH_KIND: u32 = 12;

fn sort<K: Key + From<u32>, V: Key>(
    variant: Variant,
    has_values: bool,
    constant_len: u32,
    mixed_len: u32,
) -> Outcome {
    let machine = Machine {
        multiprocessors: 1,
        ..Machine::scheduled(settings().seed)
    };
    let tuning = Tuning {
        block_radix_shape: SMALLEST_TILE,
        ..Tuning::default()
    };
    let rig = Rig::on(machine, tuning)?;
    let constant_end = EACH_KIND * constant_len;
    let constant = (0..EACH_KIND).map(|i| i * constant_len);
    let mixed = (0..=EACH_KIND).map(|i| constant_end + i * mixed_len);
    let offsets = Vec::from_iter(constant.chain(mixed));
    let mut keys = vec![K::from(7); constant_end as usize];
    keys.extend(values::<K>((EACH_KIND * mixed_len) as usize));

    let values = values::<V>(keys.len());
    let segments = oracle::Segments::csr(&offsets, keys.len())?;
    let positions = oracle::argsort_segments(&keys, &segments, Order::new());

    let mut placed = (rig.place(&keys, 0)?, rig.place(&values, 0)?);
    let (segments, options) = (
        Segments::host_csr(&offsets),
        SegmentSortOptions::new().variant(variant),
    );
    if !has_values {
        rig.sort_segments(placed.0.slice_mut(), segments, options)?;
    } else {
        rig.sort_segment_pairs(
            placed.0.slice_mut(),
            placed.1.slice_mut(),
            segments,
            options,
        )?;
        placed
            .1
            .must_hold(&gather(&values, &positions), "the values")?;
    }
    let path = if variant == Variant::Tuned {
        Path::BinsInBlock
    } else {
        Path::RadixThroughGlobal
    };
    paths::assert_among(&paths::taken(&rig.take_profiles()), path);
    placed.0.must_hold(&gather(&keys, &positions), "the keys")
}

#[test]
fn the_radix_sorter_goes_on_from_one_longer_than_its_tile() -> Outcome {
    let len = SMALLEST_TILE.items() + 1;
    sort::<u32, u32>(Variant::Shared, true, len, 5)?;
    sort::<u32, u64>(Variant::Shared, true, len, 5)?;
    sort::<u64, u32>(Variant::Shared, true, len, 5)?;
    sort::<u64, u64>(Variant::Shared, true, len, 5)
}

#[test]
fn the_bin_sorter_goes_on_from_one() -> Outcome {
    let len = 1100;
    sort::<u32, u32>(Variant::Tuned, false, len / 2, len / 2)?;
    sort::<u32, u32>(Variant::Tuned, false, 2 * len, 2 * len)?;
    sort::<u64, u32>(Variant::Tuned, false, len, len)?;
    sort::<u32, u32>(Variant::Tuned, true, len, len)?;
    sort::<u32, u64>(Variant::Tuned, true, len, len)?;
    sort::<u64, u32>(Variant::Tuned, true, len, len)?;
    sort::<u64, u64>(Variant::Tuned, true, len, len)
}
