//! The pass that moves a further column by the marks.

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, Item, Kernel, grid, thread};

use super::marks::{Marks, Sides, low_bits};
use crate::grid::Length;
use crate::number::Word;

const WARPS: u32 = 8;
const ROWS: usize = 16;
const WARP_ITEMS: u64 = ROWS as u64 * LANES as u64;

/// Deals items of any size to their sides, one word at a time.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Follow<W> {
    /// The items' words. If there are none, each item is its own position.
    pub input: Global<W>,
    /// The number of items.
    pub len: Length,
    /// Which of them passed.
    pub marks: Marks,
    /// Where they go.
    pub sides: Sides<W>,
    /// The words in an item.
    pub pieces: u32,
}

impl<W> Follow<W> {
    /// The largest group of marks that it can use.
    pub const GROUP: u64 = WARP_ITEMS;

    /// The items in a block's tile.
    pub const TILE: u64 = WARPS as u64 * WARP_ITEMS;
}

impl<W: Word> Kernel for Follow<W> {
    const THREADS: u32 = WARPS * LANES;
    const RESIDENT_BLOCKS: u32 = if size_of::<W>() <= 4 { 3 } else { 2 };

    #[inline(always)]
    fn run(self) {
        let (len, lane) = (self.len.get(), warp::lane());
        for tile in grid::indices_of_block(len.div_ceil(Self::TILE)) {
            let start = tile * Self::TILE + u64::from(warp::index()) * WARP_ITEMS;
            let present = RowMarks::present(len.saturating_sub(start).min(WARP_ITEMS) as u32);
            let words = self.marks.words.skip(start / 32).take(ROWS as u64);
            let marked = words.get(lane.into()).unwrap_or(0);
            let rank = self.marks.ranks_from(start).read(0);
            let before = warp::exclusive_scan::<Sum<u32>>(marked.count_ones()).before;
            let marks = RowMarks {
                marked,
                present,
                before,
            };

            // What is dropped is not even read.
            let wanted = if self.sides.rest.is_empty() {
                marked
            } else {
                present
            };
            for piece in 0..self.pieces.into() {
                let items = self.load(thread::settle(start + u64::from(lane)), piece, wanted);
                let sides = Sides {
                    kept: self.sides.kept.skip(piece),
                    rest: self.sides.rest.skip(piece),
                };
                marks.deal(&items, sides, (start, rank), self.pieces);
            }
        }
    }
}

impl<W: Word> Follow<W> {
    #[inline(always)]
    fn load(self, first: u64, piece: u64, wanted: u32) -> [W; ROWS] {
        let mut items = [W::zeroed(); ROWS];
        if size_of::<W>() >= 4 && self.input.is_empty() {
            for (row, item) in items.iter_mut().enumerate() {
                let position = first + row as u64 * u64::from(LANES);
                *item = bytemuck::pod_read_unaligned(&position.to_le_bytes()[..size_of::<W>()]);
            }
        } else {
            let step = u64::from(thread::settle(self.pieces) * LANES);
            let mut input = self.input.skip(first * u64::from(self.pieces) + piece);
            for (row, item) in items.iter_mut().enumerate() {
                if warp::shuffle_from(wanted, row as u32) >> warp::lane() & 1 != 0 {
                    *item = input.read(0);
                }
                input = input.skip(step);
            }
        }
        items
    }
}

/// The marks of a warp's items, which lie in rows of one item for each lane. Lane `r` has row `r`'s.
#[derive(Clone, Copy)]
struct RowMarks {
    /// A bit for each marked item.
    marked: u32,
    /// A bit for each item that exists.
    present: u32,
    /// The marks in the warp's earlier rows.
    before: u32,
}

impl RowMarks {
    /// The bits of this lane's row, among a warp's `items`.
    #[inline(always)]
    fn present(items: u32) -> u32 {
        low_bits(items.saturating_sub(warp::lane() * LANES))
    }

    /// Sends the items to their sides. `rank` of the `start` items before the warp's are marked.
    /// The items' places in a side are `stride` apart.
    #[inline(always)]
    fn deal<T: Item, const ROWS: usize>(
        self,
        items: &[T; ROWS],
        sides: Sides<T>,
        (start, rank): (u64, u64),
        stride: u32,
    ) {
        if !sides.kept.is_empty() {
            let kept = sides.kept.skip(rank * u64::from(stride));
            compact(items, self.marked, self.before, kept, stride);
        }
        if !sides.rest.is_empty() {
            let rest = sides.rest.skip((start - rank) * u64::from(stride));
            let before = warp::lane() * LANES - self.before;
            compact(items, self.present & !self.marked, before, rest, stride);
        }
    }
}

/// A row's chosen items go to neighbouring places, so its store is coalesced as it is.
#[inline(always)]
fn compact<T: Item, const ROWS: usize>(
    items: &[T; ROWS],
    chosen: u32,
    before: u32,
    to: GlobalMut<T>,
    stride: u32,
) {
    let (own, below) = (1 << warp::lane(), warp::lanes_below());
    for (row, &item) in items.iter().enumerate() {
        let [chosen, before] = warp::shuffle_from([chosen, before], row as u32);
        let place = before + (chosen & below).count_ones();
        if chosen & own != 0 {
            to.write(u64::from(place) * u64::from(stride), item);
        }
    }
}
