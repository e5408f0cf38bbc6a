//! A block leaves a segment of equal keys early, past most of its barriers. It must still not start
//! on its next segment while some of its warps are in the last.

use warpladder::{SegmentSortOptions, Segments, Tuning, Variant};
use warpladder_oracle::{self as oracle, Order};

use super::paths::{self, Path};
use super::{SMALLEST_TILE, values};
use crate::harness::{Machine, Outcome, Rig, settings};

/// More segments than one multiprocessor has blocks, so that each block meets both kinds.
const EACH_KIND: u32 = 20;

fn sort(variant: Variant, constant_len: u32, mixed_len: u32, path: Path) -> Outcome {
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
    let mut keys = vec![7; constant_end as usize];
    keys.extend(values::<u32>((EACH_KIND * mixed_len) as usize));

    let mut placed = rig.place(&keys, 0)?;
    let options = SegmentSortOptions::new().variant(variant);
    rig.sort_segments(placed.slice_mut(), Segments::host_csr(&offsets), options)?;
    let is_taken = paths::taken(&rig.take_profiles()).contains(&path);
    assert!(is_taken || settings().gpu.is_some(), "{path} was not taken");
    let segments = oracle::Segments::csr(&offsets, keys.len())?;
    oracle::sort_segments(&mut keys, &segments, Order::new());
    placed.must_hold(&keys, "the keys")
}

#[test]
fn the_radix_sorter_goes_on_from_one_longer_than_its_tile() -> Outcome {
    sort(
        Variant::Shared,
        SMALLEST_TILE.items() + 1,
        5,
        Path::RadixThroughGlobal,
    )
}

#[test]
fn the_key_sorter_goes_on_from_one() -> Outcome {
    sort(Variant::Tuned, 600, 600, Path::KeysInBlock)
}
