//! The record of a cut: which runs are cut, and where each tile's parts lie.

use bytemuck::{Pod, Zeroable};
use warpladder_device::GlobalMut;

use super::jobs::{Job, Jobs};
use super::map::Map;
use super::strands::Strands;
use crate::segsort::segments::Segment;

/// A run of keys that is cut into parts.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct CutRun {
    /// Its first key.
    pub(super) start: u64,
    /// From a key to its part.
    pub(super) map: Map,
    /// Its keys: fewer than 2^31.
    pub(super) len: u32,
    /// Its parts.
    pub(super) parts: u32,
    /// Its tiles.
    pub(super) tiles: u32,
    /// Its place among the runs.
    pub(super) number: u32,
    /// Where its share of [`Cuts::edges`] starts.
    pub(super) first_edge: u32,
    /// Where its share of [`Cuts::offsets`] starts.
    pub(super) first_offset: u32,
    padding: u64,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for CutRun {}
// SAFETY: as above.
unsafe impl Pod for CutRun {}

impl CutRun {
    /// The place in [`Cuts::edges`] of the beginning of `part` in `tile`.
    #[inline(always)]
    pub(super) fn edge(self, part: u32, tile: u32) -> u32 {
        self.first_edge + part * self.tiles + tile
    }

    /// Where it is in the buffer.
    #[inline(always)]
    pub(super) fn segment(self) -> Segment {
        Segment {
            begin: self.start,
            end: self.start + u64::from(self.len),
        }
    }
}

const RUNS: u64 = 0;
const EDGES: u64 = 1;
const OFFSETS: u64 = 2;

/// One cut of any number of runs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Cuts {
    /// The runs.
    pub runs: GlobalMut<CutRun>,
    /// For each run, part and tile: where the part begins in the tile. One more part gives the ends.
    pub edges: GlobalMut<u16>,
    /// Zeroed. Those, summed over the tiles: where each part begins once its run is sorted.
    pub offsets: GlobalMut<u32>,
    /// Three zeroed words: how much of each of the above is taken.
    pub taken: GlobalMut<u32>,
    /// The tiles to cut.
    pub tiles: Jobs,
    /// The keys in a tile.
    pub tile_len: u32,
    /// The keys that a part should have.
    pub part_len: u32,
    /// The most parts that a run is cut into, up to [`Self::MOST_PARTS`].
    pub most_parts: u32,
}

impl Cuts {
    /// More parts than this would make the strands too short to read well.
    pub const MOST_PARTS: u32 = 512;

    /// The parts that a run of `len` keys is cut into.
    #[inline(always)]
    pub fn parts(self, len: u32) -> u32 {
        len.div_ceil(self.part_len).min(self.most_parts).max(1)
    }

    /// The number of runs, once all are open.
    #[inline(always)]
    pub(super) fn count(self) -> u32 {
        self.taken.read(RUNS)
    }

    /// Has one thread add a run, whose tiles are yet to be listed.
    #[inline(always)]
    pub(super) fn open(self, start: u64, len: u32, map: Map) -> CutRun {
        let (parts, tiles) = (self.parts(len), len.div_ceil(self.tile_len));
        let run = CutRun {
            start,
            map,
            len,
            parts,
            tiles,
            number: self.taken.fetch_add(RUNS, 1),
            first_edge: self.taken.fetch_add(EDGES, (parts + 1) * tiles),
            first_offset: self.taken.fetch_add(OFFSETS, parts + 1),
            padding: 0,
        };
        self.runs.write(run.number.into(), run);
        run
    }

    /// Lists every `step`th tile from `first_tile` on, of a run whose keys lie in a row. `numbers`
    /// are the run's own and that of its first job.
    #[inline(always)]
    pub(super) fn list_tiles(
        self,
        start: u64,
        len: u32,
        [run, first_job]: [u32; 2],
        first_tile: u32,
        step: u32,
    ) {
        let mut tile = first_tile;
        while tile < len.div_ceil(self.tile_len) {
            let before = tile * self.tile_len;
            let mut job = Job::zeroed();
            (job.from.start, job.from.len) =
                (start + u64::from(before), self.tile_len.min(len - before));
            (job.to, job.run) = (job.from.start, run.into());
            self.tiles.list.write((first_job + tile).into(), job);
            tile += step;
        }
    }

    /// Where `part` of a run that has been cut begins within the run, and its number of keys.
    #[inline(always)]
    pub(super) fn extent(self, run: CutRun, part: u32) -> (u32, u32) {
        let offsets = self.offsets.skip((run.first_offset + part).into());
        let (begin, end) = (offsets.read(0), offsets.read(1));
        (begin, end - begin)
    }

    /// The strands of `part` in the `tiles` of a run that has been cut, with no length yet.
    #[inline(always)]
    pub(super) fn strands(self, run: CutRun, part: u32, tiles: core::ops::Range<u32>) -> Strands {
        Strands {
            start: run.start + u64::from(tiles.start * self.tile_len),
            len: 0,
            count: tiles.end - tiles.start,
            skipped: 0,
            begins: run.edge(part, tiles.start),
            ends: run.edge(part + 1, tiles.start),
            tile_len: self.tile_len,
        }
    }
}
