//! Equal shares, and rows in registers. Over `shared`, every block gets the same number of pairs,
//! each read from shared memory serves several rows, and a square root is one instruction.
//!
//! The triangle is cut into strips of rows, and each strip into tiles. A block takes a run of
//! consecutive tiles:
//!
//! ```text
//! strip 0    0  1
//! strip 1    2  3  4  5
//! strip 2    6  7  8  9 10 11
//! ```
//!
//! A strip ends with a whole square on the diagonal. That holds each of its pairs twice, so it
//! counts half, and no pair needs a test.

use warpladder_device::math::{Float, fast_root};
use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, Kernel, Shared, block, grid, shared, thread};

use super::{Galaxies, Star, gap};

/// The columns of a tile, and the threads of a block.
const TILE: u32 = 128;
/// The values that a column takes in shared memory: two 16-byte loads.
const PADDED: u32 = 8;

/// Sums the squared gaps in an equal share of the tiles per block, with `ROWS` rows per thread.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Strips<const ROWS: usize = 8> {
    /// What to compare.
    pub galaxies: Galaxies,
    /// One sum for each block.
    pub sums: GlobalMut<f64>,
}

impl<const ROWS: usize> Kernel for Strips<ROWS> {
    const THREADS: u32 = TILE;
    const RESIDENT_BLOCKS: u32 = 3;

    #[inline(always)]
    fn run(self) {
        let columns = shared![f32; TILE * PADDED];
        let slots = shared![f64; TILE / LANES];

        let (tiles, block) = (Self::tiles(self.galaxies.len), u64::from(block::index()));
        let mut first = tiles * block / u64::from(grid::blocks());
        let mut end = tiles * (block + 1) / u64::from(grid::blocks());

        let (mut sum, mut strip) = (0.0, 0);
        while first < end {
            let in_strip = (strip + 1) * ROWS as u64;
            if first < in_strip {
                sum += self.sum_strip(strip, first..end.min(in_strip), columns);
            }
            (first, end) = (first.saturating_sub(in_strip), end.saturating_sub(in_strip));
            strip += 1;
        }

        let sum = block::reduce::<Sum<f64>>(sum, TILE / LANES, slots);
        if thread::index() == 0 {
            self.sums.write(block, sum);
        }
    }
}

impl<const ROWS: usize> Strips<ROWS> {
    const STRIP: u64 = ROWS as u64 * TILE as u64;

    /// The tiles that cover the triangle of `len` points.
    #[inline(always)]
    pub fn tiles(len: u64) -> u64 {
        let strips = len.div_ceil(Self::STRIP);
        strips * (strips + 1) / 2 * ROWS as u64
    }

    /// This thread's part of the sum over some of a strip's tiles.
    #[inline(always)]
    fn sum_strip(self, strip: u64, tiles: core::ops::Range<u64>, columns: Shared<f32>) -> f64 {
        let (galaxies, t) = (self.galaxies, thread::index());
        let scale = galaxies.scale();
        let row = |r: usize| strip * Self::STRIP + u64::from(r as u32 * TILE + t);
        let mut rows = [[0.0; 6]; ROWS];
        for (r, star) in rows.iter_mut().enumerate() {
            *star = galaxies.star(row(r), scale);
        }

        let mut sum = 0.0;
        for tile in tiles {
            let start = tile * u64::from(TILE);
            columns.write_vector(t * PADDED, &galaxies.star(start + u64::from(t), scale));
            block::sync();
            let count = galaxies.len.saturating_sub(start).min(TILE.into());
            let sums = Self::sum_tile(&rows, columns, count as u32);
            block::sync();

            let weight = if start < strip * Self::STRIP {
                1.0
            } else {
                0.5
            };
            let mut of_tile = 0.0;
            for (r, &of_row) in sums.iter().enumerate() {
                of_tile += if row(r) < galaxies.len { of_row } else { 0.0 };
            }
            sum += f64::from(weight * of_tile);
        }
        sum
    }

    /// Each row's sum over the first `count` columns, which is short enough for f32.
    #[inline(always)]
    fn sum_tile(rows: &[Star; ROWS], columns: Shared<f32>, count: u32) -> [f32; ROWS] {
        let mut sums = [0.0; ROWS];
        for column in 0..count {
            let mut padded = [0.0; PADDED as usize];
            columns.read_vector(column * PADDED, &mut padded);
            let [x, y, z, u, v, w, ..] = padded;
            for (row, sum) in rows.iter().zip(&mut sums) {
                let gap = gap(row, &[x, y, z, u, v, w], fast_root);
                *sum = gap.fma(gap, *sum);
            }
        }
        sums
    }
}
