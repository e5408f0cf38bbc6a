//! k-means++: each new center is drawn with a weight of the squared distance to the nearest one so
//! far. Of a few such draws, the one that leaves the least total weight is kept.

use warpladder_device::math::Float;
use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Kernel, block, grid, shared, thread};

use super::Rows;
use super::update::partition_point;

/// Finds the point on which each of some random numbers falls.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Draw {
    /// The inclusive scan of the weights.
    pub cumulative: Global<f64>,
    /// The random numbers, from 0 to 1.
    pub fractions: Global<f64>,
    /// One point for each.
    pub drawn: GlobalMut<u32>,
}

impl Kernel for Draw {
    const THREADS: u32 = 32;

    #[inline(always)]
    fn run(self) {
        if let Some(fraction) = self.fractions.get(grid::thread_index()) {
            let last = self.cumulative.len() - 1;
            let target = fraction * self.cumulative.read(last);
            let point = partition_point(self.cumulative.take(last), |sum| sum <= target);
            self.drawn.write(grid::thread_index(), point);
        }
    }
}

/// Sums the weights that each candidate would leave.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TryCandidates<T> {
    /// The points.
    pub points: Rows<T>,
    /// The candidates for the next center.
    pub candidates: Rows<T>,
    /// One weight for each point, or none before the first center.
    pub weights: Global<T>,
    /// For each block, one sum for each candidate.
    pub partials: GlobalMut<f64>,
}

impl<T: Float> Kernel for TryCandidates<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let slots = shared![f64; Self::THREADS / LANES];
        let Self {
            points,
            candidates,
            weights,
            partials,
        } = self;
        let of_block = partials
            .skip((block::index() * candidates.len).into())
            .take(candidates.len.into());

        // Four candidates share one pass over the points.
        for first in (0..candidates.len.div_ceil(4)).map(|pass| pass * 4) {
            let last = candidates.len - 1;
            let which = [
                first,
                last.min(first + 1),
                last.min(first + 2),
                last.min(first + 3),
            ];
            let (mut sums, mut point) = ([0.0; 4], grid::thread_index());
            while point < points.len.into() {
                let weight = weights.get(point).unwrap_or(T::INFINITY);
                let distances = points.squared_distances(point as u32, candidates, which);
                for (sum, &distance) in sums.iter_mut().zip(&distances) {
                    *sum += if distance < weight { distance } else { weight }.into();
                }
                point += grid::threads();
            }

            for (i, &sum) in sums.iter().enumerate() {
                let sum = block::reduce::<Sum<f64>>(sum, Self::THREADS / LANES, slots);
                if thread::index() == 0 {
                    of_block.set((first + i as u32).into(), sum);
                }
                block::sync();
            }
        }
    }
}

/// Lowers the weights of the points that are nearest to a new center.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AddCenter<T> {
    /// The points.
    pub points: Rows<T>,
    /// One row.
    pub center: Rows<T>,
    /// One weight for each point, or none before the first center.
    pub weights: Global<T>,
    /// The new weights, which may overwrite the old.
    pub lowered: GlobalMut<T>,
}

impl<T: Float> Kernel for AddCenter<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let point = grid::thread_index();
        if point < self.lowered.len() {
            let weight = self.weights.get(point).unwrap_or(T::INFINITY);
            let distance = self.points.squared_distance(point as u32, self.center, 0);
            self.lowered
                .write(point, if distance < weight { distance } else { weight });
        }
    }
}
