//! The slow half of the race check: it decides the pairs that no barrier orders, and explains them.

use super::history::{Page, Record};
use super::horizon::same_warp;
use super::races::Checker;
use crate::ir::{Action, Op, Role, Scope, Strength, Transfer};
use crate::lanes::{WARP, has};
use crate::memory::address;
use crate::ptx::Space;
use crate::{FaultKind, Finding, Place};

/// The region that is accessed.
pub(super) struct Scene<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// How an earlier access stands to the present one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// Ordered, or atomic towards each other.
    Sound,
    /// Lanes of one store that write the same value.
    OneStore,
    SameValue,
    /// The earlier was released, and this thread has seen the flag but not acquired it.
    Unacquired,
    /// The earlier is a read, and this write has waited for a flag that was set after it.
    Relayed,
    /// The present access is a load through the read-only cache.
    Stale,
    /// The earlier one was, and is ordered before this write.
    Overwritten,
    Unordered,
}

impl Checker<'_, '_> {
    #[cold]
    pub(super) fn judge(&mut self, page: &mut Page, cell: usize, me: Record, scene: &Scene<'_>) {
        let transfer = self.access.transfer;
        let is_store = transfer.action != Action::Load;
        let skips_atomics = me.class() == Record::ATOMIC && transfer.role != Role::Untested;
        let (mut observed, mut stands_for_all) = (None, is_store && me.class() == Record::WEAK);
        // Returns whether to look further among accesses of the same sort.
        let mut weigh = |this: &mut Self, earlier: Record| {
            let mut standing = this.standing(earlier, me, scene);
            if !matches!(standing, Standing::Sound | Standing::Stale)
                && this.was_observed(page, cell, earlier, me, &mut observed)
            {
                standing = Standing::Sound;
            }
            stands_for_all &= !matches!(
                standing,
                Standing::OneStore | Standing::SameValue | Standing::Unacquired | Standing::Relayed
            );
            this.report(standing, earlier, me, scene);
            matches!(
                standing,
                Standing::Sound | Standing::Unacquired | Standing::Relayed | Standing::Overwritten
            )
        };
        for (side, is_write) in [(&page.writes, true), (&page.reads, false)] {
            if !is_write && !is_store {
                break;
            }
            for earlier in side.both(cell) {
                weigh(self, earlier);
            }
            let Some(crowd) = page.crowd(cell) else {
                continue;
            };
            for is_atomic in [false, true] {
                let list = crowd.list(is_write, is_atomic);
                if (is_atomic && skips_atomics) || list.latest < self.horizon().settled {
                    continue;
                }
                for earlier in list.records() {
                    self.order.effort.comparisons += 1;
                    if self.order.effort.is_spent() || !weigh(self, earlier) {
                        break;
                    }
                }
            }
        }
        if stands_for_all {
            page.writes.earlier.clear(cell);
            if let Some(crowd) = page.crowd_mut(cell) {
                crowd.clear();
            }
        }
    }

    fn standing(&mut self, earlier: Record, me: Record, scene: &Scene<'_>) -> Standing {
        if earlier.time != 0 && me.class() == Record::READ_ONLY {
            return Standing::Stale;
        }
        if earlier.class() == Record::READ_ONLY && self.follows(earlier, me) {
            return Standing::Overwritten;
        }
        if earlier.time == 0
            || (self.are_morally_strong(earlier, me) && !self.is_volatile_data(earlier, me))
            || self.follows(earlier, me)
        {
            return Standing::Sound;
        }
        let are_stores = [earlier, me].map(|it| self.transfer(it).action) == [Action::Store; 2];
        let is_from_registers = self.access.transfer.role != Role::Bulk;
        if are_stores && is_from_registers && earlier.thread & Record::IN_FLIGHT == 0 {
            match self.agrees_within_store(earlier, me) {
                Some(true) => return Standing::OneStore,
                None if self.changes_nothing(me, scene) => return Standing::SameValue,
                _ => {}
            }
        }
        if self.is_relayed(earlier) {
            return Standing::Relayed;
        }
        let access = (earlier.thread, earlier.time);
        if self
            .order
            .has_seen(me.thread, access, self.block, self.warp)
        {
            // A volatile load is never stale, so the writer's fence is enough for it.
            return if self.is_volatile_data(earlier, me) {
                Standing::Sound
            } else {
                Standing::Unacquired
            };
        }
        Standing::Unordered
    }

    fn is_relayed(&mut self, earlier: Record) -> bool {
        let (read, heard) = (self.transfer(earlier), [self.block.heard, self.warp.heard]);
        let block = earlier.thread - earlier.thread % self.order.block_span;
        read.action == Action::Load
            && !read.is_async
            && self.order.relay.holds(heard, block, earlier)
    }

    /// A strong write is also ordered before whatever follows a later strong read of its place.
    /// `observed` caches the time of the last such read in the crowd.
    fn was_observed(
        &mut self,
        page: &Page,
        cell: usize,
        write: Record,
        me: Record,
        observed: &mut Option<u32>,
    ) -> bool {
        if write.class() == Record::WEAK || self.transfer(write).action == Action::Load {
            return false;
        }
        let observes = |this: &mut Self, read: Record, after: u32| {
            read.time > after
                && this.transfer(read).role != Role::Untested
                && this.follows(read, me)
        };
        for read in page.reads.both(cell) {
            if observes(self, read, write.time) && self.are_morally_strong(write, read) {
                return true;
            }
        }
        let Some(crowd) = page.crowd(cell).filter(|_| write.class() == Record::ATOMIC) else {
            return false;
        };
        let latest = observed.get_or_insert_with(|| {
            let mut latest = 0;
            for read in crowd.list(false, true).records() {
                self.order.effort.comparisons += 1;
                if self.order.effort.is_spent() {
                    return u32::MAX;
                }
                if observes(self, read, latest) {
                    latest = read.time;
                }
            }
            latest
        });
        *latest > write.time
    }

    fn follows(&mut self, earlier: Record, me: Record) -> bool {
        let access = (earlier.thread, earlier.time);
        self.horizon().orders(earlier, me.thread)
            || self.order.follows(me.thread, access, self.block, self.warp)
    }

    fn transfer(&self, record: Record) -> Transfer {
        match self.findings.code.kernel.code[record.pc() as usize].op {
            Op::Memory(transfer) => transfer,
            _ => unreachable!("only transfers are recorded"),
        }
    }

    fn same_block(&self, a: Record, b: Record) -> bool {
        a.thread / self.order.block_span == b.thread / self.order.block_span
    }

    /// Whether both are atomic towards each other. `volatile` on shared memory does not count
    /// within a warp, where it stands for the belief that lanes move in step.
    fn are_morally_strong(&self, a: Record, b: Record) -> bool {
        [a, b].into_iter().all(|record| match record.class() {
            Record::ATOMIC => true,
            0 if self.transfer(record).strength == Strength::Volatile => {
                !same_warp(a.thread, b.thread)
            }
            0 => self.same_block(a, b),
            _ => false,
        })
    }

    /// A volatile load that takes on trust what another block has stored. It would not notice a
    /// value that had yet to arrive.
    fn is_volatile_data(&self, earlier: Record, me: Record) -> bool {
        let write = self.transfer(earlier);
        self.access.transfer.role == Role::Untested
            && self.access.space == Space::Global
            && (write.action, write.strength) == (Action::Store, Strength::Volatile)
            && !self.same_block(earlier, me)
    }

    /// If both are lanes of the present store, whether they write the same value.
    fn agrees_within_store(&self, earlier: Record, me: Record) -> Option<bool> {
        let access = self.access;
        let [a, b] = [earlier, me].map(|record| record.thread as usize % WARP);
        let agree = |&slot: &u32| self.registers.words(slot)[a] == self.registers.words(slot)[b];
        let is_one_store = (earlier.tag, earlier.time) == (me.tag, me.time)
            && same_warp(earlier.thread, me.thread)
            && has(access.lanes, a)
            && access.offsets[a] == access.offsets[b];
        is_one_store.then(|| access.inst.srcs()[2..].iter().all(agree))
    }

    /// Whether the store writes what the memory holds already.
    fn changes_nothing(&self, me: Record, scene: &Scene<'_>) -> bool {
        let (access, lane) = (self.access, me.thread as usize % WARP);
        let held =
            scene.bytes[access.offsets[lane] as usize..].chunks(access.transfer.element.into());
        (access.inst.srcs()[2..].iter().zip(held)).all(|(&slot, held)| {
            self.registers.words(slot)[lane]
                .to_le_bytes()
                .starts_with(held)
        })
    }

    pub(super) fn report(
        &mut self,
        standing: Standing,
        earlier: Record,
        me: Record,
        scene: &Scene<'_>,
    ) {
        let kind = match standing {
            Standing::Sound | Standing::OneStore => return,
            _ if self.is_reserved() => return,
            Standing::Overwritten => FaultKind::ReadOnly,
            Standing::SameValue => FaultKind::SameValue,
            Standing::Unacquired if self.order.means.are_tickets() => FaultKind::UnfencedRead,
            Standing::Relayed => FaultKind::UnfencedWrite,
            _ => FaultKind::Race,
        };
        let both_write =
            [earlier, me].map(|it| self.transfer(it).action != Action::Load) == [true; 2];
        let (who, advice) = self.explain(standing, earlier, me, both_write);
        let (code, access) = (self.findings.code, self.access);
        self.findings.fold(kind, [earlier.pc(), me.pc()], || {
            let message = match standing {
                Standing::Stale | Standing::Overwritten => {
                    "the kernel writes bytes that it reads through the read-only cache".to_owned()
                }
                Standing::SameValue => {
                    format!("two {who} store the same value to the same bytes, in no order")
                }
                _ if both_write => {
                    format!("two {who} write the same bytes, and nothing orders them")
                }
                _ => format!("two {who} read and write the same bytes, and nothing orders them"),
            };
            let place = Place::new(scene.name, self.offset.into(), scene.bytes.len());
            Finding::new(kind, message, advice)
                .at(Some(place.in_items(access.transfer.bytes)))
                .with(code.access_event(earlier.pc(), earlier.thread & !Record::IN_FLIGHT))
                .with(code.access_event(me.pc(), me.thread))
        });
    }

    /// Only the toolkit's own code uses that memory, and it counts on a shuffle to order it.
    fn is_reserved(&self) -> bool {
        let arrays = &self.findings.code.kernel.shared;
        self.access.space == Space::Shared
            && arrays[address::shared_array(self.access.start)].is_reserved
    }

    /// Who raced, and the cure.
    fn explain(
        &self,
        standing: Standing,
        earlier: Record,
        me: Record,
        both_write: bool,
    ) -> (&'static str, &'static str) {
        let (same_block, same_warp) = (
            self.same_block(earlier, me),
            same_warp(earlier.thread, me.thread),
        );
        let is_one_store = both_write && earlier.tag == me.tag;
        let is_in_flight = earlier.thread & Record::IN_FLIGHT != 0;
        let who = match (same_block, same_warp) {
            _ if is_in_flight => "accesses",
            (true, _) if is_one_store => "threads of one block",
            (_, true) => "lanes of one warp",
            (true, _) => "warps of one block",
            _ => "blocks",
        };
        let strengths = [earlier, me].map(|it| self.transfer(it).strength);
        let advice = match standing {
            Standing::Stale | Standing::Overwritten => {
                "that cache does not see the kernel's own writes: use a plain load, without `__ldg` or `const __restrict__`"
            }
            Standing::SameValue => {
                "every card gives that value; to say that it is meant, use a relaxed atomic store"
            }
            Standing::Unacquired => {
                "the first side has its fence and the second lacks one: put `__threadfence()` or `grid::fence()` after reading the flag or ticket, or read it with acquire order"
            }
            Standing::Relayed => {
                "the write waits for a flag that is set after the read and a barrier, which is enough on today's cards; for PTX's rules, set the flag with release order and read it with acquire order"
            }
            _ if is_in_flight && self.transfer(earlier).role == Role::Bulk => {
                "wait for the phase of the copy's mbarrier to end before using its destination or writing its source"
            }
            _ if is_in_flight && self.transfer(earlier).action == Action::Load => {
                "wait for the copy with cp.async.wait_group or wait_all before writing its source"
            }
            _ if is_in_flight => {
                "wait for the copy with cp.async.wait_group or wait_all, then pass a barrier, before using its destination"
            }
            _ if same_block && is_one_store => "give each thread its own element, or use an atomic",
            _ if same_warp => {
                "lanes need not move in step: put a warp sync or a barrier between the two accesses"
            }
            _ if same_block => {
                "put a barrier between the two accesses, or write to a second buffer"
            }
            _ if strengths.contains(&Strength::Scoped(Scope::Block)) => {
                "an atomic of block scope is atomic only within its block: use one of device scope, such as `atomicAdd` for `atomicAdd_block`"
            }
            _ if both_write => "give each block its own range of the output, or use an atomic",
            _ if self.order.has_fenced_since(earlier.thread, earlier.time) => {
                "the first block fences after its access, but the second has read no flag that was set after that fence: wait for one, and then fence"
            }
            _ => {
                "barriers do not order blocks, and the first side has no fence after its access: fence, then set a flag that the second side reads before a fence of its own, or use a second launch"
            }
        };
        (who, advice)
    }
}
