//! The operations, under the names that `warpladder::op` gives them.
//!
//! Integers wrap. For minima and maxima a NaN wins over any number, and -0.0 is less than 0.0.

use std::convert::identity;
use std::fmt::Debug;

use crate::float::{FloatExtreme, FloatProduct, FloatSum};
use crate::{Depth, Reference, Tally};

/// Addition.
#[derive(Clone, Copy, Debug)]
pub struct Sum;

/// Addition in 64 bits: `u32` to `u64`, `i32` to `i64`, `f32` to `f64`. Other types are as [`Sum`].
#[derive(Clone, Copy, Debug)]
pub struct WideSum;

/// Multiplication.
#[derive(Clone, Copy, Debug)]
pub struct Product;

/// The least item.
#[derive(Clone, Copy, Debug)]
pub struct Min;

/// The greatest item.
#[derive(Clone, Copy, Debug)]
pub struct Max;

/// The least magnitude, unsigned for a signed integer.
#[derive(Clone, Copy, Debug)]
pub struct AbsMin;

/// The greatest magnitude, unsigned for a signed integer.
#[derive(Clone, Copy, Debug)]
pub struct AbsMax;

/// An operation of your own that does not round, so that every grouping gives an equal result.
#[derive(Clone, Copy, Debug)]
pub struct Exact<T, V> {
    identity: V,
    lift: fn(usize, T) -> V,
    combine: fn(V, V) -> V,
}

impl<T, V> Exact<T, V> {
    /// `lift` takes an item's index and the item. `combine` takes the earlier value first.
    pub const fn new(identity: V, lift: fn(usize, T) -> V, combine: fn(V, V) -> V) -> Self {
        Self {
            identity,
            lift,
            combine,
        }
    }
}

impl<T: Copy, V: Copy + Debug + PartialEq> Reference<T> for Exact<T, V> {
    type Value = V;

    fn lift(self, index: usize, item: T) -> V {
        (self.lift)(index, item)
    }

    fn start(self) -> impl Tally<Value = V> {
        Folded(self.identity, self.combine)
    }
}

/// A result so far, and the function that extends it.
struct Folded<V, F>(V, F);

impl<V: Copy + PartialEq, F: Fn(V, V) -> V> Tally for Folded<V, F> {
    type Value = V;

    fn push(&mut self, value: V) {
        self.0 = (self.1)(self.0, value);
    }

    fn value(&self) -> V {
        self.0
    }

    fn admits(&self, found: V, _: Depth) -> bool {
        found == self.0
    }
}

macro_rules! reference {
    ($op:ident, $item:ty => $value:ty, empty: $empty:literal, $lift:expr, $start:expr) => {
        impl Reference<$item> for $op {
            type Value = $value;
            const REDUCES_EMPTY: bool = $empty;

            #[inline]
            fn lift(self, _: usize, item: $item) -> $value {
                $lift(item)
            }

            fn start(self) -> impl Tally<Value = $value> {
                $start
            }
        }
    };
}

macro_rules! integer {
    ($type:ident, wide: $wide:ident, unsigned: $unsigned:ident, $magnitude:expr) => {
        reference!(Sum, $type => $type, empty: true, identity, Folded(0, $type::wrapping_add));
        reference!(WideSum, $type => $wide, empty: true, $wide::from, Folded(0, $wide::wrapping_add));
        reference!(Product, $type => $type, empty: true, identity, Folded(1, $type::wrapping_mul));
        reference!(Min, $type => $type, empty: false, identity, Folded($type::MAX, $type::min));
        reference!(Max, $type => $type, empty: false, identity, Folded($type::MIN, $type::max));
        reference!(AbsMin, $type => $unsigned, empty: false, $magnitude, Folded($unsigned::MAX, $unsigned::min));
        reference!(AbsMax, $type => $unsigned, empty: false, $magnitude, Folded(0, $unsigned::max));
    };
}

integer!(u32, wide: u64, unsigned: u32, identity);
integer!(i32, wide: i64, unsigned: u32, i32::unsigned_abs);
integer!(u64, wide: u64, unsigned: u64, identity);
integer!(i64, wide: i64, unsigned: u64, i64::unsigned_abs);

macro_rules! float {
    ($type:ident) => {
        reference!(Sum, $type => $type, empty: true, identity, FloatSum::default());
        reference!(WideSum, $type => f64, empty: true, f64::from, FloatSum::default());
        reference!(Product, $type => $type, empty: true, identity, FloatProduct::default());
        reference!(Min, $type => $type, empty: false, identity, FloatExtreme::least($type::INFINITY));
        reference!(Max, $type => $type, empty: false, identity, FloatExtreme::greatest($type::NEG_INFINITY));
        reference!(AbsMin, $type => $type, empty: false, $type::abs, FloatExtreme::least($type::INFINITY));
        reference!(AbsMax, $type => $type, empty: false, $type::abs, FloatExtreme::greatest(0.0));
    };
}

float!(f32);
float!(f64);
