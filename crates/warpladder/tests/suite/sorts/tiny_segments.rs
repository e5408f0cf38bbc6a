//! Segments that a thread sorts. A warp pads their rows in shared memory where they are regular.

use std::iter::repeat_n;

use warpladder::{SegmentSortOptions, Segments, Tuning, Variant};

use super::{Key, checks, values};
use crate::harness::{Outcome, only_on_the_simulator};
use crate::ladder::Rung;

#[test]
fn rows_of_a_power_of_two_meet_no_bank_conflicts() -> Outcome {
    only_on_the_simulator!();
    for len in [2, 4, 8, 16] {
        let offsets = checks::offsets_of(repeat_n(len, 64));
        let rung = Rung::of(&values::<u32>(64 * len as usize), |rig, keys| {
            rig.sort_segments(
                keys,
                Segments::host_csr(&offsets),
                SegmentSortOptions::new(),
            )
        })?;
        let by_threads = rung
            .launches()
            .iter()
            .find(|it| it.kernel.contains("thread"));
        assert_eq!(
            by_threads.map(|it| it.totals.bank_conflicts),
            Some(0),
            "{len}"
        );
    }
    Ok(())
}

#[test]
fn every_width_is_sorted_with_and_without_padding() -> Outcome {
    fn sort<K: Key, V: Key>(has_values: bool) -> Outcome {
        let rig = checks::on_one_multiprocessor(Tuning::default())?;
        let offsets = checks::offsets_of(repeat_n(16, 32).chain([14]).chain(repeat_n(16, 31)));
        let keys = values::<K>(offsets[64] as usize);
        checks::segments::<K, V>(&rig, &keys, has_values, &offsets, Variant::Tuned).map(drop)
    }
    sort::<u32, u32>(false)?;
    sort::<u64, u32>(false)?;
    sort::<u32, u32>(true)?;
    sort::<u32, u64>(true)?;
    sort::<u64, u32>(true)?;
    sort::<u64, u64>(true)
}

/// Only a count on the device gives a warp more than one turn.
#[test]
fn a_warp_goes_from_padded_rows_to_plain_ones_and_back() -> Outcome {
    const RESIDENT_THREADS: usize = 2048;
    let rig = checks::on_one_multiprocessor(Tuning::default())?;
    let offsets = checks::offsets_of(
        [2, 3, 2]
            .into_iter()
            .flat_map(|len| repeat_n(len, RESIDENT_THREADS)),
    );
    let count = offsets.len() - 1;
    let keys = values::<u32>(offsets[count] as usize);

    let (on_device, count) = (rig.upload(&offsets)?, rig.upload(&[count as u32])?);
    let segments = Segments::csr(&on_device).counted(&count);
    checks::segments_as::<_, u32>(&rig, &keys, true, (&offsets, segments), Variant::Tuned).map(drop)
}
