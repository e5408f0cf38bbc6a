//! Tiles of points and centers in shared memory. Over `naive`, a distance lives only in a register
//! until it has been compared, and each value that a block reads serves 64 distances.

use warpladder_device::math::Float;
use warpladder_device::{Global, GlobalMut, Kernel, Shared, block, grid, shared, thread, warp};

use super::{Labels, Rows};

/// The points, and the centers, in a tile.
pub const TILE: u32 = 64;
/// The columns that shared memory holds at a time.
const DEPTH: u32 = 16;
/// The threads form a square of this side, and each has 4 points and 4 centers.
const SIDE: u32 = TILE / 4;

/// Labels a tile of points at a time, by direct differences.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tiles<T> {
    /// All the points.
    pub points: Rows<T>,
    /// The centers.
    pub centers: Rows<T>,
    /// The points to label. If it is empty, all are.
    pub list: Global<u32>,
    /// One item, which says how much of `list` is in use.
    pub listed: Global<u32>,
    /// The labels to update.
    pub labels: Labels,
    /// Each point's squared distance to its new center. It may be empty.
    pub distances: GlobalMut<T>,
}

impl<T: Float> Kernel for Tiles<T> {
    const THREADS: u32 = SIDE * SIDE;
    const RESIDENT_BLOCKS: u32 = if size_of::<T>() == 4 { 3 } else { 2 };

    #[inline(always)]
    fn run(self) {
        let staged = [shared![T; DEPTH * TILE], shared![T; DEPTH * TILE]];
        let count = self.listed.get(0).unwrap_or(self.points.len);
        let point_at = |place: u32| self.list.get(place.into()).unwrap_or(place);
        let (across, down) = (thread::index() % SIDE, thread::index() / SIDE);

        let mut start = block::index() * TILE;
        while start < count {
            let to_stage = point_at((start + thread::index() / 4).min(count - 1));
            let mut nearest = [Nearest {
                distance: T::INFINITY,
                label: 0,
            }; 4];

            for tile in 0..self.centers.len.div_ceil(TILE) {
                let distances = self.measure_tile(to_stage, tile * TILE, staged);
                for (nearest, distances) in nearest.iter_mut().zip(&distances) {
                    for (i, &distance) in distances.iter().enumerate() {
                        let label = tile * TILE + across * 4 + i as u32;
                        if label < self.centers.len && distance < nearest.distance {
                            *nearest = Nearest { distance, label };
                        }
                    }
                }
            }

            // Of the threads that share four points, the first four write one each.
            let mut mine = nearest[0];
            for (i, nearest) in nearest.iter().enumerate() {
                let of_all = nearest.across_threads();
                if across == i as u32 {
                    mine = of_all;
                }
            }
            let place = start + down * 4 + across;
            let point = (across < 4 && place < count).then(|| point_at(place));
            if let Some(point) = point {
                self.distances.set(point.into(), mine.distance);
            }
            self.labels.assign(point, mine.label);
            start += grid::blocks() * TILE;
        }
    }
}

impl<T: Float> Tiles<T> {
    /// The squared distances from this thread's points to its centers, of those from `first` on.
    #[inline(always)]
    fn measure_tile(self, point: u32, first: u32, staged: [Shared<T>; 2]) -> [[T; 4]; 4] {
        let (t, width) = (thread::index(), self.points.width);
        let center = (first + t / 4).min(self.centers.len - 1);
        let mut sums = [[T::ZERO; 4]; 4];

        for chunk in 0..width.div_ceil(DEPTH) {
            // A column of the tile is stored together, so that one load fetches four rows.
            let column = chunk * DEPTH + t % 4 * 4;
            let fours = [
                self.points.read_four(point, column),
                self.centers.read_four(center, column),
            ];
            block::sync();
            for (tile, four) in staged.iter().zip(&fours) {
                for (i, &value) in four.iter().enumerate() {
                    tile.write((t % 4 * 4 + i as u32) * TILE + t / 4, value);
                }
            }
            block::sync();

            for four in 0..(width - chunk * DEPTH).min(DEPTH).div_ceil(4) {
                for i in 0..4 {
                    let (mut xs, mut cs) = ([T::ZERO; 4], [T::ZERO; 4]);
                    staged[0].read_vector((four * 4 + i) * TILE + t / SIDE * 4, &mut xs);
                    staged[1].read_vector((four * 4 + i) * TILE + t % SIDE * 4, &mut cs);
                    for (sums, &x) in sums.iter_mut().zip(&xs) {
                        for (sum, &c) in sums.iter_mut().zip(&cs) {
                            *sum = (x - c).fma(x - c, *sum);
                        }
                    }
                }
            }
        }
        sums
    }
}

#[derive(Clone, Copy)]
struct Nearest<T> {
    distance: T,
    label: u32,
}

impl<T: Float> Nearest<T> {
    /// The nearest that any thread found for the same point. Ties go to the lowest label.
    #[inline(always)]
    fn across_threads(mut self) -> Self {
        for step in 0..SIDE.ilog2() {
            let distance = warp::shuffle_xor(self.distance, 1 << step);
            let label = warp::shuffle_xor(self.label, 1 << step);
            if (distance < self.distance) | ((distance == self.distance) & (label < self.label)) {
                self = Self { distance, label };
            }
        }
        self
    }
}
