//! The types of number that calls take, and how kernels hear of them.

use warpladder_device::half::{Bf16, F16};
use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::catalogue::Word;
use warpladder_kernels::key::Key;
use warpladder_kernels::number::{Class, Column, Format};
use warpladder_kernels::order::{Order, Ties};

use crate::{Error, FloatOrder, Item, Offset, Result, SliceMut, Stream};

/// An integer of 8, 16, 32 or 64 bits, [`F16`], [`Bf16`], `f32` or `f64`. The feature `half` adds that
/// crate's `f16` and `bf16`.
pub trait Number: Item + sealed::Described {}

/// A [`Number`] that is an integer.
pub trait Integer: Number {}

mod sealed {
    pub trait Described {
        /// The unsigned type of the same size.
        type Word: super::Word;
        const FORMAT: super::Format;
    }
}

macro_rules! numbers {
    ($class:ident: $($type:ty as $word:ty),+) => {$(
        impl Number for $type {}

        impl sealed::Described for $type {
            type Word = $word;
            const FORMAT: Format = Format { bytes: size_of::<$type>() as u8, class: Class::$class };
        }
    )+};
    (integers $class:ident: $($type:ty as $word:ty),+) => {
        numbers!($class: $($type as $word),+);
        $(impl Integer for $type {})+
    };
}

numbers!(integers Unsigned: u8 as u8, u16 as u16, u32 as u32, u64 as u64);
numbers!(integers Signed: i8 as u8, i16 as u16, i32 as u32, i64 as u64);
numbers!(Float: F16 as u16, f32 as u32, f64 as u64);
numbers!(BrainFloat: Bf16 as u16);
#[cfg(feature = "half")]
numbers!(Float: half::f16 as u16);
#[cfg(feature = "half")]
numbers!(BrainFloat: half::bf16 as u16);

/// How to compare keys.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct KeyOptions {
    pub(crate) float_order: FloatOrder,
    pub(crate) nan_wins: bool,
}

impl KeyOptions {
    /// Floats compare as by `total_cmp`, as in the sorts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses where NaNs go, and whether the two zeros tie. It makes no difference to integers.
    pub fn float_order(self, float_order: FloatOrder) -> Self {
        Self {
            float_order,
            ..self
        }
    }

    /// [`FloatOrder::Numpy`], but an argmin finds the first NaN as an argmax does, like `numpy.argmin`.
    #[doc(hidden)]
    pub fn nan_wins(self) -> Self {
        Self {
            float_order: FloatOrder::Numpy,
            nan_wins: true,
        }
    }
}

pub(crate) const fn format<T: Number>() -> Format {
    T::FORMAT
}

/// A number's bits.
pub(crate) fn word<T: Number>(number: T) -> T::Word {
    bytemuck::cast(number)
}

/// Numbers that a kernel only reads.
pub(crate) fn column<T: Number>(items: Global<T>) -> Column {
    Column {
        address: items.address_of(0),
        len: items.len(),
        format: T::FORMAT,
    }
}

/// The bits of a float's significand that are stored. An integer has none.
pub(crate) fn fraction_bits(format: Format) -> Option<u32> {
    match (format.class, format.bytes) {
        (Class::Unsigned | Class::Signed, _) => None,
        (Class::BrainFloat, _) => Some(7),
        (Class::Float, 2) => Some(10),
        (Class::Float, 4) => Some(23),
        (Class::Float, _) => Some(52),
    }
}

/// The order of numbers that lie at the top of a `K`.
pub(crate) fn order<K: Key>(format: Format, descending: bool, floats: FloatOrder) -> Order<K> {
    order_with_nans(format, descending, floats, descending)
}

/// [`order`], where NaNs that tie come first or last whichever way the numbers go.
pub(crate) fn order_with_nans<K: Key>(
    format: Format,
    descending: bool,
    floats: FloatOrder,
    nans_lead: bool,
) -> Order<K> {
    let only_if = |holds: bool, bits: K| if holds { bits } else { K::ZERO };
    let sign = !(K::MAX >> 1);
    let mut order = Order {
        flip: only_if(format.class != Class::Unsigned, sign) ^ only_if(descending, K::MAX),
        flip_if_negative: only_if(format.is_float(), !sign),
        ..Order::PLAIN
    };
    if let (Some(fraction), FloatOrder::Numpy) = (fraction_bits(format), floats) {
        // The NaNs at one end of the keys go round to join those at the other.
        let of_each_sign = K::MAX >> (format.bits() - fraction);
        let nans = of_each_sign << 1;
        order.rotation = if nans_lead {
            K::ZERO.minus(of_each_sign)
        } else {
            of_each_sign
        };
        order.ties = Ties {
            first_nan: only_if(!nans_lead, K::ZERO.minus(nans)),
            nans,
            nan: only_if(!nans_lead, K::MAX),
            zeros: [order.encode(sign), order.encode(K::ZERO)],
        };
    }
    order
}

impl Stream {
    /// An output that must have `len` items. `what` names it in an error.
    pub(crate) fn output<'a, T: Item>(
        &self,
        what: &'static str,
        items: impl Into<SliceMut<'a, T>>,
        len: u64,
    ) -> Result<GlobalMut<T>> {
        let items = items.into().on(self)?;
        Error::check_len(what, len as usize, items.len() as usize).map(|()| items)
    }

    /// An [`output`](Self::output) for counts or positions, whose type must reach `most`.
    pub(crate) fn tallies<'a, C: Offset>(
        &self,
        what: &'static str,
        items: impl Into<SliceMut<'a, C>>,
        len: u64,
        most: u64,
    ) -> Result<Column> {
        if most > C::FORMAT.mask() >> u32::from(C::IS_SIGNED) {
            let name = std::any::type_name::<C>();
            return Err(Error::InvalidArgument(format!(
                "{what} may have to hold {most}, which does not fit in {name}; use a type of 64 bits"
            )));
        }
        Ok(column(self.output(what, items, len)?.read_only()))
    }

    /// The [`tallies`](Self::tallies) for one count.
    pub(crate) fn count<'a, C: Offset>(
        &self,
        count: impl Into<SliceMut<'a, C>>,
        most: u64,
    ) -> Result<Column> {
        self.tallies("the count", count, 1, most)
    }
}

/// The bytes of the widest word that divides an item of type `T`, and every one of `addresses`.
pub(crate) fn widest_word<T>(addresses: &[u64]) -> usize {
    let all = addresses
        .iter()
        .fold(size_of::<T>() as u64 | 8, |all, address| all | address);
    1 << all.trailing_zeros()
}

/// Evaluates `$body` with `$word` naming the unsigned integer of `$bytes` bytes.
macro_rules! with_width {
    ($bytes:expr, $word:ident => $body:expr) => {
        with_width!($bytes, $word => $body; 1 u8, 2 u16, 4 u32, _ u64)
    };
    ($bytes:expr, $word:ident => $body:expr; $($size:tt $type:ty),+) => {
        match $bytes {
            $($size => {
                type $word = $type;
                $body
            })+
        }
    };
}

pub(crate) use with_width;
