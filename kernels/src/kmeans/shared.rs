//! Tiles of points and centers in shared memory. Over `naive`, a distance lives only in a register
//! until it has been compared, and each value that a block reads serves 64 distances.

use warpladder_device::math::Float;
use warpladder_device::{GlobalMut, Kernel, Shared, block, shared, thread};

use super::data::Nearest;
use super::{Labels, Rows};

/// The points, and the centers, in a tile. It is what 256 threads cover with 4 by 4 each.
pub const TILE: u32 = 64;
/// The columns that shared memory holds at a time: what the threads fetch with four values each.
const DEPTH: u32 = 16;
/// The threads form a square of this side, and each has 4 points and 4 centers.
const SIDE: u32 = TILE / 4;

/// Labels one tile of points per block, by direct differences.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tiles<T> {
    /// The points.
    pub points: Rows<T>,
    /// The centers.
    pub centers: Rows<T>,
    /// The labels to update.
    pub labels: Labels,
    /// Each point's squared distance to its new center.
    pub distances: GlobalMut<T>,
}

impl<T: Float> Kernel for Tiles<T> {
    const THREADS: u32 = SIDE * SIDE;
    const RESIDENT_BLOCKS: u32 = if size_of::<T>() == 4 { 3 } else { 2 };

    #[inline(always)]
    fn run(self) {
        let staged = [shared![T; DEPTH * TILE], shared![T; DEPTH * TILE]];
        let (across, down) = (thread::index() % SIDE, thread::index() / SIDE);
        let start = block::index() * TILE;
        let to_stage = (start + thread::index() / 4).min(self.points.len - 1);

        let mut nearest = [Nearest::NONE; 4];
        for tile in 0..self.centers.len.div_ceil(TILE) {
            let distances = self.measure_tile(to_stage, tile * TILE, staged);
            for (nearest, distances) in nearest.iter_mut().zip(&distances) {
                for (i, &distance) in distances.iter().enumerate() {
                    let label = tile * TILE + across * 4 + i as u32;
                    if label < self.centers.len {
                        nearest.challenge(distance, label);
                    }
                }
            }
        }

        // Of the threads that share four points, the first four write one each.
        let mut mine = nearest[0];
        for (i, nearest) in nearest.iter().enumerate() {
            let of_all = nearest.across(SIDE);
            if across == i as u32 {
                mine = of_all;
            }
        }
        let point = start + down * 4 + across;
        let point = (across < 4 && point < self.points.len).then_some(point);
        if let Some(point) = point {
            self.distances.write(point.into(), mine.distance);
        }
        self.labels.assign(point, mine.label);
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
