//! A thread for each tiny segment.
//!
//! These are not binned. Taken in their own order, a warp's 32 segments usually lie side by side,
//! and can be moved together in coalesced rows.

use warpladder_device::warp::{self, LANES};
use warpladder_device::{Item, Kernel, SharedArena, grid, thread};

use super::hand::{Hand, WIDTH};
use crate::columns::{Columns, Stage};
use crate::grid::{Picks, Segment};
use crate::key::Key;
use crate::order::Order;

const WARPS: u32 = 4;
const PER_WARP: u32 = WIDTH as u32 * LANES;

/// Segments of 4, 8 or 16 items all start in the same few banks, unless each row ends in an unused slot.
const PADDED_ROW: u32 = LANES + 1;
const SLOTS_PER_WARP: u32 = WIDTH as u32 * PADDED_ROW;

/// Sorts the segments of up to [`Self::MOST_ITEMS`] items, and leaves the others alone.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ThreadSort<K, V> {
    /// The pairs.
    pub pairs: Columns<K, V>,
    /// All the segments, if they are valid.
    pub picks: Picks,
    /// How the keys compare.
    pub order: Order<K>,
}

impl<K: Key, V: Item> Kernel for ThreadSort<K, V> {
    const THREADS: u32 = WARPS * LANES;
    const RESIDENT_BLOCKS: u32 = match size_of::<K>() + size_of::<V>() {
        4 => 8,
        8 => 5,
        _ => 4,
    };

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(Self::layout)
    }

    #[inline(always)]
    fn run(self) {
        let (mut number, count) = (grid::thread_index(), self.picks.segments.count.get());
        while number - u64::from(warp::lane()) < count {
            // The offsets are on their way while the check's verdict is.
            let segment = self.picks.segments.get(number.min(count - 1));
            let is_tiny = (2..=Self::MOST_ITEMS).contains(&segment.items());
            let len = segment.items() * u64::from(is_tiny & (number < self.picks.places().end));
            let stage = Self::layout(&mut SharedArena::dynamic());
            let own_stage = stage.skip(thread::index_afresh() / LANES * SLOTS_PER_WARP);
            self.sort(Segment::new(segment.begin, len), own_stage);
            number += grid::threads();
        }
    }
}

impl<K: Key, V: Item> ThreadSort<K, V> {
    /// The longest segment that a thread sorts.
    pub const MOST_ITEMS: u64 = WIDTH as u64;

    #[inline(always)]
    fn sort(self, segment: Segment, stage: Stage<K, V>) {
        let count = segment.items() as u32;
        let busy_lanes = warp::ballot(count > 0);
        if busy_lanes == 0 {
            return;
        }
        let span = Segment {
            begin: warp::shuffle_from(segment.begin, busy_lanes.trailing_zeros()),
            end: warp::shuffle_from(segment.end, busy_lanes.ilog2()),
        };

        if span.items() > PER_WARP.into() {
            return self.sort_where_it_lies(self.pairs.part(segment.begin, count.into()));
        }
        let first = segment.begin.wrapping_sub(span.begin) as u32;
        // Ragged segments gain nothing by padding, and would keep a third network in the instruction cache.
        let is_ragged = (count > 0) & (first % 2 == 1);
        if warp::any(is_ragged | (first % LANES + count > LANES)) {
            self.sort_staged::<LANES>(span, stage, first, count);
        } else {
            self.sort_staged::<PADDED_ROW>(span, stage, first + first / LANES, count);
        }
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena) -> Stage<K, V> {
        Stage::new(arena, WARPS * SLOTS_PER_WARP)
    }

    /// Segments never overlap, so the whole span is this warp's. What lies between its tiny
    /// segments goes back as it came. A stride chosen at run time makes `segsort-8` a tenth slower.
    #[inline(always)]
    fn sort_staged<const ROW_STRIDE: u32>(
        self,
        span: Segment,
        stage: Stage<K, V>,
        first: u32,
        count: u32,
    ) {
        // The last span's rows may have had the other stride.
        warp::sync();
        // Or the compiler would test the rows once for both strides, and pack the flags into a register.
        let lane = thread::index_afresh() % LANES;
        let left = (span.items() as u32).saturating_sub(lane);
        let in_global = self.pairs.part(span.begin + u64::from(lane), 0);
        let in_shared = stage.skip(lane);
        let row_start = |row: usize, left| Some(row as u32 * LANES).filter(|&start| start < left);

        in_shared.fill_rows::<WIDTH>(
            self.order,
            |row| row as u32 * ROW_STRIDE,
            |row| row_start(row, left).map(|start| in_global.part(start.into(), 0)),
        );
        warp::sync();

        let mut hand = Hand::take(first, count, self.order, |slot| stage.keys.read(slot));
        hand.sort();
        hand.give(
            |slot| stage.read(slot),
            |k, pair| stage.write(first + k, pair),
        );
        warp::sync();

        let left = thread::settle(left);
        for row in 0..WIDTH {
            if let Some(start) = row_start(row, left) {
                in_global.write(
                    start.into(),
                    self.order,
                    in_shared.read(row as u32 * ROW_STRIDE),
                );
            }
        }
    }

    #[inline(always)]
    fn sort_where_it_lies(self, own: Columns<K, V>) {
        let mut hand = Hand::take(0, own.keys.len() as u32, self.order, |slot| {
            self.order.encode(own.keys.read(slot.into()))
        });
        hand.sort();
        hand.give(
            |slot| own.read(slot.into(), self.order),
            |k, pair| own.write(k.into(), self.order, pair),
        );
    }
}
