//! Finds pairs of accesses to the same bytes that nothing orders.

use rustc_hash::FxHashMap;

use super::conflict::{Scene, Standing};
use super::history::{PAGE_BYTES, Page, Record};
use super::horizon::{Horizon, Visit};
use super::order::{BlockOrder, Order, Published, WarpOrder};
use super::{Access, Findings};
use crate::exec::Registers;
use crate::ir::{Action, Role, Scope, Strength};
use crate::lanes::{first, lanes};
use crate::memory::Region;
use crate::ptx::Space;

pub(super) struct Checker<'c, 'a> {
    pub access: &'c Access<'c>,
    pub registers: &'c Registers<'c>,
    pub order: &'c mut Order,
    pub block: &'c BlockOrder,
    pub warp: &'c mut WarpOrder,
    pub findings: &'c mut Findings<'a>,
    /// Of the transfer that is being judged.
    pub offset: u32,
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
        if transfer.strength != Strength::Weak && !self.order.means.are_tickets() {
            self.relay();
        }
        if transfer.release
            || (is_strong_write && self.warp.may_have_fenced(self.block))
            || !region.history.published.is_empty()
        {
            self.synchronize(&mut region.history.published);
        }
    }

    fn relay(&mut self) {
        let (access, now, heard) = (self.access, self.order.now, self.warp.heard);
        if access.space != Space::Global || self.class() != Record::ATOMIC {
            return;
        }
        match access.transfer.action {
            Action::Store => self.order.relay.set(access, self.block, heard, now),
            Action::Load if access.transfer.role != Role::Untested => {
                self.order.relay.poll(access, &mut self.warp.heard, now)
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn check_read(&mut self, region: &mut Region) {
        let horizon = self.horizon();
        region.history.latest_read = self.order.now;
        let read = Visit::<false> {
            horizon,
            others_are_settled: region.history.latest_write < horizon.settled,
            observes: false,
            writes_are_atomic: false,
            is_suspect: self.access.transfer.role == Role::Untested,
            is_in_flight: false,
        };
        self.each_transfer(region, lanes(self.access.lanes), read);
    }

    #[inline(always)]
    fn check_write(&mut self, region: &mut Region) {
        if !region.history.sources.is_empty() {
            self.check_sources(region);
        }
        if !region.history.readers.is_empty() {
            self.check_readers(region);
        }
        let (horizon, transfer) = (self.horizon(), self.access.transfer);
        let history = &mut region.history;
        let time = if transfer.is_async {
            u32::MAX
        } else {
            self.order.now
        };
        history.latest_write = history.latest_write.max(time);
        let is_atomic = self.class() == Record::ATOMIC;
        if !is_atomic {
            history.latest_plain_write = history.latest_plain_write.max(time);
        }
        history.has_copies |= transfer.is_async;
        let write = Visit::<true> {
            horizon,
            others_are_settled: history.latest_read < horizon.settled,
            observes: transfer.role == Role::Observer && is_atomic,
            writes_are_atomic: is_atomic && history.latest_plain_write < horizon.settled,
            is_suspect: false,
            is_in_flight: transfer.is_async,
        };
        self.each_transfer(region, self.access.order.of(self.access.lanes), write);
    }

    /// A write races with any copy that is still reading its bytes.
    #[cold]
    fn check_sources(&mut self, region: &Region) {
        let access = self.access;
        let scene = Scene {
            name: &region.name,
            bytes: &region.bytes,
        };
        for (lane, offset) in access.transfers() {
            if let Some(copy) = region.history.sources.reader(offset, access.transfer.bytes) {
                self.offset = offset;
                let me = Record {
                    thread: access.first_thread + lane as u32,
                    time: self.order.now,
                    tag: access.pc | self.class(),
                };
                self.report(Standing::Unordered, copy, me, &scene);
            }
        }
    }

    #[inline(always)]
    fn class(&self) -> u32 {
        let (transfer, space) = (self.access.transfer, self.access.space);
        match (transfer.strength, space) {
            (_, Space::Global) if transfer.role == Role::ReadOnly => Record::READ_ONLY,
            (Strength::Weak, _) => Record::WEAK,
            (Strength::Scoped(Scope::Device), _)
            | (Strength::Scoped(Scope::Block), Space::Shared)
            | (Strength::Volatile, Space::Global) => Record::ATOMIC,
            _ => 0,
        }
    }

    #[inline(always)]
    pub fn horizon(&self) -> Horizon {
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
            means: self.order.means,
            is_global: self.access.space == Space::Global,
        }
    }

    #[inline(never)]
    fn each_transfer<const WRITES: bool>(
        &mut self,
        region: &mut Region,
        lanes: impl Iterator<Item = usize>,
        visit: Visit<WRITES>,
    ) {
        let (access, offsets) = (self.access, *self.access.offsets);
        if access.pieces > 1 {
            return self.each_piece(region, visit);
        }
        // No offset is greater than the union of their bits, which is quicker to find than the greatest.
        let bound = offsets.iter().fold(0, |all, offset| all | offset);
        self.each_cell(
            region,
            (lanes.map(|lane| (lane, offsets[lane])), bound),
            visit,
        );
    }

    #[inline(never)]
    fn each_piece<const WRITES: bool>(&mut self, region: &mut Region, visit: Visit<WRITES>) {
        let (access, lane) = (self.access, first(self.access.lanes));
        self.each_cell(region, (access.transfers(), access.range(lane).end), visit);
    }

    /// No offset of the `transfers` is over `bound`.
    #[inline(always)]
    fn each_cell<const WRITES: bool>(
        &mut self,
        region: &mut Region,
        (transfers, bound): (impl Iterator<Item = (usize, u32)>, u32),
        visit: Visit<WRITES>,
    ) {
        let (access, time) = (self.access, self.order.now);
        let tag = access.pc | self.class();
        let size_shift = access.transfer.bytes.ilog2();
        let (has_copies, glance) = (region.history.has_copies, visit.glance(self.class()));
        let settled = visit.horizon.settled;
        let pages = (region.history).pages_through(bound.min(region.bytes.len() as u32));
        let scene = &Scene {
            name: &region.name,
            bytes: &region.bytes,
        };
        let first_thread = access.first_thread;
        for (lane, offset) in transfers {
            let thread = first_thread + lane as u32;
            let me = Record { thread, time, tag };
            let page = &mut pages[(offset / PAGE_BYTES) as usize];
            if page.marked_since != settled {
                page.settle(settled, has_copies);
            }
            // Most accesses are as wide as a cell, and a loop over that one would double their cost.
            if page.shift == size_shift {
                let cell = ((offset % PAGE_BYTES) >> size_shift) as usize;
                if !glance.suffices(page, cell, me) {
                    self.offset = offset;
                    self.visit(&visit, page, cell, (thread, tag), scene);
                }
            } else {
                for cell in page.cells(offset, size_shift) {
                    if !glance.suffices(page, cell, me) {
                        self.offset = offset;
                        self.visit(&visit, page, cell, (thread, tag), scene);
                    }
                }
            }
        }
    }

    /// It takes no `Record`, which the loop above would then build in memory for every lane.
    #[inline(never)]
    fn visit<const WRITES: bool>(
        &mut self,
        visit: &Visit<WRITES>,
        page: &mut Page,
        cell: usize,
        (thread, tag): (u32, u32),
        scene: &Scene<'_>,
    ) {
        let me = Record {
            thread,
            time: self.order.now,
            tag,
        };
        if !visit.is_clear(page, cell, me) {
            self.judge(page, cell, me, scene);
        }
        visit.remember(page, cell, me, &mut self.order.effort);
    }

    /// Passes knowledge through the accessed locations.
    #[inline(never)]
    fn synchronize(&mut self, published: &mut FxHashMap<u32, Published>) {
        let (access, transfer) = (self.access, self.access.transfer);
        let scope = match transfer.strength {
            Strength::Weak if transfer.action == Action::Load => return,
            Strength::Weak if access.pieces > 1 => {
                return access
                    .transfers()
                    .for_each(|(_, offset)| _ = published.remove(&offset));
            }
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
