//! Finds pairs of accesses to the same bytes that nothing orders.
//!
//! Each word remembers its last write, its last read, and the one earlier read that is hardest to
//! be ordered after. A region that sees narrower accesses switches to narrower cells.

use rustc_hash::FxHashMap;

use super::in_flight::Copy;
use super::order::{BlockOrder, Order, Published, WarpOrder};
use super::pages::Pages;
use super::{Access, Findings};
use crate::exec::Registers;
use crate::ir::{Action, Op, Scope, Strength};
use crate::lanes::{Mask, WARP, has, lanes};
use crate::memory::Region;
use crate::ptx::Space;
use crate::{FaultKind, Finding};

/// Set in the thread of a copy that is in flight, which not even its own thread follows.
const IN_FLIGHT: u32 = 1 << 31;

/// One access. Time zero stands for none.
#[derive(Clone, Copy, Default)]
struct Record {
    thread: u32,
    time: u32,
    pc: u32,
}

/// The accesses to one region in this launch.
#[derive(Default)]
pub(crate) struct History {
    /// A cell is `4 >> fineness` bytes.
    fineness: u32,
    writes: Pages<Record>,
    reads: Pages<Record>,
    earlier_reads: Pages<Record>,
    /// By offset.
    published: FxHashMap<u32, Published>,
    has_copies: bool,
}

impl History {
    pub fn is_blank(&self) -> bool {
        self.writes.is_empty() && self.reads.is_empty()
    }

    /// The lanes `on` have waited for `copy`, which becomes an ordinary write of theirs.
    pub(super) fn land(&mut self, copy: &Copy, on: Mask, first_thread: u32, time: u32) {
        let shift = 2 - self.fineness;
        for lane in lanes(on) {
            let (start, record) = (
                copy.offsets[lane] as usize >> shift,
                Record {
                    thread: first_thread + lane as u32,
                    time,
                    pc: copy.pc,
                },
            );
            (start..start + (usize::from(copy.bytes) >> shift))
                .for_each(|cell| self.writes.set(cell, record));
        }
    }

    /// A copy that the last block never waited for is not the next block's concern.
    pub fn abandon_copies(&mut self) {
        if self.has_copies {
            *self = History::default();
        }
    }

    #[cold]
    fn refine(&mut self, fineness: u32) {
        for pages in [&mut self.writes, &mut self.reads, &mut self.earlier_reads] {
            pages.stretch(1 << (fineness - self.fineness));
        }
        self.fineness = fineness;
    }
}

/// The syncs that order most accesses, and cost one comparison each.
#[derive(Clone, Copy)]
struct Horizon {
    block_start: u32,
    /// Shared memory holds only this block's records and older ones, so any thread counts.
    block_span: u32,
    block_synced: u32,
    warp_synced: u32,
}

impl Horizon {
    #[inline(always)]
    fn in_block(self, thread: u32) -> bool {
        thread.wrapping_sub(self.block_start) < self.block_span
    }

    #[inline(always)]
    fn orders(self, record: Record, me: u32) -> bool {
        let synced = if (record.thread ^ me) < WARP as u32 {
            self.warp_synced
        } else if self.in_block(record.thread) {
            self.block_synced
        } else {
            1
        };
        (record.time < synced) | (record.thread == me)
    }

    /// Zero for a record that is ordered before `me`; more, the wider the sync that it would take.
    #[inline(always)]
    fn distance(self, record: Record, me: u32) -> u32 {
        if self.orders(record, me) {
            return 0;
        }
        1 + u32::from((record.thread ^ me) >= WARP as u32)
            + u32::from(!self.in_block(record.thread))
    }
}

struct Checker<'c, 'a> {
    access: &'c Access<'c>,
    registers: &'c Registers<'c>,
    horizon: Horizon,
    order: &'c mut Order,
    block: &'c BlockOrder,
    warp: &'c mut WarpOrder,
    findings: &'c mut Findings<'a>,
}

pub(super) fn check(
    access: &Access<'_>,
    registers: &Registers<'_>,
    region: &mut Region,
    order: &mut Order,
    block: &BlockOrder,
    warp: &mut WarpOrder,
    findings: &mut Findings<'_>,
) {
    let transfer = access.transfer;
    let fineness = 2u32.saturating_sub(transfer.bytes.ilog2());
    if fineness > region.history.fineness {
        region.history.refine(fineness);
    }
    let (block_start, block_span) = if access.space == Space::Shared {
        (0, u32::MAX)
    } else {
        (block.first_thread, order.block_span)
    };
    let horizon = Horizon {
        block_start,
        block_span,
        block_synced: block.synced,
        warp_synced: warp.synced.max(block.synced),
    };
    let mut checker = Checker {
        access,
        registers,
        horizon,
        order,
        block,
        warp,
        findings,
    };

    let is_strong = transfer.strength != Strength::Weak;
    match transfer.action {
        Action::Load => checker.each_cell(region, Checker::read),
        _ if transfer.is_async => checker.each_cell(region, Checker::start_copy),
        _ => checker.each_cell(region, Checker::write),
    }
    if is_strong && transfer.action != Action::Load {
        // So that a read's time tells whether it saw this write.
        checker.order.tick();
    }
    let may_publish = transfer.release
        || (is_strong && transfer.action != Action::Load && checker.warp.may_have_fenced());
    if may_publish || !region.history.published.is_empty() {
        checker.synchronize(&mut region.history.published);
    }
}

impl Checker<'_, '_> {
    #[inline(always)]
    fn each_cell(
        &mut self,
        region: &mut Region,
        visit: impl Fn(&mut Self, &mut Region, usize, Record),
    ) {
        let (access, shift) = (self.access, 2 - region.history.fineness);
        let (cells, time) = (usize::from(access.transfer.bytes) >> shift, self.order.now);
        for lane in access.order.of(access.lanes) {
            let me = Record {
                thread: access.first_thread + lane as u32,
                time,
                pc: access.pc,
            };
            let start = (access.offsets[lane] >> shift) as usize;
            for cell in start..start + cells {
                visit(self, region, cell, me);
            }
        }
    }

    #[inline(always)]
    fn read(&mut self, region: &mut Region, cell: usize, me: Record) {
        let write = region.history.writes.get(cell);
        if !self.horizon.orders(write, me.thread) {
            self.judge(region, cell, write, me);
        }
        let history = &mut region.history;
        let distance = self.horizon.distance(history.reads.get(cell), me.thread);
        if distance > 0
            && distance
                >= self
                    .horizon
                    .distance(history.earlier_reads.get(cell), me.thread)
        {
            history.earlier_reads.set(cell, history.reads.get(cell));
        }
        history.reads.set(cell, me);
    }

    #[inline(always)]
    fn write(&mut self, region: &mut Region, cell: usize, me: Record) {
        let history = &region.history;
        for earlier in [
            history.writes.get(cell),
            history.reads.get(cell),
            history.earlier_reads.get(cell),
        ] {
            if !self.horizon.orders(earlier, me.thread) {
                self.judge(region, cell, earlier, me);
            }
        }
        region.history.writes.set(cell, me);
    }

    fn start_copy(&mut self, region: &mut Region, cell: usize, me: Record) {
        self.write(region, cell, me);
        region.history.has_copies = true;
        region.history.writes.set(
            cell,
            Record {
                thread: me.thread | IN_FLIGHT,
                time: u32::MAX,
                ..me
            },
        );
    }

    fn action_and_strength(&self, record: Record) -> (Action, Strength) {
        match self.findings.code.kernel.code[record.pc as usize].op {
            Op::Memory(transfer) => (transfer.action, transfer.strength),
            _ => (Action::Load, Strength::Weak),
        }
    }

    /// Whether both are atomic towards each other. `volatile` on shared memory does not count
    /// within a warp, where it stands for the belief that lanes move in step.
    fn are_morally_strong(&self, a: Record, b: Record) -> bool {
        let reaches_other = |record: Record| match self.action_and_strength(record).1 {
            Strength::Weak => false,
            Strength::Volatile => {
                self.access.space == Space::Global || (a.thread ^ b.thread) >= WARP as u32
            }
            Strength::Scoped(Scope::Device) => true,
            Strength::Scoped(Scope::Block) => {
                a.thread / self.order.block_span == b.thread / self.order.block_span
            }
        };
        reaches_other(a) && reaches_other(b)
    }

    fn follows(&mut self, earlier: Record, me: Record) -> bool {
        self.horizon.orders(earlier, me.thread)
            || self.order.follows(
                me.thread,
                (earlier.thread, earlier.time),
                self.block,
                self.warp,
            )
    }

    /// Lanes of one store that write the same value to the same place.
    fn is_same_store(&self, earlier: Record, me: Record) -> bool {
        let (access, a, b) = (
            self.access,
            earlier.thread as usize % WARP,
            me.thread as usize % WARP,
        );
        let agree = |&slot: &u32| self.registers.words(slot)[a] == self.registers.words(slot)[b];
        (earlier.pc, earlier.time) == (me.pc, me.time)
            && (earlier.thread ^ me.thread) < WARP as u32
            && has(access.lanes, a)
            && access.offsets[a] == access.offsets[b]
            && access.inst.srcs()[2..].iter().all(agree)
    }

    /// Decides a conflict that no barrier orders.
    #[inline(never)]
    fn judge(&mut self, region: &Region, cell: usize, earlier: Record, me: Record) {
        if self.are_morally_strong(earlier, me)
            || self.follows(earlier, me)
            || self.is_same_store(earlier, me)
        {
            return;
        }
        // A strong write is also ordered before whatever follows a strong read of its value.
        if self.action_and_strength(earlier).0 != Action::Load {
            for read in [
                region.history.reads.get(cell),
                region.history.earlier_reads.get(cell),
            ] {
                if read.time > earlier.time
                    && self.are_morally_strong(earlier, read)
                    && self.follows(read, me)
                {
                    return;
                }
            }
        }
        let code = self.findings.code;
        let same_block =
            earlier.thread / self.order.block_span == me.thread / self.order.block_span;
        let both_write = [earlier, me]
            .iter()
            .all(|&record| self.action_and_strength(record).0 != Action::Load);
        self.findings.fold(FaultKind::Race, [earlier.pc, me.pc], || {
            let (who, advice) = match (same_block, (earlier.thread ^ me.thread) < WARP as u32) {
                _ if earlier.thread & IN_FLIGHT != 0 => ("accesses", "wait for the copy with cp.async.wait_group or wait_all, then pass a barrier, before using its destination"),
(true, _) if both_write && earlier.pc == me.pc => ("threads of one block", "give each thread its own element, or use an atomic"),
                (_, true) => ("lanes of one warp", "lanes need not move in step: put a warp sync or a barrier between the two accesses"),
                (true, _) => ("warps of one block", "put a barrier between the two accesses, or write to a second buffer"),
                _ if both_write => ("blocks", "give each block its own range of the output, or use an atomic"),
                _ => ("blocks", "barriers do not order blocks: publish with a release store and read with an acquire load, or use a second launch"),
            };
            let what = if both_write { "write" } else { "read and write" };
            Finding::new(FaultKind::Race, format!("two {who} {what} the same bytes, and nothing orders them"), advice)
                .at(Some(region.place((cell << (2 - region.history.fineness)) as i64)))
                .with(code.access_event(earlier.pc, earlier.thread & !IN_FLIGHT))
                .with(code.access_event(me.pc, me.thread))
        });
    }

    /// Passes knowledge through the accessed locations.
    #[inline(never)]
    fn synchronize(&mut self, published: &mut FxHashMap<u32, Published>) {
        let (access, transfer) = (self.access, self.access.transfer);
        let scope = match transfer.strength {
            Strength::Weak if transfer.action == Action::Load => return,
            Strength::Weak => None,
            Strength::Volatile => Some(Scope::Device),
            Strength::Scoped(scope) => Some(scope),
        };
        for lane in access.order.of(access.lanes) {
            let offset = access.offsets[lane];
            // A store ends the release sequence; an atomic continues it.
            let earlier = if transfer.action == Action::Store {
                None
            } else {
                published.get(&offset).copied()
            };
            let mut later = Published::default();
            if let Some(scope) = scope {
                if let Some(earlier) = earlier {
                    self.order.observe(
                        earlier,
                        (scope, transfer.acquire),
                        lane,
                        self.block,
                        self.warp,
                    );
                }
                if transfer.action == Action::Load {
                    continue;
                }
                let thread = access.first_thread + lane as u32;
                later = self.order.publish(
                    earlier.unwrap_or_default(),
                    (scope, transfer.release),
                    thread,
                    self.block,
                    self.warp,
                );
            }
            if later.is_empty() {
                published.remove(&offset);
            } else {
                published.insert(offset, later);
            }
        }
    }
}
