//! `wgmma` and `setmaxnreg`, which four warps run together.

use super::operands::elements;
use super::{Decoder, Lowered, Modifiers, exactly, unsupported};
use crate::ir::{Op, Slot, TILE_COLUMNS, WarpgroupProduct, WarpgroupStep, ZERO};
use crate::ptx::{Literal, Operand, Type};

/// An immediate that must be one of two values. Returns whether it is the second.
fn choice(operand: &Operand<'_>, name: &str, [no, yes]: [i64; 2]) -> Lowered<bool> {
    match *operand {
        Operand::Literal(Literal::Integer(value)) if [no, yes].contains(&(value as i64)) => {
            Ok(value as i64 == yes)
        }
        _ => Err(format!("{name} must be {no} or {yes}")),
    }
}

impl Decoder<'_> {
    pub(super) fn warpgroup(
        &mut self,
        name: &str,
        m: &mut Modifiers<'_>,
        operands: &[Operand<'_>],
    ) -> Lowered {
        if !self.module.outline().is_sm_90a() {
            return Err("this instruction needs `.target sm_90a`".to_owned());
        }
        if !(m.take("sync") && m.take("aligned")) {
            return unsupported();
        }
        let step = match (name, operands) {
            ("wgmma", _) if m.take("mma_async") => {
                return self.unless_skipped(|this| this.warpgroup_product(m, operands));
            }
            ("wgmma", []) if m.take("fence") => WarpgroupStep::Meet,
            ("wgmma", []) if m.take("commit_group") => WarpgroupStep::Commit,
            ("wgmma", &[Operand::Literal(Literal::Integer(left))]) if m.take("wait_group") => {
                WarpgroupStep::Wait(left as u32)
            }
            ("setmaxnreg", &[Operand::Literal(Literal::Integer(count))])
                if (m.take("inc") || m.take("dec")) && m.take("u32") =>
            {
                if !(24..=256).contains(&count) || !count.is_multiple_of(8) {
                    return Err("the count must be a multiple of 8 from 24 to 256".to_owned());
                }
                WarpgroupStep::Meet
            }
            _ => return unsupported(),
        };
        self.emit(Op::Warpgroup(step), &[], &[]);
        Ok(())
    }

    fn warpgroup_product(&mut self, m: &mut Modifiers<'_>, operands: &[Operand<'_>]) -> Lowered {
        let columns = m
            .take_with(|it| it.strip_prefix("m64n")?.strip_suffix("k16")?.parse().ok())
            .filter(|columns: &u16| (8..=256).contains(columns) && columns.is_multiple_of(8));
        let types = [m.ty(), m.ty(), m.ty()].map(Result::ok);
        let (Some(columns), [Some(Type::F32), Some(input @ (Type::F16 | Type::Bf16)), _], true) =
            (columns, types, types[1] == types[2])
        else {
            return Err("only m64nNk16 into f32, from f16 or bf16, is supported".to_owned());
        };
        let is_a_in_registers = matches!(operands.get(1), Some(Operand::Vector(_)));
        let (transposes_a, [d, a, b, scale_d, scale_a, scale_b, transposes_b]) =
            if is_a_in_registers {
                (false, exactly::<7>(operands)?.each_ref())
            } else {
                let [d, a, b, scale_d, scale_a, scale_b, of_a, of_b] = exactly(operands)?;
                let others = [d, a, b, scale_d, scale_a, scale_b, of_b];
                (choice(of_a, "imm-trans-a", [0, 1])?, others)
            };
        let product = WarpgroupProduct {
            input,
            columns,
            is_a_in_registers,
            transposes: [transposes_a, choice(transposes_b, "imm-trans-b", [0, 1])?],
            negates: choice(scale_a, "imm-scale-a", [1, -1])?
                != choice(scale_b, "imm-scale-b", [1, -1])?,
        };
        if elements(d).len() != usize::from(columns / 2)
            || (is_a_in_registers && elements(a).len() != 4)
        {
            return Err("a fragment has the wrong number of registers".to_owned());
        }
        let a_type = if is_a_in_registers {
            Type::U32
        } else {
            Type::U64
        };
        let b = self.source(b, Type::U64)?.to_vec();
        let a = self.sources(elements(a), a_type)?;
        let adds = self.predicate(scale_d)?;
        let start = Op::Warpgroup(WarpgroupStep::Start(product));
        self.emit(start, &[], &[b, a].concat());
        for (registers, tile) in elements(d).chunks(TILE_COLUMNS / 2).zip(0..) {
            let mut sums: Vec<Slot> = Vec::new();
            for register in registers {
                sums.extend(self.destination(register, Type::F32)?);
            }
            let addends = if adds == ZERO { &[ZERO; 4] } else { &sums[..] };
            let step = Op::Warpgroup(WarpgroupStep::Accumulate { tile, columns });
            self.emit(step, &sums, &[addends, &[adds]].concat());
        }
        Ok(())
    }
}
