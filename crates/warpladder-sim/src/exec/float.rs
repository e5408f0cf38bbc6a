//! Correctly rounded arithmetic in any of PTX's formats and rounding modes.
//!
//! Operands arrive as `f64`, which holds every format exactly. The result is worked out in
//! integers and rounded once.

use crate::ir::Round;
use crate::ptx::Type;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// Whether a result is zero if it is too small to be normal even when rounded as if it were.
    flushes: bool,
}

/// `significand * 2^exponent`. An inexact value has its lowest bit set, well below where it is rounded.
#[derive(Clone, Copy)]
pub(super) struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Exact {
    fn of(value: f64) -> Exact {
        let biased = (value.to_bits() >> 52) as i32 & 0x7ff;
        let fraction = value.to_bits() & ((1 << 52) - 1);
        let significand = (fraction | u64::from(biased != 0) << 52).into();
        Exact {
            negative: value.is_sign_negative(),
            significand,
            exponent: biased.max(1) - 1075,
        }
    }

    /// The same value, not zero, with its top bit moved up to `position`.
    fn raised_to(self, position: u32) -> Exact {
        let shift = position - self.significand.ilog2();
        Exact {
            significand: self.significand << shift,
            exponent: self.exponent - shift as i32,
            ..self
        }
    }

    fn plus(self, other: Exact, round: Round) -> Exact {
        let zero = |negative| Exact {
            negative,
            significand: 0,
            exponent: 0,
        };
        match (self.significand, other.significand) {
            (0, 0) if self.negative != other.negative => return zero(round == Round::Down),
            (_, 0) => return self,
            (0, _) => return other,
            _ => {}
        }
        let (a, b) = (self.raised_to(125), other.raised_to(125));
        let (large, small) = if (a.exponent, a.significand) >= (b.exponent, b.significand) {
            (a, b)
        } else {
            (b, a)
        };
        let gap = (large.exponent - small.exponent).min(127);
        let aligned =
            small.significand >> gap | u128::from(small.significand & ((1 << gap) - 1) != 0);
        match if a.negative == b.negative {
            large.significand + aligned
        } else {
            large.significand - aligned
        } {
            0 => zero(round == Round::Down),
            significand => Exact {
                significand,
                ..large
            },
        }
    }

    fn times(self, other: Exact) -> Exact {
        Exact {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }
}

impl Format {
    pub fn of(ty: Type) -> Format {
        let (exponent_bits, fraction_bits) = match ty {
            Type::F16 | Type::F16x2 => (5, 10),
            Type::Bf16 | Type::Bf16x2 => (8, 7),
            Type::Tf32 => (8, 10),
            Type::F64 => (11, 52),
            _ => (8, 23),
        };
        Format {
            exponent_bits,
            fraction_bits,
            flushes: false,
        }
    }

    pub fn flushing(self, flushes: bool) -> Format {
        Format { flushes, ..self }
    }

    fn is_double(self) -> bool {
        self.fraction_bits == 52
    }

    pub fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    pub fn nan(self) -> u64 {
        self.sign() - 1
    }

    pub fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign() - 1)
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        bits & self.infinity() == 0 && self.magnitude(bits) != 0
    }

    pub fn flush(self, bits: u64) -> u64 {
        if self.is_subnormal(bits) {
            bits & self.sign()
        } else {
            bits
        }
    }

    /// The exponent of a subnormal's lowest bit.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    pub fn value(self, bits: u64) -> f64 {
        if self.is_double() {
            return f64::from_bits(bits);
        }
        let (magnitude, one) = (self.magnitude(bits), 1 << self.fraction_bits);
        let biased = (magnitude >> self.fraction_bits) as i32;
        let fraction = magnitude & (one - 1);
        let value = if magnitude >= self.infinity() {
            f64::from_bits(f64::INFINITY.to_bits() | fraction << (52 - self.fraction_bits))
        } else {
            let scale =
                f64::from_bits(((self.least_exponent() + biased.max(1) + 1022) as u64) << 52);
            (fraction | if biased == 0 { 0 } else { one }) as f64 * scale
        };
        if bits & self.sign() == 0 {
            value
        } else {
            -value
        }
    }

    pub fn round(self, exact: Exact, round: Round) -> u64 {
        let sign = if exact.negative { self.sign() } else { 0 };
        if exact.significand == 0 {
            return sign;
        }
        let exact = exact.raised_to(126);
        let unit = exact.exponent + 126 - self.fraction_bits as i32;
        let unit = if self.flushes {
            unit
        } else {
            unit.max(self.least_exponent())
        };
        let dropped = (unit - exact.exponent).min(128) as u32;
        let kept = exact.significand.unbounded_shr(dropped);
        let rest = exact.significand - kept.unbounded_shl(dropped);
        let half = 1 << (dropped - 1);
        let is_outward = round
            == if exact.negative {
                Round::Down
            } else {
                Round::Up
            };
        let goes_up = match round {
            Round::NearestEven => rest > half || (rest == half && kept & 1 == 1),
            Round::NearestAway => rest >= half,
            _ => is_outward && rest != 0,
        };
        // A carry out of the fraction steps the exponent, as it should.
        let magnitude = (i128::from(unit - self.least_exponent()) << self.fraction_bits)
            + kept as i128
            + i128::from(goes_up);
        if self.flushes && magnitude >> self.fraction_bits <= 0 {
            return sign;
        }
        let may_overflow = is_outward || matches!(round, Round::NearestEven | Round::NearestAway);
        sign | magnitude.min((self.infinity() - u64::from(!may_overflow)).into()) as u64
    }

    pub fn convert(self, value: f64, round: Round) -> u64 {
        match value {
            _ if value.is_finite() => self.round(Exact::of(value), round),
            _ if self.is_double() => value.to_bits(),
            f64::INFINITY => self.infinity(),
            f64::NEG_INFINITY => self.sign() | self.infinity(),
            _ => self.nan(),
        }
    }

    /// A NaN that keeps the sign and the top of the payload of `nan`, and is quiet.
    pub fn narrow_nan(self, nan: f64) -> u64 {
        let sign = if nan.is_sign_negative() {
            self.sign()
        } else {
            0
        };
        sign | self.infinity()
            | self.magnitude((nan.to_bits() | 1 << 51) >> (52 - self.fraction_bits))
    }

    pub fn multiply(self, a: f64, b: f64, round: Round) -> u64 {
        if !(a.is_finite() && b.is_finite()) {
            return self.convert(a * b, round);
        }
        self.round(Exact::of(a).times(Exact::of(b)), round)
    }

    pub fn multiply_add(self, a: f64, b: f64, c: f64, round: Round) -> u64 {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return self.convert(a.mul_add(b, c), round);
        }
        self.round(
            Exact::of(a).times(Exact::of(b)).plus(Exact::of(c), round),
            round,
        )
    }

    pub fn divide(self, a: f64, b: f64, round: Round) -> u64 {
        if !(a.is_finite() && b.is_finite()) || a == 0.0 || b == 0.0 {
            return self.convert(a / b, round);
        }
        let (a, b) = (Exact::of(a).raised_to(125), Exact::of(b).raised_to(52));
        let significand =
            (a.significand / b.significand) | u128::from(a.significand % b.significand != 0);
        self.round(
            Exact {
                negative: a.negative != b.negative,
                significand,
                exponent: a.exponent - b.exponent,
            },
            round,
        )
    }

    pub fn square_root(self, a: f64, round: Round) -> u64 {
        if !a.is_finite() || a <= 0.0 {
            return self.convert(a.sqrt(), round);
        }
        let a = Exact::of(a).raised_to(124);
        let a = a.raised_to(124 + (a.exponent & 1) as u32);
        let root = a.significand.isqrt();
        self.round(
            Exact {
                significand: root | u128::from(root * root != a.significand),
                exponent: a.exponent / 2,
                ..a
            },
            round,
        )
    }
}
