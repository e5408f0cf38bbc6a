//! The quick half of the race check, which clears nearly every access and records it.

use super::history::{Page, Record};
use crate::lanes::WARP;

#[inline(always)]
pub(super) fn same_warp(a: u32, b: u32) -> bool {
    (a ^ b) < WARP as u32
}

/// The syncs that order most accesses, and cost one comparison each.
#[derive(Clone, Copy)]
pub(super) struct Horizon {
    /// Every access before this time is ordered, whoever made it.
    pub settled: u32,
    pub block_start: u32,
    pub block_span: u32,
    pub block_synced: u32,
    pub warp_synced: u32,
}

impl Horizon {
    #[inline(always)]
    fn in_block(self, thread: u32) -> bool {
        thread.wrapping_sub(self.block_start) < self.block_span
    }

    #[inline(always)]
    pub fn orders(self, record: Record, me: u32) -> bool {
        record.time < self.settled
            || record.thread == me
            || (record.time < self.block_synced && self.in_block(record.thread))
            || (record.time < self.warp_synced && same_warp(record.thread, me))
    }

    #[inline(always)]
    fn excuses(self, earlier: Record, me: Record) -> bool {
        earlier.tag & me.tag & Record::ATOMIC != 0 || self.orders(earlier, me.thread)
    }

    /// How wide a sync it takes to order `thread` before `me`.
    #[inline(always)]
    fn distance(self, thread: u32, me: u32) -> u32 {
        u32::from(!same_warp(thread, me)) + u32::from(!self.in_block(thread))
    }
}

/// What one kind of access does at each cell that it touches.
pub(super) trait Visit: Copy {
    /// Whether the horizon alone orders `me` after every record that it conflicts with.
    fn is_clear(self, page: &Page, cell: usize, me: Record) -> bool;
    fn remember(self, page: &mut Page, cell: usize, me: Record);
}

#[derive(Clone, Copy)]
pub(super) struct Read {
    pub horizon: Horizon,
    pub writes_are_settled: bool,
}

impl Visit for Read {
    #[inline(always)]
    fn is_clear(self, page: &Page, cell: usize, me: Record) -> bool {
        self.writes_are_settled || self.horizon.excuses(page.writes.get(cell), me)
    }

    #[inline(always)]
    fn remember(self, page: &mut Page, cell: usize, me: Record) {
        let (horizon, last) = (self.horizon, page.reads.get(cell));
        if !horizon.orders(last, me.thread) {
            let kept = page.earlier_reads.get(cell);
            let is_farther = horizon.distance(last.thread, me.thread)
                >= horizon.distance(kept.thread, me.thread);
            if horizon.orders(kept, me.thread) | is_farther {
                page.earlier_reads.set(cell, last, page.shift);
            }
        }
        page.reads.set(cell, me, page.shift);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Write {
    pub horizon: Horizon,
    pub reads_are_settled: bool,
    /// [`Record::IN_FLIGHT`] for the store of a copy, else zero.
    pub flag: u32,
    /// When it takes effect.
    pub time: u32,
}

impl Visit for Write {
    #[inline(always)]
    fn is_clear(self, page: &Page, cell: usize, me: Record) -> bool {
        self.horizon.excuses(page.writes.get(cell), me)
            && (self.reads_are_settled
                || self.horizon.excuses(page.reads.get(cell), me)
                    && self.horizon.excuses(page.earlier_reads.get(cell), me))
    }

    #[inline(always)]
    fn remember(self, page: &mut Page, cell: usize, me: Record) {
        let (thread, time) = (me.thread | self.flag, self.time);
        page.writes
            .set(cell, Record { thread, time, ..me }, page.shift);
    }
}
