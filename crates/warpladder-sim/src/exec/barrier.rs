//! A block's barriers.

use super::collective::MASK_ADVICE;
use super::warp::{State, Warp};
use super::{Block, Halt, Machine, Registers, Resident, Step};
use crate::ir::{Barrier, BarrierKind, Inst, Op};
use crate::lanes::{Mask, WARP, first, has};
use crate::observe::Knowledge;
use crate::{Checks, FaultKind, Finding};

const BARRIERS: u32 = 16;

const COPIED_ADVICE: &str = "move the barrier out of the branch; \
    if the source has only one, the compiler copied it into both arms";
const EXIT_ADVICE: &str = "every thread must reach the barrier: \
    let the condition guard the loads and stores, and leave the barrier outside it";

#[derive(Default)]
pub(super) struct Barriers {
    pub live_threads: u32,
    /// The first thread to exit, where, and where its warp last jumped over a barrier.
    first_exit: Option<(u32, u32, Option<u32>)>,
    /// The barriers that some thread has reached.
    pending: Vec<Pending>,
}

struct Pending {
    number: u8,
    /// The first thread to arrive, and where.
    thread: u32,
    pc: u32,
    /// Zero for the whole block.
    expected: u32,
    arrived: u32,
    /// The lanes that the arrived warps lack, which count towards a stated number of threads.
    absent: u32,
    votes: u32,
    /// What the arrivals at a barrier for part of the block have released.
    released: Knowledge,
}

impl Pending {
    /// Gives the lanes `on` the result of `inst`, if it is a barrier that takes a vote.
    fn deliver_votes(&self, inst: &Inst, on: Mask, registers: &mut Registers<'_>) {
        let Op::Barrier(barrier) = inst.op else {
            return;
        };
        let holds = match barrier.kind {
            BarrierKind::Sync | BarrierKind::Arrive => return,
            BarrierKind::Count => return registers.set_words(inst.dst[0], on, &[self.votes; WARP]),
            BarrierKind::All => self.votes == self.arrived,
            BarrierKind::Any => self.votes > 0,
        };
        registers.set_predicate(inst.dst[0], on, if holds { on } else { 0 });
    }
}

impl Barriers {
    pub fn new(threads: u32) -> Barriers {
        Barriers {
            live_threads: threads,
            ..Barriers::default()
        }
    }

    pub fn exit(&mut self, threads: u32, thread: u32, pc: u32, skipped_at: Option<u32>) {
        self.live_threads -= threads;
        self.first_exit.get_or_insert((thread, pc, skipped_at));
    }

    fn take_complete(&mut self) -> Option<Pending> {
        let is_complete = |pending: &Pending| match pending.expected {
            0 => pending.arrived >= self.live_threads,
            expected => pending.arrived + pending.absent >= expected,
        };
        self.pending
            .iter()
            .position(is_complete)
            .map(|index| self.pending.swap_remove(index))
    }
}

impl Machine<'_> {
    pub(super) fn arrive(
        &mut self,
        block: &mut Block,
        warp: &mut Warp<'_>,
        pc: u32,
        barrier: Barrier,
        on: Mask,
    ) -> Step {
        let (src, lane) = (&self.kernel.code[pc as usize].src, first(on));
        let number = warp.registers.words(src[0])[lane];
        let expected = warp.registers.words(src[1])[lane];
        let (code, thread) = (self.observers.code, warp.thread(lane));
        if number >= BARRIERS || !expected.is_multiple_of(WARP as u32) {
            let message = format!("there is no barrier {number} for {expected} threads");
            let advice = "barriers are numbered 0 to 15, and count whole warps";
            return Err(self.fatal(
                Finding::new(FaultKind::Trap, message, advice)
                    .with(code.event(pc, thread, "arrives")),
            ));
        }

        let (number, all) = (number as u8, &mut block.barriers.pending);
        let index = all
            .iter()
            .position(|pending| pending.number == number)
            .unwrap_or_else(|| {
                all.push(Pending {
                    number,
                    thread,
                    pc,
                    expected,
                    arrived: 0,
                    absent: 0,
                    votes: 0,
                    released: Knowledge::NONE,
                });
                all.len() - 1
            });
        let pending = &mut all[index];
        pending.arrived += on.count_ones();
        pending.absent += if has(on, first(warp.live)) {
            warp.live.count_zeros()
        } else {
            0
        };
        pending.votes += (on & warp.registers.predicate(src[2])).count_ones();
        if pending.expected != 0 {
            pending.released = self.observers.release_to(
                pending.released,
                on,
                warp.first_thread,
                &block.order,
                &warp.watch,
            );
        }
        if barrier.aligned
            && expected == 0
            && pending.pc != pc
            && self.config.checks.contains(Checks::DIVERGENCE)
        {
            let finding = || {
                let message = "threads of one block wait at different barriers";
                Finding::new(FaultKind::Divergent, message, COPIED_ADVICE)
                    .with(code.event(pending.pc, pending.thread, "waits"))
                    .with(code.event(pc, thread, "waits"))
            };
            let findings = &mut self.observers.findings;
            findings.fold(FaultKind::Divergent, [pending.pc, pc], finding);
        }
        match barrier.kind {
            BarrierKind::Arrive => warp.add_path(pc + 1, on, State::Ready),
            _ => warp.add_path(pc, on, State::AtBarrier(number)),
        }
        Ok(())
    }

    /// Lets through the threads at any barrier that is complete, and stops a block that is stuck.
    #[inline]
    pub(super) fn open_barriers(&mut self, resident: &mut Resident<'_>) -> Step {
        while let Some(pending) = resident.block.barriers.take_complete() {
            self.open(resident, &pending);
        }
        if resident.ready.is_empty() && resident.block.barriers.live_threads > 0 {
            return Err(self.stuck_block(resident));
        }
        Ok(())
    }

    fn open(
        &mut self,
        Resident {
            block,
            warps,
            ready,
        }: &mut Resident<'_>,
        pending: &Pending,
    ) {
        self.observers.barrier_opened(pending.pc, pending.thread);
        if pending.expected == 0 {
            self.observers.block_barrier(
                &mut block.order,
                warps.iter_mut().map(|warp| &mut warp.watch),
            );
            if let Some((thread, pc, skipped_at)) = block.barriers.first_exit
                && self.config.checks.contains(Checks::DIVERGENCE)
            {
                let code = self.observers.code;
                let skips_this = |&at: &u32| matches!(code.kernel.code[at as usize].op, Op::Branch(to) if (at..to).contains(&pending.pc));
                let (pc, action) = match skipped_at.filter(skips_this) {
                    Some(at) if !code.kernel.code[pc as usize].is_guarded() => {
                        (at, "branches past it, and exits")
                    }
                    _ => (pc, "exits"),
                };
                let finding = || {
                    let message = "threads exit without reaching a barrier that others wait at";
                    Finding::new(FaultKind::Divergent, message, EXIT_ADVICE)
                        .with(code.event(pending.pc, pending.thread, "waits"))
                        .with(code.event(pc, thread, action))
                };
                let findings = &mut self.observers.findings;
                findings.fold(FaultKind::Divergent, [pending.pc; 2], finding);
            }
        }
        for (index, warp) in warps.iter_mut().enumerate() {
            let could_run = warp.can_run();
            for path in warp
                .paths
                .iter_mut()
                .filter(|path| path.state == State::AtBarrier(pending.number))
            {
                let inst = &self.kernel.code[path.pc as usize];
                pending.deliver_votes(inst, path.lanes, &mut warp.registers);
                self.observers
                    .acquire_from(pending.released, path.lanes, &mut warp.watch);
                (path.pc, path.state) = (path.pc + 1, State::Ready);
            }
            if !could_run && warp.can_run() {
                ready.push(index);
            }
        }
    }

    #[cold]
    fn stuck_block(&mut self, resident: &Resident<'_>) -> Halt {
        let code = self.observers.code;
        let waits = |warp: &Warp<'_>, path: &super::warp::Path| {
            code.event(path.pc, warp.thread(first(path.lanes)), "waits")
        };
        let mut paths: Vec<_> = resident
            .warps
            .iter()
            .flat_map(|warp| warp.paths.iter().map(move |path| (warp, path)))
            .collect();
        let mut finding = match paths
            .iter()
            .position(|(_, path)| path.state == State::Gathering)
        {
            Some(index) => {
                let (stuck, path) = paths.remove(index);
                paths.retain(|(warp, _)| warp.first_thread == stuck.first_thread);
                paths.insert(0, (stuck, path));
                let inst = &self.kernel.code[path.pc as usize];
                let members = match inst.op {
                    Op::Collective(_) => stuck.registers.words(inst.src[0])[first(path.lanes)],
                    _ => Mask::MAX,
                };
                let message = format!(
                    "the mask {members:#010x} of a warp instruction names lanes that never arrive with it"
                );
                Finding::new(FaultKind::Divergent, message, MASK_ADVICE)
            }
            None if paths.iter().any(|(_, path)| path.state == State::AtProduct) => {
                return self.abandoned_product(&resident.warps);
            }
            None => Finding::new(
                FaultKind::Deadlock,
                "every thread of a block waits at a barrier that too few will reach",
                "all the threads that a barrier counts must reach it, with the same barrier number",
            ),
        };
        paths.dedup_by_key(|(_, path)| path.pc);
        finding
            .events
            .extend(paths.iter().take(2).map(|(warp, path)| waits(warp, path)));
        self.fatal(finding)
    }
}
