//! Settles the points for which the [screen](super::screen) left just two centers in doubt,
//! or those and the two of their [cross](super::minima::cross).

use warpladder_device::math::Float;
use warpladder_device::{Kernel, grid, warp};

use super::minima::cross;
use crate::kmeans::data::{Nearest, add_squares};
use crate::kmeans::{Labels, List, Points, Rows};

/// The lanes that share a duel, with four columns each. In ms on an H100, for 100k `f64` points,
/// d = 1024 and k = 256, 4: 0.064, 8: 0.054, 16: 0.063.
pub const TEAM: u32 = 8;

/// Measures each listed point against its four centers, by direct differences.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Duels<T> {
    /// All the points.
    pub points: Points<T>,
    /// The centers.
    pub centers: Rows<T>,
    /// A point, and two centers.
    pub duels: List<[u32; 3]>,
    /// The labels to update.
    pub labels: Labels,
}

impl<T: Float> Kernel for Duels<T> {
    const THREADS: u32 = 128;
    // As many as leave registers for two laps of columns.
    const RESIDENT_BLOCKS: u32 = if size_of::<T>() == 4 { 5 } else { 3 };

    #[inline(always)]
    fn run(self) {
        let count = self.duels.len.read(0);
        let mut index = grid::thread_index() as u32 / TEAM;
        while index - warp::lane() / TEAM < count {
            let [point, first, second] = self.duels.items.read(index.min(count - 1).into());
            // A cross may reach into the centers that only fill up the last group.
            let labels = cross(first, second).map(|label| label.min(self.centers.len - 1));
            let mut nearest = Nearest::NONE;
            for (&distance, &label) in self.measure(point, labels).iter().zip(&labels) {
                nearest = nearest.merge(Nearest { distance, label });
            }
            let writes = index < count && warp::lane().is_multiple_of(TEAM);
            self.labels.assign(writes.then_some(point), nearest.label);
            index += grid::threads() as u32 / TEAM;
        }
    }
}

impl<T: Float> Duels<T> {
    /// The team's squared distances. Columns must be added in order, so the sums go from lane to
    /// lane like a baton, while the next columns are on their way.
    #[inline(always)]
    fn measure(self, point: u32, labels: [u32; 4]) -> [T; 4] {
        let member = warp::lane() % TEAM;
        let load = |lap: u32| {
            let column = (lap * TEAM + member) * 4;
            let [own] = self.points.fetch(point, [column]);
            (
                own,
                labels.map(|label| self.centers.read_four(label, column)),
            )
        };
        let (mut sums, mut next) = ([T::ZERO; 4], load(0));
        for lap in 0..self.points.width.div_ceil(TEAM * 4) {
            let (own, centers) = (self.points.widen(next.0), next.1);
            next = load(lap + 1);
            for turn in 0..TEAM {
                let mine = core::array::from_fn(|i| add_squares(sums[i], &own, &centers[i]));
                sums = warp::shuffle_from(mine, warp::lane() - member + turn);
            }
        }
        sums
    }
}
