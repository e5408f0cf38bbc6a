//! Warpgroups. A `wgmma` reads its operands when the last of four warps reaches it, and each warp
//! then adds up its own rows. The checks keep it in flight until it is waited for.

use super::descriptor::Descriptor;
use super::factors::Factors;
use super::warp::{State, Warp};
use super::{Block, Halt, Machine, Resident, Step};
use crate::ir::{Op, PIECE_BYTES, WARPGROUP, WarpgroupProduct, WarpgroupStep};
use crate::lanes::{ALL_LANES, Mask, WARP, first, mask_where};
use crate::observe::SharedFactor;
use crate::{FaultKind, Finding};

const ADVICE: &str = "a warpgroup is 128 threads from a multiple of 128, \
    and all of them must run the same instruction, with the same descriptors";

#[derive(Default)]
pub(super) struct Warpgroups {
    /// A bit for each warp that waits at a `wgmma`.
    waiting: u32,
    /// Of each warpgroup's latest product.
    factors: Vec<Factors>,
}

impl Machine<'_> {
    /// Returns whether the lanes `on` may go on to the next instruction. If not, they have a path.
    #[inline(never)]
    pub(super) fn warpgroup_step(
        &mut self,
        block: &mut Block,
        warp: &mut Warp<'_>,
        pc: u32,
        step: WarpgroupStep,
        (path, on): (Mask, Mask),
    ) -> Step<bool> {
        let index = (warp.first_thread - block.index * self.launch.block_span()) as usize / WARP;
        let (group, threads) = (index / WARPGROUP, self.launch.block_threads() as usize);
        if let WarpgroupStep::Accumulate { tile, .. } = step {
            let inst = &self.kernel.code[pc as usize];
            self.observers
                .accumulate((pc, inst), tile, &warp.registers, &mut warp.watch);
            let factors = &block.warpgroups.factors[group];
            factors.accumulate(index % WARPGROUP, tile, inst, &mut warp.registers);
            return Ok(true);
        }
        if group >= threads / (WARPGROUP * WARP) {
            let message = format!(
                "a warpgroup instruction needs 128 threads, and this warpgroup has {}",
                threads % (WARPGROUP * WARP)
            );
            return Err(self.split(&message, &[(pc, warp.thread(first(on)), "runs it")]));
        }
        warp.add_path(pc + 1, path & !on, State::Ready);
        if !warp.assemble(pc, on) {
            return Ok(false);
        }
        if let WarpgroupStep::Start(_) = step {
            warp.add_path(pc, ALL_LANES, State::AtProduct);
            block.warpgroups.waiting |= 1 << index;
        } else {
            self.observers
                .commit_or_wait(step, index, &mut block.order, &mut warp.watch);
            warp.add_path(pc + 1, ALL_LANES, State::Ready);
        }
        Ok(false)
    }

    /// After a turn of the warp `index`, starts the product that its whole warpgroup has reached.
    #[inline]
    pub(super) fn open_warpgroup(&mut self, resident: &mut Resident<'_>, index: usize) -> Step {
        let lead = index - index % WARPGROUP;
        match resident.block.warpgroups.waiting >> lead & 0xf {
            0 => Ok(()),
            0xf => self.start_product(resident, lead),
            _ if resident.warps[lead..][..WARPGROUP]
                .iter()
                .all(|warp| warp.live == ALL_LANES) =>
            {
                Ok(())
            }
            _ => Err(self.abandoned_product(&resident.warps[lead..][..WARPGROUP])),
        }
    }

    /// Some of `warps` wait at a `wgmma` that the rest will never reach.
    #[cold]
    pub(super) fn abandoned_product(&mut self, warps: &[Warp<'_>]) -> Halt {
        let waiting = warps.iter().filter(|warp| warp.has_path(State::AtProduct));
        let events = waiting.map(|warp| (warp.paths[0].pc, warp.first_thread, "waits"));
        let message = "some threads of a warpgroup exit or wait elsewhere, and never reach a `wgmma` of the others";
        self.split(message, &Vec::from_iter(events.take(1)))
    }

    #[cold]
    fn split(&mut self, message: &str, events: &[(u32, u32, &str)]) -> Halt {
        let mut finding = Finding::new(FaultKind::Divergent, message, ADVICE);
        for &(pc, thread, action) in events {
            finding = finding.with(self.observers.code.event(pc, thread, action));
        }
        self.fatal(finding)
    }

    #[inline(never)]
    fn start_product(&mut self, resident: &mut Resident<'_>, lead: usize) -> Step {
        let (block, group) = (&mut resident.block, lead / WARPGROUP);
        let warps = &mut resident.warps[lead..][..WARPGROUP];
        let (pc, thread) = (warps[0].paths[0].pc, warps[0].first_thread);
        if let Some(other) = warps.iter().find(|warp| warp.paths[0].pc != pc) {
            let other = (other.paths[0].pc, other.first_thread, "waits");
            let message = "warps of one warpgroup wait at different `wgmma` instructions";
            return Err(self.split(message, &[(pc, thread, "waits"), other]));
        }
        let inst = &self.kernel.code[pc as usize];
        let Op::Warpgroup(WarpgroupStep::Start(product)) = inst.op else {
            unreachable!("only a product is waited at")
        };
        let b = self.locate(block, warps, (pc, product), false)?;
        let a = (!product.is_a_in_registers)
            .then(|| self.locate(block, warps, (pc, product), true))
            .transpose()?;

        let all = &mut block.warpgroups.factors;
        all.resize_with(all.len().max(group + 1), Factors::new);
        let factors = &mut all[group];
        factors.load_b(product, (&block.shared[b.array].bytes, &b.offsets));
        if let Some(a) = &a {
            factors.load_a(product, (&block.shared[a.array].bytes, &a.offsets));
        }
        for (index, warp) in warps.iter_mut().enumerate() {
            if product.is_a_in_registers {
                let words = [2, 3, 4, 5].map(|at| warp.registers.words(inst.src[at]));
                factors.take_a(product.input, index, words);
            }
            (warp.paths[0].pc, warp.paths[0].state) = (pc + 1, State::Ready);
        }
        self.observers.start_product(
            (pc, thread),
            (a.as_ref(), &b),
            (&mut block.shared, &block.order),
            &mut Vec::from_iter(warps.iter_mut().map(|warp| &mut warp.watch)),
        );
        block.warpgroups.waiting &= !(0xf << lead);
        resident.ready.extend(lead..lead + WARPGROUP);
        Ok(())
    }

    /// Finds the pieces of A or of B from their descriptor.
    fn locate(
        &mut self,
        block: &Block,
        warps: &[Warp<'_>],
        (pc, product): (u32, WarpgroupProduct),
        is_a: bool,
    ) -> Step<SharedFactor> {
        let slots = &self.kernel.code[pc as usize].src[2 * usize::from(is_a)..];
        let given = |warp: &Warp<'_>| warp.registers.pairs(slots[0], slots[1]);
        let (bits, thread) = (given(&warps[0])[0], warps[0].first_thread);
        for warp in warps {
            let own = given(warp);
            let others = mask_where(|lane| own[lane] != bits);
            if others != 0 {
                let other = (pc, warp.thread(first(others)), "gives another");
                let message = "threads of one warpgroup give a `wgmma` different descriptors";
                return Err(self.split(message, &[(pc, thread, "gives one"), other]));
            }
        }
        let descriptor = Descriptor::new(bits);
        let array = descriptor.array(&self.kernel.shared);
        let (region, base) = (&block.shared[array], self.kernel.shared[array].base);
        let rows = if is_a { 64 } else { u32::from(product.columns) };
        let is_transposed = product.transposes[usize::from(!is_a)];
        let offset = |piece| descriptor.piece(piece, is_transposed).wrapping_sub(base);
        let offsets = Vec::from_iter((0..2 * rows).map(offset));
        let starts_below = (region.bytes.len() + 1).saturating_sub(PIECE_BYTES);
        if let Some(&stray) = offsets.iter().find(|&&at| at as usize >= starts_below) {
            let finding = Finding::new(
                FaultKind::OutOfBounds,
                format!("an operand of `wgmma` reaches outside {}", region.name),
                "check the descriptor: its address and both byte offsets count in units of 16 bytes, and each must be masked to 14 bits",
            );
            let event = self.observers.code.access_event(pc, thread);
            let place = region.place((stray as i32).into());
            return Err(self.fatal(finding.at(Some(place)).with(event)));
        }
        Ok(SharedFactor {
            array,
            offsets,
            is_a,
            is_transposed,
        })
    }
}
