//! The operations that reduce and scan take.
//!
//! The built-in ones work on `u32`, `i32`, `u64`, `i64`, `f32` and `f64`. Integers wrap. For minima
//! and maxima a NaN wins over any number, and -0.0 is less than 0.0.
//!
//! Numbers of 8 and 16 bits are widened as they are loaded, and so give the results of a `u32`, an
//! `i32` or an `f32`. They have only the tuned variant.

use std::marker::PhantomData;

use warpladder_device::{Global, op as device};
use warpladder_kernels::catalogue::{Name, OperatorKernel, Reduces, Scans};
use warpladder_kernels::number::Format;

use crate::number::format;
use crate::program::Entry;
use crate::{Bf16, F16, Item, Operator, Program};

/// An operation that can reduce items of type `T`: one of this module's.
pub trait ReduceOp<T: Item>: Copy {
    /// The type of the result.
    type Value: Item;

    /// What the operator takes: `T`, unless that is widened.
    #[doc(hidden)]
    type Input: Item;

    #[doc(hidden)]
    type Operator: Operator<Input = Self::Input, Value = Self::Value>;

    /// The format of a `T` that is widened.
    #[doc(hidden)]
    const NARROW: Option<Format> = None;

    /// Whether the identity is a fair answer for an empty input.
    #[doc(hidden)]
    const REDUCES_EMPTY: bool;

    /// Items that are not widened, as the operator takes them.
    #[doc(hidden)]
    fn input(items: Global<T>) -> Global<Self::Input> {
        Global::new(items.address_of(0), items.len())
    }

    /// Where the PTX of `K` is.
    #[doc(hidden)]
    fn entry_of<K: OperatorKernel<Self::Operator>>(self) -> Entry;

    /// The same, for a kernel at hand.
    #[doc(hidden)]
    fn entry<K: OperatorKernel<Self::Operator>>(self, _: &K) -> Entry {
        self.entry_of::<K>()
    }
}

/// An operation that can also scan items of type `T`.
pub trait ScanOp<T: Item>: ReduceOp<T> {}

/// Addition. An empty input gives 0.
#[derive(Clone, Copy, Debug)]
pub struct Sum;

/// Addition in 64 bits: `u32` to `u64`, `i32` to `i64`, `f32` to `f64`. Other types are as [`Sum`].
#[derive(Clone, Copy, Debug)]
pub struct WideSum;

/// Multiplication. An empty input gives 1.
#[derive(Clone, Copy, Debug)]
pub struct Product;

/// The least item. An empty input has none.
#[derive(Clone, Copy, Debug)]
pub struct Min;

/// The greatest item. An empty input has none.
#[derive(Clone, Copy, Debug)]
pub struct Max;

/// The least magnitude, unsigned for a signed integer. It only reduces. An empty input has none.
#[derive(Clone, Copy, Debug)]
pub struct AbsMin;

/// The greatest magnitude, unsigned for a signed integer. It only reduces. An empty input has none.
#[derive(Clone, Copy, Debug)]
pub struct AbsMax;

/// Says which of the device's operators each operation stands for. The catalogue must list it.
macro_rules! built_in {
    ($op:ident, reduces_empty: $empty:literal) => {
        built_in!($op, reduces_empty: $empty,
            u32 => device::$op<u32>, i32 => device::$op<i32>, f32 => device::$op<f32>,
            u64 => device::$op<u64>, i64 => device::$op<i64>, f64 => device::$op<f64>);
    };
    ($op:ident, reduces_empty: $empty:literal, $($item:ty => $operator:ty),+) => {$(
        impl ReduceOp<$item> for $op {
            type Value = <$operator as Operator>::Value;
            type Input = $item;
            type Operator = $operator;
            const REDUCES_EMPTY: bool = $empty;

            fn entry_of<K: OperatorKernel<$operator>>(self) -> Entry {
                const { Entry::shipped(Name::new(&[K::FAMILY, "_", <$operator as Reduces>::NAME])) }
            }
        }
    )+};
}

built_in!(Sum, reduces_empty: true);
built_in!(Product, reduces_empty: true);
built_in!(Min, reduces_empty: false);
built_in!(Max, reduces_empty: false);
built_in!(AbsMin, reduces_empty: false);
built_in!(AbsMax, reduces_empty: false);
built_in!(WideSum, reduces_empty: true,
    u32 => device::Sum<u32, u64>, i32 => device::Sum<i32, i64>, f32 => device::Sum<f32, f64>,
    u64 => device::Sum<u64>, i64 => device::Sum<i64>, f64 => device::Sum<f64>);

/// Gives each narrow type the operators of a wide one.
macro_rules! widened {
    ($($op:ident),+) => {$(
        widened!($op: u8 as u32, u16 as u32, i8 as i32, i16 as i32, F16 as f32, Bf16 as f32);
        #[cfg(feature = "half")]
        widened!($op: half::f16 as f32, half::bf16 as f32);
    )+};
    ($op:ident: $($item:ty as $wide:ty),+) => {$(
        impl ReduceOp<$item> for $op {
            type Value = <Self as ReduceOp<$wide>>::Value;
            type Input = $wide;
            type Operator = <Self as ReduceOp<$wide>>::Operator;
            const NARROW: Option<Format> = Some(format::<$item>());
            const REDUCES_EMPTY: bool = <Self as ReduceOp<$wide>>::REDUCES_EMPTY;

            fn entry_of<K: OperatorKernel<Self::Operator>>(self) -> Entry {
                ReduceOp::<$wide>::entry_of::<K>(self)
            }
        }
    )+};
}

widened!(Sum, WideSum, Product, Min, Max, AbsMin, AbsMax);

impl<T: Item> ScanOp<T> for Sum where Self: ReduceOp<T, Operator: Scans> {}
impl<T: Item> ScanOp<T> for WideSum where Self: ReduceOp<T, Operator: Scans> {}
impl<T: Item> ScanOp<T> for Product where Self: ReduceOp<T, Operator: Scans> {}
impl<T: Item> ScanOp<T> for Min where Self: ReduceOp<T, Operator: Scans> {}
impl<T: Item> ScanOp<T> for Max where Self: ReduceOp<T, Operator: Scans> {}

/// An [`Operator`] of your own. An empty input gives its identity.
#[derive(Clone, Copy, Debug)]
pub struct Custom<Op> {
    program: &'static Program,
    name: &'static str,
    operator: PhantomData<Op>,
}

impl<Op: Operator> Custom<Op> {
    /// Finds the operator's kernels in `program`.
    ///
    /// # Safety
    ///
    /// `program` must be built from a crate that has `warpladder_kernels::operator_kernels!(name,
    /// Op)`, for this same `Op` and the same version of warpladder.
    pub const unsafe fn new(program: &'static Program, name: &'static str) -> Self {
        Self {
            program,
            name,
            operator: PhantomData,
        }
    }
}

impl<Op: Operator> ReduceOp<Op::Input> for Custom<Op> {
    type Value = Op::Value;
    type Input = Op::Input;
    type Operator = Op;
    const REDUCES_EMPTY: bool = true;

    fn entry_of<K: OperatorKernel<Op>>(self) -> Entry {
        Entry::new(self.program, Name::new(&[K::FAMILY, "_", self.name]))
    }
}

impl<Op: Operator> ScanOp<Op::Input> for Custom<Op> {}
