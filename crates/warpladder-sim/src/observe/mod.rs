//! The checkers and counters. They are told what the interpreter does, and change none of it.

mod conflict;
mod counts;
mod crowd;
mod findings;
mod graph;
mod history;
mod holds;
mod horizon;
mod in_flight;
mod loads;
mod order;
mod padding;
mod pages;
mod phases;
mod races;
mod readers;
mod relay;
mod streams;
mod taint;
mod tracer;
mod undefined;
mod warpgroup;

use std::ops::Range;

use self::counts::Counts;
pub(crate) use self::findings::{Code, Findings, source_chain};
pub(crate) use self::graph::Knowledge;
pub(crate) use self::history::History;
use self::holds::Holds;
use self::horizon::Means;
use self::in_flight::InFlight;
use self::loads::Cause;
pub(crate) use self::loads::Loads;
pub(crate) use self::order::BlockOrder;
use self::order::{Order, WarpOrder};
pub(crate) use self::padding::is_padding;
pub(crate) use self::phases::PhaseOrder;
use self::races::Checker;
pub use self::streams::Milestone;
use self::streams::Overlap;
pub(crate) use self::streams::Streams;
use self::taint::Taint;
use self::tracer::Tracer;
pub(crate) use self::undefined::Undefined;
use self::warpgroup::FactorStains;
pub(crate) use self::warpgroup::SharedFactor;
use crate::exec::Registers;
use crate::ir::{Action, AsyncStep, Collective, Inst, Op, Scope, Transfer};
use crate::lanes::{ALL_LANES, LaneOrder, Mask, WARP, first, has, lanes, mask_where};
use crate::memory::{Memory, Region, address};
use crate::ptx::Space;
use crate::{Checks, Config, FaultKind, Finding, Profile};

const MOST_COPIES_AFTER_A_FAULT: usize = 1024;

/// What the checkers know of one warp.
#[derive(Default)]
pub(crate) struct WarpWatch {
    order: WarpOrder,
    taint: Taint,
    in_flight: Option<Box<InFlight>>,
    holds: Holds,
    /// Of its latest `wgmma`.
    factors: FactorStains,
    /// Whether it follows the end of a kernel that its launch overlaps.
    has_waited: bool,
}

/// Some lanes of one instruction are about to access one region, in bounds.
pub(crate) struct Access<'a> {
    pub pc: u32,
    pub inst: &'a Inst,
    pub transfer: &'a Transfer,
    /// Where the region lies, whatever the instruction says.
    pub space: Space,
    /// The address of the region.
    pub start: u64,
    pub lanes: Mask,
    pub order: LaneOrder,
    pub offsets: &'a [u32; WARP],
    /// How many transfers each lane makes, end to end. Only the one lane of a bulk copy makes several.
    pub pieces: u32,
    pub first_thread: u32,
}

impl Access<'_> {
    /// The bytes that `lane` accesses.
    fn range(&self, lane: usize) -> Range<u32> {
        self.offsets[lane]..self.offsets[lane] + self.pieces * u32::from(self.transfer.bytes)
    }

    /// The lane and the offset of each transfer.
    fn transfers(&self) -> impl Iterator<Item = (usize, u32)> {
        lanes(self.lanes).flat_map(|lane| {
            let offsets = self.range(lane).step_by(self.transfer.bytes.into());
            offsets.map(move |offset| (lane, offset))
        })
    }
}

pub(crate) struct Observers<'a> {
    pub code: &'a Code,
    pub findings: Findings<'a>,
    pub watches_memory: bool,
    follows_values: bool,
    /// Whether instructions are counted or their coverage is recorded.
    watches_instructions: bool,
    /// For each instruction, whether it has run. Empty unless coverage is recorded.
    pub ran: Vec<bool>,
    tracer: Tracer,
    counts: Option<Counts>,
    /// Present when races are checked.
    order: Option<Order>,
    /// The high halves of the addresses of the global regions that have a history.
    touched: Vec<u32>,
    loads: &'a mut Loads,
    overlap: Overlap,
}

impl<'a> Observers<'a> {
    pub fn new(
        code: &'a Code,
        config: &'a Config,
        loads: &'a mut Loads,
        overlap: Overlap,
    ) -> Observers<'a> {
        let checks = |check| config.checks.contains(check);
        let covered = config
            .coverage
            .as_ref()
            .map_or(0, |_| code.kernel.code.len());
        Observers {
            code,
            findings: Findings::new(code, config),
            watches_memory: config.count || checks(Checks::RACES) || checks(Checks::UNINITIALIZED),
            follows_values: checks(Checks::UNINITIALIZED),
            counts: config.count.then(|| Counts::new(&code.kernel)),
            order: checks(Checks::RACES)
                .then(|| Order::new(code.launch.block_span(), Means::of(&code.kernel))),
            touched: Vec::new(),
            watches_instructions: config.count || config.coverage.is_some(),
            ran: vec![false; covered],
            tracer: Tracer {
                steps: Vec::new(),
                limit: config.trace,
            },
            loads,
            overlap,
        }
    }

    /// The end of a kernel orders all of its accesses before those of its stream's next kernel.
    pub fn finish(
        mut self,
        memory: &mut Memory,
        streams: &mut Streams,
        printed: String,
    ) -> (Vec<Finding>, Profile) {
        streams.end_overlap(self.overlap);
        for window in self.touched {
            if let Some(index) = memory.find(window) {
                let history = std::mem::take(&mut memory.regions[index].history);
                for race in streams.kernel(self.code, (window, index), &history, memory) {
                    self.findings.add(race);
                }
            }
        }
        if self.order.is_some_and(|order| order.effort.is_spent()) {
            self.findings.add(Finding::new(
                FaultKind::Unchecked,
                "so many threads shared words that the race check had to forget some accesses",
                "check a smaller launch too",
            ));
        }
        let (faults, warnings) = self.findings.into_lists();
        let lines = self
            .counts
            .map(|counts| counts.lines(&self.code.kernel))
            .unwrap_or_default();
        let totals = lines.iter().map(|line| line.counters).sum();
        let profile = Profile {
            kernel: self.code.kernel.name.clone(),
            launch: self.code.launch,
            totals,
            lines,
            printed,
            warnings,
            trace: self.tracer.steps,
        };
        (faults, profile)
    }

    pub fn check_limits(&self) -> Result<(), String> {
        self.order.as_ref().map_or(Ok(()), Order::check_limits)
    }

    /// `path` is about to run `inst`, whose guard holds for the lanes `on`.
    #[inline(always)]
    #[expect(
        clippy::too_many_arguments,
        reason = "a struct would be built for every instruction"
    )]
    pub fn instruction(
        &mut self,
        pc: u32,
        inst: &Inst,
        path: Mask,
        on: Mask,
        first_thread: u32,
        registers: &Registers<'_>,
        watch: &mut WarpWatch,
    ) {
        if self.watches_instructions {
            self.tally(pc, inst, path, on);
        }
        if watch.holds.are_present() && on != 0 {
            let thread = first_thread + first(on) as u32;
            watch.holds.step(pc, inst, thread, &mut self.findings);
        }
        if watch.taint.is_present()
            && let Some(misuse) = watch.taint.step(inst, path, on, registers)
        {
            self.loads
                .report_use(&mut self.findings, pc, first_thread, &misuse);
        }
    }

    /// The lanes `on` would run the [followers](Inst::followers) of the instruction at `pc` with
    /// it. Returns how many may: none, while there are stains or holds to follow through each.
    #[inline(always)]
    pub fn followers(&mut self, pc: u32, insts: &[Inst], on: Mask, watch: &WarpWatch) -> usize {
        if watch.taint.is_present() || watch.holds.are_present() {
            return 0;
        }
        if self.watches_instructions {
            for (inst, pc) in insts.iter().zip(pc + 1..) {
                self.tally(pc, inst, on, on);
            }
        }
        insts.len()
    }

    #[inline(always)]
    fn tally(&mut self, pc: u32, inst: &Inst, path: Mask, on: Mask) {
        if let Some(counts) = &mut self.counts {
            counts.instruction(inst, path);
        }
        if let Some(ran) = self.ran.get_mut(pc as usize) {
            *ran |= on != 0 || matches!(inst.op, Op::Branch(_));
        }
    }

    #[inline(always)]
    pub fn before_access(
        &mut self,
        access: &Access<'_>,
        registers: &Registers<'_>,
        region: &mut Region,
        block: &BlockOrder,
        watch: &mut WarpWatch,
    ) {
        if let Some(counts) = &mut self.counts {
            counts.access(access);
        }
        if watch.taint.is_present() || region.undefined.is_tracked() {
            self.loads
                .access(self.code, access, region, &mut watch.taint);
        }
        self.check_races(access, registers, region, block, watch);
    }

    /// One lane has made a bulk copy. Its load comes first.
    pub fn copy_bulk(
        &mut self,
        [load, store]: &[Access<'_>; 2],
        registers: &Registers<'_>,
        [source, target]: [&mut Region; 2],
        block: &BlockOrder,
        watch: &mut WarpWatch,
    ) {
        if let Some(counts) = &mut self.counts {
            counts.copy_bulk(load);
        }
        self.loads
            .copy_bulk(self.code, (load, source), (store, target));
        for (access, region) in [(load, source), (store, target)] {
            self.check_races(access, registers, region, block, watch);
            self.after_access(access, region);
        }
    }

    #[inline(always)]
    fn check_races(
        &mut self,
        access: &Access<'_>,
        registers: &Registers<'_>,
        region: &mut Region,
        block: &BlockOrder,
        watch: &mut WarpWatch,
    ) {
        if let Some(order) = &mut self.order
            && matches!(access.space, Space::Global | Space::Shared)
        {
            if access.space == Space::Global && region.history.is_blank() {
                self.touched.push((access.start >> 32) as u32);
            }
            if !watch.has_waited && !self.overlap.is_empty() {
                self.overlap.check(access, region, &mut self.findings);
            }
            Checker {
                access,
                registers,
                order,
                block,
                warp: &mut watch.order,
                findings: &mut self.findings,
                offset: 0,
            }
            .check(region);
            if access.transfer.is_async {
                let in_flight = watch.in_flight.get_or_insert_default();
                // Copies that pile up without end overwrite each other, which is a race.
                if self.findings.is_empty() || in_flight.copies.len() < MOST_COPIES_AFTER_A_FAULT {
                    in_flight.start(access);
                    if access.transfer.action == Action::Load {
                        region.history.sources.add(access);
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub fn after_access(&mut self, access: &Access<'_>, region: &Region) {
        if self.tracer.has_room() {
            self.tracer.access(self.code, access, region);
        }
    }

    pub fn async_step(
        &mut self,
        step: AsyncStep,
        (on, first_thread): (Mask, u32),
        registers: &Registers<'_>,
        (memory, shared): (&mut Memory, &mut [Region]),
        block: &BlockOrder,
        watch: &mut WarpWatch,
    ) {
        let Some(order) = &mut self.order else { return };
        let in_flight = watch.in_flight.get_or_insert_default();
        let AsyncStep::Wait(left) = step else {
            return in_flight.commit(on);
        };
        in_flight.wait(on, left, |copy, lanes| {
            let Some(index) = memory.find((copy.start >> 32) as u32) else {
                let history = &mut shared[address::shared_array(copy.start)].history;
                return history.land(copy, lanes, first_thread, order.now);
            };
            // The source may have been read as late as now.
            let access = &copy.access(self.code, lanes, first_thread);
            let region = &mut memory.regions[index];
            region.history.sources.remove(access);
            Checker {
                access,
                registers,
                order,
                block,
                warp: &mut watch.order,
                findings: &mut self.findings,
                offset: 0,
            }
            .check(region);
        });
    }

    /// Stains the registers that a new warp may read before it writes them.
    pub fn start_warp(&mut self, first_thread: u32, on: Mask, watch: &mut WarpWatch) {
        if self.follows_values {
            for &(slot, pc) in &self.code.kernel.unwritten {
                self.loads.stain(
                    self.code,
                    (pc, Cause::Register),
                    slot,
                    (on, first_thread),
                    &mut watch.taint,
                );
            }
        }
    }

    /// The lanes `on`, of the lanes `present` at a shuffle, have read from `sources`.
    #[inline(always)]
    pub fn shuffled(
        &mut self,
        pc: u32,
        (on, present): (Mask, Mask),
        sources: &[u32; WARP],
        first_thread: u32,
        watch: &mut WarpWatch,
    ) {
        if present != ALL_LANES && self.follows_values {
            let misled = on & mask_where(|lane| !has(present, sources[lane] as usize % WARP));
            let slot = self.code.kernel.code[pc as usize].dst[0];
            self.loads.stain(
                self.code,
                (pc, Cause::AbsentLane),
                slot,
                (misled, first_thread),
                &mut watch.taint,
            );
        }
    }

    #[inline(always)]
    pub fn product(&mut self, inst: &Inst, watch: &mut WarpWatch) {
        if watch.taint.is_present() {
            watch.taint.product(inst);
        }
    }

    /// The lanes of `parts` have run a warp instruction together; a shuffle's read `sources`.
    #[inline(always)]
    pub fn collective<'i>(
        &mut self,
        op: Collective,
        parts: impl Iterator<Item = (&'i Inst, Mask)> + Clone,
        sources: Option<&[u32; WARP]>,
        watch: &mut WarpWatch,
    ) {
        if op == Collective::Sync {
            if let Some(order) = &mut self.order {
                order.sync_warp(
                    &mut watch.order,
                    parts.fold(0, |all, (_, lanes)| all | lanes),
                );
            }
        } else if watch.taint.is_present() {
            watch.taint.collective(&parts.collect::<Vec<_>>(), sources);
        }
    }

    pub fn start_block(&mut self, first_thread: u32, shared: &mut [Region]) -> BlockOrder {
        shared
            .iter_mut()
            .for_each(|region| region.history.abandon_copies());
        self.order
            .as_mut()
            .map(|order| order.start_block(first_thread))
            .unwrap_or_default()
    }

    pub fn fence(
        &mut self,
        scope: Scope,
        on: Mask,
        first_thread: u32,
        block: &BlockOrder,
        watch: &mut WarpWatch,
    ) {
        if let Some(order) = &mut self.order {
            order.fence(scope, on, first_thread, block, &mut watch.order);
        }
    }

    pub fn await_previous(&mut self, watch: &mut WarpWatch) {
        (watch.has_waited, self.overlap.is_awaited) = (true, true);
    }

    pub fn barrier_opened(&mut self, pc: u32, thread: u32) {
        if self.tracer.has_room() {
            self.tracer.barrier(self.code, pc, thread);
        }
        if let Some(counts) = &mut self.counts {
            counts.barrier(&self.code.kernel.code[pc as usize]);
        }
    }

    pub fn block_barrier<'w>(
        &mut self,
        block: &mut BlockOrder,
        warps: impl Iterator<Item = &'w mut WarpWatch>,
    ) {
        let Some(order) = &mut self.order else { return };
        if self.overlap.is_empty() {
            return order.sync_block(block, warps.map(|watch| &mut watch.order));
        }
        let mut warps = Vec::from_iter(warps);
        let has_waited = warps.iter().any(|watch| watch.has_waited);
        warps
            .iter_mut()
            .for_each(|watch| watch.has_waited = has_waited);
        order.sync_block(block, warps.into_iter().map(|watch| &mut watch.order));
    }

    /// Adds to `released` all that the lanes `on` have done and seen.
    pub fn release_to(
        &mut self,
        released: Knowledge,
        on: Mask,
        first_thread: u32,
        block: &BlockOrder,
        watch: &WarpWatch,
    ) -> Knowledge {
        let Some(order) = &mut self.order else {
            return released;
        };
        let new = order.release(on, first_thread, block, &watch.order);
        order.join(released, new)
    }

    pub fn acquire_from(&mut self, released: Knowledge, on: Mask, watch: &mut WarpWatch) {
        if let Some(order) = &mut self.order {
            order.acquire(released, on, &mut watch.order);
        }
    }
}
