//! The last move: each bucket is gathered, sorted in one block, and stored where it belongs.

use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Item, Kernel, SharedArena, block, thread};

use super::jobs::{Desk, Job, Jobs, Turn};
use super::strands::{Gatherer, Strands};
use crate::segsort::segments::{Segment, SegmentList};
use crate::sort::bin_sorter::{BinSorter, Outcome};
use crate::sort::columns::Columns;
use crate::sort::key::{Key, Order};
use crate::sort::tile::{ROW_GROUP, Rows};

/// Sorts the listed buckets. One that is too long or too crowded is only put in place, and left over.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortBuckets<K, V> {
    /// The tiles that were cut.
    pub from: Columns<K, V>,
    /// Their edges.
    pub edges: Global<u16>,
    /// Where the buckets go.
    pub to: Columns<K, V>,
    /// The buckets.
    pub jobs: Jobs,
    /// Gets the buckets that are left over.
    pub left_over: SegmentList,
    /// How the keys compare.
    pub order: Order<K>,
    /// The threads in a block: a whole number of warps.
    pub threads: u32,
}

#[derive(Clone, Copy)]
struct Memory<K, V> {
    desk: Desk,
    sorter: BinSorter<K, V>,
    gatherer: Gatherer,
}

impl<K: Key, V: Item> Kernel for SortBuckets<K, V> {
    // The values wait in registers, and fewer threads have more each.
    const THREADS: u32 = match (size_of::<K>(), size_of::<V>()) {
        (_, 0) => 1024,
        (4, 4) => 896,
        (_, 4) => 768,
        _ => 640,
    };

    fn threads(&self) -> u32 {
        self.threads
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.threads)
    }

    #[inline(always)]
    fn run(self) {
        let memory = Self::layout(&mut SharedArena::dynamic(), self.threads);
        self.jobs.for_each(memory.desk, |turn| {
            turn.fetch_next();
            let outcome = self.sort(turn, memory);
            if outcome != Outcome::Sorted {
                self.put_in_place(turn.job(), outcome, memory.gatherer);
            }
        });
    }
}

impl<K: Key, V: Item> SortBuckets<K, V> {
    /// The keys that a block sorts for each of its threads: as many as fit in the registers. On an
    /// H100, 2^28 `u32` took 1.36 ms with 16 and 1.08 with 32.
    pub const ROWS: u32 = if size_of::<K>() + size_of::<V>() == 4 {
        32
    } else {
        16
    };

    /// The shared memory that a block of `threads` needs.
    pub fn shared_bytes_for(threads: u32) -> u32 {
        SharedArena::measure(|arena| Self::layout(arena, threads))
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena, threads: u32) -> Memory<K, V> {
        let (desk, len) = (Desk::new(arena), threads * Self::ROWS);
        let sorter = BinSorter::new(
            arena,
            threads,
            Self::ROWS,
            Gatherer::borrowed_words(len) - len,
        );
        Memory {
            desk,
            sorter,
            gatherer: Gatherer::new(arena, len, sorter.stage),
        }
    }

    #[inline(always)]
    fn sort(
        self,
        turn: Turn,
        Memory {
            sorter, gatherer, ..
        }: Memory<K, V>,
    ) -> Outcome {
        let strands = turn.job().from;
        if strands.len > self.threads * Self::ROWS {
            return Outcome::Unsorted;
        }
        // Each is worked out anew where it is needed, to save registers.
        let rows = || Rows::all(turn.job().from.len, Self::ROWS);
        let from = || self.from.part(turn.job().from.start, 0);
        let to = || self.to.part(turn.job().to, turn.job().from.len.into());

        gatherer.locate(strands, self.edges);
        let held = gatherer.load(rows(), from().keys.read_only());
        let load_values = || gatherer.load(rows(), from().values.read_only());
        sorter.sort(rows(), held, to, self.order, load_values, || ())
    }

    #[inline(always)]
    fn put_in_place(
        self,
        Job {
            from: strands,
            to: begin,
            ..
        }: Job,
        outcome: Outcome,
        gatherer: Gatherer,
    ) {
        let (from, mut skipped) = (self.from.part(strands.start, 0), 0);
        while skipped < strands.len {
            let len = (strands.len - skipped).min(self.threads * ROW_GROUP);
            let (rows, to) = (
                Rows::all(len, ROW_GROUP),
                self.to.part(begin + u64::from(skipped), 0),
            );
            block::sync();
            gatherer.locate(
                Strands {
                    skipped,
                    len,
                    ..strands
                },
                self.edges,
            );
            copy(gatherer, rows, from.keys, to.keys);
            copy(gatherer, rows, from.values, to.values);
            skipped += len;
        }
        if outcome == Outcome::Unsorted && thread::index() == 0 {
            self.left_over.push(Segment {
                begin,
                end: begin + u64::from(strands.len),
            });
        }
    }
}

#[inline(always)]
fn copy<T: Item>(gatherer: Gatherer, rows: Rows, tiles: GlobalMut<T>, to: GlobalMut<T>) {
    if size_of::<T>() > 0 {
        let (held, own) = (
            gatherer.load(rows, tiles.read_only()),
            to.skip(rows.first().into()),
        );
        rows.for_each_held(|row| own.write(row as u64 * u64::from(LANES), held[row]));
    }
}
