//! The rarer operations, a lane at a time.

use super::Registers;
use super::float::{Exact, Format};
use crate::ir::{Atomic, Function, Inst, Relation, Round, Scalar};
use crate::lanes::{Mask, WARP, each, lanes};
use crate::ptx::Type;

#[inline(never)]
pub(super) fn run(op: Scalar, inst: &Inst, on: Mask, registers: &mut Registers<'_>) {
    let mut sources = [[0; 4]; WARP];
    for (index, pair) in inst.srcs().chunks(2).enumerate() {
        sources
            .iter_mut()
            .zip(registers.pairs(pair[0], pair[1]))
            .for_each(|(of_lane, value)| of_lane[index] = value);
    }
    let mut results = [0; WARP];
    for lane in lanes(on) {
        results[lane] = evaluate(op, sources[lane]);
    }
    for (word, &slot) in inst.dsts().iter().enumerate() {
        registers.set_words(
            slot,
            on,
            &each(|lane| (results[lane] >> (32 * word)) as u32),
        );
    }
}

/// The result, with any carry in bit 64.
fn evaluate(op: Scalar, sources: [u64; 4]) -> u128 {
    if let Some(ty) = op.ty.half() {
        let half = |shift: usize| match op.function {
            // The first source goes to the upper half.
            Function::Convert { .. } => [sources[1 - shift / 16]; 4],
            _ => sources.map(|source| source >> shift),
        };
        let [low, high] = [0, 16].map(|shift| evaluate(Scalar { ty, ..op }, half(shift)) & 0xffff);
        return high << 16 | low;
    }
    match op.function {
        Function::Convert { from, integral } => convert(op, from, integral, sources[0]).into(),
        _ if op.ty.is_float() => float(op, sources).into(),
        _ => integer(op, sources),
    }
}

/// The number that the low bits of `bits` stand for.
fn number(bits: u64, ty: Type) -> i128 {
    let spare = 64 - ty.bits();
    if ty.is_signed() {
        ((bits << spare) as i64 >> spare).into()
    } else {
        (bits << spare >> spare).into()
    }
}

fn saturated(value: i128, ty: Type) -> i128 {
    let top = 1 << (ty.bits() - u32::from(ty.is_signed()));
    value.clamp(if ty.is_signed() { -top } else { 0 }, top - 1)
}

fn holds<T: PartialOrd>(relation: Relation, a: T, b: T) -> bool {
    relation.choose(
        (a < b).into(),
        (a == b).into(),
        (a > b).into(),
        a.partial_cmp(&b).is_none().into(),
    ) != 0
}

fn integer(op: Scalar, sources: [u64; 4]) -> u128 {
    let (ty, width) = (op.ty, op.ty.bits());
    let a = number(sources[0], ty);
    let b = number(sources[1], ty);
    let c = number(sources[2], ty);
    let ones = |count: u32| (1i128 << count.min(64)) - 1;
    let all = ones(width);
    let with_carry = |sum: i128| (sum & all | (sum >> width & 1) << 64) as u128;
    let byte = |source: usize| (sources[source] & 0xff) as u32;
    let value = match op.function {
        Function::MulAdd { high } => {
            let product = a.wrapping_mul(b) >> if high { width } else { 0 };
            return with_carry((product & all) + (c & all) + i128::from(sources[3] & 1));
        }
        Function::SubBorrow => return with_carry((a & all) - (b & all) - (c & 1)),
        Function::Add => a + b,
        Function::Sub => a - b,
        Function::Mul => a.wrapping_mul(b),
        Function::Fma => a.wrapping_mul(b) + i128::from(sources[2]),
        // The hardware does not trap on a zero divisor.
        Function::Div => a.checked_div(b).unwrap_or(-1),
        Function::Rem => a.checked_rem(b).unwrap_or(-1),
        Function::Abs => a.abs(),
        Function::Min { .. } => a.min(b),
        Function::Max { .. } => a.max(b),
        Function::Compare(relation) => holds(relation, a, b).into(),
        Function::AbsDiffAdd => (a - b).abs() + c,
        Function::Mul24 { high } => {
            let narrow = if ty.is_signed() {
                Type::Signed(24)
            } else {
                Type::Unsigned(24)
            };
            ((number(sources[0], narrow) * number(sources[1], narrow)) >> (16 * u32::from(high)))
                + c
        }
        Function::Dot {
            terms,
            first_byte,
            b_signed,
        } => {
            let part = |bits: u64, index: u8, width: u8, signed: bool| {
                number(
                    bits >> (index * width),
                    if signed {
                        Type::Signed(width)
                    } else {
                        Type::Unsigned(width)
                    },
                )
            };
            let term = |i| {
                part(sources[0], i, 32 / terms, ty.is_signed())
                    * part(sources[1], first_byte + i, 8, b_signed)
            };
            (0..terms).map(term).sum::<i128>() + c
        }
        Function::CountOnes => (a & all).count_ones().into(),
        Function::LeadingZeros => ((a & all).leading_zeros() - (128 - width)).into(),
        Function::Reverse => ((a as u64).reverse_bits() >> (64 - width)).into(),
        Function::FindTop { as_shift } => match (if a < 0 { !a } else { a }).checked_ilog2() {
            Some(top) => (if as_shift { width - 1 - top } else { top }).into(),
            None => -1,
        },
        Function::FindNth => find_nth(a as u32, b as u32, c as i32).into(),
        Function::Extract => {
            let (start, length) = (byte(1), byte(2));
            let field = a >> start.min(64) & ones(length);
            let is_negative =
                ty.is_signed() && length > 0 && a >> (start + length - 1).min(64) & 1 == 1;
            if is_negative {
                field | !ones(length)
            } else {
                field
            }
        }
        Function::Insert => {
            let field = ones(byte(3)) << byte(2).min(64);
            b & !field | a << byte(2).min(64) & field
        }
        Function::BitMask { clamp } => {
            let [start, length] = [a, b].map(|n| if clamp { n.min(32) } else { n & 31 });
            ones(length as u32) << start
        }
        Function::Lookup3 => {
            let pick = |value: i128, wanted: bool| if wanted { value } else { !value };
            let rows = (0..8).filter(|row| sources[3] >> row & 1 == 1);
            rows.fold(0, |result, row| {
                result | pick(a, row & 4 != 0) & pick(b, row & 2 != 0) & pick(c, row & 1 != 0)
            })
        }
        function => unreachable!("{function:?} is never decoded for integers"),
    };
    (if op.saturate {
        saturated(value, ty)
    } else {
        value
    }) as u64 as u128
}

fn find_nth(mask: u32, base: u32, offset: i32) -> u32 {
    let is_set = |&position: &u32| mask.unbounded_shr(position) & 1 == 1;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        _ if base > 31 => None,
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    };
    found.unwrap_or(u32::MAX)
}

fn float(op: Scalar, sources: [u64; 4]) -> u64 {
    let (format, round) = (Format::of(op.ty).flushing(op.flush), op.round);
    let bits = sources.map(|source| {
        let bits = number(source, Type::Unsigned(op.ty.bits() as u8)) as u64;
        if op.flush { format.flush(bits) } else { bits }
    });
    let [a, b, c, _] = bits.map(|bits| format.value(bits));
    let nearest = |value: f64| format.convert(value, Round::NearestEven);
    let result = match op.function {
        Function::Compare(relation) => return holds(relation, a, b).into(),
        Function::Classify(classes) => {
            let class = match format.magnitude(bits[0]) {
                0 => 0,
                _ if format.is_subnormal(bits[0]) => 1,
                _ => 2 + u8::from(!a.is_finite()) + u8::from(a.is_nan()),
            };
            return (classes >> class & 1).into();
        }
        Function::Add => format.multiply_add(a, 1.0, b, round),
        Function::Sub => format.multiply_add(b, -1.0, a, round),
        Function::Mul => format.multiply(a, b, round),
        Function::Fma => format.multiply_add(a, b, c, round),
        Function::DivFast if b.abs() > 2f64.powi(126) => nearest(a * 0f64.copysign(b)),
        Function::Div | Function::DivFast => format.divide(a, b, round),
        Function::Rcp => format.divide(1.0, a, round),
        Function::Sqrt => format.square_root(a, round),
        Function::Abs | Function::Neg if a.is_nan() => nearest(a),
        Function::Abs => format.magnitude(bits[0]),
        Function::Neg => bits[0] ^ format.sign(),
        Function::CopySign => bits[0] & format.sign() | format.magnitude(bits[1]),
        Function::Min { keep_nan } | Function::Max { keep_nan } => match (a.is_nan(), b.is_nan()) {
            (false, false) => {
                let wants_less = matches!(op.function, Function::Min { .. });
                bits[usize::from(a.total_cmp(&b).is_lt() != wants_less)]
            }
            (true, true) => nearest(b),
            _ if keep_nan => format.nan(),
            (a_is_nan, _) => bits[usize::from(a_is_nan)],
        },
        Function::Rsqrt => nearest(a.sqrt().recip()),
        Function::Sin => nearest(a.sin()),
        Function::Cos => nearest(a.cos()),
        Function::Log2 => nearest(a.log2()),
        Function::Exp2 => nearest(a.exp2()),
        Function::Tanh => nearest(a.tanh()),
        function => unreachable!("{function:?} is never decoded for floats"),
    };
    clamp(op, result)
}

/// Applies `.sat` and `.relu`.
fn clamp(op: Scalar, bits: u64) -> u64 {
    let format = Format::of(op.ty);
    match format.value(bits) {
        value if op.saturate && (value.is_nan() || value <= 0.0) => 0,
        value if op.saturate && value > 1.0 => format.convert(1.0, op.round),
        value if op.rectify && value <= 0.0 => 0,
        _ => bits,
    }
}

fn convert(op: Scalar, from: Type, integral: bool, bits: u64) -> u64 {
    let to = op.ty;
    let format = Format::of(op.ty).flushing(op.flush && op.ty == Type::F32);
    let result = if from.is_integer() {
        let value = number(bits, from);
        if to.is_integer() {
            return number(
                if op.saturate {
                    saturated(value, to)
                } else {
                    value
                } as u64,
                to,
            ) as u64;
        }
        format.round(
            Exact {
                negative: value < 0,
                significand: value.unsigned_abs(),
                exponent: 0,
            },
            op.round,
        )
    } else {
        let source = Format::of(from);
        let value = source.value(if op.flush && from == Type::F32 {
            source.flush(bits)
        } else {
            bits
        });
        let value = match op.round {
            _ if !integral => value,
            Round::NearestEven | Round::NearestAway => value.round_ties_even(),
            Round::Zero => value.trunc(),
            Round::Down => value.floor(),
            Round::Up => value.ceil(),
        };
        if to.is_integer() {
            let nan_is_top_bit = from.is_wide() || to.is_wide();
            let whole = if value.is_nan() && nan_is_top_bit {
                1 << (to.bits() - 1)
            } else {
                saturated(value as i128, to)
            };
            return number(whole as u64, to) as u64;
        }
        match (from, to) {
            _ if !value.is_nan() => format.convert(value, op.round),
            (Type::F64, _) => format.narrow_nan(value),
            (Type::Bf16, Type::F32) => (bits & 0xffff) << 16,
            (_, Type::Tf32) if op.round == Round::NearestAway => bits >> 13,
            _ => format.convert(value, op.round),
        }
    };
    let result = clamp(op, result);
    if to == Type::Tf32 {
        result << 13
    } else {
        result
    }
}

/// What an atomic or a warp reduction makes of `old`. Bits above the type's are undefined.
#[inline(always)]
pub(super) fn combine(
    atomic: Atomic,
    ty: Type,
    old: u64,
    value: u64,
    swap: u64,
    flush: bool,
) -> u64 {
    let compare = || number(old, ty).cmp(&number(value, ty));
    match atomic {
        Atomic::Add if ty.is_float() => {
            let add = Scalar {
                flush: flush && ty == Type::F32,
                ..Scalar::plain(Function::Add, ty)
            };
            evaluate(add, [old, value, 0, 0]) as u64
        }
        Atomic::Add => old.wrapping_add(value),
        Atomic::And => old & value,
        Atomic::Or => old | value,
        Atomic::Xor => old ^ value,
        Atomic::Min if compare().is_le() => old,
        Atomic::Max if compare().is_ge() => old,
        Atomic::Increment if compare().is_ge() => 0,
        Atomic::Increment => old.wrapping_add(1),
        Atomic::Decrement if old != 0 && compare().is_le() => old - 1,
        Atomic::CompareSwap if compare().is_eq() => swap,
        Atomic::CompareSwap => old,
        Atomic::Min | Atomic::Max | Atomic::Decrement | Atomic::Exchange => value,
    }
}
