//! The types that can be sorted, and the kernels for each.

use warpladder_device::GlobalMut;
use warpladder_kernels::sort::columns::Columns;
use warpladder_kernels::sort::key::{Key, Order};

use crate::program::Entry;
use crate::{Item, Program};

/// A type that can be sorted: `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
///
/// Floats are ordered as by `total_cmp`: a negative NaN first, -0.0 before 0.0, a positive NaN last.
pub trait SortKey: Item + sealed::Encoding {}

/// A type that can hold a position in a buffer: `u32` or `u64`.
pub trait Position: SortKey + Key {}

impl Position for u32 {}
impl Position for u64 {}

mod sealed {
    pub trait Encoding {
        /// The unsigned type of the same size.
        type Bits: super::Key;
        const ASCENDING: super::Order<Self::Bits>;
    }
}

macro_rules! sort_key {
    ($type:ty, $bits:ty, flip: $flip:expr, flip_if_negative: $flip_if_negative:expr) => {
        impl SortKey for $type {}

        impl sealed::Encoding for $type {
            type Bits = $bits;
            const ASCENDING: Order<$bits> = Order {
                flip: $flip,
                flip_if_negative: $flip_if_negative,
            };
        }
    };
}

sort_key!(u32, u32, flip: 0, flip_if_negative: 0);
sort_key!(u64, u64, flip: 0, flip_if_negative: 0);
sort_key!(i32, u32, flip: 1 << 31, flip_if_negative: 0);
sort_key!(i64, u64, flip: 1 << 63, flip_if_negative: 0);
sort_key!(f32, u32, flip: 1 << 31, flip_if_negative: u32::MAX >> 1);
sort_key!(f64, u64, flip: 1 << 63, flip_if_negative: u64::MAX >> 1);

pub(crate) fn order<T: SortKey>(descending: bool) -> Order<T::Bits> {
    let reversal = if descending { Key::MAX } else { Key::ZERO };
    Order {
        flip: T::ASCENDING.flip ^ reversal,
        ..T::ASCENDING
    }
}

/// The caller's keys and values, as the kernels see them. Kernels move a value as one word, so the
/// instance for `u32` or `u64` serves every type of that size.
pub(crate) fn columns<T: SortKey, V: Item>(
    keys: GlobalMut<T>,
    values: GlobalMut<V>,
) -> Columns<T::Bits, V> {
    const {
        assert!(
            matches!(size_of::<V>(), 0 | 4 | 8),
            "values must have 4 or 8 bytes"
        )
    };
    Columns {
        keys: keys.cast(),
        values,
    }
}

/// The instance of a kernel for keys like `K` and values like `V`.
pub(crate) fn entry<K, V>(program: &'static Program, step: &'static str) -> Entry {
    let instance = match (size_of::<K>(), size_of::<V>()) {
        (4, 0) => "k32",
        (4, 4) => "k32_v32",
        (4, _) => "k32_v64",
        (_, 0) => "k64",
        (_, 4) => "k64_v32",
        _ => "k64_v64",
    };
    Entry::new(program, step, instance)
}
