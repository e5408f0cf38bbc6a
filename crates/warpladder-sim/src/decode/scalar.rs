//! Conversions, and the arithmetic that runs a lane at a time.

use super::{Decoder, Lowered, Modifiers, exactly, expect_count, unsupported};
use crate::ir::{Alu, Function, Op, Relation, Round, Scalar, ZERO};
use crate::ptx::{Operand, Type};

impl Scalar {
    pub(crate) fn plain(function: Function, ty: Type) -> Scalar {
        Scalar {
            function,
            ty,
            round: Round::NearestEven,
            flush: false,
            saturate: false,
            rectify: false,
        }
    }
}

/// A function with the types of its result and of its sources.
type Signature = (Function, Type, Vec<Type>);

fn float_signature(name: &str, ty: Type, m: &mut Modifiers<'_>) -> Option<Signature> {
    let approximate = m.take("approx");
    let (function, count) = match name {
        "add" => (Function::Add, 2),
        "sub" => (Function::Sub, 2),
        "mul" => (Function::Mul, 2),
        "fma" | "mad" => (Function::Fma, 3),
        "div" if approximate => (Function::DivFast, 2),
        "div" => {
            m.take("full");
            (Function::Div, 2)
        }
        "abs" => (Function::Abs, 1),
        "neg" => (Function::Neg, 1),
        "min" => (
            Function::Min {
                keep_nan: m.take("NaN"),
            },
            2,
        ),
        "max" => (
            Function::Max {
                keep_nan: m.take("NaN"),
            },
            2,
        ),
        "copysign" => (Function::CopySign, 2),
        "sqrt" => (Function::Sqrt, 1),
        "rsqrt" => (Function::Rsqrt, 1),
        "rcp" => (Function::Rcp, 1),
        "sin" => (Function::Sin, 1),
        "cos" => (Function::Cos, 1),
        "lg2" => (Function::Log2, 1),
        "ex2" => (Function::Exp2, 1),
        "tanh" => (Function::Tanh, 1),
        "testp" => {
            let classes = m.choose(&[
                ("finite", 0b00111),
                ("infinite", 0b01000),
                ("number", 0b01111),
                ("notanumber", 0b10000),
                ("normal", 0b00101),
                ("subnormal", 0b00010),
            ])?;
            return Some((Function::Classify(classes), Type::Pred, vec![ty]));
        }
        _ => return None,
    };
    Some((function, ty, vec![ty; count]))
}

fn integer_signature(name: &str, ty: Type, m: &mut Modifiers<'_>) -> Option<Signature> {
    let word = Type::U32;
    let halves = [("lo", false), ("hi", true)];
    let same = |function, count| (function, ty, vec![ty; count]);
    Some(match name {
        "add" => same(Function::Add, 2),
        "sub" => same(Function::Sub, 2),
        "div" => same(Function::Div, 2),
        "rem" => same(Function::Rem, 2),
        "abs" => same(Function::Abs, 1),
        "min" => same(Function::Min { keep_nan: false }, 2),
        "max" => same(Function::Max { keep_nan: false }, 2),
        "mul" if ty.bits() == 16 && m.take("wide") => (Function::Mul, ty.doubled(), vec![ty; 2]),
        "mad" if ty.bits() == 16 && m.take("wide") => {
            (Function::Fma, ty.doubled(), vec![ty, ty, ty.doubled()])
        }
        "mul" => same(
            Function::MulAdd {
                high: m.choose(&halves)?,
            },
            2,
        ),
        "mad" | "madc" => same(
            Function::MulAdd {
                high: m.choose(&halves)?,
            },
            3,
        ),
        "mul24" => same(
            Function::Mul24 {
                high: m.choose(&halves)?,
            },
            2,
        ),
        "mad24" => same(
            Function::Mul24 {
                high: m.choose(&halves)?,
            },
            3,
        ),
        "sad" => same(Function::AbsDiffAdd, 3),
        "dp4a" => same(
            Function::Dot {
                terms: 4,
                first_byte: 0,
                b_signed: m.ty().ok()?.is_signed(),
            },
            3,
        ),
        "dp2a" => {
            let first_byte = m.choose(&[("lo", 0), ("hi", 2)])?;
            same(
                Function::Dot {
                    terms: 2,
                    first_byte,
                    b_signed: m.ty().ok()?.is_signed(),
                },
                3,
            )
        }
        "popc" => (Function::CountOnes, word, vec![ty]),
        "clz" => (Function::LeadingZeros, word, vec![ty]),
        "brev" => same(Function::Reverse, 1),
        "bfind" => (
            Function::FindTop {
                as_shift: m.take("shiftamt"),
            },
            word,
            vec![ty],
        ),
        "fns" => same(Function::FindNth, 3),
        "bfe" => (Function::Extract, ty, vec![ty, word, word]),
        "bfi" => (Function::Insert, ty, vec![ty, ty, word, word]),
        "bmsk" => same(
            Function::BitMask {
                clamp: m.choose(&[("clamp", true), ("wrap", false)])?,
            },
            2,
        ),
        "lop3" => same(Function::Lookup3, 4),
        "cnot" => same(Function::Compare(Relation(Relation::EQUAL)), 1),
        _ => return None,
    })
}

impl Decoder<'_> {
    pub(super) fn scalar(
        &mut self,
        name: &str,
        m: &mut Modifiers<'_>,
        operands: &[Operand<'_>],
    ) -> Lowered {
        let unknown = || "this instruction is not supported".to_owned();
        let ty = m.ty().map_err(|_| unknown())?;
        // This one looks only at the upper half of its operand.
        let is_coarse = name == "rcp" && ty == Type::F64 && m.clone().take("approx");
        let (carry_in, carry_out) = (matches!(name, "addc" | "subc" | "madc"), m.take("cc"));
        if ty.is_integer() && (carry_in || carry_out) {
            return self.with_carry(name, ty, m, operands, (carry_in, carry_out));
        }
        let signature = match ty {
            _ if carry_out => None,
            Type::Pred | Type::Tf32 => None,
            Type::Signed(_) | Type::Unsigned(_) => integer_signature(name, ty, m),
            _ => float_signature(name, ty, m),
        };
        let (function, result, inputs) = signature.ok_or_else(unknown)?;
        let mut scalar = Scalar::plain(function, ty);
        if ty.is_float() {
            scalar.round = m.rounding().unwrap_or(Round::NearestEven);
            (scalar.flush, scalar.rectify) = (m.take("ftz"), m.take("relu"));
        }
        scalar.saturate =
            (ty.is_float() || matches!(function, Function::Add | Function::Sub)) && m.take("sat");
        if let Function::Min { keep_nan } | Function::Max { keep_nan } = function
            && (keep_nan || matches!(ty, Type::F16 | Type::F16x2))
        {
            self.require(80);
        }
        expect_count(operands, inputs.len() + 1)?;
        let mut srcs = Vec::new();
        for (operand, ty) in operands[1..].iter().zip(inputs) {
            srcs.extend(self.source(operand, ty)?);
        }
        if is_coarse {
            srcs[0] = ZERO;
        }
        let d = self.destination(&operands[0], result)?;
        if result == Type::Pred {
            let flag = self.temporary(Op::Scalar(scalar), &srcs);
            self.emit(
                Op::Alu(Alu::Compare(Relation::DIFFERENT)),
                &d,
                &[flag, ZERO],
            );
        } else {
            self.emit(Op::Scalar(scalar), &d, &srcs);
        }
        Ok(())
    }

    fn with_carry(
        &mut self,
        name: &str,
        ty: Type,
        m: &mut Modifiers<'_>,
        operands: &[Operand<'_>],
        (carry_in, carry_out): (bool, bool),
    ) -> Lowered {
        let carry = [if carry_in { self.storage.carry() } else { ZERO }, ZERO];
        let (function, srcs) = match (name, operands) {
            ("add" | "addc", [_, a, b]) => {
                let one = [self.constant(1), ZERO];
                (
                    Function::MulAdd { high: false },
                    [self.source(a, ty)?, one, self.source(b, ty)?, carry].concat(),
                )
            }
            ("sub" | "subc", [_, a, b]) => (
                Function::SubBorrow,
                [self.source(a, ty)?, self.source(b, ty)?, carry].concat(),
            ),
            ("mad" | "madc", [_, a, b, c]) => {
                let high = m
                    .choose(&[("lo", false), ("hi", true)])
                    .ok_or("`.lo` or `.hi` is missing")?;
                let srcs = [
                    self.source(a, ty)?,
                    self.source(b, ty)?,
                    self.source(c, ty)?,
                    carry,
                ];
                (Function::MulAdd { high }, srcs.concat())
            }
            _ => return unsupported(),
        };
        let mut d = self.destination(&operands[0], ty)?;
        if carry_out {
            d.resize_with(2, || self.storage.slot(false));
            d.push(self.storage.carry());
        }
        self.emit(Op::Scalar(Scalar::plain(function, ty)), &d, &srcs);
        Ok(())
    }

    pub(super) fn convert(&mut self, m: &mut Modifiers<'_>, operands: &[Operand<'_>]) -> Lowered {
        let (to, from) = (m.ty()?, m.ty()?);
        if to == Type::Pred || matches!(from, Type::Pred | Type::F16x2 | Type::Bf16x2 | Type::Tf32)
        {
            return unsupported();
        }
        if m.is_empty() && to.is_integer() && from.is_integer() {
            return self.convert_integer(to, from, operands);
        }
        let integral = m.choose(&[
            ("rni", Round::NearestEven),
            ("rzi", Round::Zero),
            ("rmi", Round::Down),
            ("rpi", Round::Up),
        ]);
        let scalar = Scalar {
            function: Function::Convert {
                from,
                integral: integral.is_some(),
            },
            ty: to,
            round: integral
                .or_else(|| m.rounding())
                .unwrap_or(Round::NearestEven),
            flush: m.take("ftz"),
            saturate: m.take("sat"),
            rectify: m.take("relu"),
        };
        let (d, srcs) = if to.half().is_some() {
            self.require(80);
            let [d, a, b] = exactly(operands)?;
            (d, [self.source(a, from)?, self.source(b, from)?].concat())
        } else {
            let [d, a] = exactly(operands)?;
            (d, self.source(a, from)?.to_vec())
        };
        let is_plain = scalar
            == Scalar::plain(
                Function::Convert {
                    from,
                    integral: false,
                },
                to,
            );
        let vector_form = match (to, from) {
            (Type::F64, Type::F32) => Some((Alu::F32ToF64, vec![srcs[0]])),
            (Type::F32, Type::F64) => Some((Alu::F64ToF32, srcs.clone())),
            (Type::F16, Type::F32) => Some((Alu::F32ToF16x2, vec![ZERO, srcs[0]])),
            (Type::F16x2, Type::F32) => Some((Alu::F32ToF16x2, vec![srcs[0], srcs[2]])),
            _ => None,
        };
        if let Some((alu, srcs)) = vector_form.filter(|_| is_plain) {
            let d = self.destination(d, to)?;
            self.emit(Op::Alu(alu), &d, &srcs);
            return Ok(());
        }
        let register = self.register(d, to)?;
        let d: Vec<_> = std::iter::once(register.low).chain(register.high).collect();
        self.emit(Op::Scalar(scalar), &d, &srcs);
        Ok(())
    }
}
