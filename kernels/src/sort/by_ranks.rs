//! A merge sort for arrays too short to fill the device, where only the wait counts and not the work.
//!
//! Each key counts the keys that go before it, which takes as long for one kind of key as for
//! another. The first launch counts within short runs, and each later one merges many runs at once.

use core::ops::Range;

use warpladder_device::warp::{self, LANES};
use warpladder_device::{Item, Kernel, block, grid, shared, thread};

use crate::columns::Columns;
use crate::grid::Length;
use crate::key::Key;
use crate::order::Order;

/// The keys in each run that [`SortRuns`] leaves.
pub const FIRST_RUN: u32 = 256;

/// One step from shorter runs to longer ones.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Runs<K, V> {
    /// The pairs: fewer than 2^31.
    pub from: Columns<K, V>,
    /// Where they go.
    pub to: Columns<K, V>,
    /// How many there are.
    pub len: Length,
    /// How the keys compare.
    pub order: Order<K>,
    /// The keys in a run: a power of two.
    pub run_len: u32,
    /// The same after the step.
    pub merged_len: u32,
}

/// The first step compares every key of a run with every other. It can do so in place.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortRuns<K, V>(pub Runs<K, V>);

impl<K: Key, V: Item> Kernel for SortRuns<K, V> {
    const THREADS: u32 = FIRST_RUN;

    #[inline(always)]
    fn run(self) {
        let (ordinals, order) = (shared![K; FIRST_RUN], self.0.order.with_values::<V>());
        let (t, is_held) = (thread::index(), grid::thread_index() < self.0.len.get());
        let (mut pair, mut own) = ((K::ZERO, V::zeroed()), K::MAX);
        if is_held {
            pair = self.0.from.read(grid::thread_index(), order);
            own = order.ordinal(pair.0);
        }
        ordinals.write(t, own);
        block::sync();

        // An equal key goes first if it came first. Only in a warp's own row does that vary by lane.
        let (mut row, mut rank) = (0, 0);
        while row < FIRST_RUN / LANES {
            let mut others = [K::ZERO; LANES as usize];
            ordinals.read_vector(row * LANES, &mut others);
            let count = |precedes: &dyn Fn(u32, K) -> bool| {
                let mut count = 0;
                for (lane, &other) in others.iter().enumerate() {
                    count += u32::from(precedes(lane as u32, other));
                }
                count
            };
            rank += match row.cmp(&warp::index()) {
                core::cmp::Ordering::Less => count(&|_, other| other <= own),
                core::cmp::Ordering::Greater => count(&|_, other| other < own),
                _ => count(&|lane, other| (other < own) | (other == own) & (lane < warp::lane())),
            };
            row = thread::settle(row + 1);
        }
        if is_held {
            self.0
                .to
                .write((block::index() * FIRST_RUN + rank).into(), order, pair);
        }
    }
}

/// Merges up to 32 sorted runs. A block takes 32 keys, and each of its warps bisects one run for them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MergeRuns<K, V>(pub Runs<K, V>);

impl<K: Key, V: Item> Kernel for MergeRuns<K, V> {
    const THREADS: u32 = 1024;

    fn threads(&self) -> u32 {
        self.0.merged_len / self.0.run_len * LANES
    }

    #[inline(always)]
    fn run(self) {
        let (ranks, order) = (shared![u32; LANES * LANES], self.0.order.with_values::<V>());
        let (i, len) = (
            block::index() * LANES + warp::lane(),
            self.0.len.get() as u32,
        );
        let (first, mut pair) = (i & !(self.0.merged_len - 1), (K::ZERO, V::zeroed()));
        if i < len {
            pair = self.0.from.read(i.into(), order);
            let start = len.min(first + warp::index() * self.0.run_len);
            let run = start..len.min(start + self.0.run_len);
            let rank = if run.contains(&i) {
                i - start
            } else if order.is_lossy() {
                self.0.rank(run, i, pair.0, |key| order.ordinal(key))
            } else {
                self.0.rank(run, i, pair.0, |key| key)
            };
            ranks.write(thread::index(), rank);
        }
        block::sync();
        if i < len && warp::index() == 0 {
            let runs = 0..block::size() / LANES;
            let rank: u32 = runs.map(|run| ranks.read(run * LANES + warp::lane())).sum();
            self.0.to.write((first + rank).into(), order, pair);
        }
    }
}

impl<K: Key, V: Item> Runs<K, V> {
    /// The keys of another `run` that go before `key`, which is at `i`.
    #[inline(always)]
    fn rank(self, run: Range<u32>, i: u32, key: K, ordinal: impl Fn(K) -> K) -> u32 {
        let (own, mut low, mut high) = (ordinal(key), run.start, run.end);
        while low < high {
            let middle = (low + high) / 2;
            let other = ordinal(self.order.encode(self.from.keys.read(middle.into())));
            let precedes = (other < own) | (other == own) & (run.start < i);
            (low, high) = if precedes {
                (middle + 1, high)
            } else {
                (low, middle)
            };
        }
        low - run.start
    }
}
