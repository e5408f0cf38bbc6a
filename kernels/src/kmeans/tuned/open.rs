//! Settles the points for which the [screen](super::screen) left more than two centers in doubt.
//!
//! They are usually too few to fill the device, so what counts is how soon one block is done. It
//! takes one point or a handful, and spreads the centers over all its threads.

use warpladder_device::math::Float;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Kernel, Shared, block, grid, shared, thread};

use super::pack::Transposed;
use crate::kmeans::data::{Nearest, add_squares};
use crate::kmeans::{Labels, List, Points};

const WARPS: u32 = 8;
const THREADS: u32 = WARPS * LANES;
/// The columns that shared memory holds at a time: four for each lane.
const STAGED: u32 = LANES * 4;

/// Measures each listed point against every center, by direct differences.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Open<T> {
    /// All the points.
    pub points: Points<T>,
    /// The centers.
    pub centers: Transposed<T>,
    /// The points to label.
    pub open: List<u32>,
    /// The labels to update.
    pub labels: Labels,
}

impl<T: Float> Kernel for Open<T> {
    const THREADS: u32 = THREADS;
    // As many as leave registers for two strides of the centers.
    const RESIDENT_BLOCKS: u32 = if size_of::<T>() == 4 { 2 } else { 1 };

    #[inline(always)]
    fn run(self) {
        let storage = Storage {
            points: shared![T; WARPS * STAGED],
            distances: shared![T; WARPS * THREADS],
            labels: shared![u32; WARPS * THREADS],
        };
        let (kernel, count) = (self, self.open.len.read(0));
        // In ms on an H100. For 1000 `f64` points, d = 784 and k = 64, a block for each open point:
        // 0.018, for each 8: 0.053. For 50k `f32` points, d = 384 and k = 4096, 1 center at a time:
        // 0.334, 2: 0.221.
        if count <= grid::blocks() {
            Settler::<T, 1, 1, 32> { kernel, storage }.run(count);
        } else {
            Settler::<T, { WARPS as usize }, 2, 8> { kernel, storage }.run(count);
        }
    }
}

#[derive(Clone, Copy)]
struct Storage<T> {
    points: Shared<T>,
    /// With `labels`, the nearest center that each thread has found for each point.
    distances: Shared<T>,
    labels: Shared<u32>,
}

/// A block that takes `POINTS` at a time, which its first warps load. A thread measures them
/// against `CENTERS` at a time, and loads `STRIDE` columns of those ahead.
#[derive(Clone, Copy)]
struct Settler<T, const POINTS: usize, const CENTERS: usize, const STRIDE: usize> {
    kernel: Open<T>,
    storage: Storage<T>,
}

impl<T: Float, const POINTS: usize, const CENTERS: usize, const STRIDE: usize>
    Settler<T, POINTS, CENTERS, STRIDE>
{
    #[inline(always)]
    fn run(self, count: u32) {
        let Open { open, labels, .. } = self.kernel;
        let mut first = block::index() * POINTS as u32;
        while first < count {
            let place = first + warp::index() % POINTS as u32;
            let point = open.items.read(place.min(count - 1).into());

            self.publish(&self.search(point));
            block::sync();
            if warp::index() < POINTS as u32 {
                let writes = place < count && warp::lane() == 0;
                labels.assign(writes.then_some(point), self.merge().label);
            }
            first += grid::blocks() * POINTS as u32;
        }
    }

    /// The nearest of this thread's centers to each of the points that the warps pass.
    #[inline(always)]
    fn search(self, point: u32) -> [Nearest<T>; POINTS] {
        let (len, per_warp) = (self.kernel.centers.len, CENTERS as u32 * LANES);
        let mut nearest = [Nearest::NONE; POINTS];
        for round in 0..len.div_ceil(WARPS * per_warp) {
            let first = (round * WARPS + warp::index()) * per_warp + warp::lane();
            for (i, distances) in self.measure(point, first).iter().enumerate() {
                let center = first + i as u32 * LANES;
                if center < len {
                    for (nearest, &distance) in nearest.iter_mut().zip(distances) {
                        nearest.challenge(distance, center);
                    }
                }
            }
        }
        nearest
    }

    /// The squared distances to this thread's centers, which lie a warp apart from `first` on.
    #[inline(always)]
    fn measure(self, point: u32, first: u32) -> [[T; POINTS]; CENTERS] {
        let (points, centers, storage) = (self.kernel.points, self.kernel.centers, self.storage);
        let strides = points.width.div_ceil(STRIDE as u32);
        let (mut sums, mut next) = ([[T::ZERO; POINTS]; CENTERS], self.load(first, 0));

        for stride in 0..strides {
            let column = stride * STRIDE as u32;
            if column.is_multiple_of(STAGED) {
                let [four] = points.fetch(point, [column + warp::lane() * 4]);
                block::sync();
                (storage.points).write_vector(thread::index() * 4, &points.widen(four));
                block::sync();
            }
            if first < centers.len {
                let of_centers = next;
                next = self.load(first, (stride + 1).min(strides - 1));
                for i in 0..POINTS {
                    let mut of_point = [T::ZERO; STRIDE];
                    storage
                        .points
                        .read_vector(i as u32 * STAGED + column % STAGED, &mut of_point);
                    for (sums, of_center) in sums.iter_mut().zip(&of_centers) {
                        sums[i] = add_squares(sums[i], &of_point, of_center);
                    }
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn load(self, first: u32, stride: u32) -> [[T; STRIDE]; CENTERS] {
        let centers = self.kernel.centers;
        let mut loaded = [[T::ZERO; STRIDE]; CENTERS];
        for (i, values) in loaded.iter_mut().enumerate() {
            let center = (first + i as u32 * LANES).min(centers.len - 1);
            for (j, four) in values.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                *four = centers.read_four(center, stride * STRIDE as u32 + 4 * j as u32);
            }
        }
        loaded
    }

    #[inline(always)]
    fn publish(self, nearest: &[Nearest<T>; POINTS]) {
        for (i, nearest) in nearest.iter().enumerate() {
            let at = i as u32 * THREADS + thread::index();
            self.storage.distances.write(at, nearest.distance);
            self.storage.labels.write(at, nearest.label);
        }
    }

    /// The nearest that any thread has published for this warp's point.
    #[inline(always)]
    fn merge(self) -> Nearest<T> {
        let mut merged = Nearest::NONE;
        for finder in 0..WARPS {
            let at = warp::index() * THREADS + finder * LANES + warp::lane();
            merged = merged.merge(Nearest {
                distance: self.storage.distances.read(at),
                label: self.storage.labels.read(at),
            });
        }
        merged.across(LANES)
    }
}
