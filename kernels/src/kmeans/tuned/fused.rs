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

use super::batch::{Batch, POINTS, THREADS, TILE, WARPS, row};
use crate::kmeans::data::Nearest;
use crate::kmeans::{Rows, Totals};

/// Labels points of fewer than `SLOTS` columns, and totals them per block.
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
    // It only caps the registers, at what a batch needs. The tallies leave room for no more blocks.
    const RESIDENT_BLOCKS: u32 = if size_of::<[T; SLOTS]>() <= 16 { 6 } else { 3 };

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(|arena| self.storage(arena))
    }

    #[inline(always)]
    fn run(self) {
        let storage = self.storage(&mut SharedArena::dynamic());
        Batch::<T, SLOTS>::stage(self.centers, 0..self.centers.len, storage.centers);
        self.clear_tallies(&storage);
        block::sync();

        let (mut inertia, mut changed) = (0.0, 0);
        let mut start = block::index() * TILE;
        while start < self.points.len {
            let mut batch = Batch::<T, SLOTS>::load(self.points, start);
            let mut before = [0; POINTS];
            for (i, label) in before.iter_mut().enumerate() {
                *label = self.labels.get(row(start, i).into()).unwrap_or(0);
            }

            batch.compare(0..self.centers.len, storage.centers);

            let mut of_tile = T::ZERO;
            for (i, &Nearest { distance, label }) in batch.nearest.iter().enumerate() {
                let exists = row(start, i) < self.points.len;
                if exists {
                    self.labels.write(row(start, i).into(), label);
                    changed += u32::from(label != before[i]);
                    of_tile = of_tile + distance;
                }
                self.tally(batch.points[i], label, exists, &storage);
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
    fn clear_tallies(self, storage: &Storage<T>) {
        let mut tally = thread::index();
        while tally < self.centers.len * self.tallies() {
            storage
                .tallies
                .write_vector(tally * Self::SLOTS, &[T::ZERO; SLOTS]);
            tally += THREADS;
        }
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
