//! The scratch that a long sort asks for.

use warpladder::{SegmentSortOptions, Segments, SortOptions, Tuning, Variant};
use warpladder_oracle::strategy::{Pattern, Recipe};

use super::paths::{self, Path};
use super::{Key, checks, lowered};
use crate::harness::{Machine, Outcome, Rig, settings};

/// A tenth more than the keys and values themselves.
pub fn most_scratch_for(bytes: usize) -> u64 {
    bytes as u64 * 11 / 10
}

#[test]
fn scratch_is_at_most_a_tenth_larger_than_the_data() -> Outcome {
    const LEN: usize = 1 << 24;

    fn check<K: Key>(count: usize) -> Outcome {
        let rig = Rig::new()?;
        let (mut keys, mut values) = (rig.uninitialized::<K>(LEN)?, rig.uninitialized::<u32>(LEN)?);
        let offsets = rig.uninitialized::<u32>(count + 1)?;
        let (segments, options) = (Segments::csr(&offsets), SegmentSortOptions::new());
        let lone = rig.scratch_needed(|| {
            rig.sort(&mut keys)?;
            rig.sort_segments(&mut keys, segments, options)
        })?;
        let pairs = rig.scratch_needed(|| {
            rig.sort_pairs(&mut keys, &mut values, SortOptions::new())?;
            rig.sort_segment_pairs(&mut keys, &mut values, segments, options)
        })?;
        for (needed, item_bytes) in [(lone, size_of::<K>()), (pairs, size_of::<K>() + 4)] {
            let bytes = LEN * item_bytes;
            let allowed = bytes as u64..=most_scratch_for(bytes);
            let case = format!("{bytes} bytes in {count} segments");
            assert!(allowed.contains(&needed), "{needed} for {case}");
        }
        Ok(())
    }
    for count in [2, 4096, LEN / 16] {
        check::<u32>(count)?;
        check::<u64>(count)?;
    }
    Ok(())
}

#[test]
fn the_longest_segments_stay_listed_while_others_use_the_spare() -> Outcome {
    let tuning = Tuning {
        most_parts: 4,
        ..lowered()
    };
    let rig = Rig::on(Machine::scheduled(settings().seed), tuning)?;
    let keys = Recipe::new(40_000, Pattern::Bits, 0).items::<u32>();
    // Sample sort writes the start of the spare before onesweep looks for the second segment.
    let offsets = [0, 2500, 39_000, 39_100, 40_000];

    let taken = checks::segments::<_, u32>(&rig, &keys, false, &offsets, Variant::Tuned)?;
    paths::assert_among(&taken, Path::Partition);
    paths::assert_among(&taken, Path::Onesweep);
    Ok(())
}
