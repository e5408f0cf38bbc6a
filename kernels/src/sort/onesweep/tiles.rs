//! The segments that onesweep sorts, with their tiles numbered across all of them.

use warpladder_device::warp::{self, LANES};
use warpladder_device::{GlobalMut, Kernel, thread};

use crate::grid::{Picks, Segment};

/// A segment, and the numbers of its tiles.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct TiledSegment {
    /// The keys.
    pub segment: Segment,
    /// The first tile.
    pub first_tile: u64,
    /// The tile after the last.
    pub end_tile: u64,
}

plain_data!(TiledSegment);

/// What the kernels of one onesweep share. Earlier kernels [admit](Self::admit) its segments.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Onesweep {
    /// Room for the segments.
    pub table: GlobalMut<TiledSegment>,
    /// A zero. It counts the tiles above the segments, so that both are numbered in the same order.
    pub admitted: GlobalMut<u64>,
    /// A zero, which is set if the segments have been moved to the output.
    pub moved: GlobalMut<u32>,
    /// A zero. Gets the bits in which any segment's keys differ.
    pub differing: GlobalMut<u64>,
    /// For each segment, a count for each value of each digit.
    pub counts: GlobalMut<u64>,
    /// How many counts a segment has.
    pub counts_per_segment: u32,
    /// The keys in a full tile.
    pub tile_len: u32,
    /// The threads that move it: a multiple of 128, from 256 up.
    pub threads: u32,
}

impl Onesweep {
    /// Has a block add a segment that is not empty.
    #[inline(always)]
    pub fn admit(self, segment: Segment) {
        if warp::index() > 0 {
            return;
        }
        let mut number = 0;
        if thread::index() == 0 {
            let tiles = segment.items().div_ceil(self.tile_len.into());
            let before = self.admitted.fetch_add(0, tiles << 32 | 1);
            let tiled = TiledSegment {
                segment,
                first_tile: before >> 32,
                end_tile: (before >> 32) + tiles,
            };
            number = before as u32;
            self.table.write(number.into(), tiled);
        }
        let counts = self.counts_of(warp::shuffle_from(number, 0));
        let mut index = warp::lane();
        while index < self.counts_per_segment {
            counts.write(index.into(), 0);
            index += thread::settle(LANES);
        }
    }

    /// The counts of a segment, digit by digit.
    #[inline(always)]
    pub fn counts_of(self, number: u32) -> GlobalMut<u64> {
        self.counts.skip((number * self.counts_per_segment).into())
    }

    /// The number of segments, and of tiles.
    #[inline(always)]
    pub fn count(self) -> (u32, u32) {
        let both = self.admitted.read(0);
        (both as u32, (both >> 32) as u32)
    }

    /// Finds by bisection which of all the `segments` has `tile`. Returns its number, the segment, and
    /// the tile's keys.
    #[inline(always)]
    pub fn find(self, tile: u32, segments: u32) -> (u32, TiledSegment, Segment) {
        let (mut low, mut high) = (0, segments - 1);
        while low < high {
            let middle = (low + high) / 2;
            if self.table.read(middle.into()).end_tile as u32 <= tile {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        let (tiled, tile_len) = (self.table.read(low.into()), u64::from(self.tile_len));
        let begin = tiled.segment.begin + u64::from(tile - tiled.first_tile as u32) * tile_len;
        let len = (tiled.segment.end - begin).min(tile_len) as u32;
        (low, tiled, Segment::new(begin, len.into()))
    }
}

/// Gives onesweep some segments as they are.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Admit {
    /// The segments.
    pub picks: Picks,
    /// Gets those that are not empty.
    pub onesweep: Onesweep,
}

impl Kernel for Admit {
    const THREADS: u32 = LANES;

    #[inline(always)]
    fn run(self) {
        self.picks.for_each_of_block(|segment| {
            if segment.items() > 0 {
                self.onesweep.admit(segment);
            }
        });
    }
}
