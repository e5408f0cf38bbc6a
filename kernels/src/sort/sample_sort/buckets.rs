//! The last move: each bucket is gathered, sorted in one block, and stored where it belongs.

use warpladder_device::{Global, GlobalMut, Item, Kernel, SharedArena, block};

use super::task;
use crate::block::rows::Rows;
use crate::block::sort::BlockSorter;
use crate::columns::Columns;
use crate::grid::{Picks, Pipeline, Queue};
use crate::key::Key;
use crate::order::Order;
use crate::partition::{Gatherer, Job};

/// Sorts, copies or fills the listed buckets. It is stable unless `V` is `NoValue`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortBuckets<K, V> {
    /// The tiles that were partitioned, or the segments. The values may be left out.
    pub from: Columns<K, V>,
    /// Their edges.
    pub edges: Global<u16>,
    /// Their splitters.
    pub splitters: Global<u64>,
    /// Where the buckets go.
    pub to: Columns<K, V>,
    /// The buckets, of up to [`Self::ROWS`] keys for each thread.
    pub jobs: Queue<Job>,
    /// If that has no room, these segments are the buckets.
    pub segments: Picks,
    /// How the keys compare.
    pub order: Order<K>,
    /// The threads in a block: a whole number of warps.
    pub threads: u32,
}

#[derive(Clone, Copy)]
struct Memory<K, V> {
    pipeline: Pipeline<Job>,
    sorter: BlockSorter<K, V>,
    gatherer: Gatherer,
}

impl<K: Key, V: Item> Kernel for SortBuckets<K, V> {
    const THREADS: u32 = 1024;

    fn threads(&self) -> u32 {
        self.threads
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.threads)
    }

    #[inline(always)]
    fn run(self) {
        let memory = Self::layout(&mut SharedArena::dynamic(), self.threads);
        let (places, are_segments) = (self.segments.places(), self.jobs.items.is_empty());
        let get = |place| match are_segments {
            true => Job::of_segment(self.segments, place),
            false => self.jobs.get(place),
        };
        let count = self.jobs.count() + (places.end - places.start) as u32;
        memory.pipeline.for_each(count, get, || {
            memory.pipeline.fetch_next(self.jobs, get);
            // A whole array can be empty.
            if memory.pipeline.item().from.len > 0 {
                self.move_bucket(memory);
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
        let (pipeline, len) = (Pipeline::new(arena), threads * Self::ROWS);
        let spare = Gatherer::borrowed_words(len) - len;
        let sorter = BlockSorter::new(arena, threads, Self::ROWS, spare);
        Memory {
            pipeline,
            sorter,
            gatherer: Gatherer::new(arena, len, sorter.spare),
        }
    }

    #[inline(always)]
    fn move_bucket(self, memory: Memory<K, V>) {
        // Each is worked out anew where it is needed, to save registers.
        let (job, gatherer) = (|| memory.pipeline.item(), memory.gatherer);
        let rows = || Rows::new(job().from.len, Self::ROWS);
        let to = || self.to.part(job().to, job().from.len.into());
        let locate = || gatherer.locate(job().from, self.edges);
        let keys = || gatherer.load(rows(), job().from, self.from.keys, K::ZERO);
        let values = || gatherer.load(rows(), job().from, self.from.values, V::zeroed());
        let (rows, has_values) = (rows(), size_of::<V>() > 0 && !self.from.values.is_empty());

        locate();
        if job().task == task::SORT {
            if has_values {
                self.prefetch(job(), self.from.values);
            }
            let meanwhile = || self.prefetch(memory.pipeline.next_item(), self.from.keys);
            let (sorter, values) = (memory.sorter, (has_values, values));
            return sorter.sort(rows, self.order, (locate, keys), values, to, meanwhile);
        }
        if job().task == task::EQUAL && !self.order.is_lossy() {
            let key = K::truncate(self.splitters.read(job().number.into()));
            rows.store(to().keys, |_| self.order.decode(key));
        } else {
            let held = keys();
            rows.store(to().keys, |row| held[row]);
        }
        if has_values {
            let held = values();
            rows.store(to().values, |row| held[row]);
        }
    }

    /// Only a segment can be fetched ahead, since its items lie in a row.
    #[inline(always)]
    fn prefetch<T: Item>(self, job: Job, items: GlobalMut<T>) {
        if self.jobs.items.is_empty() {
            block::prefetch(Global::<T>::new(
                items.address_of(job.from.start),
                job.from.len.into(),
            ));
        }
    }
}
