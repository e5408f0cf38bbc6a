//! The types that can be sorted, and the kernels for each.

use warpladder_kernels::catalogue::{AnyKey, Counter, Key, Value};
use warpladder_kernels::columns::Columns;
use warpladder_kernels::order::Order;

use crate::stream::Work;
use crate::{Bf16, F16, Item, Number, number};

/// A type that can be sorted, which every [`Number`] is.
///
/// Floats are in a [`FloatOrder`].
pub trait SortKey: Number + sealed::Encoding {}

/// Where NaNs go, and whether the two zeros tie. Keys keep their bits in either order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatOrder {
    /// As by `total_cmp`: a negative NaN first, -0.0 before 0.0, a positive NaN last.
    #[default]
    Total,
    /// As in NumPy and PyTorch: all NaNs tie as the greatest keys, and the two zeros tie. Tied keys with
    /// values keep their order. Among tied keys without values, the bits decide.
    Numpy,
}

mod sealed {
    pub trait Encoding {
        /// The unsigned type of the same size.
        type Stored: super::AnyKey;
        /// The same, but of 32 bits at least.
        type Bits: super::Key + super::Value + super::Counter + super::Number;
    }
}

macro_rules! sort_keys {
    ($($stored:ty as $bits:ty: $($type:ty),+;)+) => {$($(
        impl SortKey for $type {}

        impl sealed::Encoding for $type {
            type Stored = $stored;
            type Bits = $bits;
        }
    )+)+};
}

sort_keys! {
    u8 as u32: u8, i8;
    u16 as u32: u16, i16, F16, Bf16;
    u32 as u32: u32, i32, f32;
    u64 as u64: u64, i64, f64;
}

#[cfg(feature = "half")]
sort_keys!(u16 as u32: half::f16, half::bf16;);

pub(crate) fn order<T: SortKey>(descending: bool, floats: FloatOrder) -> Order<T::Bits> {
    number::order(T::FORMAT, descending, floats)
}

pub(crate) fn scratch_columns<K: Item, V: Item>(work: &mut Work<'_>, len: u64) -> Columns<K, V> {
    Columns {
        keys: work.scratch(len),
        values: work.scratch(len),
    }
}
