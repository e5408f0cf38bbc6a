//! Argmin, top-k, searching and argsort by segment.

use warpladder::{SearchOptions, SegmentSortOptions, Segments, TopKOptions, Tuning};
use warpladder_oracle::gather;
use warpladder_oracle::pipeline as oracle;

use super::case::{Case, check_each, must_start_with, untouched, with_input};
use super::numbers::{Tested, for_each_type, scalars};
use crate::harness::{Machine, Outcome, Rig};

fn argmin<T: Tested>(rig: &Rig, case: &Case) -> Outcome {
    let (items, options) = (T::items(case.input), case.key_options());
    let (input, mut bounds) = (case.load(rig, &items)?, case.bounds(rig)?);
    let is_whole = case.choice.is_multiple_of(2) && !items.is_empty();
    if is_whole {
        bounds.ranges = Vec::from_iter(std::iter::once(0..items.len()));
    }
    let count = bounds.ranges.len();
    let (mut extremes, mut positions) = (rig.blank(count, 1)?, rig.blank::<i32>(count, 3)?);
    let (to, at, segments) = (
        extremes.slice_mut(),
        positions.slice_mut(),
        bounds.segments(),
    );
    with_input!(input => match (is_whole, case.ranking.descending) {
        (true, false) => rig.argmin(input, to, at, options),
        (true, true) => rig.argmax(input, to, at, options),
        (false, false) => rig.argmin_segments(input, segments, to, at, options),
        (false, true) => rig.argmax_segments(input, segments, to, at, options),
    })?;

    let winner = |segment: &[T]| match oracle::first_k(&scalars(segment), 1, case.ranking)[..] {
        [first] => (segment[first], first as i32),
        _ => (untouched(), -1),
    };
    let expected: (Vec<_>, Vec<_>) = bounds
        .ranges
        .iter()
        .map(|it| winner(&items[it.clone()]))
        .unzip();
    positions.must_hold(&expected.1, "the positions")?;
    extremes.must_hold(&expected.0, "the extremes")
}

#[test]
fn argmin_and_argmax_find_the_first_of_any_ties() -> Outcome {
    check_each(&for_each_type!(argmin: u8 i8 F16 i16 i32 f32 u64 f64), 3000)
}

fn top_k<T: Tested>(rig: &Rig, case: &Case) -> Outcome {
    let rows = [1, 1, 1, 2, 7][case.choice % 5];
    let mut items = T::items(case.input);
    let len = items.len() / rows;
    items.truncate(rows * len);
    let longest = if rows == 1 { case.capacity() } else { len };
    let k = longest.min([1, 3, 50, 0, 700, 10, 2, 256][case.choice % 8]);
    let mut options = TopKOptions::new().float_order(case.float_order());
    if !case.ranking.descending {
        options = options.least();
    }

    let input = case.load(rig, &items)?;
    let (mut top, mut positions) = (rig.blank(rows * k, 1)?, rig.blank::<i64>(rows * k, 0)?);
    let (to, at) = (top.slice_mut(), positions.slice_mut());
    match rows {
        1 => with_input!(input => rig.top_k(input, to, at, options))?,
        _ => rig.top_k_rows(input.slice().slice(..items.len())?, rows, to, at, options)?,
    }

    let (mut winners, mut places) = (Vec::new(), Vec::new());
    for row in items.chunks(len.max(1)) {
        let first = oracle::first_k(&scalars(row), k, case.ranking);
        winners.extend(gather(row, &first));
        places.extend(first.into_iter().map(|it| it as i64));
    }
    must_start_with(&positions, places, "the positions")?;
    must_start_with(&top, winners, "the top items")
}

#[test]
fn top_k_is_the_start_of_a_stable_sort() -> Outcome {
    check_each(&for_each_type!(top_k: i8 Bf16 F16 u32 f32 i64 f64), 3000)
}

/// The greatest items lie where the sample looks, so the guess takes too few, or everywhere else,
/// so that it takes too many.
#[test]
fn top_k_is_right_when_its_sample_misleads() -> Outcome {
    let (len, k) = (32 << 10, 40);
    let is_sampled = |at: u32| (at >> 5).wrapping_mul(0x9e37_79b9) >> 27 == at % 32;
    for favoured in [true, false] {
        let rig = Rig::on(
            Machine::scheduled(2),
            Tuning {
                top_k_least_sample: 1024,
                top_k_shortlist_up_to_len: 0,
                ..Tuning::default()
            },
        )?;
        let items = Vec::from_iter(
            (0..len).map(|at| u32::from(is_sampled(at) == favoured) << 31 | at << 15),
        );
        let (mut top, mut positions) = (rig.zeros::<u32>(k)?, rig.zeros::<u32>(k)?);
        rig.top_k(
            &rig.upload(&items)?,
            &mut top,
            &mut positions,
            TopKOptions::new(),
        )?;
        let expected = (0..len)
            .rev()
            .filter(|&at| is_sampled(at) == favoured)
            .take(k);
        assert_eq!(positions.to_vec()?, Vec::from_iter(expected));
    }
    Ok(())
}

/// Rising items beat the bound in every tile, and with the greatest k they overflow the list.
#[test]
fn top_k_is_right_when_its_shortlist_overflows() -> Outcome {
    fn check<T: Tested>(k: usize, top_k_least_part: u32) -> Outcome {
        let tuning = Tuning {
            top_k_least_part,
            ..Tuning::default()
        };
        let rig = Rig::on(Machine::scheduled(2), tuning)?;
        let rising = |at: u32| T::from_f64((at / 4000 * 50 + at * at % 97).into());
        let items = Vec::from_iter((0..17_000).map(rising));
        let (mut top, mut positions) = (rig.blank(k, 0)?, rig.blank::<u32>(k, 0)?);
        let (to, at) = (top.slice_mut(), positions.slice_mut());
        rig.top_k(rig.place(&items, 1)?.slice(), to, at, TopKOptions::new())?;
        let ranking = oracle::Ranking {
            descending: true,
            numpy: false,
        };
        let first = oracle::first_k(&scalars(&items), k, ranking);
        top.must_hold(&gather(&items, &first), "the top items")?;
        must_start_with(
            &positions,
            first.iter().map(|&it| it as u32),
            "the positions",
        )
    }
    check::<i16>(256, u32::MAX)?;
    check::<f64>(256, 9000)?;
    check::<u8>(5, u32::MAX)?;
    check::<i64>(5, u32::MAX)
}

fn search<T: Tested>(rig: &Rig, case: &Case) -> Outcome {
    let (unsorted, bounds) = (T::items(case.input), case.bounds(rig)?);
    let sorted = gather(
        &unsorted,
        &oracle::first_k(&scalars(&unsorted), usize::MAX, case.ranking),
    );
    let (is_whole, is_upper) = (case.choice & 1 == 0, case.choice & 2 == 0);
    let needle = |number: usize| {
        *unsorted
            .get(number * 7 % (sorted.len() + 9))
            .unwrap_or(&T::from_f64(number as f64))
    };
    let needles = Vec::from_iter((0..bounds.ranges.len()).map(needle));
    let mut options = SearchOptions::new().float_order(case.float_order());
    if case.ranking.descending {
        options = options.descending();
    }

    let (keys, placed) = (case.load(rig, &sorted)?, rig.place(&needles, 1)?);
    let mut positions = rig.blank::<u32>(needles.len(), 1)?;
    let (wanted, at, segments) = (placed.slice(), positions.slice_mut(), bounds.segments());
    with_input!(keys => match (is_whole, is_upper) {
        (true, false) => rig.lower_bound(keys, wanted, at, options),
        (true, true) => rig.upper_bound(keys, wanted, at, options),
        (false, false) => rig.lower_bound_segments(keys, segments, wanted, at, options),
        (false, true) => rig.upper_bound_segments(keys, segments, wanted, at, options),
    })?;

    let sorted = scalars(&sorted);
    let expected = needles.iter().zip(&bounds.ranges).map(|(needle, range)| {
        let keys = if is_whole {
            &sorted
        } else {
            &sorted[range.clone()]
        };
        let ties = oracle::equal_range(keys, needle.scalar(), case.ranking);
        (if is_upper { ties.end } else { ties.start }) as u32
    });
    must_start_with(&positions, expected, "the positions")
}

#[test]
fn bounds_agree_with_partition_point() -> Outcome {
    check_each(&for_each_type!(search), 60)
}

#[test]
fn offsets_leave_keys_that_are_out_of_range_outside() -> Outcome {
    let rig = Rig::new()?;
    let mut offsets = rig.zeros::<i64>(300)?;
    rig.offsets_from_keys(&rig.upload(&[-3i8, 0, 0, 2, 127])?, &mut offsets)?;
    let expected = [&[1, 3, 3][..], &[4; 125], &[5; 172]].concat();
    assert_eq!(offsets.to_vec()?, expected);

    let mut offsets = rig.zeros::<u32>(3)?;
    rig.offsets_from_keys(&rig.upload(&[1u64, 1, u64::MAX])?, &mut offsets)?;
    assert_eq!(offsets.to_vec()?, [0, 0, 2]);
    rig.offsets_from_keys(&rig.zeros::<u16>(0)?, &mut offsets)?;
    assert_eq!(offsets.to_vec()?, [0; 3]);
    Ok(())
}

fn argsort<T: Tested + warpladder::SortKey, P: Tested + warpladder::Offset>(
    rig: &Rig,
    case: &Case,
) -> Outcome {
    let (items, bounds) = (T::items(case.input), case.bounds(rig)?);
    let mut options = SegmentSortOptions::new().float_order(case.float_order());
    if case.ranking.descending {
        options = options.descending();
    }
    let (keys, mut positions) = (case.load(rig, &items)?, case.output::<P>(rig)?);
    with_input!(keys => rig.argsort_segments(keys, bounds.segments(), positions.slice_mut(), options))?;

    let mut expected = vec![untouched(); items.len()];
    for range in bounds.ranges {
        let order = oracle::first_k(&scalars(&items[range.clone()]), usize::MAX, case.ranking);
        expected.splice(range, order.into_iter().map(|it| P::from_f64(it as f64)));
    }
    must_start_with(&positions, expected, "the positions")
}

#[test]
fn argsort_by_segment_counts_from_each_segments_start() -> Outcome {
    let subjects: [(_, super::case::Check); _] = [
        ("f32", argsort::<f32, i64>),
        ("i64", argsort::<i64, u32>),
        ("F16", argsort::<warpladder::F16, u32>),
    ];
    check_each(&subjects, 300)
}

#[test]
fn argsort_gives_signed_positions() -> Outcome {
    let rig = Rig::new()?;
    let mut positions = rig.zeros::<i64>(3)?;
    rig.argsort(
        &rig.upload(&[0.5f32, -1.0, 0.0])?,
        &mut positions,
        Default::default(),
    )?;
    assert_eq!(positions.to_vec()?, [1, 2, 0]);
    Ok(())
}

#[test]
fn rows_sort_as_their_offsets_would_and_leave_what_follows() -> Outcome {
    let rig = Rig::new()?;
    let mut keys = rig.upload(&[3u32, 1, 2, 9, 8, 7, 0])?;
    rig.sort_segments(&mut keys, Segments::rows(2, 3), SegmentSortOptions::new())?;
    assert_eq!(keys.to_vec()?, [1, 2, 3, 7, 8, 9, 0]);
    Ok(())
}
