//! Settles the points for which the [screen](super::screen) left just two centers in doubt.

use warpladder_device::math::Float;
use warpladder_device::{Kernel, grid, warp};

use crate::kmeans::data::add_squares;
use crate::kmeans::{Labels, List, Rows};

/// The lanes that share a duel, with four columns each. In ms on an H100, for 100k `f64` points,
/// d = 1024 and k = 256, 4: 0.064, 8: 0.054, 16: 0.063.
pub const TEAM: u32 = 8;

/// Measures each listed point against its two centers, by direct differences.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Duels<T> {
    /// All the points.
    pub points: Rows<T>,
    /// The centers.
    pub centers: Rows<T>,
    /// A point, and two centers with the lower first.
    pub duels: List<[u32; 3]>,
    /// The labels to update.
    pub labels: Labels,
}

impl<T: Float> Kernel for Duels<T> {
    const THREADS: u32 = 128;
    // As many as leave registers for two laps of columns.
    const RESIDENT_BLOCKS: u32 = if size_of::<T>() == 4 { 8 } else { 5 };

    #[inline(always)]
    fn run(self) {
        let count = self.duels.len.read(0);
        let mut index = grid::thread_index() as u32 / TEAM;
        while index - warp::lane() / TEAM < count {
            let duel = self.duels.items.read(index.min(count - 1).into());
            let ([point, first, second], [a, b]) = (duel, self.measure(duel));
            let writes = index < count && warp::lane().is_multiple_of(TEAM);
            self.labels
                .assign(writes.then_some(point), if b < a { second } else { first });
            index += grid::threads() as u32 / TEAM;
        }
    }
}

impl<T: Float> Duels<T> {
    /// The team's two squared distances. Columns must be added in order, so the sums go from lane
    /// to lane like a baton, while the next columns are on their way.
    #[inline(always)]
    fn measure(self, duel: [u32; 3]) -> [T; 2] {
        let member = warp::lane() % TEAM;
        let mut sums = [T::ZERO; 2];
        let mut next = self.load(duel, member * 4);
        for lap in 0..self.points.width.div_ceil(TEAM * 4) {
            let [point, first, second] = next;
            next = self.load(duel, ((lap + 1) * TEAM + member) * 4);
            for turn in 0..TEAM {
                let mine = [
                    add_squares(sums[0], &point, &first),
                    add_squares(sums[1], &point, &second),
                ];
                sums = warp::shuffle_from(mine, warp::lane() - member + turn);
            }
        }
        sums
    }

    #[inline(always)]
    fn load(self, [point, first, second]: [u32; 3], column: u32) -> [[T; 4]; 3] {
        [
            self.points.read_four(point, column),
            self.centers.read_four(first, column),
            self.centers.read_four(second, column),
        ]
    }
}
