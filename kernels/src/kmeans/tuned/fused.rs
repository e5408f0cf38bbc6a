//! One pass for few columns. Over `shared`, a point is added to its cluster while it is still in
//! registers, so nothing is sorted and nothing is read twice.
//!
//! Each thread has its own tally of every cluster in shared memory. That needs no atomics, and so
//! rounds the same way on every run. Where there are too many clusters for that, several lanes
//! share a tally and take turns.

use warpladder_device::math::Float;
use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{GlobalMut, Kernel, Shared, SharedArena, block, grid, thread};

use crate::kmeans::{Rows, Totals};

/// The warps of a block.
pub const WARPS: u32 = 4;
const THREADS: u32 = WARPS * LANES;
/// The points that a thread compares with each center that it reads.
const POINTS: usize = 4;

/// The points that a block has in flight at once.
pub const TILE: u32 = THREADS * POINTS as u32;

/// Labels points of fewer than `SLOTS` columns, and totals them per block.
///
/// A point is padded with zeros and ends in a 1, where a center has a 0. So adding up
/// `point - center` also counts.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Fused<T, const SLOTS: usize> {
    /// The points.
    pub points: Rows<T>,
    /// The centers.
    pub centers: Rows<T>,
    /// The labels to update.
    pub labels: GlobalMut<u32>,
    /// The [`Totals`] of each block.
    pub partials: GlobalMut<f64>,
    /// The tallies of each warp: a power of two, up to 32.
    pub tallies_per_warp: u32,
}

struct Storage<T> {
    centers: Shared<T>,
    /// All the tallies of one cluster lie together, so the lanes hit different banks.
    tallies: Shared<T>,
    slots: Shared<f64>,
}

impl<T: Float, const SLOTS: usize> Kernel for Fused<T, SLOTS> {
    const THREADS: u32 = THREADS;
    const RESIDENT_BLOCKS: u32 = if size_of::<[T; SLOTS]>() <= 16 { 6 } else { 3 };

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(|arena| self.storage(arena))
    }

    #[inline(always)]
    fn run(self) {
        let storage = self.storage(&mut SharedArena::dynamic());
        self.prepare(&storage);
        block::sync();

        let (mut inertia, mut changed) = (0.0, 0);
        let mut start = block::index() * TILE;
        while start < self.points.len {
            let index = |i: usize| start + i as u32 * THREADS + thread::index();
            let (mut points, mut before) = ([[T::ZERO; SLOTS]; POINTS], [0; POINTS]);
            for i in 0..POINTS {
                let row = index(i).min(self.points.len - 1);
                points[i] = Self::padded(self.points, row, T::from(1.0));
                before[i] = if index(i) == row {
                    self.labels.read(row.into())
                } else {
                    0
                };
            }

            let (labels, distances) = self.nearest(&points, storage.centers);

            let mut of_tile = T::ZERO;
            for i in 0..POINTS {
                let exists = index(i) < self.points.len;
                if exists {
                    self.labels.write(index(i).into(), labels[i]);
                    changed += u32::from(labels[i] != before[i]);
                    of_tile = of_tile + distances[i];
                }
                self.tally(points[i], labels[i], exists, &storage);
            }
            inertia += of_tile.into();
            start += grid::blocks() * TILE;
        }

        block::sync();
        self.write_totals(inertia, changed, &storage);
    }
}

impl<T: Float, const SLOTS: usize> Fused<T, SLOTS> {
    const SLOTS: u32 = SLOTS as u32;

    #[inline(always)]
    fn tallies(self) -> u32 {
        WARPS * self.tallies_per_warp
    }

    #[inline(always)]
    fn storage(self, arena: &mut SharedArena) -> Storage<T> {
        let values = self.centers.len * Self::SLOTS;
        Storage {
            slots: arena.take(2 * WARPS),
            centers: arena.take(values),
            tallies: arena.take(values * self.tallies()),
        }
    }

    #[inline(always)]
    fn padded(rows: Rows<T>, row: u32, last: T) -> [T; SLOTS] {
        let mut padded = [T::ZERO; SLOTS];
        for (column, value) in padded[..SLOTS - 1].iter_mut().enumerate() {
            if (column as u32) < rows.width {
                *value = rows.read(row, column as u32);
            }
        }
        padded[SLOTS - 1] = last;
        padded
    }

    /// Copies the centers and clears the tallies.
    #[inline(always)]
    fn prepare(self, storage: &Storage<T>) {
        let mut center = thread::index();
        while center < self.centers.len {
            storage.centers.write_vector(
                center * Self::SLOTS,
                &Self::padded(self.centers, center, T::ZERO),
            );
            center += THREADS;
        }
        let mut tally = thread::index();
        while tally < self.centers.len * self.tallies() {
            storage
                .tallies
                .write_vector(tally * Self::SLOTS, &[T::ZERO; SLOTS]);
            tally += THREADS;
        }
    }

    /// Each point's nearest center, and its squared distance.
    #[inline(always)]
    fn nearest(
        self,
        points: &[[T; SLOTS]; POINTS],
        centers: Shared<T>,
    ) -> ([u32; POINTS], [T; POINTS]) {
        let (mut labels, mut least) = ([0; POINTS], [T::INFINITY; POINTS]);
        for label in 0..self.centers.len {
            let mut center = [T::ZERO; SLOTS];
            centers.read_vector(label * Self::SLOTS, &mut center);
            for (i, point) in points.iter().enumerate() {
                let mut distance = T::ZERO;
                for (&x, &c) in point.iter().zip(&center[..SLOTS - 1]) {
                    distance = (x - c).fma(x - c, distance);
                }
                if distance < least[i] {
                    (labels[i], least[i]) = (label, distance);
                }
            }
        }
        (labels, least)
    }

    /// Adds a point to its cluster. Offsets from the center stay small far from the origin.
    #[inline(always)]
    fn tally(self, point: [T; SLOTS], label: u32, exists: bool, storage: &Storage<T>) {
        let per_warp = self.tallies_per_warp;
        let mine = warp::index() * per_warp + (warp::lane() & (per_warp - 1));
        let at = (label * self.tallies() + mine) * Self::SLOTS;
        let mut center = [T::ZERO; SLOTS];
        storage
            .centers
            .read_vector(label * Self::SLOTS, &mut center);

        let mut turn = 0;
        while turn < LANES {
            if exists && warp::lane().wrapping_sub(turn) < per_warp {
                let mut sums = [T::ZERO; SLOTS];
                storage.tallies.read_vector(at, &mut sums);
                for slot in 0..SLOTS {
                    sums[slot] = sums[slot] + (point[slot] - center[slot]);
                }
                storage.tallies.write_vector(at, &sums);
            }
            warp::sync();
            turn += per_warp;
        }
    }

    /// Folds the block's tallies, with one thread for each cluster and slot.
    #[inline(always)]
    fn write_totals(self, inertia: f64, changed: u32, storage: &Storage<T>) {
        let layout = Totals::of(self.centers);
        let totals = self
            .partials
            .skip(u64::from(block::index()) * layout.size());

        let mut cell = thread::index();
        while cell < layout.clusters * Self::SLOTS {
            let (cluster, slot) = (cell / Self::SLOTS, cell % Self::SLOTS);
            let mut sum = 0.0;
            for i in 0..self.tallies() {
                // Each cluster starts at another tally, and so in another bank.
                let tally = (i + cluster) & (self.tallies() - 1);
                sum += storage
                    .tallies
                    .read((cluster * self.tallies() + tally) * Self::SLOTS + slot)
                    .into();
            }
            if slot < layout.width || slot == Self::SLOTS - 1 {
                totals.write(layout.sum(cluster, slot.min(layout.width)), sum);
            }
            cell += THREADS;
        }

        let inertia = block::reduce::<Sum<f64>>(inertia, WARPS, storage.slots);
        let changed = block::reduce::<Sum<u32>>(changed, WARPS, storage.slots.skip(WARPS).cast());
        if thread::index() == 0 {
            totals.write(layout.inertia(), inertia);
            totals.write(layout.changed(), changed.into());
        }
    }
}
