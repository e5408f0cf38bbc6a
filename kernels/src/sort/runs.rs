//! Runs of keys that are each sorted by themselves, by many blocks at once.

use bytemuck::{Pod, Zeroable};
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, block, thread};

use super::key::{Key, Order};
use super::tile::for_each_held;
use crate::segsort::segments::Segment;

/// A run of keys, and the tiles that it is cut into. Tiles are numbered across all runs.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The first key.
    pub start: u64,
    /// The key after the last.
    pub end: u64,
    /// The first tile.
    pub first_tile: u64,
    /// The tile after the last.
    pub end_tile: u64,
}

// SAFETY: four integers with no padding.
unsafe impl Zeroable for Run {}
// SAFETY: as above.
unsafe impl Pod for Run {}

/// One tile of a run.
#[derive(Clone, Copy)]
pub struct Piece {
    /// Which run.
    pub run_index: u32,
    /// That run.
    pub run: Run,
    /// The tile's first key.
    pub start: u64,
    /// Its number of keys.
    pub len: u32,
}

/// The runs that a kernel works on: a whole buffer, or what an earlier kernel listed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Runs {
    table: GlobalMut<Run>,
    count: GlobalMut<u64>,
    whole_len: u64,
    whole_tiles: u64,
    tile_len: u32,
}

impl Runs {
    /// One run of `len` keys.
    pub fn whole(len: u64, tile_len: u32) -> Self {
        let (table, count) = (GlobalMut::EMPTY, GlobalMut::EMPTY);
        Self {
            table,
            count,
            whole_len: len,
            whole_tiles: len.div_ceil(tile_len.into()),
            tile_len,
        }
    }

    /// Runs that a kernel will list, out of `len` keys. `count` starts at zero: no runs, no work.
    pub fn listed(table: GlobalMut<Run>, count: GlobalMut<u64>, len: u64, tile_len: u32) -> Self {
        Self {
            table,
            count,
            ..Self::whole(len, tile_len)
        }
    }

    /// The most runs that there can be.
    pub fn most_runs(self) -> u64 {
        self.table.len().max(1)
    }

    /// The most tiles that there can be.
    pub fn most_tiles(self) -> u64 {
        self.whole_tiles + self.most_runs() - 1
    }

    /// The keys in a full tile.
    #[inline(always)]
    pub fn tile_len(self) -> u32 {
        self.tile_len
    }

    /// Has one thread list a run that is not empty.
    #[inline(always)]
    pub fn push(self, run: Segment) {
        // One word counts the tiles above the runs, so that both are numbered in the same order.
        let tiles = run.items().div_ceil(self.tile_len.into());
        let before = self.count.fetch_add(0, tiles << 32 | 1);
        let run = Run {
            start: run.begin,
            end: run.end,
            first_tile: before >> 32,
            end_tile: (before >> 32) + tiles,
        };
        self.table.write(before & u64::from(u32::MAX), run);
    }

    /// The number of runs.
    #[inline(always)]
    pub fn count(self) -> u32 {
        self.count.get(0).unwrap_or(1) as u32
    }

    /// The tiles in the first `count` runs.
    #[inline(always)]
    pub fn tiles(self, count: u32) -> u32 {
        if count == 0 {
            0
        } else {
            self.run(count - 1).end_tile as u32
        }
    }

    /// Finds `tile` among the first `count` runs, by bisection.
    #[inline(always)]
    pub fn find(self, tile: u32, count: u32) -> Piece {
        let (mut low, mut high) = (0, count - 1);
        while low < high {
            let middle = (low + high) / 2;
            if self.table.read(middle.into()).end_tile as u32 <= tile {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        let run = self.run(low);
        let start = run.start + u64::from(tile - run.first_tile as u32) * u64::from(self.tile_len);
        Piece {
            run_index: low,
            run,
            start,
            len: (run.end - start).min(self.tile_len.into()) as u32,
        }
    }

    #[inline(always)]
    fn run(self, index: u32) -> Run {
        let whole = Run {
            start: 0,
            end: self.whole_len,
            first_tile: 0,
            end_tile: self.whole_tiles,
        };
        self.table.get(index.into()).unwrap_or(whole)
    }
}

/// Has a block visit each of `keys` once, encoded, with many loads in flight.
#[inline(always)]
pub fn for_each_key<K: Key>(keys: Global<K>, order: Order<K>, mut visit: impl FnMut(K)) {
    const ROWS: usize = 16;
    const PER_WARP: u32 = ROWS as u32 * LANES;
    let per_block = u64::from(block::size()) * ROWS as u64;

    let mut rest = keys;
    while rest.len() >= per_block {
        let mine = rest.skip((warp::index() * PER_WARP + warp::lane()).into());
        let mut batch = [K::ZERO; ROWS];
        for (row, bits) in batch.iter_mut().enumerate() {
            *bits = mine.read(row as u64 * u64::from(LANES));
        }
        for &bits in &batch {
            visit(order.encode(bits));
        }
        rest = rest.skip(per_block);
    }

    let (mut i, len) = (thread::index(), rest.len() as u32);
    while i < len {
        const FEW: usize = 4;
        let at = |k: usize| i + k as u32 * block::size();
        let mut batch = [K::ZERO; FEW];
        for_each_held::<FEW>(|k| at(k) < len, |k| batch[k] = rest.read(at(k).into()));
        for_each_held::<FEW>(|k| at(k) < len, |k| visit(order.encode(batch[k])));
        i += FEW as u32 * block::size();
    }
}
