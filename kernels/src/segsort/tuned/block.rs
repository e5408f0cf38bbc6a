//! A block for each segment of some thousand keys.

use warpladder_device::{Item, Kernel, SharedArena, block, grid, thread};

use crate::segsort::segments::{Picks, Segment, SegmentList};
use crate::sort::bin_sorter::{BinSorter, Outcome};
use crate::sort::columns::Columns;
use crate::sort::key::{Key, Order};
use crate::sort::tile::Rows;

/// Sorts segments in place, with up to `ROWS` items for each thread, or lists them as left over.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BlockSort<K, V, const ROWS: u32 = 16> {
    /// The pairs.
    pub pairs: Columns<K, V>,
    /// Their segments, none longer than `longest`.
    pub picks: Picks,
    /// Gets the segments that were too crowded, and are unchanged.
    pub left_over: SegmentList,
    /// How the keys compare.
    pub order: Order<K>,
    /// A power of two, enough for a warp at least.
    pub longest: u32,
}

impl<K: Key, V: Item, const ROWS: u32> Kernel for BlockSort<K, V, ROWS> {
    const THREADS: u32 = if size_of::<V>() == 8 { 640 } else { 1024 };

    fn threads(&self) -> u32 {
        self.longest / ROWS
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.longest)
    }

    #[inline(always)]
    fn run(self) {
        let sorter = Self::layout(&mut SharedArena::dynamic(), self.longest);
        let places = self.picks.places();
        let mut place = places.start + u64::from(block::index());
        let mut segment = self.picks.segment_or_empty(place, places.end);

        while place < places.end {
            let (own, rows) = (self.part(segment), Rows::new(segment.items() as u32, ROWS));
            let held = rows.load(own.keys.read_only(), K::ZERO);
            // Finding the next segment takes as long as loading this one, so the two overlap.
            let next = self
                .picks
                .segment_or_empty(place + u64::from(grid::blocks()), places.end);

            let load_values = || rows.load(own.values.read_only(), V::zeroed());
            let prefetch = || block::prefetch(self.part(next).keys.read_only());
            let outcome = sorter.sort(rows, held, || own, self.order, load_values, prefetch);
            if outcome == Outcome::Unsorted && thread::index() == 0 {
                self.left_over.push(segment);
            }
            block::sync();
            (place, segment) = (place + u64::from(grid::blocks()), next);
        }
    }
}

impl<K: Key, V: Item, const ROWS: u32> BlockSort<K, V, ROWS> {
    /// Whether a block can sort segments of up to `longest` in so much shared memory.
    pub fn fits(longest: u32, shared_bytes: u32) -> bool {
        longest / ROWS <= Self::THREADS && Self::shared_bytes_for(longest) <= shared_bytes
    }

    fn shared_bytes_for(longest: u32) -> u32 {
        SharedArena::measure(|arena| Self::layout(arena, longest))
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena, longest: u32) -> BinSorter<K, V> {
        BinSorter::new(arena, longest / ROWS, ROWS, 0)
    }

    #[inline(always)]
    fn part(self, segment: Segment) -> Columns<K, V> {
        self.pairs.part(segment.begin, segment.items())
    }
}
