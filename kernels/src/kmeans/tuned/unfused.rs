//! The labeling of [`fused`](super::fused) alone, for more clusters than a block can tally.

use warpladder_device::math::Float;
use warpladder_device::{Kernel, block, shared};

use super::batch::{Batch, THREADS, TILE, row};
use crate::kmeans::{Labels, Rows};

/// The centers in shared memory at a time. In ms on an H100, for 1M `f32` points, d = 3 and
/// k = 4096, 128: 1.63, 256: 1.62.
const STAGED: u32 = 256;

/// Labels one tile of points per block, each of fewer than `SLOTS` columns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Unfused<T, const SLOTS: usize> {
    /// The points.
    pub points: Rows<T>,
    /// The centers.
    pub centers: Rows<T>,
    /// The labels to update.
    pub labels: Labels,
}

impl<T: Float, const SLOTS: usize> Kernel for Unfused<T, SLOTS> {
    const THREADS: u32 = THREADS;
    const RESIDENT_BLOCKS: u32 = 4;

    #[inline(always)]
    fn run(self) {
        let staged = shared![T; STAGED * SLOTS as u32];
        let start = block::index() * TILE;
        let mut batch = Batch::<T, SLOTS>::load(self.points, start);

        for part in 0..self.centers.len.div_ceil(STAGED) {
            let labels = part * STAGED..self.centers.len.min((part + 1) * STAGED);
            Batch::<T, SLOTS>::stage(self.centers, labels.clone(), staged);
            block::sync();
            batch.compare(labels, staged);
            block::sync();
        }

        for (i, nearest) in batch.nearest.iter().enumerate() {
            let point = Some(row(start, i)).filter(|&point| point < self.points.len);
            self.labels.assign(point, nearest.label);
        }
    }
}
