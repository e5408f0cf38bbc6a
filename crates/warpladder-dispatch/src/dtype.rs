//! The types of number, and the macros that turn one into a Rust type.

use warpladder::Error;

/// A type of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Rust's names")]
pub enum DType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

/// Evaluates `$body` with `$T` naming the Rust type of a [`DType`], which must be in the list.
macro_rules! with_one_of {
    ($dtype:expr, $T:ident => $body:expr; $($variant:ident $type:ty),+) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $T = $type;
                $body
            })+
            #[allow(unreachable_patterns)]
            other => Err(other.unsupported()),
        }
    };
}

/// For every type.
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_one_of!($dtype, $T => $body;
            U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64,
            F16 warpladder::F16, Bf16 warpladder::Bf16, F32 f32, F64 f64)
    };
}

/// For the types of 32 and 64 bits.
macro_rules! with_wide_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_one_of!($dtype, $T => $body;
            U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64)
    };
}

/// `$T` is the unsigned type of the same size, which will do for what is only moved.
macro_rules! with_word {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_one_of!($dtype.word(), $T => $body; U8 u8, U16 u16, U32 u32, U64 u64)
    };
}

pub(crate) use {with_one_of, with_type, with_wide_type, with_word};

/// The [rank](DType::rank) of every NaN. No other float has it.
const NAN: u64 = u64::MAX;

impl DType {
    /// The bytes in a number.
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub(crate) fn word(self) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::U64][self.size().ilog2() as usize]
    }

    pub(crate) fn is_float(self) -> bool {
        self.infinity().is_some()
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    fn infinity(self) -> Option<u64> {
        match self {
            Self::F16 => Some(0x7c00),
            Self::Bf16 => Some(0x7f80),
            Self::F32 => Some(f32::INFINITY.to_bits().into()),
            Self::F64 => Some(f64::INFINITY.to_bits()),
            _ => None,
        }
    }

    /// A number that ascends as those with these bits do, and is equal where they tie.
    pub(crate) fn rank(self, bits: u64) -> u64 {
        let sign = 1 << (8 * self.size() - 1);
        let magnitude = bits & (sign - 1);
        match self.infinity() {
            Some(infinity) if magnitude > infinity => NAN,
            Some(_) if bits >= sign => sign - magnitude,
            Some(_) => sign + magnitude,
            None if self.is_signed() => bits ^ sign,
            None => bits,
        }
    }

    pub(crate) fn is_nan(self, rank: u64) -> bool {
        rank == NAN && self.is_float()
    }

    pub(crate) fn unsupported(self) -> Error {
        Error::Unsupported(format!("this call takes no numbers of type {self:?}"))
    }
}
