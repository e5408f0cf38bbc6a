//! Chooses from a sample how to sort a large input.

use warpladder_device::control::Control;
use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Kernel, Operator, Shared, block, grid, shared, thread};

use super::curve::Curve;
use super::cuts::Cuts;
use super::fallback::Fallback;
use super::map::Map;
use super::sample::{self, Samples};
use super::trial::{self, Trial};
use crate::sort::counting::Window;
use crate::sort::key::{BitRange, Key, Or, Order};
use crate::sort::spread::{Extremes, Spread};

const THREADS: u32 = 1024;
const WARPS: u32 = THREADS / LANES;
const SLICES_PER_THREAD: usize = (Curve::SLICES / THREADS) as usize;

/// A line is straight enough if none of this many slices of it has over 1.5 times its share.
const COARSE_SLICES: u32 = 64;

/// Onesweep is as fast when it can skip all but this many digits.
const FEW_DIGITS: u32 = 2;

/// Takes a sample with each thread. The last block then hands the input to the counting sort, to the
/// first cut or to onesweep.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Survey<K> {
    /// The keys: fewer than 2^31.
    pub keys: Global<K>,
    /// Scratch for the samples, whose number is a power of two.
    pub samples: GlobalMut<K>,
    /// Tells the last block that it is the last.
    pub control: Control,
    /// Zeroed. Gets the keys to count, if there are few enough.
    pub window: GlobalMut<Window>,
    /// Gets the input if it is to be cut,
    pub cuts: Cuts,
    /// and then the heights of the [`Curve`].
    pub curve: GlobalMut<u16>,
    /// Gets the input otherwise.
    pub fallback: Fallback,
    /// How the keys compare.
    pub order: Order<K>,
    /// The most values that the counting sort can count: 0, or a power of two.
    pub countable: u32,
    /// The samples that the largest bucket that is allowed would have.
    pub samples_in_largest_bucket: u32,
    /// Whether equal keys have to keep their order.
    pub has_values: bool,
}

#[derive(Clone, Copy)]
struct Memory {
    slots: Shared<u32>,
    /// The count of each slice, and later the trial's.
    table: Shared<u32>,
    coarse_counts: Shared<u32>,
    curve: Curve,
}

impl<K: Key> Kernel for Survey<K> {
    const THREADS: u32 = THREADS;

    #[inline(always)]
    fn run(self) {
        let (extreme_slots, bit_slots) = (shared![[K; 2]; WARPS], shared![K; WARPS]);
        let memory = Memory {
            slots: shared![u32; WARPS],
            table: shared![u32; trial::TABLE_WORDS],
            coarse_counts: shared![u32; COARSE_SLICES],
            curve: Curve {
                heights: shared![u16; Curve::HEIGHTS],
            },
        };

        self.sample_and_list_tiles();
        if !self.control.arrive_last() {
            return;
        }

        let ([least, greatest], digits) = self.range(extreme_slots, bit_slots);
        if let Some(window) = Window::around(least, greatest, self.countable) {
            return self.window.set(thread::index().into(), window);
        }
        if digits <= FEW_DIGITS {
            return self.fallback.refuse_all();
        }

        let map = self.fit_map(least, greatest, memory);
        if !self.spreads_evenly(map, memory) {
            self.fallback.refuse_all();
        } else if thread::index() == 0 {
            let run = self.cuts.open(0, self.keys.len() as u32, map);
            self.cuts.tiles.extend_to(run.tiles);
        }
    }
}

impl<K: Key> Survey<K> {
    /// The fewest samples.
    pub const FEWEST_SAMPLES: u32 = Samples::<K>::FEWEST;

    /// The most samples. A slice of the curve with 1% of the keys is then right to within 4%.
    pub const MOST_SAMPLES: u32 = 1 << 16;

    #[inline(always)]
    fn samples(self) -> Samples<K> {
        Samples(self.samples.read_only())
    }

    /// The tiles are too many for the last block to list alone, and the same whatever the keys.
    #[inline(always)]
    fn sample_and_list_tiles(self) {
        let (number, len) = (grid::thread_index(), self.keys.len() as u32);
        if number < self.samples.len() {
            let place = sample::place(number as u32, self.samples().bits(), len);
            self.samples
                .write(number, self.order.encode(self.keys.read(place)));
        }
        self.cuts
            .list_tiles(0, len, [0, 0], number as u32, grid::blocks() * THREADS);
    }

    /// The least and the greatest sample, and the number of digits in which the samples differ.
    #[inline(always)]
    fn range(self, extreme_slots: Shared<[K; 2]>, bit_slots: Shared<K>) -> ([K; 2], u32) {
        let (first, mut extremes, mut differing) =
            (self.samples.read(0), Extremes::IDENTITY, K::ZERO);
        self.samples().for_each(|key| {
            extremes = Extremes::combine(extremes, [key; 2]);
            differing = differing | (key ^ first);
        });
        let extremes = block::reduce::<Extremes<K>>(extremes, WARPS, extreme_slots);
        let differing = block::reduce::<Or<K>>(differing, WARPS, bit_slots);
        (
            extremes,
            BitRange::all::<K>()
                .places_that_differ(differing)
                .count_ones(),
        )
    }

    /// A line if that will do, since a curve costs a look-up for each key and follows the sample's noise.
    #[inline(always)]
    fn fit_map(self, least: K, greatest: K, memory: Memory) -> Map {
        let (straight, to_bend) = (
            Map::new(
                sample::line([least, greatest], self.samples().bits()),
                false,
            ),
            Map::new(Spread::round_positions(least, greatest), true),
        );
        let t = thread::index();
        block::for_each_index(Curve::SLICES, |slice| memory.table.write(slice, 0));
        if t < COARSE_SLICES {
            memory.coarse_counts.write(t, 0);
        }
        block::sync();
        self.samples().for_each(|key| {
            memory
                .coarse_counts
                .atomic_add(straight.part(straight.line.bin(key), COARSE_SLICES), 1);
            memory
                .table
                .atomic_add(Curve::slice(to_bend.line.bin(key)), 1);
        });
        block::sync();

        let is_crowded = memory.coarse_counts.read(t % COARSE_SLICES)
            > self.samples.len() as u32 * 3 / 2 / COARSE_SLICES;
        self.draw_curve(memory);
        if block::sync_any(is_crowded) {
            to_bend
        } else {
            straight
        }
    }

    #[inline(always)]
    fn spreads_evenly(self, map: Map, memory: Memory) -> bool {
        let trial = Trial {
            map,
            curve: memory.curve,
            samples: self.samples(),
            table: memory.table,
            slots: memory.slots,
        };
        !trial.finds_heaps(self.samples_in_largest_bucket)
            && !trial.finds_crowds(self.keys.len() as u32, self.has_values)
    }

    /// Turns the slices' counts of samples into heights.
    #[inline(always)]
    fn draw_curve(self, memory: Memory) {
        block::exclusive_scan_in_place::<Sum<u32>, SLICES_PER_THREAD>(
            memory.table,
            WARPS,
            memory.slots,
        );
        block::sync();
        block::for_each_index(Curve::HEIGHTS, |slice| {
            let height = if slice < Curve::SLICES {
                Curve::height(memory.table.read(slice), self.samples().bits())
            } else {
                u16::MAX
            };
            memory.curve.heights.write(slice, height);
            self.curve.write(slice.into(), height);
        });
    }
}
