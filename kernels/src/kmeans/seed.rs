//! k-means||: a few passes over the points find candidates for the first centers. Each pass draws
//! many at once, by the weight of a point's squared distance to the nearest candidate so far.
//! [`greedy`](super::greedy) then chooses among them.

use warpladder_device::math::Float;
use warpladder_device::{Global, GlobalMut, Kernel, grid};

use super::{Points, Rows};
use crate::search::partition_point;

/// Finds the point on which each of some random numbers falls.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Draw {
    /// The inclusive scan of the weights.
    pub cumulative: Global<f64>,
    /// The random numbers, from 0 to the total weight.
    pub targets: Global<f64>,
    /// One point for each.
    pub drawn: GlobalMut<u32>,
}

impl Kernel for Draw {
    const THREADS: u32 = 32;

    #[inline(always)]
    fn run(self) {
        if let Some(target) = self.targets.get(grid::thread_index()) {
            let all_but_last = self.cumulative.len() - 1;
            let point =
                partition_point(all_but_last, |point| self.cumulative.read(point) <= target);
            self.drawn.write(grid::thread_index(), point as u32);
        }
    }
}

/// Hands each point to the nearest new candidate, if that is nearer than all the earlier ones.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Adopt<T> {
    /// The points.
    pub points: Points<T>,
    /// The new candidates.
    pub candidates: Rows<T>,
    /// Each point's nearest of those.
    pub nearest: Global<u32>,
    /// Each point's nearest of all the candidates.
    pub owners: GlobalMut<u32>,
    /// The squared distance to it.
    pub weights: GlobalMut<T>,
    /// The number of earlier candidates.
    pub earlier: u32,
}

impl<T: Float> Kernel for Adopt<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let point = grid::thread_index();
        if let Some(nearest) = self.nearest.get(point) {
            let [distance] =
                (self.points).squared_distances(point as u32, self.candidates, [nearest]);
            if self.earlier == 0 || distance < self.weights.read(point) {
                self.weights.write(point, distance);
                self.owners.write(point, self.earlier + nearest);
            }
        }
    }
}

/// Finds the drawn points that equal the one before.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindRepeats<T> {
    /// The points.
    pub points: Points<T>,
    /// The numbers of some.
    pub drawn: Global<u32>,
    /// For each of those, 1 if it is a repeat and otherwise 0.
    pub repeats: GlobalMut<u32>,
}

impl<T: Float> Kernel for FindRepeats<T> {
    const THREADS: u32 = 128;

    #[inline(always)]
    fn run(self) {
        let (points, index) = (self.points, grid::thread_index());
        if let Some(row) = self.drawn.get(index) {
            let rows = [row, self.drawn.read(index.saturating_sub(1))];
            let agree = |column| {
                let [own, other] = points.read_each(|i| points.index(rows[i], column));
                own == other
            };
            let repeats = index > 0 && (rows[0] == rows[1] || (0..points.width).all(agree));
            self.repeats.write(index, repeats.into());
        }
    }
}
