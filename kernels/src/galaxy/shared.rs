//! Tiles in shared memory. Over `naive`, a block reads each point once for all its rows, and
//! writes one sum.

use warpladder_device::math::Float;
use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, Kernel, block, grid, shared, thread};

use super::{Galaxies, Star, gap};

/// It is a limit on rounding: a tile's sum is in `f32`.
const TILE: u32 = 128;

/// Sums the squared gaps in one tile of rows per block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tiles {
    /// What to compare.
    pub galaxies: Galaxies,
    /// One sum for each block.
    pub sums: GlobalMut<f64>,
}

impl Kernel for Tiles {
    const THREADS: u32 = TILE;

    #[inline(always)]
    fn run(self) {
        let tile = shared![Star; TILE];
        let slots = shared![f64; TILE / LANES];
        let Self { galaxies, sums } = self;
        let (row, scale) = (grid::thread_index(), galaxies.scale());
        let mine = galaxies.star(row, scale);

        let mut sum = 0.0;
        for index in 0..block::index() + 1 {
            let start = u64::from(index) * u64::from(TILE);
            tile.write(
                thread::index(),
                galaxies.star(start + u64::from(thread::index()), scale),
            );
            block::sync();

            // A tile's sum is short enough for f32.
            let mut of_tile = 0.0;
            for column in 0..(row - start).min(TILE.into()) as u32 {
                let gap = gap(&mine, &tile.read(column));
                of_tile = gap.fma(gap, of_tile);
            }
            sum += f64::from(of_tile);
            block::sync();
        }

        let sum = if row < galaxies.len { sum } else { 0.0 };
        let sum = block::reduce::<Sum<f64>>(sum, TILE / LANES, slots);
        if thread::index() == 0 {
            sums.write(block::index().into(), sum);
        }
    }
}
