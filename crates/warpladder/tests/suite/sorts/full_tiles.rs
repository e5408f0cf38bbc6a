//! Tiles in which every thread holds as many keys as it can. The rows are unrolled, so each is code
//! of its own, and the properties' small tiles seldom reach the last ones.

use std::ops::Neg;

use warpladder::{
    FloatOrder, SegmentSortOptions, Segments, Shape, SortMethod, SortOptions, Tuning, Variant,
};
use warpladder_kernels::segsort::shared::RadixSort;
use warpladder_kernels::sort::onesweep::Pass;
use warpladder_oracle::{self as oracle, Order, gather};

use super::{Key, checks, lowered, values};
use crate::harness::{Outcome, Rig};

const THREADS: u32 = 256;

fn rig(items_per_thread: u32) -> Outcome<Rig> {
    let shape = Shape {
        threads: THREADS,
        items_per_thread,
    };
    let tuning = Tuning {
        onesweep_shape: shape,
        block_radix_shape: shape,
        ..lowered()
    };
    checks::on_one_multiprocessor(tuning)
}

/// Keys of two digits, which take two passes and often tie.
fn keys<K: From<u32>>(len: u32) -> Vec<K> {
    let bits = values::<u32>(len as usize).into_iter();
    bits.map(|bits| K::from(bits.rotate_left(11) & 0x3fff))
        .collect()
}

/// A group of four rows takes a path of its own unless it is full. These tiles end in each group.
fn partial_tiles(rows: u32) -> impl Iterator<Item = u32> {
    (1..=rows / 4).map(|groups| THREADS * 4 * groups - 7)
}

/// Segments that fit in shared memory, and others that go through global memory. Those are counted
/// 16 rows at a time, and end in each group of them.
fn offsets(rows: u32) -> Vec<u32> {
    let long = checks::ends_of_groups(4).map(|end| THREADS * 16 + end as u32);
    let lens = [THREADS * rows]
        .into_iter()
        .chain(partial_tiles(rows))
        .chain(long);
    checks::offsets_of(lens)
}

fn sort_by_onesweep<K: Key + From<u32>, V: Key>(rows: u32, has_values: bool) -> Outcome {
    let (rig, options) = (rig(rows)?, SortOptions::new().method(SortMethod::Onesweep));
    checks::whole::<K, V>(
        &rig,
        &keys(2 * THREADS * rows - 7),
        has_values,
        [0, 0],
        options.clone(),
    )?;
    // One pass leaves them in the wrong buffer, and a copy follows.
    partial_tiles(rows).try_for_each(|len| {
        let one_digit = Vec::from_iter((0..len).map(|i| K::from(i * 37 % 256)));
        checks::whole::<K, V>(&rig, &one_digit, has_values, [0, 0], options.clone()).map(drop)
    })
}

fn sort_by_blocks<K: Key + From<u32>, V: Key>(rows: u32, has_values: bool) -> Outcome {
    let (rig, offsets) = (rig(rows)?, offsets(rows));
    let keys = keys(offsets[offsets.len() - 1]);
    checks::segments::<K, V>(&rig, &keys, has_values, &offsets, Variant::Shared).map(drop)
}

macro_rules! on_every_width {
    ($sort:ident, $kernel:ident) => {
        on_every_width!($sort, $kernel, u32);
        on_every_width!($sort, $kernel, u64);
    };
    ($sort:ident, $kernel:ident, $key:ty) => {
        $sort::<$key, u32>($kernel::<$key, ()>::ROWS, false)?;
        $sort::<$key, u32>($kernel::<$key, u32>::ROWS, true)?;
        $sort::<$key, u64>($kernel::<$key, u64>::ROWS, true)?;
    };
}

#[test]
fn onesweep_sorts_every_row() -> Outcome {
    on_every_width!(sort_by_onesweep, Pass);
    Ok(())
}

#[test]
fn onesweep_counts_keys_that_end_in_each_group_of_rows() -> Outcome {
    fn sort<K: Key>() -> Outcome {
        let (rig, options) = (rig(4)?, SortOptions::new().method(SortMethod::Onesweep));
        checks::ends_of_groups(4).try_for_each(|end| {
            let keys = values::<K>(512 + end);
            checks::by_bits::<K, u32>(&rig, &keys, false, 1..7, options.clone()).map(drop)
        })
    }
    sort::<u32>()?;
    sort::<u64>()
}

/// Half of them are -0.
fn zeros_and_ones<K: From<i8> + Neg<Output = K> + Copy>(len: usize) -> Vec<K> {
    let signed = |bits: u32| [K::from(bits as i8 % 2), -K::from(0)][bits as usize >> 31];
    values(len).into_iter().map(signed).collect()
}

/// Each group of rows tests for itself whether keys can tie, as the two zeros do here.
#[test]
fn the_zeros_tie_in_every_row() -> Outcome {
    fn sort<K: Key + From<i8> + Neg<Output = K>, V: Key>(rows: u32) -> Outcome {
        let (rig, options) = (rig(rows)?, SortOptions::new().method(SortMethod::Onesweep));
        let order = (options.float_order(FloatOrder::Numpy), Order::new().numpy());
        partial_tiles(rows).try_for_each(|len| {
            let keys = zeros_and_ones(len as usize);
            checks::whole_in_order::<K, V>(&rig, &keys, true, [0, 0], order.clone()).map(drop)
        })
    }
    sort::<f32, u32>(Pass::<u32, u32>::ROWS)?;
    sort::<f32, u64>(Pass::<u32, u64>::ROWS)?;
    sort::<f64, u32>(Pass::<u64, u32>::ROWS)?;
    sort::<f64, u64>(Pass::<u64, u64>::ROWS)
}

#[test]
fn a_block_sorts_every_row() -> Outcome {
    on_every_width!(sort_by_blocks, RadixSort);
    Ok(())
}

#[test]
fn the_zeros_tie_in_every_row_of_a_block() -> Outcome {
    fn sort<K: Key + From<i8> + Neg<Output = K>, V: Key>(rows: u32) -> Outcome {
        let (rig, offsets) = (rig(rows)?, offsets(rows));
        let len = offsets[offsets.len() - 1] as usize;
        let (keys, ids) = (zeros_and_ones::<K>(len), values::<V>(len));
        let (mut placed, mut carried) = (rig.place(&keys, 0)?, rig.place(&ids, 0)?);
        let options = SegmentSortOptions::new().float_order(FloatOrder::Numpy);
        let (segments, options) = (
            Segments::host_csr(&offsets),
            options.variant(Variant::Shared),
        );
        rig.sort_segment_pairs(placed.slice_mut(), carried.slice_mut(), segments, options)?;
        let segments = oracle::Segments::csr(&offsets, len)?;
        let positions = oracle::argsort_segments(&keys, &segments, Order::new().numpy());
        placed.must_hold(&gather(&keys, &positions), "the keys")?;
        carried.must_hold(&gather(&ids, &positions), "the values")
    }
    sort::<f32, u32>(RadixSort::<u32, u32>::ROWS)?;
    sort::<f32, u64>(RadixSort::<u32, u64>::ROWS)?;
    sort::<f64, u32>(RadixSort::<u64, u32>::ROWS)?;
    sort::<f64, u64>(RadixSort::<u64, u64>::ROWS)
}
