//! One thread per row of the triangle. Every pair reads its second point from global memory.

use warpladder_device::{GlobalMut, Kernel, grid};

use super::{Galaxies, gap};

/// Sums the squared gaps between each point and those before it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Rows {
    /// What to compare.
    pub galaxies: Galaxies,
    /// One sum for each point.
    pub sums: GlobalMut<f64>,
}

impl Kernel for Rows {
    const THREADS: u32 = 128;

    #[inline(always)]
    fn run(self) {
        let Self { galaxies, sums } = self;
        let row = grid::thread_index();
        if row >= galaxies.len {
            return;
        }
        let scale = galaxies.scale();
        let mine = galaxies.star(row, scale);

        let mut sum = 0.0;
        for column in 0..row {
            let gap = gap(&mine, &galaxies.star(column, scale));
            sum += f64::from(gap * gap);
        }
        sums.write(row, sum);
    }
}
