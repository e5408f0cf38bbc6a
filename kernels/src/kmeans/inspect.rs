//! What a fit needs to know about its points, before and after the iterations.

use warpladder_device::math::Float;
use warpladder_device::{Global, GlobalMut, Kernel, grid};

use super::data::cell;
use super::{Points, Rows};

/// Describes each column's offsets from an origin. The threads form a matrix as wide as the points,
/// which sweeps down over them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Survey<T> {
    /// The points.
    pub points: Points<T>,
    /// Their weights in the sums, or none if all are 1.
    pub weights: Global<T>,
    /// One value for each column.
    pub origin: Global<f64>,
    /// Each thread's sum of offsets.
    pub sums: GlobalMut<f64>,
    /// Each thread's sum of squared offsets.
    pub squares: GlobalMut<f64>,
    /// Each thread's largest offset.
    pub reaches: GlobalMut<f64>,
    /// Each thread's first value that is not finite, as an index, or `u64::MAX`.
    pub faults: GlobalMut<u64>,
}

impl<T: Float> Kernel for Survey<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        const IN_FLIGHT: usize = 4;
        let thread = grid::thread_index();
        if thread >= self.sums.len() {
            return;
        }
        let (mut row, column) = cell(thread, self.points.width);
        let rows = cell(self.sums.len(), self.points.width).0;
        let origin = self.origin.read(column.into());
        let (mut sum, mut squares, mut reach, mut fault) = (0.0, 0.0, 0.0, u64::MAX);

        let len = u64::from(self.points.len);
        while row < len {
            let mut indices = [0; IN_FLIGHT];
            for (i, index) in indices.iter_mut().enumerate() {
                *index = (self.points).index((row + i as u64 * rows).min(len - 1) as u32, column);
            }
            let values: [T; IN_FLIGHT] = self.points.read_each(|i| indices[i]);
            for (&index, &value) in indices.iter().zip(&values) {
                if row < len {
                    let offset = value.into() - origin;
                    let weighted = offset * self.weights.get(row).map_or(1.0, Into::into);
                    sum += weighted;
                    squares = weighted.fma(offset, squares);
                    reach = offset.abs().max(reach);
                    if !value.into().is_finite() {
                        fault = fault.min(index);
                    }
                }
                row += rows;
            }
        }
        self.sums.write(thread, sum);
        self.squares.write(thread, squares);
        self.reaches.write(thread, reach);
        self.faults.write(thread, fault);
    }
}

/// Measures each point's squared distance to its own center.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OwnDistances<T> {
    /// The points.
    pub points: Points<T>,
    /// The centers.
    pub centers: Rows<T>,
    /// One label for each point.
    pub labels: Global<u32>,
    /// One value for each point.
    pub distances: GlobalMut<T>,
}

impl<T: Float> Kernel for OwnDistances<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let point = grid::thread_index();
        if let Some(label) = self.labels.get(point) {
            let distance = if label < self.centers.len {
                (self.points).squared_distances(point as u32, self.centers, [label])[0]
            } else {
                T::INFINITY
            };
            self.distances.write(point, distance);
        }
    }
}

/// Finds each point's share of the inertia.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shares<T> {
    /// Each point's squared distance to its center.
    pub distances: Global<T>,
    /// Each point's weight, or none if all are 1.
    pub weights: Global<T>,
    /// Their products.
    pub shares: GlobalMut<f64>,
}

impl<T: Float> Kernel for Shares<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let point = grid::thread_index();
        if let Some(distance) = self.distances.get(point) {
            let weight = self.weights.get(point).map_or(1.0, Into::into);
            self.shares.write(point, weight * distance.into());
        }
    }
}

/// Copies some rows of a matrix, a value to a thread, and widens halves. It moves the bits of an
/// `f32` as they are, so it serves any type of whole words.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gather {
    /// The matrix.
    pub points: Points<f32>,
    /// The rows to copy.
    pub rows: Global<u32>,
    /// The copies.
    pub output: GlobalMut<f32>,
}

impl Kernel for Gather {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let (place, column) = cell(grid::thread_index(), self.points.width);
        if let Some(row) = self.rows.get(place) {
            let [value] = self.points.read_each(|_| self.points.index(row, column));
            self.output.write(grid::thread_index(), value);
        }
    }
}
