//! The pass that tests the items.

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, Kernel, Shared, shared, thread};

use super::hand::{Hand, drain, in_order, lane};
use super::marks::{Marks, Sides};
use crate::grid::{Sweep, Tile};
use crate::key::Key;
use crate::number::{Column, Word};
use crate::order::Order;

/// What makes an item pass.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestKind {
    /// Its key lies in a range. Every comparison is one of these or the next.
    Inside,
    /// Its key lies outside the range.
    Outside,
    /// It does not tie with the item before, and so starts a run.
    StartsRun,
}

/// A test, as run-time data.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Test<K> {
    /// Turns items into keys. It ascends.
    pub order: Order<K>,
    /// The range's least key.
    pub least: K,
    /// How much greater its greatest is.
    pub span: K,
    /// What is asked.
    pub kind: TestKind,
}

/// Tests the items, packs each side in shared memory while the tile looks back, and writes them out.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Select<W: Word> {
    /// The items.
    pub input: Global<W>,
    /// How many count.
    pub sweep: Sweep,
    /// The test.
    pub test: Test<W::Key>,
    /// Where they go.
    pub sides: Sides<W>,
    /// Gets the marks, if it has room.
    pub marks: Marks,
    /// Gets the number that pass, if it has room.
    pub count: Column,
}

impl<W: Word> Kernel for Select<W> {
    const THREADS: u32 = Sweep::THREADS;
    const RESIDENT_BLOCKS: u32 = 4;

    #[inline(always)]
    fn run(self) {
        let room = shared![W; Self::TILE];
        self.sweep.for_each_tile(
            Self::TILE,
            #[inline(always)]
            |tile| self.select(tile, room),
        );
    }
}

impl<W: Word> Select<W> {
    const WARP_ITEMS: u32 = Hand::<W>::ITEMS;

    /// The items in a block's tile.
    pub const TILE: u64 = (Sweep::WARPS * Self::WARP_ITEMS) as u64;

    #[inline(always)]
    fn select(self, tile: Tile<Sum<u64>>, room: Shared<W>) {
        let start = tile.warp_start();
        let own = self.input.take(tile.len).skip(start);
        let before = match self.test.kind == TestKind::StartsRun && start > 0 && !own.is_empty() {
            true => self.input.read(start - 1),
            false => W::zeroed(),
        };
        let hand = Hand::load(own);
        tile.prefetch(self.input);

        let marked = thread::settle(hand.present & self.judge(&hand, before, start));
        let kept = warp::shuffle_from(warp::reduce::<Sum<u32>>(marked.count_ones()), 0);
        let in_tile = tile.post(kept.into());

        // A loop, so that the code is there once.
        let stage = room.skip(thread::index_afresh() / LANES * Self::WARP_ITEMS);
        let (mut free, mut choice) = (stage, marked);
        for _ in 0..thread::settle(self.side_count()) {
            free = hand.pack(choice, free);
            choice = hand.present & !choice;
        }

        let earlier = tile.look_back(in_tile.total, true);
        let (start, rank) = (tile.warp_start(), earlier + in_tile.before);
        if !self.sides.kept.is_empty() {
            drain(stage, kept, self.sides.kept.skip(rank));
        }
        if !self.sides.rest.is_empty() {
            let items = tile.len.saturating_sub(start).min(Self::WARP_ITEMS.into()) as u32;
            let rest = self.sides.rest.skip(start - rank);
            drain(stage.skip(kept), items - kept, rest);
        }
        if !self.marks.words.is_empty() {
            self.leave_marks(in_order(marked), start, rank);
        }
        if tile.closes() {
            self.marks.count.set(0, earlier + in_tile.total);
            if self.count.len > 0 {
                self.count.write(0, earlier + in_tile.total);
            }
        }
    }

    /// There is no `rest` without `kept`.
    #[inline(always)]
    fn side_count(self) -> u32 {
        u32::from(!self.sides.kept.is_empty()) + u32::from(!self.sides.rest.is_empty())
    }

    /// Chooses the items that pass, of those from `start` on. The item `before` precedes them.
    #[inline(always)]
    fn judge(self, hand: &Hand<W>, before: W, start: u64) -> u32 {
        let Test {
            order,
            least,
            span,
            kind,
        } = self.test;
        if kind != TestKind::StartsRun {
            // To flip only the top bit is to add it, so the last steps of encoding move the range.
            let least = least.plus(order.rotation) ^ order.flip;
            let inside = hand.choose(
                #[inline(always)]
                |item| {
                    let bits = item.to_key();
                    (bits ^ (bits.sign_mask() & order.flip_if_negative)).minus(least) <= span
                },
            );
            return if kind == TestKind::Inside {
                inside
            } else {
                !inside
            };
        }

        let changes = match order.ties.nans == W::Key::ZERO {
            true => hand.changes(before, W::to_key),
            false => hand.changes(
                before,
                #[inline(always)]
                |item| item.ordinal(order),
            ),
        };
        changes | u32::from(start == 0 && lane() == 0)
    }

    /// Each lane has one `word` of the marks from `start` on, which `rank` marks precede.
    #[inline(always)]
    fn leave_marks(self, word: u32, start: u64, rank: u64) {
        let before = warp::exclusive_scan::<Sum<u32>>(word.count_ones()).before;
        let first = start + u64::from(32 * lane());
        if 32 * lane() < Self::WARP_ITEMS {
            self.marks.words.write(first / 32, word);
            if first.trailing_zeros() >= self.marks.group_bits {
                self.marks
                    .ranks_from(first)
                    .write(0, rank + u64::from(before));
            }
        }
    }
}
