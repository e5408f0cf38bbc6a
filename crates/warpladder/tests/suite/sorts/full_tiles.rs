//! Tiles in which every thread holds as many keys as it can. The rows are unrolled, so each is code
//! of its own, and the properties' small tiles seldom reach the last ones.

use std::ops::Neg;

use warpladder::{FloatOrder, Shape, SortMethod, SortOptions, Tuning, Variant};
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

/// A tile's last warp takes a path of its own unless it is full, so each tile comes both ways.
fn sort_by_onesweep<K: Key + From<u32>, V: Key>(rows: u32, has_values: bool) -> Outcome {
    let (rig, len) = (rig(rows)?, 2 * THREADS * rows - 7);
    let options = SortOptions::new().method(SortMethod::Onesweep);
    checks::whole::<K, V>(&rig, &keys(len), has_values, [0, 0], options.clone())?;
    // One pass leaves them in the wrong buffer, and a copy follows.
    let one_digit = Vec::from_iter((0..THREADS * rows).map(|i| K::from(i * 37 % 256)));
    checks::whole::<K, V>(&rig, &one_digit, has_values, [0, 0], options).map(drop)
}

/// Two segments that fit in shared memory, and one that goes through global memory.
fn sort_by_blocks<K: Key + From<u32>, V: Key>(rows: u32, has_values: bool) -> Outcome {
    let (rig, tile) = (rig(rows)?, THREADS * rows);
    let len = 5 * tile - 14;
    let offsets = [0, tile, 2 * tile - 7, len];
    checks::segments::<K, V>(&rig, &keys(len), has_values, &offsets, Variant::Shared).map(drop)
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

/// Each group of rows tests for itself whether keys can tie, as the two zeros do here.
#[test]
fn the_zeros_tie_in_every_row() -> Outcome {
    fn sort<K: Key + From<i8> + Neg<Output = K>, V: Key>(rows: u32) -> Outcome {
        let (rig, len) = (rig(rows)?, (THREADS * rows - 7) as usize);
        let signed = |bits: u32| [K::from(bits as i8 % 2), -K::from(0)][bits as usize >> 31];
        let (keys, ids) = (
            Vec::from_iter(values(len).into_iter().map(signed)),
            values::<V>(len),
        );
        let (mut placed, mut carried) = (rig.place(&keys, 0)?, rig.place(&ids, 0)?);
        let options = SortOptions::new().float_order(FloatOrder::Numpy);
        rig.sort_pairs(
            placed.slice_mut(),
            carried.slice_mut(),
            options.method(SortMethod::Onesweep),
        )?;
        let positions = oracle::argsort(&keys, Order::new().numpy());
        placed.must_hold(&gather(&keys, &positions), "the keys")?;
        carried.must_hold(&gather(&ids, &positions), "the values")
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
