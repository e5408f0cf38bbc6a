//! Rows, whose length the host knows, so that it enqueues nothing for longer segments.

use std::iter::repeat_n;

use warpladder::{SegmentSortOptions, Segments, Tuning, Variant};

use super::{checks, lowered, values};
use crate::harness::{Outcome, Rig};

#[test]
fn rows_are_sorted_at_and_just_past_each_power_of_two() -> Outcome {
    const ROWS: usize = 2;
    let tuning = Tuning {
        most_parts: 4,
        one_level_up_to_len: 2048,
        block_sort_up_to_len: 1024,
        ..lowered()
    };
    let rig = checks::on_one_multiprocessor(tuning)?;
    for len in (0..=14).flat_map(|log2| [1 << log2, (1 << log2) + 1]) {
        let (keys, rows) = (values::<u32>(ROWS * len), Segments::rows(ROWS, len));
        let offsets = checks::offsets_of(repeat_n(len as u32, ROWS));
        for has_values in [false, true] {
            checks::segments_as::<_, u32>(
                &rig,
                &keys,
                has_values,
                (&offsets, rows),
                Variant::Tuned,
            )?;
        }
    }
    Ok(())
}

#[test]
fn rows_that_a_block_sorts_need_no_spare() -> Outcome {
    const LEN: usize = 1 << 22;
    let rig = Rig::new()?;
    let mut keys = rig.uninitialized::<f32>(LEN)?;
    for len in [16, 64, 1024, 8192] {
        let (count, options) = (LEN / len, SegmentSortOptions::new());
        let needed = rig
            .scratch_needed(|| rig.sort_segments(&mut keys, Segments::rows(count, len), options))?;
        // An offset and a place in the list for each row, and the bins' counters.
        assert!(needed <= 16 * count as u64 + 4096, "{needed} for {len}");
    }
    Ok(())
}
