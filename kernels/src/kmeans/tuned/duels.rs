//! Settles the points for which the [screen](super::screen) left just two centers in doubt.

use warpladder_device::math::Float;
use warpladder_device::warp;
use warpladder_device::{GlobalMut, Item, Kernel, grid};

use crate::kmeans::{Labels, Rows};

/// Items that threads add in no particular order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct List<T> {
    /// Room for the items.
    pub items: GlobalMut<T>,
    /// One counter, which starts at zero.
    pub len: GlobalMut<u32>,
}

impl<T: Item> List<T> {
    #[inline(always)]
    pub(super) fn push(self, item: T) {
        self.items.write(self.len.fetch_add(0, 1).into(), item);
    }
}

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
    const THREADS: u32 = 64;
    const RESIDENT_BLOCKS: u32 = 12;

    #[inline(always)]
    fn run(self) {
        let duels = self.duels.items.take(self.duels.len.read(0).into());
        let mut index = grid::thread_index();
        while index - u64::from(warp::lane()) < duels.len() {
            let (mut point, mut label) = (None, 0);
            if let Some([row, first, second]) = duels.get(index) {
                let [a, b] = self
                    .points
                    .squared_distances(row, self.centers, [first, second]);
                (point, label) = (Some(row), if b < a { second } else { first });
            }
            self.labels.assign(point, label);
            index += grid::threads();
        }
    }
}
