//! Labels a point from a good guess, by the triangle inequality. If the point is `r` from the
//! guessed center, a center more than `2 r` from that one is more than `r` from the point. So only
//! the guess's nearest [neighbors](super::neighbors) need measuring, and in clustered data those
//! are few.

use warpladder_device::math::Float;
use warpladder_device::{Global, Kernel, block, grid, thread};

use super::neighbors::{LISTED, Neighbors};
use crate::kmeans::data::Nearest;
use crate::kmeans::{Labels, List, Points, Rows};

/// The neighbors that share one reading of a point.
pub const STRIDE: u32 = 8;
/// Up to here, the margin in `reach` covers the rounding of a squared distance.
pub const MOST_COLUMNS: u32 = 1 << 16;

/// Walks one point per thread through the neighbors of its guess. It is fastest where the lanes
/// have the same guess.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Walk<T> {
    /// All the points.
    pub points: Points<T>,
    /// The centers.
    pub centers: Rows<T>,
    /// Their neighbors, whose demand is the number of walkers.
    pub neighbors: Neighbors<T>,
    /// The points to label.
    pub walkers: Global<u32>,
    /// A center for each of all the points. These may be the labels themselves.
    pub guesses: Global<u32>,
    /// The labels to update.
    pub labels: Labels,
    /// Receives the points whose nearest center may lie beyond the horizon.
    pub lost: List<u32>,
}

impl<T: Float> Kernel for Walk<T> {
    const THREADS: u32 = 128;
    const RESIDENT_BLOCKS: u32 = if size_of::<T>() == 4 { 3 } else { 2 };

    #[inline(always)]
    fn run(self) {
        let count = self.neighbors.demand.read(0);
        for tile in grid::indices_of_block(count.div_ceil(Self::THREADS).into()) {
            let place = tile as u32 * block::size() + thread::index();
            let point = (place < count).then(|| self.walkers.read(place.into()));
            let label = match point {
                Some(point) if self.neighbors.are_listed() => self.walk(point),
                _ => None,
            };
            self.lost.push_by_warp(point.filter(|_| label.is_none()));
            self.labels.assign(label.and(point), label.unwrap_or(0));
        }
    }
}

impl<T: Float> Walk<T> {
    /// The point's label, unless the horizon is within its reach.
    #[inline(always)]
    fn walk(self, point: u32) -> Option<u32> {
        // The screen may guess anything for a point that does not fit `f16`.
        let guess = self.guesses.read(point.into()).min(self.centers.len - 1);
        let list = u64::from(guess) * u64::from(LISTED);
        let gap = |place: u32| self.neighbors.gaps.read(list + u64::from(place));

        let (mut nearest, mut to_guess, mut place) = (Nearest::NONE, T::ZERO, 0);
        loop {
            let mut labels = [0; STRIDE as usize];
            (self.neighbors.labels).read_vector(list + u64::from(place), &mut labels);
            let distances = (self.points).squared_distances(point, self.centers, labels);
            for (&distance, &label) in distances.iter().zip(&labels) {
                nearest = nearest.merge(Nearest { distance, label });
            }
            if place == 0 {
                to_guess = distances[0];
            }
            place += STRIDE;

            let reach = self.reach(to_guess, nearest.distance);
            if gap(place) > reach {
                return Some(nearest.label);
            }
            let ends_in_time = gap(self.neighbors.horizon) > reach;
            if !ends_in_time {
                return None;
            }
        }
    }

    /// A center whose squared distance from the guess is more than this loses to the nearest so
    /// far, however the three distances round or underflow. It is at least `(r + s)^2`, for a
    /// point that is `r` from the guess and `s` from the nearest.
    #[inline(always)]
    fn reach(self, to_guess: T, to_nearest: T) -> T {
        let roundings = T::from(4.0 * self.points.width as f32 + 32.0);
        let squares = T::MIN_POSITIVE.fma(T::from(4.0), to_guess + to_nearest);
        squares * T::EPSILON.fma(roundings, T::from(2.0))
    }
}

/// Gives some points the labels that were found for copies of them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scatter {
    /// The points that were copied.
    pub points: Global<u32>,
    /// The label of each copy.
    pub found: Global<u32>,
    /// The labels to update.
    pub labels: Labels,
}

impl Kernel for Scatter {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let place = grid::thread_index();
        let label = self.found.get(place).unwrap_or(0);
        self.labels.assign(self.points.get(place), label);
    }
}
