//! The races of the shared memory that `wgmma` reads.
//!
//! A read begins after what each warp that needs it has seen: B is for all four, and A for each
//! warp's own rows. It ends when any one of them has waited for its group, so it has no one thread
//! and time, and is kept apart from the [records](super::history::Record) of other accesses.

use std::cell::Cell;

use super::history::{History, PAGE_BYTES, Record};
use super::horizon::same_warp;
use super::order::{BlockOrder, Order};
use super::races::Checker;
use super::warpgroup::SharedFactor;
use super::{Findings, WarpWatch};
use crate::ir::{PIECE_BYTES, WARPGROUP};
use crate::lanes::{WARP, lanes};
use crate::memory::Region;
use crate::{FaultKind, Finding, Place};

const MESSAGE: &str = "a `wgmma` reads bytes that a thread writes, and nothing orders them";
const THREADS: u32 = (WARPGROUP * WARP) as u32;

/// A warpgroup's last read of a piece, which ends no sooner than its others.
#[derive(Clone, Copy, Default)]
struct Read {
    /// It lasts until this many groups are complete.
    until: u32,
    pc: u32,
    /// A bit for each warp that has been checked against the piece's writes so far.
    checked: u8,
}

/// Of one region: by warpgroup, then piece.
#[derive(Default)]
pub(super) struct Readers(Vec<Vec<Read>>);

impl Readers {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// When the warps of one warpgroup saw its groups complete.
#[derive(Default)]
pub(super) struct Completions {
    /// By warp, then group.
    times: [Vec<u32>; WARPGROUP],
    /// The last writer, and how many groups it is known to follow.
    known: Cell<(u32, u32)>,
}

impl BlockOrder {
    /// The block's warp `index` has seen this many groups complete.
    pub(super) fn complete_groups(&mut self, index: usize, groups: u32, now: u32) {
        let (all, group) = (&mut self.completions, index / WARPGROUP);
        all.resize_with(all.len().max(group + 1), Completions::default);
        all[group].times[index % WARPGROUP].resize(groups as usize, now);
    }
}

/// A warpgroup that starts the product at `pc`.
pub(super) struct Reader<'r, 'a> {
    pub pc: u32,
    pub first_thread: u32,
    pub warps: &'r [&'r mut WarpWatch],
    pub order: &'r mut Order,
    pub block: &'r BlockOrder,
    pub findings: &'r mut Findings<'a>,
}

impl Reader<'_, '_> {
    pub fn read(&mut self, factor: &SharedFactor, region: &mut Region) {
        let group = ((self.first_thread - self.block.first_thread) / THREADS) as usize;
        let (history, pc) = (&mut region.history, self.pc);
        let all = &mut history.readers.0;
        all.resize_with(all.len().max(group + 1), Vec::new);
        let mut reads = std::mem::take(&mut all[group]);
        reads.resize(region.bytes.len() / PIECE_BYTES, Read::default());
        let committed = self.warps.iter().map(|warp| warp.holds.committed);
        let until = committed.max().unwrap_or(0) + 1;

        // Neighbouring pieces mostly have one writer, so each warp's last verdict is kept.
        let mut followed = [(0, 0); WARPGROUP];
        for (piece, &offset) in factor.offsets.iter().enumerate() {
            let read = &mut reads[offset as usize / PIECE_BYTES];
            let warps = if factor.is_a { 1 << (piece / 32) } else { 0xf };
            let (unchecked, checked) = (warps & !read.checked, warps | read.checked);
            *read = Read { until, pc, checked };
            if unchecked == 0 {
                continue;
            }
            history.each_write(offset, self.block.synced, |write| {
                for warp in lanes(unchecked.into()) {
                    let access = (write.thread, write.time);
                    if followed[warp] == access || self.follows(warp, write) {
                        followed[warp] = access;
                    } else {
                        let place = || Place::new(&region.name, offset.into(), region.bytes.len());
                        self.report(warp, write, place);
                    }
                }
            });
        }
        history.readers.0[group] = reads;
    }

    /// The instruction joins the lanes of a warp, so it follows what any of them does.
    fn follows(&mut self, warp: usize, write: Record) -> bool {
        let first = self.first_thread + (warp * WARP) as u32;
        let (access, own) = ((write.thread, write.time), &self.warps[warp].order);
        write.thread & Record::IN_FLIGHT == 0
            && (same_warp(first, write.thread)
                || (first..first + WARP as u32)
                    .any(|me| self.order.follows(me, access, self.block, own)))
    }

    #[cold]
    fn report(&mut self, warp: usize, write: Record, place: impl FnOnce() -> Place) {
        let (code, pc) = (self.findings.code, self.pc);
        let advice = match write.thread & Record::IN_FLIGHT {
            0 => "every warp of the warpgroup must pass a barrier or an mbarrier after the write",
            _ => "wait for the copy before a `wgmma` reads its destination",
        };
        self.findings.fold(FaultKind::Race, [write.pc(), pc], || {
            Finding::new(FaultKind::Race, MESSAGE, advice)
                .at(Some(place()))
                .with(code.access_event(write.pc(), write.thread & !Record::IN_FLIGHT))
                .with(code.access_event(pc, self.first_thread + (warp * WARP) as u32))
        });
    }
}

impl History {
    /// The writes since `settled` to the piece at `offset`.
    fn each_write(&self, offset: u32, settled: u32, mut visit: impl FnMut(Record)) {
        let Some(page) = self.page(offset).filter(|_| self.latest_write >= settled) else {
            return;
        };
        let first = (offset % PAGE_BYTES) as usize >> page.shift;
        for cell in first..first + (PIECE_BYTES >> page.shift) {
            let lists = (page.crowd(cell).into_iter())
                .flat_map(|crowd| [false, true].map(|is_atomic| crowd.list(true, is_atomic)));
            (page.writes.both(cell).into_iter())
                .chain(lists.flat_map(|list| list.records()))
                .filter(|write| write.time >= settled)
                .for_each(&mut visit);
        }
    }
}

impl Checker<'_, '_> {
    /// A write races with any product that it does not know to be complete.
    #[inline(never)]
    pub(super) fn check_readers(&mut self, region: &mut Region) {
        let access = self.access;
        for (group, reads) in region.history.readers.0.iter_mut().enumerate() {
            let first = self.block.first_thread + group as u32 * THREADS;
            for (lane, offset) in access.transfers() {
                let me = access.first_thread + lane as u32;
                let Some(read) = reads.get_mut(offset as usize / PIECE_BYTES) else {
                    continue;
                };
                read.checked = 0;
                let completions = self.block.completions.get(group);
                if read.until == 0
                    || completions.is_some_and(|it| self.has_heard(me, first, it, read.until))
                {
                    continue;
                }
                let code = self.findings.code;
                self.findings.fold(FaultKind::Race, [read.pc, access.pc], || {
                    let advice = "wait for the product with wgmma.wait_group, and only then pass the barrier that lets its operands be written";
                    let place = Place::new(&region.name, offset.into(), region.bytes.len());
                    Finding::new(FaultKind::Race, MESSAGE, advice)
                        .at(Some(place))
                        .with(code.access_event(read.pc, first))
                        .with(code.access_event(access.pc, me))
                });
            }
        }
    }

    /// Whether `me` follows a wait for this many groups, by any thread of the warpgroup at `first`.
    fn has_heard(&mut self, me: u32, first: u32, completions: &Completions, groups: u32) -> bool {
        let (writer, known) = completions.known.get();
        let (horizon, own) = (self.horizon(), &*self.warp);
        let has_heard = (writer == me && groups <= known)
            || (0..THREADS).any(|other| {
                let times = &completions.times[other as usize / WARP];
                times.get(groups as usize - 1).is_some_and(|&time| {
                    let (thread, tag) = (first + other, Record::WEAK);
                    horizon.orders(Record { thread, time, tag }, me)
                        || same_warp(thread, me)
                        || self.order.follows(me, (thread, time), self.block, own)
                })
            });
        if has_heard && (writer != me || known < groups) {
            completions.known.set((me, groups));
        }
        has_heard
    }
}
