//! Orders each tile by part, and stores it in one piece.

use warpladder_device::{Global, GlobalMut, Item, Kernel, Shared, SharedArena, block, thread};

use super::curve::Curve;
use super::cuts::{CutRun, Cuts};
use super::jobs::{Desk, Job, Turn};
use super::strands::{Gatherer, Strands};
use super::tally::Tally;
use crate::sort::columns::Columns;
use crate::sort::key::{Key, Order};
use crate::sort::outbox::Outbox;
use crate::sort::tile::{Column, ROW_GROUP, Rows, ShortColumn};

/// Cuts the listed tiles, and records their edges. With values the cut is stable.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CutTiles<K, V> {
    /// The pairs.
    pub from: Columns<K, V>,
    /// The edges of the cut before, if the tiles are gathered from one.
    pub from_edges: Global<u16>,
    /// Where the tiles go. Unless they are gathered, it may be where they come from.
    pub to: Columns<K, V>,
    /// The cut. A tile has [`Self::ROWS`] keys for each thread.
    pub cuts: Cuts,
    /// The heights of the [`Curve`], if any map may be curved.
    pub curve: Global<u16>,
    /// How the keys compare.
    pub order: Order<K>,
}

#[derive(Clone, Copy)]
struct Memory {
    desk: Desk,
    run: Shared<CutRun>,
    tally: Tally,
    /// The gatherer's, then the keys' outbox, and then the same again for the values.
    stage: Shared<u32>,
    gatherer: Gatherer,
    curve: Curve,
}

impl<K: Key, V: Item> Kernel for CutTiles<K, V> {
    // With 512, the keys and their counters do not fit in the registers.
    const THREADS: u32 = 448;
    const RESIDENT_BLOCKS: u32 = 2;

    fn threads(&self) -> u32 {
        self.cuts.tile_len / Self::ROWS
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.threads(), self.curve.len() as u32)
    }

    #[inline(always)]
    fn run(self) {
        let memory = Self::layout(
            &mut SharedArena::dynamic(),
            block::size(),
            self.curve.len() as u32,
        );
        if self.cuts.tiles.count() == 0 {
            return;
        }
        memory.tally.prepare();
        self.load_curve(memory.curve);
        self.cuts
            .tiles
            .for_each(memory.desk, |turn| self.cut(turn, memory));
    }
}

impl<K: Key, V: Item> CutTiles<K, V> {
    const IS_WIDE: bool = size_of::<K>() == 8 || size_of::<V>() == 8;
    const IS_STABLE: bool = size_of::<V>() > 0;

    /// The keys that each thread holds.
    pub const ROWS: u32 = if Self::IS_WIDE { 16 } else { 32 };

    /// The most parts that a block of `threads` can cut a tile into.
    pub fn most_parts(threads: u32) -> u32 {
        Tally::most_parts(threads, Self::IS_STABLE).min(Cuts::MOST_PARTS)
    }

    /// The shared memory that it needs, with a curve of `heights`.
    pub fn shared_bytes_for(threads: u32, heights: u32) -> u32 {
        SharedArena::measure(|arena| Self::layout(arena, threads, heights))
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena, threads: u32, heights: u32) -> Memory {
        let len = threads * Self::ROWS;
        let words = if Self::IS_WIDE {
            Outbox::<u64>::words(len)
        } else {
            Outbox::<u32>::words(Gatherer::borrowed_words(len))
        };
        let (desk, run) = (Desk::new(arena), arena.take(1));
        let (tally, stage) = (
            Tally::new(arena, threads, Self::IS_STABLE),
            arena.take(words),
        );
        Memory {
            desk,
            run,
            tally,
            stage,
            gatherer: Gatherer::new(arena, len, stage),
            curve: Curve {
                heights: arena.take(heights),
            },
        }
    }

    #[inline(always)]
    fn load_curve(self, curve: Curve) {
        block::for_each_index(self.curve.len() as u32 / Curve::VECTOR, |vector| {
            let (first, mut heights) = (vector * Curve::VECTOR, [0; Curve::VECTOR as usize]);
            self.curve.read_vector(first.into(), &mut heights);
            curve.heights.write_vector(first, &heights);
        });
    }

    #[inline(always)]
    fn cut(self, turn: Turn, memory: Memory) {
        let rows = || Rows::all(turn.job().from.len, Self::ROWS);
        memory.tally.clear();
        if thread::index_afresh() == block::size() - 1 {
            memory.run.write(0, self.cuts.runs.read(turn.job().run));
        }
        // Gathering has barriers of its own.
        if turn.job().from.count == 0 {
            block::sync();
        }
        let keys = self.load(self.from.keys, turn.job().from, rows(), memory);

        let counters = self.count(rows(), &keys, memory);
        block::sync();
        memory.tally.scan();
        block::sync();

        let stage = Outbox::new(memory.stage).stage_for(self.destination(turn).keys);
        let places = memory.tally.scatter(rows(), &keys, &counters, stage);
        block::sync();

        turn.fetch_next();
        self.record_edges(turn.job(), memory);
        Outbox::new(memory.stage).store(self.destination(turn).keys, |bits| bits);
        if Self::IS_STABLE {
            self.move_values(turn, rows(), &places, memory);
        }
    }

    #[inline(always)]
    fn destination(self, turn: Turn) -> Columns<K, V> {
        let Job { from, to, .. } = turn.job();
        self.to.part(to, from.len.into())
    }

    /// Loads a tile of keys or of values.
    #[inline(always)]
    fn load<T: Item>(
        self,
        from: GlobalMut<T>,
        strands: Strands,
        rows: Rows,
        memory: Memory,
    ) -> Column<T> {
        let tiles = from.read_only().skip(strands.start);
        if strands.count == 0 {
            return rows.load(tiles, T::zeroed());
        }
        memory.gatherer.locate(strands, self.from_edges);
        memory.gatherer.load(rows, tiles)
    }

    /// Counts the keys by part, and returns the counter that each used.
    #[inline(always)]
    fn count(self, rows: Rows, keys: &Column<K>, memory: Memory) -> ShortColumn {
        const GROUP: usize = ROW_GROUP as usize;
        let CutRun { map, parts, .. } = memory.run.read(0);
        let mut positions = [0; GROUP];
        memory.tally.count(rows, parts, |row| {
            if row % GROUP == 0 {
                positions = core::array::from_fn(|k| {
                    map.line.nearest_bin(self.order.encode(keys[row + k]))
                });
                if map.is_curved != 0 {
                    positions = positions.map(|on_line| memory.curve.bend(on_line));
                }
            }
            map.part(positions[row % GROUP], parts)
        })
    }

    #[inline(always)]
    fn record_edges(self, job: Job, memory: Memory) {
        let run = memory.run.read(0);
        let tile = (job.to - run.start) as u32 / self.cuts.tile_len;
        block::for_each_index(run.parts + 1, |part| {
            let edge = memory.tally.edge(part, run.parts);
            self.cuts
                .edges
                .write(run.edge(part, tile).into(), edge as u16);
            self.cuts
                .offsets
                .atomic_add((run.first_offset + part).into(), edge);
        });
    }

    /// The values follow the keys through the same stage, so that a tile of pairs is no shorter.
    #[inline(always)]
    fn move_values(self, turn: Turn, rows: Rows, places: &ShortColumn, memory: Memory) {
        block::sync();
        let values = self.load(self.from.values, turn.job().from, rows, memory);
        block::sync();
        let (outbox, to) = (Outbox::new(memory.stage), self.destination(turn).values);
        let (stage, rows) = (outbox.stage_for(to), Rows::all(to.len() as u32, Self::ROWS));
        rows.for_each(|row| {
            if rows.holds(row) {
                stage.write(places.get(row), values[row]);
            }
        });
        block::sync();
        outbox.store(to, |value| value);
    }
}
