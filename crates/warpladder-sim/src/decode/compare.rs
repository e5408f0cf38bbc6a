//! Comparisons and selections.

use super::operands::rows;
use super::{Decoder, Lowered, Modifiers, exactly, expect_count, unsupported};
use crate::ir::{Alu, Function, ONES, Op, Relation, Scalar, Slot, ZERO};
use crate::ptx::{Literal, Operand, Type};

fn relation(name: &str) -> Option<Relation> {
    let less = Relation::LESS;
    let equal = Relation::EQUAL;
    let greater = Relation::GREATER;
    let unordered = Relation::UNORDERED;
    let ordered = |name: &str| match name {
        "eq" => Some(equal),
        "ne" => Some(less | greater),
        "lt" | "lo" => Some(less),
        "le" | "ls" => Some(less | equal),
        "gt" | "hi" => Some(greater),
        "ge" | "hs" => Some(greater | equal),
        "num" => Some(less | equal | greater),
        "nan" => Some(unordered),
        _ => None,
    };
    ordered(name)
        .or_else(|| Some(ordered(name.strip_suffix('u')?)? | unordered))
        .map(Relation)
}

const PREDICATE_LOGIC: [(&str, Alu); 3] = [
    ("and", Alu::PredicateAnd),
    ("or", Alu::PredicateOr),
    ("xor", Alu::PredicateXor),
];

impl Decoder<'_> {
    /// The operation and sources that give the predicate `a relation b`.
    pub(super) fn comparison(
        &mut self,
        relation: Relation,
        ty: Type,
        flush: bool,
        pair: &[Operand<'_>],
    ) -> Lowered<(Alu, Vec<Slot>)> {
        let alu = match ty {
            Type::Unsigned(64) => Alu::Compare64(relation),
            Type::Signed(64) => Alu::CompareSigned64(relation),
            Type::Unsigned(_) => Alu::Compare(relation),
            Type::Signed(_) => Alu::CompareSigned(relation),
            Type::F32 if !flush => Alu::CompareF32(relation),
            Type::F64 => Alu::CompareF64(relation),
            Type::F32 | Type::F16 | Type::Bf16 => {
                let flag = self.comparison_flags(relation, ty, flush, pair)?;
                return Ok((Alu::Compare(Relation::DIFFERENT), vec![flag, ZERO]));
            }
            _ => return unsupported(),
        };
        if ty.is_wide() {
            return Ok((alu, self.sources(pair, ty)?));
        }
        Ok((
            alu,
            vec![self.extended(&pair[0], ty)?, self.extended(&pair[1], ty)?],
        ))
    }

    /// A word that is 1 where the relation holds; for a packed pair, each half is.
    fn comparison_flags(
        &mut self,
        relation: Relation,
        ty: Type,
        flush: bool,
        pair: &[Operand<'_>],
    ) -> Lowered<Slot> {
        let scalar = Scalar {
            flush,
            ..Scalar::plain(Function::Compare(relation), ty)
        };
        let srcs = [self.source(&pair[0], ty)?, self.source(&pair[1], ty)?].concat();
        Ok(self.temporary(Op::Scalar(scalar), &srcs))
    }

    /// Gives a comparison of packed pairs to two predicates, or to the halves of a word.
    fn set_halves(&mut self, flags: Slot, d: &[Slot], result: Type) -> Lowered {
        let truth = match (result, d) {
            (Type::Pred, &[low, high]) => {
                for (d, bit) in [(low, 1), (high, 1 << 16)] {
                    let bit = self.constant(bit);
                    let flag = self.temporary(Op::Alu(Alu::And), &[flags, bit]);
                    self.emit(
                        Op::Alu(Alu::Compare(Relation::DIFFERENT)),
                        &[d],
                        &[flag, ZERO],
                    );
                }
                return Ok(());
            }
            (Type::F16x2, [_]) => self.constant(0x3c00),
            (Type::Bf16x2, [_]) => self.constant(0x3f80),
            (Type::Unsigned(32) | Type::Signed(32), [_]) => self.constant(0xffff),
            _ => return unsupported(),
        };
        self.emit(Op::Alu(Alu::Mul), d, &[flags, truth]);
        Ok(())
    }

    pub(super) fn compare(
        &mut self,
        name: &str,
        m: &mut Modifiers<'_>,
        operands: &[Operand<'_>],
    ) -> Lowered {
        let relation = m.take_with(relation).ok_or("its comparison is missing")?;
        let (combine, flush) = (m.choose(&PREDICATE_LOGIC), m.take("ftz"));
        let result = if name == "set" { m.ty()? } else { Type::Pred };
        expect_count(operands, 3 + usize::from(combine.is_some()))?;
        let d = self.destination_and_predicate(&operands[0], result)?;
        let ty = m.ty()?;
        if ty.half().is_some() && combine.is_none() {
            let flags = self.comparison_flags(relation, ty, flush, &operands[1..3])?;
            return self.set_halves(flags, &d, result);
        }
        let (alu, srcs) = self.comparison(relation, ty, flush, &operands[1..3])?;
        if result == Type::Pred && combine.is_none() && d.len() == 1 {
            self.emit(Op::Alu(alu), &d, &srcs);
            return Ok(());
        }
        let holds = self.temporary_predicate(alu, &srcs);
        let other = operands.get(3).map_or(Ok(ONES), |c| self.predicate(c))?;
        let combine = combine.unwrap_or(Alu::PredicateAnd);
        let first = self.temporary_predicate(combine, &[holds, other]);
        let truth = match result {
            Type::Pred => {
                if let Some(&second) = d.get(1) {
                    let fails = self.temporary_predicate(Alu::PredicateXor, &[holds, ONES]);
                    self.emit(Op::Alu(combine), &[second], &[fails, other]);
                }
                self.emit(Op::Alu(Alu::PredicateOr), &d[..1], &[first, first]);
                return Ok(());
            }
            Type::F32 => self.constant(1f32.to_bits()),
            Type::F16 => self.constant(0x3c00),
            Type::Bf16 => self.constant(0x3f80),
            Type::Unsigned(..=32) | Type::Signed(..=32) => ONES,
            _ => return unsupported(),
        };
        self.emit(Op::Alu(Alu::Select), &d[..1], &[truth, ZERO, first]);
        Ok(())
    }

    pub(super) fn select(
        &mut self,
        name: &str,
        m: &mut Modifiers<'_>,
        operands: &[Operand<'_>],
    ) -> Lowered {
        let ([d, a, b, c], ty) = (exactly(operands)?, m.ty()?);
        if ty == Type::Pred {
            return unsupported();
        }
        let choice = if name == "selp" {
            self.predicate(c)?
        } else {
            let pair = [c.clone(), Operand::Literal(Literal::Integer(0))];
            let not_negative = Relation(Relation::GREATER | Relation::EQUAL);
            let (alu, srcs) = self.comparison(not_negative, m.ty()?, m.take("ftz"), &pair)?;
            self.temporary_predicate(alu, &srcs)
        };
        let d = self.destination(d, ty)?;
        let a = self.source(a, ty)?;
        let b = self.source(b, ty)?;
        (0..rows(ty)).for_each(|half| {
            self.emit(
                Op::Alu(Alu::Select),
                &[d[half]],
                &[a[half], b[half], choice],
            )
        });
        Ok(())
    }
}
