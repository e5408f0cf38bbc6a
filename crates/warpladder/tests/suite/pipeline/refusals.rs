//! Bad arguments, bad data, and lengths around 2^32.

use warpladder::{
    Arithmetic, Counted, Integer, Keep, KeyOptions, ReduceOptions, ScanOptions, SearchOptions,
    Segments, TopKOptions, Variant, op,
};

use super::case::untouched;
use super::numbers::Tested;
use crate::harness::{Outcome, Rig, simulator};

#[track_caller]
fn refused<T>(result: warpladder::Result<T>, message: &str) {
    let found = result.err().map(|error| error.to_string());
    assert!(
        found.as_ref().is_some_and(|it| it.contains(message)),
        "{found:?} lacks {message:?}"
    );
}

fn check_bad_position<P: Tested + Integer, T: Tested>(bad: P) -> Outcome {
    let (rig, one) = (Rig::new()?, P::from_f64(1.0));
    let mut positions = vec![one; 9000];
    (positions[777], positions[8999]) = (bad, bad);
    let message = format!("item 777 holds the position {bad:?}, which does not lie within 3 items");
    let (at, table) = (
        rig.upload(&positions)?,
        rig.place(&[4.0, 5.0, 6.0].map(T::from_f64), 0)?,
    );

    let (mut gathered, mut expected) = (rig.blank(9000, 0)?, vec![T::from_f64(5.0); 9000]);
    rig.gather(&at, table.slice(), gathered.slice_mut())?;
    refused(rig.synchronize(), &message);
    (expected[777], expected[8999]) = (untouched(), untouched());
    gathered.must_hold(&expected, "the gathered items")?;

    let mut scattered = rig.blank(3, 0)?;
    rig.scatter(&at, gathered.slice(), scattered.slice_mut())?;
    refused(rig.synchronize(), &message);
    scattered.must_hold(
        &[untouched(), expected[0], untouched()],
        "the scattered items",
    )?;

    let mut counts = rig.blank::<u32>(3, 0)?;
    rig.histogram(&at, counts.slice_mut())?;
    refused(rig.synchronize(), &message);
    counts.must_hold(&[0, 8998, 0], "the counts")
}

#[test]
fn the_first_bad_position_is_named_and_none_is_followed() -> Outcome {
    check_bad_position::<u8, u8>(3)?;
    check_bad_position::<i16, u16>(-1)?;
    check_bad_position::<i32, f32>(i32::MIN)?;
    check_bad_position::<u64, f64>((1 << 32) + 1)
}

#[test]
fn a_division_by_zero_and_bad_edges_are_named() -> Outcome {
    let rig = Rig::new()?;
    let mut items = rig.upload(&[7i32, 7, 7])?;
    rig.calculate_in_place(Arithmetic::Divide, &mut items, &rig.upload(&[2, 0, 0])?)?;
    refused(rig.synchronize(), "item 1 was divided by zero");
    assert_eq!(items.to_vec()?, [3, 0, 0]);

    let (items, mut counts) = (rig.upload(&[1.0f32])?, rig.zeros::<u32>(2)?);
    for edges in [[0.0, 2.0, 1.0], [0.0, 2.0, f32::NAN]] {
        rig.histogram_edges(&items, &rig.upload(&edges)?, &mut counts)?;
        refused(rig.synchronize(), "edge 2 of the histogram");
    }
    for range in [1.0..=1.0, 0.0..=f64::INFINITY, f64::NAN..=1.0] {
        refused(
            rig.histogram_even(&items, range, &mut counts),
            "must be finite",
        );
    }
    refused(
        rig.histogram_even(&items, 0.0..=1.0, counts.slice_mut(..0)?),
        "from 1 to",
    );
    Ok(())
}

/// The last block must see what any thread of any other found.
#[test]
fn the_first_fault_is_found_among_many_blocks() -> Outcome {
    let rig = Rig::new()?;
    let (mut divisors, mut offsets) = (vec![1u32; 9000], Vec::from_iter(0..=9000u32));
    for bad in [777, 4321, 8888] {
        (divisors[bad], offsets[bad + 1]) = (0, 0);
    }
    let mut items = rig.zeros::<u32>(9000)?;
    rig.calculate_in_place(Arithmetic::Divide, &mut items, &rig.upload(&divisors)?)?;
    refused(rig.synchronize(), "item 777 was divided by zero");
    let offsets = rig.upload(&offsets)?;
    let segments = Segments::csr(&offsets);
    rig.scan_segments_in_place(op::Sum, &mut items, segments, ScanOptions::new())?;
    refused(rig.synchronize(), "segment 777 is invalid");
    Ok(())
}

#[test]
fn bad_offsets_on_the_device_change_nothing() -> Outcome {
    let rig = Rig::new()?;
    let (items, needles) = (rig.upload(&[1u32, 2, 3, 4])?, rig.upload(&[1u32, 2, 3])?);
    for offsets in [[0, 3, 2, 4], [0, 1, 9, 9], [0, 1, -2, 4]] {
        let offsets = rig.upload::<i32>(&offsets)?;
        let segments = Segments::csr(&offsets);
        let (mut each, mut more, mut all) = (
            rig.blank::<u32>(3, 0)?,
            rig.blank::<u32>(3, 0)?,
            rig.blank::<u32>(4, 0)?,
        );
        rig.reduce_segments(
            op::Sum,
            &items,
            segments,
            each.slice_mut(),
            ReduceOptions::new(),
        )?;
        refused(rig.synchronize(), "segment 1 is invalid");
        rig.scan_segments(
            op::Sum,
            &items,
            segments,
            all.slice_mut(),
            ScanOptions::new(),
        )?;
        refused(rig.synchronize(), "segment 1 is invalid");
        rig.argmin_segments(
            &items,
            segments,
            each.slice_mut(),
            more.slice_mut(),
            KeyOptions::new(),
        )?;
        refused(rig.synchronize(), "segment 1 is invalid");
        rig.lower_bound_segments(
            &items,
            segments,
            &needles,
            each.slice_mut(),
            SearchOptions::new(),
        )?;
        refused(rig.synchronize(), "segment 1 is invalid");
        rig.argsort_segments(&items, segments, all.slice_mut(), Default::default())?;
        refused(rig.synchronize(), "segment 1 is invalid");
        assert_eq!(
            [each.read()?, more.read()?, all.read()?].concat(),
            [untouched::<u32>(); 10]
        );
    }
    Ok(())
}

#[test]
fn bad_arguments_are_refused_by_name() -> Outcome {
    let rig = Rig::new()?;
    let (items, mut count) = (rig.upload(&[1u32, 2, 3, 4])?, rig.zeros::<u32>(1)?);
    let (mut two, mut five, mut other) = (
        rig.zeros::<u32>(2)?,
        rig.zeros::<u32>(5)?,
        rig.zeros::<u32>(5)?,
    );
    refused(
        rig.select(Keep::nonzero(&items), &items, &mut two, &mut count),
        "an output has 2 items, but needs 4",
    );
    refused(
        rig.top_k(&items, &mut five, &mut other, TopKOptions::new()),
        "top 5 of 4",
    );
    refused(
        rig.top_k_rows(&items, 0, &mut five, &mut other, TopKOptions::new()),
        "0 equal rows",
    );
    let reduce = ReduceOptions::new();
    refused(
        rig.reduce_segments(op::Sum, &items, Segments::rows(2, 3), &mut two, reduce),
        "2 rows of 3",
    );
    let (rows, naive) = (Segments::rows(2, 2), reduce.variant(Variant::Naive));
    refused(
        rig.reduce_segments(op::Sum, &items, rows, &mut two, naive),
        "no naive variant",
    );
    refused(
        rig.scan_segments_in_place(
            op::Sum,
            &mut five,
            rows,
            ScanOptions::new().total(&mut count),
        ),
        "no one total",
    );

    let (none, options) = (rig.zeros::<u32>(1)?, KeyOptions::new());
    refused(
        rig.argmin(items.slice(..0)?, &mut count, two.slice_mut(..1)?, options),
        "an empty input",
    );
    rig.argmin(
        Counted::new(&items, &none),
        &mut count,
        two.slice_mut(..1)?,
        options,
    )?;
    refused(rig.synchronize(), "an empty input");
    Ok(())
}

/// The calls are only rehearsed, so the buffers need not exist.
#[test]
fn lengths_around_2_to_the_32_get_their_scratch_and_refuse_narrow_counts() -> Outcome {
    let device = simulator(1 << 20);
    for len in [(1 << 32) - 1, 1 << 32, (1 << 32) + 1] {
        let at = |number: u64| number << 40;
        // SAFETY: a rehearsal touches no buffer.
        let input = unsafe { device.slice_from_raw::<u32>(at(1), len)? };
        // SAFETY: as above.
        let output = |number, len| unsafe { device.slice_from_raw_mut::<u32>(at(number), len) };
        let (mut narrow, mut wide) = (device.zeros::<u32>(1)?, device.zeros::<u64>(1)?);
        let (keep, options) = (Keep::nonzero(input), KeyOptions::new());

        let select =
            device.scratch_needed(|| device.select(keep, input, output(2, len)?, &mut narrow));
        match len < 1 << 32 {
            true => assert_eq!(select?, 0),
            false => refused(select, "does not fit in u32"),
        }

        let by_key = device.scratch_needed(|| {
            device.reduce_by_key(
                op::Sum,
                input,
                input,
                output(2, len)?,
                output(3, len)?,
                &mut wide,
                options,
            )
        })?;
        // A bit for each item, and a rank for each 1,024 keys or 128 items of segments.
        let marks = len as u64 / 8 + len as u64 / 128;
        assert!((marks..marks + 8192).contains(&by_key), "{by_key}");

        let rows = Segments::rows(1, len);
        let by_row = device.scratch_needed(|| {
            device.reduce_segments(op::Sum, input, rows, &mut narrow, ReduceOptions::new())
        })?;
        let marks = len as u64 / 8 + len as u64 / 16;
        assert!((marks..marks + 16_384).contains(&by_row), "{by_row}");

        let top = device
            .scratch_needed(|| device.top_k(input, &mut narrow, &mut wide, TopKOptions::new()))?;
        assert!((1..1 << 24).contains(&top), "{top}");
        device.scratch_needed(|| device.histogram(input, &mut wide))?;
        device.scratch_needed(|| device.argmax(input, &mut narrow, &mut wide, options))?;
        device.scratch_needed(|| device.iota(output(2, len)?))?;
    }
    Ok(())
}
