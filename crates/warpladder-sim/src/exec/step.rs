//! The interpreter's inner loop: one turn of one warp.

use super::warp::{State, Warp};
use super::{Block, Halt, Machine, Step, alu, matrix, scalar};
use crate::Finding;
use crate::ir::{Inst, Op, Special};
use crate::lanes::{ALL_LANES, Mask, WARP, each, first};

impl Machine<'_> {
    /// Runs about `length` instructions. Returns whether the warp is waiting for memory to change.
    pub(super) fn run_warp(
        &mut self,
        block: &mut Block,
        warp: &mut Warp<'_>,
        length: u32,
    ) -> Step<bool> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: the processor has the features that the function is compiled for.
            return unsafe { self.turn_with_avx2(block, warp, length) };
        }
        self.turn(block, warp, length)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,popcnt")]
    fn turn_with_avx2(
        &mut self,
        block: &mut Block,
        warp: &mut Warp<'_>,
        length: u32,
    ) -> Step<bool> {
        self.turn(block, warp, length)
    }

    #[inline(always)]
    fn turn(&mut self, block: &mut Block, warp: &mut Warp<'_>, length: u32) -> Step<bool> {
        let code = &self.kernel.code[..];
        let end = self.instructions + u64::from(length);
        warp.laps.has_run = true;
        'paths: while let Some((mut pc, path, join)) = warp.take_path() {
            while pc < join && self.instructions < end {
                let inst = &code[pc as usize];
                let on = if inst.is_guarded() {
                    path & (warp.registers.predicate(inst.guard) ^ inst.guard_flip)
                } else {
                    path
                };
                self.instructions += 1;
                self.observers.instruction(
                    pc,
                    inst,
                    path,
                    on,
                    warp.first_thread,
                    &warp.registers,
                    &mut warp.watch,
                );
                if on == 0 {
                    pc += 1;
                    continue;
                }
                match inst.op {
                    Op::Alu(_) => {
                        let room = (join - pc - 1).min((end - self.instructions) as u32);
                        let followers = room.min(inst.followers.into()) as usize;
                        let run = &code[pc as usize..][..=followers];
                        let taken = self.observers.followers(pc, &run[1..], on, &warp.watch);
                        alu::run_all(&run[..=taken], on, &mut warp.registers);
                        self.instructions += taken as u64;
                        pc += taken as u32;
                    }
                    Op::Scalar(op) => scalar::run(op, inst, on, &mut warp.registers),
                    Op::Memory(ref transfer) => self.transfer(block, warp, pc, transfer, on)?,
                    Op::Parameter(offset) => self.read_parameter(warp, inst, offset, on),
                    Op::Special(special) => {
                        let values = self.special(special, block, warp, on);
                        warp.registers.set_words(inst.dst[0], on, &values);
                    }
                    Op::Fence(scope) => self.observers.fence(
                        scope,
                        on,
                        warp.first_thread,
                        &block.order,
                        &mut warp.watch,
                    ),
                    Op::Sleep => warp.laps.note(pc, true),
                    // The kernel before has always finished, so this only tells the race check.
                    Op::AwaitPrevious => self.observers.await_previous(&mut warp.watch),
                    Op::Hint | Op::AdmitNext => {}
                    Op::Branch(target) if on == path => {
                        if inst.skips_barrier {
                            warp.skipped_at = Some(pc);
                        }
                        pc = target;
                        continue;
                    }
                    Op::Branch(target) => {
                        if inst.skips_barrier {
                            warp.skipped_at = Some(pc);
                        }
                        warp.add_path(target, on, State::Ready);
                        warp.add_path(pc + 1, path & !on, State::Ready);
                        continue 'paths;
                    }
                    Op::Repeat(head) => {
                        let (is_waiting, state) = self.progress.lap(warp, pc, path);
                        if is_waiting || state == State::Parked {
                            warp.add_path(head, path, state);
                            return Ok(is_waiting);
                        }
                        pc = head;
                        continue;
                    }
                    Op::Collective(op) => {
                        if !self.try_collective(warp, pc, op, on) {
                            warp.add_path(pc + 1, path & !on, State::Ready);
                            warp.add_path(pc, on, State::Gathering);
                            self.gather(warp);
                            continue 'paths;
                        }
                    }
                    Op::Barrier(barrier) => {
                        warp.add_path(pc + 1, path & !on, State::Ready);
                        self.arrive(block, warp, pc, barrier, on)?;
                        return Ok(false);
                    }
                    Op::Exit => {
                        warp.add_path(pc + 1, path & !on, State::Ready);
                        warp.live &= !on;
                        block.barriers.exit(
                            on.count_ones(),
                            warp.thread(first(on)),
                            pc,
                            warp.skipped_at,
                        );
                        self.gather(warp);
                        continue 'paths;
                    }
                    Op::Product(product) => {
                        warp.add_path(pc + 1, path & !on, State::Ready);
                        if warp.assemble(pc, on) {
                            self.observers.product(inst, &mut warp.watch);
                            matrix::multiply(product, inst, &mut warp.registers);
                            warp.add_path(pc + 1, ALL_LANES, State::Ready);
                        }
                        continue 'paths;
                    }
                    Op::Warpgroup(step) => {
                        if !self.warpgroup_step(block, warp, pc, step, (path, on))? {
                            continue 'paths;
                        }
                    }
                    Op::Async(step) => self.observers.async_step(
                        step,
                        (on, warp.first_thread),
                        &warp.registers,
                        (self.memory, &mut block.shared),
                        &block.order,
                        &mut warp.watch,
                    ),
                    Op::Phase(step) => self.phase_step(block, warp, pc, step, on)?,
                    Op::Allocate => self.allocate(warp, pc, on),
                    Op::Free => self.free(warp, pc, on)?,
                    Op::Print => self.print(block, warp, inst, on),
                    Op::Trap => return Err(self.trap(block, warp, pc, on)),
                }
                pc += 1;
            }
            warp.add_path(pc, path, State::Ready);
            if self.instructions >= end {
                break;
            }
        }
        Ok(false)
    }

    #[inline(always)]
    fn read_parameter(&self, warp: &mut Warp<'_>, inst: &Inst, offset: u32, on: Mask) {
        let (words, _) = self.parameters.bytes[offset as usize..].as_chunks();
        for (&slot, &word) in inst.dsts().iter().zip(words) {
            warp.registers
                .set_words(slot, on, &[u32::from_le_bytes(word); WARP]);
        }
    }

    fn special(&self, special: Special, block: &Block, warp: &Warp<'_>, on: Mask) -> [u32; WARP] {
        let launch = &self.launch;
        let in_block = warp.first_thread - block.index * launch.block_span();
        let coordinate = |n: u32, [x, y, _]: [u32; 3], axis| match axis {
            0 => n % x,
            1 => n / x % y,
            _ => n / x / y,
        };
        let uniform = match special {
            Special::Thread(0) if launch.block[1..] == [1, 1] => {
                return each(|lane| in_block + lane as u32);
            }
            Special::Thread(axis) => {
                return each(|lane| coordinate(in_block + lane as u32, launch.block, axis));
            }
            Special::Lane => return each(|lane| lane as u32),
            Special::LaneMask(relation) => {
                return each(|lane| relation.choose((1 << lane) - 1, 1 << lane, !1 << lane, 0));
            }
            Special::BlockSize(axis) => launch.block[usize::from(axis)],
            Special::Block(axis) => coordinate(block.index, launch.grid, axis),
            Special::GridSize(axis) => launch.grid[usize::from(axis)],
            Special::Warp => in_block / WARP as u32,
            Special::ActiveMask => on,
            Special::Multiprocessor => block.multiprocessor,
            Special::Multiprocessors => self.config.multiprocessors,
            Special::DynamicSharedBytes => launch.shared_bytes as u32,
            Special::Workspace { high } => {
                (self.observers.code.workspace >> (32 * u32::from(high))) as u32
            }
            Special::Clock { high } => (self.instructions >> (32 * u32::from(high))) as u32,
        };
        [uniform; WARP]
    }

    pub(super) fn fatal(&mut self, finding: Finding) -> Halt {
        self.observers.findings.push(finding);
        Halt::Fault
    }
}
