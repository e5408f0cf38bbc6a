//! Tiles in which every thread holds as many keys as it can. The rows are unrolled, so each is code
//! of its own, and the properties' small tiles seldom reach the last ones.

use warpladder::{SegmentSortOptions, Segments, Shape, SortMethod, SortOptions, Tuning, Variant};
use warpladder_kernels::segsort::shared::RadixSort;
use warpladder_kernels::sort::onesweep::Pass;
use warpladder_oracle::{self as oracle, Order, gather};

use super::{Key, lowered, values};
use crate::harness::{Machine, Outcome, Rig, settings};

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
    // Onesweep shrinks its tiles until every multiprocessor has one.
    let machine = Machine {
        multiprocessors: 1,
        ..Machine::scheduled(settings().seed)
    };
    Rig::on(machine, tuning)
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
    let (keys, values) = (keys::<K>(len), values::<V>(len as usize));
    let mut placed = (rig.place(&keys, 0)?, rig.place(&values, 0)?);
    let options = SortOptions::new().method(SortMethod::Onesweep);
    let positions = oracle::argsort(&keys, Order::new());
    if has_values {
        rig.sort_pairs(placed.0.slice_mut(), placed.1.slice_mut(), options)?;
        placed
            .1
            .must_hold(&gather(&values, &positions), "the values")?;
    } else {
        rig.sort_with(placed.0.slice_mut(), options)?;
    }
    placed.0.must_hold(&gather(&keys, &positions), "the keys")
}

/// Two segments that fit in shared memory, and one that goes through global memory.
fn sort_by_blocks<K: Key + From<u32>, V: Key>(rows: u32, has_values: bool) -> Outcome {
    let (rig, tile) = (rig(rows)?, THREADS * rows);
    let len = 4 * tile - 14;
    let offsets = [0, tile, 2 * tile - 7, len];
    let (keys, values) = (keys::<K>(len), values::<V>(len as usize));
    let mut placed = (rig.place(&keys, 0)?, rig.place(&values, 0)?);
    let options = SegmentSortOptions::new().variant(Variant::Shared);
    let segments = oracle::Segments::csr(&offsets, keys.len())?;
    let positions = oracle::argsort_segments(&keys, &segments, Order::new());
    let segments = Segments::host_csr(&offsets);
    if has_values {
        rig.sort_segment_pairs(
            placed.0.slice_mut(),
            placed.1.slice_mut(),
            segments,
            options,
        )?;
        placed
            .1
            .must_hold(&gather(&values, &positions), "the values")?;
    } else {
        rig.sort_segments(placed.0.slice_mut(), segments, options)?;
    }
    placed.0.must_hold(&gather(&keys, &positions), "the keys")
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
fn a_block_sorts_every_row() -> Outcome {
    on_every_width!(sort_by_blocks, RadixSort);
    Ok(())
}
