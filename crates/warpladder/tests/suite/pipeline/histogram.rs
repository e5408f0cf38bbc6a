//! Histograms.

use warpladder::Integer;
use warpladder_oracle::gather;
use warpladder_oracle::pipeline::{self as oracle, Ranking, Scalar};

use super::case::{Case, check_each, with_input};
use super::numbers::{Tested, for_each_type, scalars};
use crate::harness::{Machine, Outcome, Rig};

/// Many copies in shared memory, one, and none.
const BINS: [usize; 7] = [1, 7, 10, 256, 1000, 5000, 13_000];

fn real(value: f64) -> Scalar {
    Scalar::float(value, value.to_bits(), 64)
}

fn even<T: Tested>(rig: &Rig, case: &Case) -> Outcome {
    let ranges = [
        (-4.0, 4.0),
        (0.1, 0.7),
        (0.0, 256.0),
        (-3e9, 1e19),
        (1e6, 1e6 + 30.0),
        (0.0, 1e-40),
    ];
    let (bins, (low, high)) = (BINS[case.choice % 7], ranges[case.choice % 6]);
    let mut edges = oracle::even_edges(low, high, bins);
    if T::IS_FLOAT {
        edges
            .iter_mut()
            .for_each(|edge| *edge = T::from_f64(*edge).scalar().to_f64());
    }
    // A third of the items are on an edge or beside one, and a third anywhere in the range.
    let mut items = T::items(case.input);
    for (index, item) in items.iter_mut().enumerate() {
        match index % 3 {
            0 => {
                *item = T::from_f64(edges[index / 3 % edges.len()]);
                let lowest = &mut bytemuck::bytes_of_mut(item)[0];
                *lowest = lowest.wrapping_add([0, 0, 1, 255][index / 5 % 4]);
            }
            1 => *item = T::from_f64(low + (high - low) * (index as f64 * 0.618_034).fract()),
            _ => {}
        }
    }

    let (input, mut counts) = (case.load(rig, &items)?, rig.blank(bins, case.offsets[1])?);
    with_input!(input => rig.histogram_even(input, low..=high, counts.slice_mut()))?;
    let values = Vec::from_iter(items.iter().map(|item| real(item.scalar().to_f64())));
    let expected = oracle::histogram(&values, &Vec::from_iter(edges.into_iter().map(real)));
    counts.must_hold(&expected, "the counts")
}

fn by_edges<T: Tested>(rig: &Rig, case: &Case) -> Outcome {
    let items = T::items(case.input);
    let numbers = items.iter().filter(|item| !item.scalar().to_f64().is_nan());
    let edges = numbers.copied().step_by(1 + case.choice % 50).take(20);
    let edges = Vec::from_iter(edges.chain([0.0, 1.0].map(T::from_f64)));
    let edges = gather(
        &edges,
        &oracle::first_k(&scalars(&edges), usize::MAX, Ranking::default()),
    );

    let (input, placed) = (case.load(rig, &items)?, rig.place(&edges, 1)?);
    let mut counts = rig.blank::<u32>(edges.len() - 1, 1)?;
    with_input!(input => rig.histogram_edges(input, placed.slice(), counts.slice_mut()))?;
    let expected = oracle::histogram(&scalars(&items), &scalars(&edges));
    counts.must_hold(
        &Vec::from_iter(expected.into_iter().map(|it| it as u32)),
        "the counts",
    )
}

fn of_indices<T: Tested + Integer>(rig: &Rig, case: &Case) -> Outcome {
    let (bins, words) = (BINS[case.choice % 7], u32::items(case.input));
    let items = Vec::from_iter(
        words
            .iter()
            .map(|&it| T::from_f64((it as usize % bins) as f64)),
    );
    let (input, mut counts) = (case.load(rig, &items)?, rig.blank::<i32>(bins, 1)?);
    with_input!(input => rig.histogram(input, counts.slice_mut()))?;
    let mut expected = vec![0; bins];
    items
        .iter()
        .for_each(|item| expected[item.scalar().to_f64() as usize] += 1);
    counts.must_hold(&expected, "the counts")
}

#[test]
fn histograms_agree_with_the_oracle_on_and_beside_every_edge() -> Outcome {
    let subjects = [
        &for_each_type!(even)[..],
        &for_each_type!(by_edges: i8 F16 f32 u64 f64),
        &for_each_type!(of_indices: u8 i8 u16 i32 i64),
    ];
    check_each(&subjects.concat(), 2800)
}

#[test]
fn whole_tiles_of_bytes_are_counted() -> Outcome {
    let rig = Rig::new()?;
    let bytes = Vec::from_iter((0..20_000u32).map(|it| (it * it / 7) as u8));
    let (mut counts, mut expected) = (rig.blank::<u32>(256, 0)?, [0; 256]);
    rig.histogram(rig.place(&bytes, 3)?.slice(), counts.slice_mut())?;
    bytes.iter().for_each(|&it| expected[usize::from(it)] += 1);
    counts.must_hold(&expected, "the counts")
}

/// The heavy bin changes as it goes, and each block has enough tiles to empty its cache midway.
#[test]
fn heavy_bins_among_many_are_counted() -> Outcome {
    fn check<T: Tested + Integer, C: Tested + warpladder::Offset>() -> Outcome {
        let machine = Machine {
            multiprocessors: 1,
            ..Machine::scheduled(1)
        };
        let (rig, bins) = (Rig::on(machine, Default::default())?, 13_000);
        let len = 8192 * 8 * rig.info().multiprocessors as usize;
        let bin = |at: usize| [at / 9000, at * at % bins][at % 2];
        let items = Vec::from_iter((0..len).map(|at| T::from_f64(bin(at) as f64)));
        let (mut counts, mut expected) = (rig.blank::<C>(bins, 0)?, vec![0.0; bins]);
        rig.histogram(rig.place(&items, 0)?.slice(), counts.slice_mut())?;
        (items.iter()).for_each(|item| expected[item.scalar().to_f64() as usize] += 1.0);
        let expected = Vec::from_iter(expected.into_iter().map(C::from_f64));
        counts.must_hold(&expected, "the counts")
    }
    fn in_both_widths<T: Tested + Integer>() -> Outcome {
        check::<T, u32>()?;
        check::<T, i64>()
    }
    in_both_widths::<u8>()?;
    in_both_widths::<u16>()?;
    in_both_widths::<i32>()?;
    in_both_widths::<i64>()
}

/// The counts are NumPy's, for `histogram(arange(11, dtype=t) / t(10), 10, (0, 1))`.
#[test]
fn tenths_land_where_numpy_puts_them() -> Outcome {
    let rig = Rig::new()?;
    let mut counts = rig.zeros::<u32>(10)?;
    let doubles = Vec::from_iter((0..=10).map(|it| f64::from(it) / 10.0));
    rig.histogram_even(&rig.upload(&doubles)?, 0.0..=1.0, &mut counts)?;
    assert_eq!(counts.to_vec()?, [1, 1, 2, 0, 1, 2, 1, 0, 1, 2]);
    let singles = Vec::from_iter((0..=10u8).map(|it| f32::from(it) / 10.0));
    rig.histogram_even(&rig.upload(&singles)?, 0.0..=1.0, &mut counts)?;
    assert_eq!(counts.to_vec()?, [1, 1, 1, 1, 1, 1, 1, 1, 1, 2]);
    Ok(())
}
