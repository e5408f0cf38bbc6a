//! Rows, whose length the host knows, so that it enqueues nothing for longer segments.

use std::iter::repeat_n;

use warpladder::{SegmentSortOptions, Segments, Tuning};
use warpladder_oracle::{self as oracle, Order, gather};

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
    let (rig, options) = (
        checks::on_one_multiprocessor(tuning)?,
        SegmentSortOptions::new(),
    );
    for len in (0..=14).flat_map(|log2| [1 << log2, (1 << log2) + 1]) {
        let (keys, rows) = (values::<u32>(ROWS * len), Segments::rows(ROWS, len));
        let offsets = checks::offsets_of(repeat_n(len as u32, ROWS));
        let segments = oracle::Segments::csr(&offsets, keys.len())?;
        let positions = oracle::argsort_segments(&keys, &segments, Order::new());

        let mut lone = rig.place(&keys, 0)?;
        rig.sort_segments(lone.slice_mut(), rows, options)?;
        lone.must_hold(&gather(&keys, &positions), "the lone keys")?;

        let places = Vec::from_iter(0..keys.len() as u32);
        let (mut placed, mut carried) = (rig.place(&keys, 0)?, rig.place(&places, 0)?);
        rig.sort_segment_pairs(placed.slice_mut(), carried.slice_mut(), rows, options)?;
        placed.must_hold(&gather(&keys, &positions), "the keys")?;
        carried.must_hold(&gather(&places, &positions), "the values")?;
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
