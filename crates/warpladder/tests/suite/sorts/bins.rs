//! The binning by itself.

use anyhow::ensure;
use warpladder::{SEGMENT_BINS, Segments, Tuning};
use warpladder_oracle::strategy::layouts;

use crate::harness::{Draw, Machine, Outcome, Rig, property, scratch_fills};

/// No items are read, so the segments can be far longer than any buffer.
const ITEMS: usize = usize::MAX >> 8;

#[test]
fn each_segment_is_listed_once_in_the_bin_of_its_length() -> Outcome {
    let cases = |draw: Draw| {
        (
            draw.lengths(2048, 0, &[]),
            layouts(1 << 30, usize::MAX),
            0..8u32,
            scratch_fills(),
            Machine::any(),
        )
    };
    let check = |&(count, mut layout, stretch, scratch_fill, machine): &(
        usize,
        warpladder_oracle::strategy::Layout,
        u32,
        _,
        _,
    ),
                 _: &_| {
        layout.most_segments = count;
        let ranges = layout.ranges(ITEMS >> 8);
        let (begins, ends): (Vec<u64>, Vec<u64>) = ranges
            .iter()
            .map(|it| ((it.start as u64) << stretch, (it.end as u64) << stretch))
            .unzip();

        let rig = Rig::on(
            machine,
            Tuning {
                scratch_fill,
                ..Tuning::default()
            },
        )?;
        let (mut list, mut starts) = (rig.blank(ranges.len(), 1)?, rig.blank(SEGMENT_BINS + 1, 1)?);
        rig.bin_segments(
            Segments::host_ranges(&begins, &ends),
            ITEMS,
            list.slice_mut(),
            starts.slice_mut(),
        )?;
        let (list, starts) = (list.read()?, starts.read()?);

        let mut expected = vec![Vec::new(); SEGMENT_BINS];
        for (segment, (begin, end)) in (0..).zip(begins.iter().zip(&ends)) {
            expected[(end - begin).leading_zeros() as usize].push(segment);
        }
        ensure!(
            starts[0] == 0 && starts.is_sorted() && starts[SEGMENT_BINS] == list.len() as u64,
            "the starts are {starts:?}"
        );
        for (bin, expected) in expected.iter().enumerate() {
            let mut found = list[starts[bin] as usize..starts[bin + 1] as usize].to_vec();
            found.sort_unstable();
            ensure!(found == *expected, "bin {bin} holds the wrong segments");
        }
        Ok(())
    };
    property(cases, check).map(drop)
}
