//! How keys compare, as run-time data, so that one kernel serves every type and direction.
//!
//! ```text
//! the caller's bits  <-encode->  a key  -ordinal->  what is compared
//! ```
//!
//! Memory always holds the caller's bits. Encoding can be undone. An ordinal may forget: the bits
//! outside a range, or which of the NaNs a key was.

use crate::key::Key;

/// The bits in a digit of the tuned radix sorts.
pub const DIGIT_BITS: u32 = 8;

/// The values that such a digit can take.
pub const RADIX: u32 = 1 << DIGIT_BITS;

/// Maps a type's bits, in either direction of sorting, onto unsigned integers that ascend.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Order<K> {
    /// Flipped in every key: the sign bit of a signed type, and all bits to descend.
    pub flip: K,
    /// Flipped first in a negative key: all but the sign bit of a float.
    pub flip_if_negative: K,
    /// Subtracted last, with wrapping. It takes the negative NaNs round to the positive ones.
    pub rotation: K,
    /// The keys that count as equal.
    pub ties: Ties<K>,
    /// The lowest bit that is compared.
    pub first_bit: u32,
    /// How many are.
    pub bits: u32,
}

/// Keys that differ and yet tie, as NaNs and the two zeros do in NumPy.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Ties<K> {
    /// The least NaN.
    pub first_nan: K,
    /// The number of NaNs.
    pub nans: K,
    /// What they all count as: the least key or the greatest, so that padding stays last.
    pub nan: K,
    /// One zero, and the other, which it counts as.
    pub zeros: [K; 2],
}

impl<K: Key> Ties<K> {
    /// Only equal keys tie.
    pub const NONE: Self = Self {
        first_nan: K::ZERO,
        nans: K::ZERO,
        nan: K::ZERO,
        zeros: [K::ZERO; 2],
    };

    /// What `key` counts as.
    #[inline(always)]
    pub fn apply(self, key: K) -> K {
        let [zero, other_zero] = self.zeros;
        let number = if key == zero { other_zero } else { key };
        let is_nan = key.minus(self.first_nan) < self.nans;
        if is_nan { self.nan } else { number }
    }
}

impl<K: Key> Order<K> {
    /// Changes nothing.
    pub const PLAIN: Self = Self {
        flip: K::ZERO,
        flip_if_negative: K::ZERO,
        rotation: K::ZERO,
        ties: Ties::NONE,
        first_bit: 0,
        bits: K::BITS,
    };

    /// The order of keys with values of type `V`. Lone keys never tie, and so pay nothing for ties.
    #[inline(always)]
    pub fn with_values<V>(self) -> Self {
        let is_alone = size_of::<V>() == 0;
        let ties = if is_alone { Ties::NONE } else { self.ties };
        Self { ties, ..self }
    }

    /// The key for the caller's bits.
    #[inline(always)]
    pub fn encode(self, bits: K) -> K {
        (self.flip_negative(bits) ^ self.flip).minus(self.rotation)
    }

    /// The caller's bits for a key.
    #[inline(always)]
    pub fn decode(self, key: K) -> K {
        self.flip_negative(key.plus(self.rotation) ^ self.flip)
    }

    #[inline(always)]
    fn flip_negative(self, bits: K) -> K {
        bits ^ (bits.sign_mask() & self.flip_if_negative)
    }

    /// Whether different keys can have the same ordinal.
    #[inline(always)]
    pub fn is_lossy(self) -> bool {
        self.ties.nans != K::ZERO || self.bits < K::BITS
    }

    /// What is compared of a key. At least one bit must be.
    #[inline(always)]
    pub fn ordinal(self, key: K) -> K {
        (self.ties.apply(key) >> self.first_bit) & (K::MAX >> (K::BITS - self.bits))
    }

    /// The bits in which two ordinals differ, less those that only follow a float's sign. So floats
    /// that were rounded to 16 bits differ in two digits.
    #[inline(always)]
    pub fn difference(self, one: K, other: K) -> K {
        self.flip_negative(one ^ other)
    }

    /// The number of digits, if each has `width` bits but the last.
    #[inline(always)]
    pub fn digits(self, width: u32) -> u32 {
        self.bits.div_ceil(width)
    }

    /// One of those digits, counted from the lowest.
    #[inline(always)]
    pub fn digit(self, place: u32, width: u32) -> Digit<K> {
        Digit {
            ties: self.ties,
            shift: self.first_bit + place * width,
            mask: (1 << width.min(self.bits - place * width)) - 1,
        }
    }
}

/// Some adjacent bits of an ordinal.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Digit<K> {
    ties: Ties<K>,
    shift: u32,
    mask: u32,
}

impl<K: Key> Digit<K> {
    /// The digit's value in `key`.
    #[inline(always)]
    pub fn of(self, key: K) -> u32 {
        (self.ties.apply(key) >> self.shift).into() as u32 & self.mask
    }
}

/// Visits the place and value of every digit of [`DIGIT_BITS`] in an ordinal.
#[inline(always)]
pub fn for_each_digit<K: Key>(ordinal: K, mut visit: impl FnMut(u32, u32)) {
    for place in 0..K::BITS / DIGIT_BITS {
        visit(place, Order::PLAIN.digit(place, DIGIT_BITS).of(ordinal));
    }
}

/// One bit for each digit that has any of the bits of `difference`. The others need no pass.
#[inline(always)]
pub fn places_that_differ<K: Key>(difference: K) -> u32 {
    let mut places = 0;
    for_each_digit(difference, |place, value| {
        places |= u32::from(value != 0) << place
    });
    places
}

impl<K: Key> Digit<K> {
    /// Its value in several keys, which share one test of whether any keys tie.
    #[inline(always)]
    pub fn of_each<const N: usize>(self, keys: [K; N]) -> [u32; N] {
        if K::BITS > 8 && self.ties.nans != K::ZERO {
            return keys.map(|key| warpladder_device::thread::settle(self.of(key)));
        }
        let ties = Ties::NONE;
        keys.map(|key| Self { ties, ..self }.of(key))
    }
}
