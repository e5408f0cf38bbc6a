//! Inputs of many tiles, so that look-back uses both of its levels.

use warpladder::{Counted, KeyOptions, ReduceOptions, ScanOptions, Segments, Tuning, op};

use super::case::{must_start_with, untouched};
use crate::harness::{Machine, Outcome, Rig};

/// Of items of 8 bytes.
const TILE: usize = 4096;
const LEN: usize = 11 * TILE + 70;

/// Runs of one item, runs that fill whole groups, and heads on either side of a tile's end.
const OFFSETS: [usize; 11] = [
    0,
    1,
    2,
    33,
    700,
    TILE,
    2 * TILE - 1,
    7 * TILE + 300,
    7 * TILE + 301,
    9 * TILE + 1,
    LEN,
];

fn rigs() -> impl Iterator<Item = Outcome<Rig>> {
    [1, 2, 4].into_iter().map(|sweep_group| {
        let tuning = Tuning {
            sweep_group,
            few_segments_turns: sweep_group - 1,
            ..Tuning::default()
        };
        Rig::on(Machine::scheduled(sweep_group.into()), tuning)
    })
}

fn values() -> Vec<u64> {
    Vec::from_iter((0..LEN as u64).map(|index| index * index))
}

fn sums(values: &[u64], offsets: &[usize]) -> Vec<u64> {
    let sum = |ends: &[usize]| values[ends[0]..ends[1]].iter().sum();
    offsets.windows(2).map(sum).collect()
}

#[test]
fn runs_are_counted_measured_and_summed_across_groups() -> Outcome {
    let keys = Vec::from_iter((0..LEN).map(|at| OFFSETS.partition_point(|&it| it <= at) as u64));
    let (values, options) = (values(), KeyOptions::new());
    for rig in rigs() {
        let rig = rig?;
        let (keys, len) = (rig.upload(&keys)?, rig.upload(&[LEN as u32])?);
        let (mut unique, mut count) = (rig.blank(LEN, 0)?, rig.blank::<u32>(1, 0)?);
        let (mut lengths, mut totals) = (rig.blank(LEN, 1)?, rig.blank(LEN, 0)?);

        rig.run_lengths(
            Counted::new(&keys, &len),
            unique.slice_mut(),
            lengths.slice_mut(),
            count.slice_mut(),
            options,
        )?;
        let expected = OFFSETS.windows(2).map(|ends| (ends[1] - ends[0]) as u32);
        must_start_with(&lengths, expected, "the lengths")?;

        rig.reduce_by_key(
            op::Sum,
            &keys,
            &rig.upload(&values)?,
            unique.slice_mut(),
            totals.slice_mut(),
            count.slice_mut(),
            options,
        )?;
        must_start_with(&unique, 1..OFFSETS.len() as u64, "the keys")?;
        must_start_with(&totals, sums(&values, &OFFSETS), "the sums")?;
    }
    Ok(())
}

/// Offsets of 32 bits have a path of their own.
#[test]
fn csr_segments_with_margins_and_empty_ones_fold_across_groups() -> Outcome {
    let with_empty = [
        &OFFSETS[3..6],
        &[TILE; 600],
        &OFFSETS[6..10],
        &[9 * TILE + 1],
    ]
    .concat();
    let values = values();
    for (rig, offsets) in rigs().zip([&OFFSETS[..], &with_empty, &OFFSETS[5..10]]) {
        let rig = rig?;
        let csr = rig.upload(&Vec::from_iter(offsets.iter().map(|&it| it as i32)))?;
        let (input, segments) = (rig.upload(&values)?, Segments::csr(&csr));
        let (mut totals, mut scanned) = (rig.blank(offsets.len() - 1, 0)?, rig.blank(LEN, 0)?);
        rig.reduce_segments(
            op::Sum,
            &input,
            segments,
            totals.slice_mut(),
            ReduceOptions::new(),
        )?;
        totals.must_hold(&sums(&values, offsets), "the sums")?;

        rig.scan_segments(
            op::Sum,
            &input,
            segments,
            scanned.slice_mut(),
            ScanOptions::new(),
        )?;
        let mut expected = vec![untouched(); LEN];
        for ends in offsets.windows(2) {
            let mut sum = 0;
            for at in ends[0]..ends[1] {
                sum += values[at];
                expected[at] = sum;
            }
        }
        scanned.must_hold(&expected, "the running sums")?;
    }
    Ok(())
}

#[test]
fn argmax_finds_the_first_tie_in_any_tile_or_end() -> Outcome {
    let rig = Rig::on(Machine::scheduled(1), Tuning::default())?;
    for ties in [[1, 9000], [8194, 8195], [16_000, 16_400], [24_600, 24_601]] {
        let mut items = vec![-1.0f32; 24_610];
        ties.iter().for_each(|&at| items[at] = 2.5);
        let (items, mut greatest) = (rig.place(&items, 1)?, rig.blank(1, 0)?);
        let mut position = rig.blank::<u32>(1, 0)?;
        rig.argmax(
            items.slice(),
            greatest.slice_mut(),
            position.slice_mut(),
            KeyOptions::new(),
        )?;
        greatest.must_hold(&[2.5], "the item")?;
        position.must_hold(&[ties[0] as u32], "its position")?;
    }
    Ok(())
}

/// What a stream holds, a borrowed one has to allocate and clear for each call.
#[test]
fn one_tile_needs_no_scratch_and_no_control_words() -> Outcome {
    let stream = crate::harness::device().new_stream()?;
    let items = stream.upload(&[5u32; 8192])?;
    let (mut unique, mut count) = (stream.zeros(8192)?, stream.zeros::<u32>(1)?);
    stream.unique(&items, &mut unique, &mut count, KeyOptions::new())?;
    assert_eq!(count.to_vec()?, [1]);
    stream.argmax(
        &items,
        unique.slice_mut(..1)?,
        &mut count,
        KeyOptions::new(),
    )?;
    assert_eq!((count.to_vec()?, stream.scratch_bytes()), (vec![0], 0));
    Ok(())
}

/// With a count, one multiprocessor gets eight blocks, so the first lists the heads of a second tile.
#[test]
fn a_block_measures_the_runs_of_one_tile_after_another() -> Outcome {
    const LEN: usize = 8 * 8192 + 100;
    let mut machine = Machine::scheduled(1);
    machine.multiprocessors = 1;
    let rig = Rig::on(machine, Tuning::default())?;
    let keys = Vec::from_iter((0..LEN).map(|at| (at / 20) as u8));
    let (keys, len) = (rig.upload(&keys)?, rig.upload(&[LEN as u32])?);
    let (mut unique, mut lengths) = (rig.zeros(LEN)?, rig.blank(LEN, 0)?);
    let (keys, mut count) = (Counted::new(&keys, &len), rig.zeros::<u32>(1)?);
    rig.run_lengths(
        keys,
        &mut unique,
        lengths.slice_mut(),
        &mut count,
        KeyOptions::new(),
    )?;
    let expected = std::iter::repeat_n(20, LEN / 20).chain([LEN as u32 % 20]);
    must_start_with(&lengths, expected, "the lengths")
}
