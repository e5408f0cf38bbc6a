//! Orders each tile by part, and stores it in one piece.

use warpladder_device::{Item, Kernel, Shared, SharedArena, block, thread};

use super::{Classifier, Gatherer, Job, Level, Partition, Tables};
use crate::block::counters::Counters;
use crate::block::outbox::Outbox;
use crate::block::rows::{Column, Rows, ShortColumn, by_group};
use crate::block::tally::Tally;
use crate::columns::Columns;
use crate::grid::Pipeline;
use crate::key::Key;
use crate::order::{DIGIT_BITS, Order};

/// Partitions a level's tiles, and records their edges. It is stable unless `V` is `NoValue`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PartitionTiles<K, V> {
    /// The pairs. The values may be left out.
    pub from: Columns<K, V>,
    /// Where the tiles go. Unless they are gathered, it may be where they come from.
    pub to: Columns<K, V>,
    /// The tiles.
    pub level: Level,
    /// Gets their edges. A tile has [`Self::ROWS`] keys for each thread.
    pub tables: Tables,
    /// How the keys compare.
    pub order: Order<K>,
}

#[derive(Clone, Copy)]
struct Memory<K> {
    pipeline: Pipeline<Job>,
    partition: Shared<Partition>,
    tree: Shared<K>,
    tally: Tally,
    /// The gatherer's, then the keys' outbox, and then the same again for the values.
    stage: Shared<u32>,
    gatherer: Gatherer,
}

impl<K: Key, V: Item> Kernel for PartitionTiles<K, V> {
    // With 512, the keys and their counters do not fit in the registers.
    const THREADS: u32 = 448;
    const RESIDENT_BLOCKS: u32 = 2;

    fn threads(&self) -> u32 {
        self.tables.tile_len / Self::ROWS
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.threads())
    }

    #[inline(always)]
    fn run(self) {
        let memory = Self::layout(&mut SharedArena::dynamic(), block::size());
        let (tiles, pipeline) = (self.level.tiles, memory.pipeline);
        let get = |place| tiles.get(place);
        pipeline.for_each(tiles.count(), get, || {
            if pipeline.item().from.len == 0 {
                pipeline.fetch_next(tiles, get);
            } else {
                self.partition(memory, || pipeline.fetch_next(tiles, get));
            }
        });
    }
}

impl<K: Key, V: Item> PartitionTiles<K, V> {
    const IS_WIDE: bool = size_of::<K>() == 8 || size_of::<V>() == 8;
    const IS_STABLE: bool = size_of::<V>() > 0;

    /// The keys that each thread holds.
    pub const ROWS: u32 = if Self::IS_WIDE { 16 } else { 32 };

    /// The most parts that a block of `threads` can tell apart: a power of two.
    pub fn most_parts(threads: u32) -> u32 {
        Classifier::MOST_PARTS.min(1 << Tally::most_parts(threads, Self::IS_STABLE).ilog2())
    }

    /// The shared memory that it needs.
    pub fn shared_bytes_for(threads: u32) -> u32 {
        SharedArena::measure(|arena| Self::layout(arena, threads))
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena, threads: u32) -> Memory<K> {
        let len = threads * Self::ROWS;
        let words = if Self::IS_WIDE {
            Outbox::<u64>::words(len)
        } else {
            Outbox::<u32>::words(Gatherer::borrowed_words(len))
        };
        // What has a fixed size goes first, so that its address is a constant.
        let tree = Classifier::room_for_tree(arena);
        let (pipeline, partition) = (Pipeline::new(arena), arena.take(1));
        let tally = Tally::new(
            Counters::new(arena, threads, Tally::PER_THREAD),
            Self::IS_STABLE,
        );
        let stage = arena.take(words);
        Memory {
            pipeline,
            partition,
            tree,
            tally,
            stage,
            gatherer: Gatherer::new(arena, len, stage),
        }
    }

    #[inline(always)]
    fn partition(self, memory: Memory<K>, fetch_next: impl FnOnce()) {
        let (job, edges) = (|| memory.pipeline.item(), self.tables.edges.read_only());
        let rows = || Rows::all(job().from.len, Self::ROWS);
        let to = || self.to.part(job().to, job().from.len.into());
        let (gatherer, outbox) = (memory.gatherer, Outbox::new(memory.stage));
        memory.tally.counters.clear();
        if thread::index_afresh() == block::size() - 1 {
            let partition = self.level.partitions.get(job().number);
            memory.partition.write(0, partition);
        }
        gatherer.locate(job().from, edges);
        let padding = self.order.decode(K::MAX);
        let keys = gatherer.load(rows(), job().from, self.from.keys, padding);
        self.load_tree(memory);

        let counters = self.count(rows(), &keys, memory);
        let stage = outbox.stage_for(to().keys);
        let places = memory.tally.scatter(rows(), &keys, &counters, stage);
        block::sync();

        fetch_next();
        self.record_edges(job(), memory);
        outbox.store(to().keys, |bits| bits);

        // The values follow through the same stage, so that a tile of pairs is no shorter.
        if Self::IS_STABLE && !self.from.values.is_empty() {
            block::sync();
            gatherer.locate(job().from, edges);
            let values = gatherer.load(rows(), job().from, self.from.values, V::zeroed());
            let (outbox, rows) = (Outbox::new(memory.stage), rows());
            let stage = outbox.stage_for(to().values);
            block::sync();
            if rows.warp_holds_any() {
                rows.for_each(|row| stage.write(places.get(row), values[row]));
            }
            block::sync();
            outbox.store(to().values, |value| value);
        }
    }

    /// Waits for the partition's record, and fetches its splitters while the keys are on their way.
    #[inline(always)]
    fn load_tree(self, memory: Memory<K>) {
        block::sync();
        let partition = memory.partition.read(0);
        if partition.classifier.depth > 0 {
            let splitters = self.tables.splitters.read_only();
            let own = splitters.skip(partition.first_part.into());
            partition.classifier.load_tree(own, memory.tree);
            block::sync();
        }
    }

    /// Counts the keys by part, and returns the counter that each used.
    #[inline(always)]
    fn count(self, rows: Rows, keys: &Column<K>, memory: Memory<K>) -> ShortColumn {
        let mut classifier = memory.partition.read(0).classifier;
        if Self::IS_STABLE {
            // It is no deeper anyway, but the compiler can then leave a level out.
            classifier.depth = classifier.depth.min(DIGIT_BITS);
        }
        let parts_of = |mut ordinals: [K; _]| {
            if Self::IS_STABLE && self.order.is_lossy() {
                ordinals = ordinals.map(|key| thread::settle(self.order.ordinal(key)));
            }
            classifier.parts_of(ordinals, memory.tree)
        };
        let part_in = by_group(|row| self.order.encode(keys[row]), parts_of);
        memory.tally.count(rows, classifier.parts, part_in)
    }

    #[inline(always)]
    fn record_edges(self, job: Job, memory: Memory<K>) {
        let (partition, Tables { edges, offsets, .. }) = (memory.partition.read(0), self.tables);
        let tile = (job.to - partition.start) as u32 / self.tables.tile_len;
        block::for_each_index(partition.classifier.parts + 1, |part| {
            let edge = memory.tally.edge(part, partition.classifier.parts);
            let edge = edge.min(job.from.len);
            edges.write(partition.edge(part, tile).into(), edge as u16);
            offsets.atomic_add((partition.first_part + part).into(), edge);
        });
    }
}
