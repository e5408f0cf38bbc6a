//! Keys as unsigned integers, and the digits that they are sorted by.

use core::marker::PhantomData;
use core::ops::{BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use warpladder_device::{Item, Operator};

/// The bits in a digit of the tuned sorts.
pub const DIGIT_BITS: u32 = 8;

/// The values that such a digit can take.
pub const RADIX: u32 = 1 << DIGIT_BITS;

/// `u32` or `u64`.
pub trait Key:
    Item
    + Ord
    + Into<u64>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// The width.
    const BITS: u32;
    /// The least key.
    const ZERO: Self;
    /// The greatest key. It pads tiles, and a stable sort keeps it behind real keys that equal it.
    const MAX: Self;

    /// The low bits of `wide`.
    fn truncate(wide: u64) -> Self;

    /// The top bit, copied into every bit.
    fn sign_mask(self) -> Self;
}

macro_rules! key {
    ($unsigned:ty) => {
        impl Key for $unsigned {
            const BITS: u32 = <$unsigned>::BITS;
            const ZERO: Self = 0;
            const MAX: Self = <$unsigned>::MAX;

            #[inline(always)]
            fn truncate(wide: u64) -> Self {
                wide as Self
            }

            #[inline(always)]
            fn sign_mask(self) -> Self {
                (self.cast_signed() >> (Self::BITS - 1)).cast_unsigned()
            }
        }
    };
}

key!(u32);
key!(u64);

/// Maps a type's bits, in either direction of sorting, onto keys that ascend as unsigned integers.
/// Memory always holds the caller's bits; kernels encode on load and decode on store.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Order<K> {
    /// Flipped in every key: the sign bit of a signed type, and all bits to descend.
    pub flip: K,
    /// Flipped first in a negative key: all but the sign bit of a float.
    pub flip_if_negative: K,
}

impl<K: Key> Order<K> {
    /// Changes nothing.
    pub const PLAIN: Self = Self {
        flip: K::ZERO,
        flip_if_negative: K::ZERO,
    };

    /// The key for the caller's bits.
    #[inline(always)]
    pub fn encode(self, bits: K) -> K {
        self.flip_negative(bits) ^ self.flip
    }

    /// The caller's bits for a key.
    #[inline(always)]
    pub fn decode(self, key: K) -> K {
        self.flip_negative(key ^ self.flip)
    }

    #[inline(always)]
    fn flip_negative(self, bits: K) -> K {
        bits ^ (bits.sign_mask() & self.flip_if_negative)
    }
}

/// Some adjacent bits of a key.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Digit {
    shift: u32,
    mask: u32,
}

impl Digit {
    /// The digit's value in `key`.
    #[inline(always)]
    pub fn of<K: Key>(self, key: K) -> u32 {
        (key >> self.shift).into() as u32 & self.mask
    }
}

/// The bits that are sorted by.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitRange {
    /// The lowest.
    pub start: u32,
    /// The one above the highest.
    pub end: u32,
}

impl BitRange {
    /// Every bit of a `K`.
    #[inline(always)]
    pub fn all<K: Key>() -> Self {
        Self {
            start: 0,
            end: K::BITS,
        }
    }

    /// The number of digits, if each has `width` bits but the last.
    #[inline(always)]
    pub fn digits(self, width: u32) -> u32 {
        (self.end - self.start).div_ceil(width)
    }

    /// One of those digits, counted from the lowest.
    #[inline(always)]
    pub fn digit(self, place: u32, width: u32) -> Digit {
        let shift = self.start + place * width;
        Digit {
            shift,
            mask: (1 << width.min(self.end - shift)) - 1,
        }
    }

    /// One bit for each place of [`DIGIT_BITS`] that has any of the bits of `differing`. The other
    /// places need no pass.
    #[inline(always)]
    pub fn places_that_differ<K: Key>(self, differing: K) -> u32 {
        let mut places = 0;
        self.for_each_digit(differing, |place, value| {
            places |= u32::from(value != 0) << place
        });
        places
    }

    /// Visits the place and value of every digit of [`DIGIT_BITS`] that a `K` has room for. Those
    /// beyond the range, which must not be empty, are zero.
    #[inline(always)]
    pub fn for_each_digit<K: Key>(self, key: K, mut visit: impl FnMut(u32, u32)) {
        let digits = (key >> self.start) & (K::MAX >> (K::BITS - (self.end - self.start)));
        for place in 0..K::BITS / DIGIT_BITS {
            visit(place, Self::all::<K>().digit(place, DIGIT_BITS).of(digits));
        }
    }
}

/// Bitwise or, which gathers the bits in which keys differ.
#[derive(Clone, Copy)]
pub struct Or<K>(PhantomData<K>);

impl<K: Key> Operator for Or<K> {
    type Input = K;
    type Value = K;
    const IDENTITY: K = K::ZERO;
    const COMMUTATIVE: bool = true;

    #[inline(always)]
    fn lift(_: u64, bits: K) -> K {
        bits
    }

    #[inline(always)]
    fn combine(earlier: K, later: K) -> K {
        earlier | later
    }
}
