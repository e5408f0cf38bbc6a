//! Follows values from unwritten memory through a warp's registers, bit by bit where that is
//! cheap. Loading or computing with one is no fault; letting it decide something is.

use super::undefined::Origin;
use crate::exec::{Registers, alu};
use crate::ir::{Alu, CONSTANT, Function, Inst, Op, Slot, WarpgroupStep};
use crate::lanes::{Mask, WARP, first, has, lanes};

/// The undefined bits of one lane's word, and the load that they came from.
#[derive(Clone, Copy, Default)]
pub(super) struct Stain {
    pub bits: u32,
    pub origin: Origin,
    /// Words with the same term differ by a defined amount. Zero asks for a new one.
    term: u32,
}

impl Stain {
    pub fn new(bits: u32, origin: Origin) -> Stain {
        Stain {
            bits,
            origin,
            term: 0,
        }
    }

    fn with_bits(self, bits: u32) -> Stain {
        Stain::new(bits, self.origin)
    }

    pub fn union(self, other: Stain) -> Stain {
        if self.bits == 0 {
            other
        } else {
            self.with_bits(self.bits | other.bits)
        }
    }

    pub fn smeared(self) -> Stain {
        self.with_bits(if self.bits == 0 { 0 } else { !0 })
    }
}

/// An undefined value decided something.
pub(super) struct Misuse {
    pub lane: usize,
    pub origin: Origin,
    pub what: &'static str,
}

#[derive(Default)]
pub(super) struct Taint {
    /// For each register row, the lanes that are stained.
    stained: Vec<Mask>,
    stains: Vec<Option<Box<[Stain; WARP]>>>,
    stained_rows: usize,
    terms: u32,
}

impl Taint {
    #[inline(always)]
    pub fn is_present(&self) -> bool {
        self.stained_rows != 0
    }

    #[inline]
    pub fn lanes(&self, slot: Slot) -> Mask {
        self.stained.get(slot as usize).copied().unwrap_or(0)
    }

    pub fn get(&self, slot: Slot, lane: usize) -> Stain {
        match self.stains.get(slot as usize) {
            Some(Some(stains)) if has(self.lanes(slot), lane) => stains[lane],
            _ => Stain::default(),
        }
    }

    #[inline]
    pub fn clear(&mut self, slot: Slot, on: Mask) {
        if let Some(stained) = self
            .stained
            .get_mut(slot as usize)
            .filter(|stained| **stained != 0)
        {
            *stained &= !on;
            self.stained_rows -= usize::from(*stained == 0);
        }
    }

    pub fn set(&mut self, slot: Slot, lane: usize, mut stain: Stain) {
        debug_assert_eq!(slot & CONSTANT, 0);
        let row = slot as usize;
        if stain.bits == 0 {
            return self.clear(slot, 1 << lane);
        }
        if stain.term == 0 {
            self.terms = self.terms.wrapping_add(1);
            stain.term = self.terms;
        }
        if row >= self.stained.len() {
            self.stained.resize(row + 1, 0);
            self.stains.resize_with(row + 1, || None);
        }
        self.stained_rows += usize::from(self.stained[row] == 0);
        self.stained[row] |= 1 << lane;
        self.stains[row].get_or_insert_default()[lane] = stain;
    }

    fn misuse(&self, slots: &[Slot], on: Mask, what: &'static str) -> Option<Misuse> {
        let slot = *slots.iter().find(|&&slot| self.lanes(slot) & on != 0)?;
        let lane = first(self.lanes(slot) & on);
        Some(Misuse {
            lane,
            origin: self.get(slot, lane).origin,
            what,
        })
    }

    /// Called before `inst` runs. The data of transfers and warp instructions is followed elsewhere.
    #[inline(never)]
    pub fn step(
        &mut self,
        inst: &Inst,
        path: Mask,
        on: Mask,
        registers: &Registers<'_>,
    ) -> Option<Misuse> {
        let branches = || self.misuse(&[inst.guard], path, "a branch");
        match inst.op {
            Op::Alu(_) | Op::Scalar(_) | Op::Special(_) | Op::Parameter(_) => {}
            Op::Hint | Op::Sleep | Op::AwaitPrevious | Op::AdmitNext => return None,
            Op::Warpgroup(WarpgroupStep::Start(product)) => {
                let descriptors = &inst.src[..if product.is_a_in_registers { 2 } else { 4 }];
                return self.misuse(descriptors, on, "an address");
            }
            Op::Warpgroup(WarpgroupStep::Accumulate { .. }) => {
                return self.misuse(&inst.src[4..5], on, "a branch");
            }
            Op::Product(_) => return branches(),
            Op::Memory(_) => {
                return branches().or_else(|| self.misuse(&inst.src[..2], on, "an address"));
            }
            Op::Collective(_) => {
                return branches().or_else(|| self.misuse(&inst.src[..1], on, "a member mask"));
            }
            _ => {
                let misuse = branches().or_else(|| {
                    self.misuse(
                        inst.srcs(),
                        on,
                        if matches!(inst.op, Op::Barrier(_) | Op::Phase(_)) {
                            "a barrier"
                        } else {
                            "a call"
                        },
                    )
                });
                inst.dsts().iter().for_each(|&slot| self.clear(slot, on));
                return misuse;
            }
        }
        let unsure = self.lanes(inst.guard) & path;
        let affected = unsure
            | (on
                & inst
                    .srcs()
                    .iter()
                    .fold(0, |all, &slot| all | self.lanes(slot)));
        for lane in lanes(affected) {
            let results = if has(unsure, lane) {
                [self.get(inst.guard, lane).smeared(); 2]
            } else {
                self.propagate(inst, lane, registers)
            };
            inst.dsts()
                .iter()
                .enumerate()
                .for_each(|(index, &slot)| self.set(slot, lane, results[index.min(1)]));
        }
        inst.dsts()
            .iter()
            .for_each(|&slot| self.clear(slot, on & !affected));
        None
    }

    /// The stains of the low and high half of one lane's result.
    fn propagate(&self, inst: &Inst, lane: usize, registers: &Registers<'_>) -> [Stain; 2] {
        let [a, b, c] = [0, 1, 2].map(|index| self.get(inst.src[index], lane));
        let [x, y, z] = [0, 1, 2].map(|index| registers.words(inst.src[index])[lane]);
        let holds = |index: usize| has(registers.predicate(inst.src[index]), lane);
        let any = inst.srcs().iter().fold(Stain::default(), |all, &slot| {
            all.union(self.get(slot, lane))
        });
        let both = u64::from(b.bits) << 32 | u64::from(a.bits);
        let halves = |bits: u64| {
            [
                any.with_bits(bits as u32),
                any.with_bits((bits >> 32) as u32),
            ]
        };
        if let Op::Scalar(scalar) = inst.op
            && scalar.function == Function::Insert
            && inst.srcs()[4..]
                .iter()
                .all(|&slot| self.get(slot, lane).bits == 0)
        {
            // Compilers build a struct by inserting its fields into an unwritten register.
            let [at, width] = [4, 6].map(|index| registers.words(inst.src[index])[lane] & 0xff);
            let field = (!u64::MAX.unbounded_shl(width)).unbounded_shl(at);
            let base = u64::from(self.get(inst.src[3], lane).bits) << 32 | u64::from(c.bits);
            return halves(both.unbounded_shl(at) & field | base & !field);
        }
        let Op::Alu(op) = inst.op else {
            return [any.smeared(); 2];
        };
        // An exclusive scan takes a lane's own item from its inclusive sum, undefined or not.
        let plus_defined = |it: Stain| Stain {
            bits: it.bits | it.bits.wrapping_neg(),
            ..it
        };
        let d = self.get(inst.src[3], lane);
        let bits = match op {
            Alu::Move => return [a; 2],
            Alu::Add if a.bits == 0 || b.bits == 0 => {
                return [plus_defined(if a.bits == 0 { b } else { a }); 2];
            }
            Alu::Add64 if c.bits | d.bits == 0 && b.bits == !0 => return [plus_defined(a), b],
            Alu::Add64 if a.bits | b.bits == 0 && d.bits == !0 => return [plus_defined(c), d],
            Alu::Sub if a.term == b.term => 0,
            Alu::Sub64 if (a.term, b.term) == (c.term, d.term) => 0,
            Alu::Select if c.bits == 0 => return [if holds(2) { a } else { b }; 2],
            Alu::Shl64 if c.bits == 0 => return halves(both.unbounded_shl(z)),
            Alu::Shr64 if c.bits == 0 => return halves(both.unbounded_shr(z)),
            Alu::Xor => any.bits,
            Alu::And => any.bits & (x | a.bits) & (y | b.bits),
            Alu::Or => any.bits & (!x | a.bits) & (!y | b.bits),
            Alu::PredicateAnd if (a.bits == 0 && !holds(0)) || (b.bits == 0 && !holds(1)) => 0,
            Alu::PredicateOr if (a.bits == 0 && holds(0)) || (b.bits == 0 && holds(1)) => 0,
            Alu::Mul if (a.bits | x) == 0 || (b.bits | y) == 0 => 0,
            // Carries run only upwards.
            Alu::Add | Alu::Sub | Alu::Mul => any.bits | any.bits.wrapping_neg(),
            Alu::MulAdd if b.bits == 0 => {
                let bits = a.bits.unbounded_shl(y.trailing_zeros()) | c.bits;
                bits | bits.wrapping_neg()
            }
            Alu::Extend { bits, signed } => alu::extend(a.bits, bits, signed),
            Alu::Shl if b.bits == 0 => a.bits.unbounded_shl(y),
            Alu::Shr if b.bits == 0 => a.bits.unbounded_shr(y),
            Alu::ShrSigned if b.bits == 0 => (a.bits as i32 >> y.min(31)) as u32,
            Alu::BitField if b.bits | c.bits == 0 => alu::bit_field(a.bits, y, z),
            Alu::Permute if c.bits == 0 => alu::permute(a.bits, b.bits, z),
            _ => !0,
        };
        [any.with_bits(bits); 2]
    }

    /// Each element of a product depends on its own addend, one row of A and one column of B.
    pub fn product(&mut self, inst: &Inst) {
        let Op::Product(product) = inst.op else {
            return;
        };
        let (b, a) = inst.srcs()[4..].split_at(product.b_rows());
        let is_double = product.input.is_wide();
        let of_group = |slot: &Slot, group: usize| {
            (4 * group..4 * group + 4).fold(Stain::default(), |all, lane| {
                all.union(self.get(*slot, lane))
            })
        };
        let results = [0, 1, 2, 3].map(|index| {
            crate::lanes::each(|lane| {
                let (half, column) = if is_double {
                    (None, index / 2)
                } else {
                    (Some(index / 2), index % 2)
                };
                let row = a
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| half.is_none_or(|half| at % 2 == half))
                    .map(|(_, slot)| of_group(slot, lane / 4));
                let column = b.iter().map(|slot| of_group(slot, lane % 4 * 2 + column));
                row.chain(column)
                    .fold(self.get(inst.src[index], lane), Stain::union)
                    .smeared()
            })
        });
        for (&slot, stains) in inst.dsts().iter().zip(results) {
            (0..WARP).for_each(|lane| self.set(slot, lane, stains[lane]));
        }
    }

    /// A shuffle moves stains from `sources`. The result of any other depends on every member.
    pub fn collective(&mut self, parts: &[(&Inst, Mask)], sources: Option<&[u32; WARP]>) {
        let (mut values, mut controls) = ([Stain::default(); WARP], [Stain::default(); WARP]);
        for &(inst, on) in parts {
            for lane in lanes(on) {
                values[lane] = self.get(inst.src[1], lane);
                controls[lane] = inst.srcs()[2..]
                    .iter()
                    .fold(Stain::default(), |all, &slot| {
                        all.union(self.get(slot, lane))
                    })
                    .smeared();
            }
        }
        let any = values
            .iter()
            .chain(&controls)
            .fold(Stain::default(), |all, &stain| all.union(stain))
            .smeared();
        let voters = crate::lanes::mask_where(|lane| values[lane].bits != 0);
        for &(inst, on) in parts {
            for lane in lanes(on) {
                let results = match sources {
                    Some(sources) => [
                        values[sources[lane] as usize % WARP].union(controls[lane]),
                        controls[lane],
                    ],
                    None if inst.op == Op::Collective(crate::ir::Collective::Ballot) => {
                        [any.with_bits(voters); 2]
                    }
                    None => [any; 2],
                };
                inst.dsts()
                    .iter()
                    .enumerate()
                    .for_each(|(index, &slot)| self.set(slot, lane, results[index.min(1)]));
            }
        }
    }
}
