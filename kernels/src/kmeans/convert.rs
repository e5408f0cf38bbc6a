//! Turns a batch of points as they are stored into plain rows of the centers' type.

use warpladder_device::math::Float;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{GlobalMut, Kernel, block, grid, thread};

use super::{Points, Rows};

/// Widens `f16` or `bf16` values, which changes none of them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Widen {
    /// The values.
    pub points: Points<f32>,
    /// As many wide values.
    pub output: GlobalMut<f32>,
}

impl Widen {
    /// The values of each thread.
    pub const IN_FLIGHT: usize = 16;
}

impl Kernel for Widen {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let tile = u64::from(block::index()) * u64::from(Self::THREADS) * Self::IN_FLIGHT as u64;
        let place = |i: usize| tile + u64::from(i as u32 * Self::THREADS + thread::index());
        let last = self.output.len() - 1;
        let values: [f32; Self::IN_FLIGHT] = self.points.read_each(|i| place(i).min(last));
        for (i, &value) in values.iter().enumerate() {
            self.output.set(place(i), value);
        }
    }
}

/// Scales one row per warp to length 1. A row of zeros stays, and a value that is not finite stays so.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Normalize<T> {
    /// The rows.
    pub rows: Rows<T>,
    /// The scaled rows, which may overwrite them.
    pub output: GlobalMut<T>,
}

impl<T: Float> Kernel for Normalize<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let (row, width) = (grid::thread_index() / u64::from(LANES), self.rows.width);
        if row >= self.rows.len.into() {
            return;
        }
        let (one, value) = (T::from(1.0), |column| self.rows.read(row as u32, column));
        let larger = |a: T, b: T| if b > a { b } else { a };

        // Dividing by the largest value first keeps the squares from overflowing or vanishing.
        let mut largest = T::MIN_POSITIVE;
        for_each_column(width, |column| {
            let value = value(column);
            largest = larger(larger(largest, value), T::ZERO - value);
        });
        let shrink = one / across_warp(largest, larger);

        let mut squares = T::ZERO;
        for_each_column(width, |column| {
            let value = value(column) * shrink;
            squares = value.fma(value, squares);
        });
        let squares = across_warp(squares, |a, b| a + b);
        let factor = if squares > T::ZERO {
            one / squares.root()
        } else {
            one
        };

        let output = self.output.skip(row * u64::from(width));
        for_each_column(width, |column| {
            output.write(column.into(), value(column) * shrink * factor);
        });
    }
}

/// Has a warp visit each column once.
#[inline(always)]
pub(super) fn for_each_column(width: u32, mut visit: impl FnMut(u32)) {
    let mut column = warp::lane();
    while column < width {
        visit(column);
        column += LANES;
    }
}

/// Gives every lane the fold of all the lanes' values.
#[inline(always)]
pub(super) fn across_warp<T: Float>(mut value: T, fold: impl Fn(T, T) -> T) -> T {
    for step in 0..LANES.ilog2() {
        value = fold(value, warp::shuffle_xor(value, 1 << step));
    }
    value
}
