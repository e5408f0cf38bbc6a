//! Finds pairs of accesses to the same bytes that nothing orders.

use rustc_hash::FxHashMap;

use super::history::{PAGE_BYTES, Page, Record};
use super::horizon::{Horizon, Read, Visit, Write, same_warp};
use super::order::{BlockOrder, Order, Published, WarpOrder};
use super::{Access, Findings};
use crate::exec::Registers;
use crate::ir::{Action, Op, Scope, Strength};
use crate::lanes::{WARP, has, lanes};
use crate::memory::Region;
use crate::ptx::Space;
use crate::{FaultKind, Finding, Place};

/// Makes the place of an offset in the accessed region, for a report.
type Locate<'a> = &'a dyn Fn(i64) -> Place;

pub(super) struct Checker<'c, 'a> {
    pub access: &'c Access<'c>,
    pub registers: &'c Registers<'c>,
    pub order: &'c mut Order,
    pub block: &'c BlockOrder,
    pub warp: &'c mut WarpOrder,
    pub findings: &'c mut Findings<'a>,
}

impl Checker<'_, '_> {
    #[inline(never)]
    pub fn check(&mut self, region: &mut Region) {
        let transfer = self.access.transfer;
        if transfer.action == Action::Load {
            self.check_read(region);
        } else {
            self.check_write(region);
        }
        let is_strong_write =
            transfer.strength != Strength::Weak && transfer.action != Action::Load;
        if is_strong_write {
            // So that a read's time tells whether it saw this write.
            self.order.tick();
        }
        if transfer.release
            || (is_strong_write && self.warp.may_have_fenced(self.block))
            || !region.history.published.is_empty()
        {
            self.synchronize(&mut region.history.published);
        }
    }

    #[inline(always)]
    fn check_read(&mut self, region: &mut Region) {
        let horizon = self.horizon();
        let writes_are_settled = region.history.latest_write < horizon.settled;
        region.history.latest_read = self.order.now;
        let read = Read {
            horizon,
            writes_are_settled,
        };
        self.each_cell(region, lanes(self.access.lanes), read);
    }

    #[inline(always)]
    fn check_write(&mut self, region: &mut Region) {
        let horizon = self.horizon();
        let is_async = self.access.transfer.is_async;
        let (flag, time) = if is_async {
            (Record::IN_FLIGHT, u32::MAX)
        } else {
            (0, self.order.now)
        };
        let history = &mut region.history;
        let reads_are_settled = history.latest_read < horizon.settled;
        history.latest_write = history.latest_write.max(time);
        history.has_copies |= is_async;
        let write = Write {
            horizon,
            reads_are_settled,
            flag,
            time,
        };
        self.each_cell(region, self.access.order.of(self.access.lanes), write);
    }

    #[inline(always)]
    fn horizon(&self) -> Horizon {
        // What other blocks left in shared memory is older than this block's start.
        let settled = if self.access.space == Space::Shared {
            self.block.synced
        } else {
            1
        };
        Horizon {
            settled,
            block_start: self.block.first_thread,
            block_span: self.order.block_span,
            block_synced: self.block.synced,
            warp_synced: self.warp.synced,
        }
    }

    #[inline(never)]
    fn each_cell(
        &mut self,
        region: &mut Region,
        lanes: impl Iterator<Item = usize>,
        visit: impl Visit,
    ) {
        let (access, time) = (self.access, self.order.now);
        let is_atomic = match access.transfer.strength {
            Strength::Scoped(Scope::Device) => true,
            Strength::Scoped(Scope::Block) => access.space == Space::Shared,
            Strength::Volatile => access.space == Space::Global,
            Strength::Weak => false,
        };
        let tag = access.pc | if is_atomic { Record::ATOMIC } else { 0 };
        let size_shift = access.transfer.bytes.ilog2();
        // No offset is greater than the union of their bits, which is quicker to find than the greatest.
        let bound = access.offsets.iter().fold(0, |all, offset| all | offset);
        let pages = (region.history).pages_through(bound.min(region.bytes.len() as u32));
        let locate = &|offset| Place {
            buffer: region.name.to_string(),
            offset,
            buffer_bytes: region.bytes.len(),
        };
        let (first_thread, offsets) = (access.first_thread, *access.offsets);
        for lane in lanes {
            let thread = first_thread + lane as u32;
            let me = Record { thread, time, tag };
            let offset = offsets[lane];
            let page = &mut pages[(offset / PAGE_BYTES) as usize];
            // Most accesses are as wide as a cell, and a loop over that one would double their cost.
            if page.shift == size_shift {
                let cell = ((offset % PAGE_BYTES) >> size_shift) as usize;
                self.visit(visit, page, cell, me, locate);
            } else {
                for cell in page.cells(offset, size_shift) {
                    self.visit(visit, page, cell, me, locate);
                }
            }
        }
    }

    #[inline(always)]
    fn visit(
        &mut self,
        visit: impl Visit,
        page: &mut Page,
        cell: usize,
        me: Record,
        locate: Locate<'_>,
    ) {
        if !visit.is_clear(page, cell, me) {
            self.judge(page, cell, me, locate);
        }
        visit.remember(page, cell, me);
    }

    /// Decides the conflicts that no barrier orders.
    #[cold]
    fn judge(&mut self, page: &Page, cell: usize, me: Record, locate: Locate<'_>) {
        let page_start = self.access.offsets[me.thread as usize % WARP] / PAGE_BYTES * PAGE_BYTES;
        let place = &|| locate(i64::from(page_start) + ((cell as i64) << page.shift));
        let write = page.writes.get(cell);
        let reads = [page.reads.get(cell), page.earlier_reads.get(cell)];
        // A strong write is also ordered before whatever follows a strong read of its value.
        let was_observed = |this: &mut Self| {
            reads.iter().any(|&read| {
                read.time > write.time
                    && this.are_morally_strong(write, read)
                    && this.follows(read, me)
            })
        };
        if self.conflicts(write, me) && !self.is_same_store(write, me) && !was_observed(self) {
            self.report(write, me, place);
        }
        for read in reads {
            if self.access.transfer.action != Action::Load && self.conflicts(read, me) {
                self.report(read, me, place);
            }
        }
    }

    fn conflicts(&mut self, earlier: Record, me: Record) -> bool {
        !self.follows(earlier, me) && !self.are_morally_strong(earlier, me)
    }

    fn follows(&mut self, earlier: Record, me: Record) -> bool {
        self.horizon().orders(earlier, me.thread)
            || self.order.follows(
                me.thread,
                (earlier.thread, earlier.time),
                self.block,
                self.warp,
            )
    }

    fn action_and_strength(&self, record: Record) -> (Action, Strength) {
        match self.findings.code.kernel.code[record.pc() as usize].op {
            Op::Memory(transfer) => (transfer.action, transfer.strength),
            _ => unreachable!("only transfers are recorded"),
        }
    }

    fn same_block(&self, a: Record, b: Record) -> bool {
        a.thread / self.order.block_span == b.thread / self.order.block_span
    }

    /// Whether both are atomic towards each other. `volatile` on shared memory does not count
    /// within a warp, where it stands for the belief that lanes move in step.
    fn are_morally_strong(&self, a: Record, b: Record) -> bool {
        [a, b]
            .into_iter()
            .all(|record| match self.action_and_strength(record).1 {
                _ if record.tag & Record::ATOMIC != 0 => true,
                Strength::Weak => false,
                Strength::Volatile => !same_warp(a.thread, b.thread),
                Strength::Scoped(_) => self.same_block(a, b),
            })
    }

    /// Lanes of one store that write the same value to the same place.
    fn is_same_store(&self, earlier: Record, me: Record) -> bool {
        let access = self.access;
        let a = earlier.thread as usize % WARP;
        let b = me.thread as usize % WARP;
        let agree = |&slot: &u32| self.registers.words(slot)[a] == self.registers.words(slot)[b];
        (earlier.tag, earlier.time) == (me.tag, me.time)
            && same_warp(earlier.thread, me.thread)
            && has(access.lanes, a)
            && access.offsets[a] == access.offsets[b]
            && access.inst.srcs()[2..].iter().all(agree)
    }

    fn report(&mut self, earlier: Record, me: Record, place: &dyn Fn() -> Place) {
        let both_write = [earlier, me]
            .iter()
            .all(|&record| self.action_and_strength(record).0 != Action::Load);
        let (who, advice) = match (
            self.same_block(earlier, me),
            same_warp(earlier.thread, me.thread),
        ) {
            _ if earlier.thread & Record::IN_FLIGHT != 0 => (
                "accesses",
                "wait for the copy with cp.async.wait_group or wait_all, then pass a barrier, before using its destination",
            ),
            (true, _) if both_write && earlier.tag == me.tag => (
                "threads of one block",
                "give each thread its own element, or use an atomic",
            ),
            (_, true) => (
                "lanes of one warp",
                "lanes need not move in step: put a warp sync or a barrier between the two accesses",
            ),
            (true, _) => (
                "warps of one block",
                "put a barrier between the two accesses, or write to a second buffer",
            ),
            _ if both_write => (
                "blocks",
                "give each block its own range of the output, or use an atomic",
            ),
            _ => (
                "blocks",
                "barriers do not order blocks: publish with a release store and read with an acquire load, or use a second launch",
            ),
        };
        let code = self.findings.code;
        let what = if both_write {
            "write"
        } else {
            "read and write"
        };
        self.findings
            .fold(FaultKind::Race, [earlier.pc(), me.pc()], || {
                Finding::new(
                    FaultKind::Race,
                    format!("two {who} {what} the same bytes, and nothing orders them"),
                    advice,
                )
                .at(Some(place()))
                .with(code.access_event(earlier.pc(), earlier.thread & !Record::IN_FLIGHT))
                .with(code.access_event(me.pc(), me.thread))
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
