//! The registers that a warp's `wgmma` instructions hold until they are waited for.

use super::Findings;
use crate::ir::{Alu, CONSTANT, Inst, Op, Slot, WarpgroupStep};
use crate::{FaultKind, Finding};

#[derive(Clone, Copy, Default, PartialEq)]
enum Purpose {
    /// A fragment of A, which may be read.
    #[default]
    Factor,
    /// An accumulator of a product with this many columns.
    Sum(u16),
    /// Either side of a `mov` of one, which may be overwritten. Compilers leave such copies for
    /// ptxas to merge.
    Copy(u16),
}

#[derive(Clone, Copy, Default)]
struct Hold {
    /// It lasts until this many groups are complete.
    until: u32,
    pc: u32,
    purpose: Purpose,
}

#[derive(Default)]
pub(super) struct Holds {
    /// By register row.
    rows: Vec<Hold>,
    pub committed: u32,
    pub completed: u32,
    /// No hold lasts longer.
    until: u32,
}

impl Holds {
    #[inline(always)]
    pub fn are_present(&self) -> bool {
        self.completed < self.until
    }

    fn get(&self, slot: Slot) -> Option<Hold> {
        let hold = self.rows.get(slot as usize)?;
        (self.completed < hold.until).then_some(*hold)
    }

    fn set(&mut self, slot: Slot, hold: Hold) {
        if self.rows.len() <= slot as usize {
            self.rows.resize(slot as usize + 1, Hold::default());
        }
        self.rows[slot as usize] = hold;
        self.until = self.until.max(hold.until);
    }

    /// The part of a product at `pc` has begun.
    pub fn take(&mut self, pc: u32, inst: &Inst) {
        let (slots, purpose) = match inst.op {
            Op::Warpgroup(WarpgroupStep::Accumulate { columns, .. }) => {
                (inst.dsts(), Purpose::Sum(columns))
            }
            _ => (inst.warpgroup_registers(), Purpose::Factor),
        };
        let until = self.committed + 1;
        for &slot in slots.iter().filter(|&slot| slot & CONSTANT == 0) {
            self.set(slot, Hold { until, pc, purpose });
        }
    }

    /// Called before `thread` runs the instruction at `pc`.
    #[inline(never)]
    pub fn step(&mut self, pc: u32, inst: &Inst, thread: u32, findings: &mut Findings<'_>) {
        let held = |slots: &[Slot], forbids: &dyn Fn(Purpose) -> bool| {
            let mut holds = slots.iter().filter_map(|&slot| self.get(slot));
            holds.find(|hold| forbids(hold.purpose))
        };
        let read = held(inst.srcs(), &|purpose| purpose != Purpose::Factor);
        let clash = match (inst.op, read) {
            (Op::Warpgroup(WarpgroupStep::Accumulate { columns, .. }), _) => {
                let is_foreign = |it| it != Purpose::Sum(columns) && it != Purpose::Copy(columns);
                held(inst.dsts(), &is_foreign).map(|hold| (hold, "accumulates into it"))
            }
            (Op::Alu(Alu::Move), Some(mut hold)) => {
                if let Purpose::Sum(columns) = hold.purpose {
                    hold.purpose = Purpose::Copy(columns);
                }
                self.set(inst.src[0], hold);
                return self.set(inst.dst[0], hold);
            }
            (_, Some(hold)) => Some((hold, "reads it")),
            _ => held(inst.dsts(), &|it| !matches!(it, Purpose::Copy(_)))
                .map(|hold| (hold, "overwrites it")),
        };
        if let Some((hold, action)) = clash {
            let code = findings.code;
            findings.fold(FaultKind::Race, [hold.pc, pc], || {
                let message = "a register is used while a `wgmma` holds it";
                let advice = "commit the `wgmma`, and wait for its group with wgmma.wait_group, before using its registers";
                Finding::new(FaultKind::Race, message, advice)
                    .with(code.event(hold.pc, thread, "starts a product with it"))
                    .with(code.event(pc, thread, action))
            });
        }
        for &slot in inst.dsts() {
            if let Some(hold) = self.rows.get_mut(slot as usize) {
                hold.until = 0;
            }
        }
    }
}
