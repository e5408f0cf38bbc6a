//! More than 2^32 items, made and checked on the device. Each test also has a twin of a few tiles,
//! which runs anywhere.

use std::sync::{Mutex, PoisonError};

use anyhow::ensure;
use warpladder::{
    Buffer, ReduceOptions, ScanOptions, SegmentSortOptions, Segments, Slice, Stream, Variant, op,
};
use warpladder_device::Kernel;
use warpladder_fixtures::huge::{CheckSums, Generate, Sequence, Survey};

use crate::folds::EVERY_SCAN;
use crate::folds::operations::Data;
use crate::harness::{FIXTURES, Outcome, Sizes, device, settings, skip};
use crate::sorts::scratch::most_scratch_for;

const HUGE: u64 = (1 << 32) + 3;
const SMALL: usize = 9003;

/// Runs `test` on [`HUGE`] items if the card has room for `bytes_per_item` of them.
fn if_it_fits(bytes_per_item: u64, test: fn(&Stream, usize) -> Outcome) -> Outcome {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    // The other tests go on allocating.
    const HEADROOM: u64 = 6 << 30;

    if settings().gpu.is_none() || settings().sizes == Sizes::Small {
        return skip("it needs a GPU and large sizes");
    }
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let (needed, free) = (HUGE * bytes_per_item + HEADROOM, device().free_memory()?);
    if needed > free {
        return skip(&format!(
            "it needs {} GiB, and the card has {} free",
            needed >> 30,
            free >> 30
        ));
    }
    test(&device().new_stream()?, HUGE.try_into()?)
}

fn launch<K: Kernel>(stream: &Stream, name: &'static str, kernel: K) -> Outcome {
    // SAFETY: each caller names its kernel's entry. These kernels keep within their arguments on
    // any grid, and no two threads write one item but atomically.
    Ok(unsafe { stream.launch(&FIXTURES, name, 8 * stream.info().multiprocessors, kernel) }?)
}

fn generate(stream: &Stream, items: &mut Buffer<u32>, sequence: Sequence) -> Outcome {
    launch(
        stream,
        "generate",
        Generate {
            output: items.slice_mut(..)?.as_global_mut(),
            sequence,
        },
    )
}

fn count_wrong_sums<T: Data + Into<u64>>(
    stream: &Stream,
    sums: &Buffer<T>,
    sequence: Sequence,
) -> Outcome<u64> {
    let name = if size_of::<T>() == 4 {
        "check_sums_u32"
    } else {
        "check_sums_u64"
    };
    let mut wrong = stream.zeros(1)?;
    let kernel = CheckSums {
        sums: sums.slice(..)?.as_global(),
        wrong: wrong.slice_mut(..)?.as_global_mut(),
        sequence,
    };
    launch(stream, name, kernel)?;
    Ok(wrong.to_vec()?[0])
}

fn last<T: Data>(buffer: &Buffer<T>) -> Outcome<T> {
    Ok(buffer.slice(buffer.len() - 1..)?.to_vec()?[0])
}

fn every_variant_in_32_bits(stream: &Stream, len: usize) -> Outcome {
    let mut items = stream.zeros(len)?;
    for (variant, form) in EVERY_SCAN {
        generate(stream, &mut items, Sequence::RANDOM)?;
        let sum = stream.reduce_with(op::Sum, &items, ReduceOptions::new().variant(variant))?;
        ensure!(
            count_wrong_sums(stream, &items, Sequence::RANDOM)? > len as u64 / 2,
            "the check is blind"
        );

        stream.scan_in_place(
            op::Sum,
            &mut items,
            ScanOptions::new().variant(variant).form(form),
        )?;
        assert_eq!(
            count_wrong_sums(stream, &items, Sequence::RANDOM)?,
            0,
            "{variant} scan, {form:?}"
        );
        assert_eq!(sum, Some(last(&items)?), "{variant} reduce");
    }
    Ok(())
}

/// The naive variants are left out: their scratch is as large again as the sums.
fn ones_widened(stream: &Stream, len: usize) -> Outcome {
    let (mut ones, mut sums) = (stream.zeros(len)?, stream.zeros::<u64>(len)?);
    generate(stream, &mut ones, Sequence::ONES)?;
    for variant in [Variant::Shared, Variant::Tuned] {
        stream.fill_bytes(&mut sums, 0)?;
        stream.scan(
            op::WideSum,
            &ones,
            &mut sums,
            ScanOptions::new().variant(variant),
        )?;
        assert_eq!(
            (
                count_wrong_sums(stream, &sums, Sequence::ONES)?,
                last(&sums)?
            ),
            (0, len as u64),
            "{variant}"
        );
        let sum = stream.reduce_with(op::WideSum, &ones, ReduceOptions::new().variant(variant))?;
        assert_eq!(sum, Some(len as u64), "{variant}");
    }
    Ok(())
}

/// The number of keys that are less than the one before, and a checksum that ignores their order.
fn survey(stream: &Stream, keys: Slice<'_, u32>) -> Outcome<(u64, u64)> {
    let mut findings = stream.zeros(2)?;
    launch(
        stream,
        "survey",
        Survey {
            keys: keys.as_global(),
            findings: findings.slice_mut(..)?.as_global_mut(),
        },
    )?;
    let findings = findings.to_vec()?;
    Ok((findings[0], findings[1]))
}

fn both_sorts(stream: &Stream, len: usize) -> Outcome {
    let mut keys = stream.zeros(len)?;
    // The last segment but one holds position 2^32.
    let offsets = [0, 700, len - 2000, len - 700, len - 20, len - 2, len];
    for offsets in [&[0, len][..], &offsets] {
        generate(stream, &mut keys, Sequence::RANDOM)?;
        let survey_each = |keys: &Buffer<u32>| -> Outcome<Vec<_>> {
            offsets
                .windows(2)
                .map(|ends| survey(stream, keys.slice(ends[0]..ends[1])?))
                .collect()
        };
        let before = survey_each(&keys)?;
        ensure!(before[0].0 > 0, "the check is blind");

        if let [_, _] = offsets {
            stream.sort(&mut keys)?;
        } else {
            let offsets = Vec::from_iter(offsets.iter().map(|&offset| offset as u64));
            stream.sort_segments(
                &mut keys,
                Segments::host_csr(&offsets),
                SegmentSortOptions::new(),
            )?;
        }
        assert_eq!(
            survey_each(&keys)?,
            Vec::from_iter(before.iter().map(|&(_, checksum)| (0, checksum)))
        );
        let scratch = stream.scratch_bytes();
        let allowed = most_scratch_for(4 * len) + 16_000_000;
        ensure!(
            scratch <= allowed,
            "{scratch} bytes of scratch, where {allowed} are allowed"
        );
    }
    Ok(())
}

#[test]
fn both_sorts_pass_four_billion_keys() -> Outcome {
    if_it_fits(9, both_sorts)
}

#[test]
fn every_reduce_and_scan_passes_four_billion_items() -> Outcome {
    if_it_fits(9, every_variant_in_32_bits)
}

#[test]
fn four_billion_ones_widen_to_their_count() -> Outcome {
    if_it_fits(13, ones_widened)
}

#[test]
fn the_same_steps_work_on_a_few_tiles() -> Outcome {
    let stream = device().new_stream()?;
    every_variant_in_32_bits(&stream, SMALL)?;
    ones_widened(&stream, SMALL)?;
    both_sorts(&stream, SMALL)
}
