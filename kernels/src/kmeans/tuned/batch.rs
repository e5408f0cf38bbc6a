//! Points of a few columns, which a thread keeps whole in registers.

use core::ops::Range;

use warpladder_device::math::Float;
use warpladder_device::warp::LANES;
use warpladder_device::{Shared, thread};

use crate::kmeans::Rows;
use crate::kmeans::data::{Nearest, add_squares};

/// The warps of a block.
pub const WARPS: u32 = 4;
pub(super) const THREADS: u32 = WARPS * LANES;
/// The points that a thread compares with each center that it reads. In ms on an H100, for 10M
/// `f32` points, d = 3 and k = 16, 2: 0.116, 4: 0.105, 8: 0.103. For k = 4096, 8 is 3% slower than 4.
pub(super) const POINTS: usize = 4;

/// The points that a block has in flight at once.
pub const TILE: u32 = THREADS * POINTS as u32;

/// One thread's points of a tile, each of fewer than `SLOTS` columns.
///
/// A point is padded with zeros and ends in a 1, where a center has a 0. So adding up
/// `point - center` also counts.
pub(super) struct Batch<T, const SLOTS: usize> {
    pub(super) points: [[T; SLOTS]; POINTS],
    pub(super) nearest: [Nearest<T>; POINTS],
}

/// The row of this thread's point `i`, in the tile from `start` on.
#[inline(always)]
pub(super) fn row(start: u32, i: usize) -> u32 {
    start + i as u32 * THREADS + thread::index()
}

impl<T: Float, const SLOTS: usize> Batch<T, SLOTS> {
    /// The last point stands in for those past the end.
    #[inline(always)]
    pub(super) fn load(rows: Rows<T>, start: u32) -> Self {
        let mut points = [[T::ZERO; SLOTS]; POINTS];
        for (i, point) in points.iter_mut().enumerate() {
            *point = Self::padded(rows, row(start, i).min(rows.len - 1), T::from(1.0));
        }
        Self {
            points,
            nearest: [Nearest::NONE; POINTS],
        }
    }

    /// Has the block copy the centers with these labels to the start of `staged`.
    #[inline(always)]
    pub(super) fn stage(centers: Rows<T>, labels: Range<u32>, staged: Shared<T>) {
        let mut place = thread::index();
        while labels.start + place < labels.end {
            let center = Self::padded(centers, labels.start + place, T::ZERO);
            staged.write_vector(place * SLOTS as u32, &center);
            place += THREADS;
        }
    }

    /// Compares every point with each of the staged centers.
    #[inline(always)]
    pub(super) fn compare(&mut self, labels: Range<u32>, staged: Shared<T>) {
        for label in labels.clone() {
            let mut center = [T::ZERO; SLOTS];
            staged.read_vector((label - labels.start) * SLOTS as u32, &mut center);
            for (point, nearest) in self.points.iter().zip(&mut self.nearest) {
                nearest.challenge(add_squares(T::ZERO, point, &center[..SLOTS - 1]), label);
            }
        }
    }

    #[inline(always)]
    fn padded(rows: Rows<T>, row: u32, last: T) -> [T; SLOTS] {
        let mut padded = [T::ZERO; SLOTS];
        for (column, value) in padded[..SLOTS - 1].iter_mut().enumerate() {
            if (column as u32) < rows.width {
                *value = rows.read(row, column as u32);
            }
        }
        padded[SLOTS - 1] = last;
        padded
    }
}
