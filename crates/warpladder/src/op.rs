//! The operations that reduce and scan take.
//!
//! The built-in ones work on `u32`, `i32`, `u64`, `i64`, `f32` and `f64`. Integers wrap. For minima
//! and maxima a NaN wins over any number, and -0.0 is less than 0.0.

use std::marker::PhantomData;

use warpladder_device::op as device;

use crate::program::Entry;
use crate::{Item, Operator, Program};

static REDUCE: Program = Program::new(include_str!("../ptx/reduce.ptx"));
static SCAN: Program = Program::new(include_str!("../ptx/scan.ptx"));

/// An operation that can reduce items of type `T`: one of this module's.
pub trait ReduceOp<T: Item>: Copy {
    /// The type of the result.
    type Value: Item;

    #[doc(hidden)]
    type Operator: Operator<Input = T, Value = Self::Value>;

    #[doc(hidden)]
    fn kernels(self) -> sealed::Kernels<Self::Operator>;
}

/// An operation that can also scan items of type `T`.
pub trait ScanOp<T: Item>: ReduceOp<T> {}

mod sealed {
    /// Where an operator's kernels are.
    #[derive(Clone, Copy, Debug)]
    pub struct Kernels<Op> {
        pub(super) reduce: &'static crate::Program,
        pub(super) scan: &'static crate::Program,
        pub(super) name: &'static str,
        /// Whether the identity is a fair answer for an empty input.
        pub(crate) reduces_empty: bool,
        pub(super) operator: std::marker::PhantomData<Op>,
    }
}

pub(crate) use sealed::Kernels;

impl<Op> Kernels<Op> {
    pub(crate) fn reduce(&self, step: &'static str) -> Entry {
        Entry::new(self.reduce, step, self.name)
    }

    pub(crate) fn scan(&self, step: &'static str) -> Entry {
        Entry::new(self.scan, step, self.name)
    }
}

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

/// Each row gives an item type, the result type, the device's operator and its kernels' name.
/// Operators that give the same bits share kernels.
macro_rules! built_in {
    ($op:ident, reduces_empty: $reduces_empty:literal, $($item:ty => $value:ty, $operator:ty, $name:literal;)*) => {$(
        impl ReduceOp<$item> for $op {
            type Value = $value;
            type Operator = $operator;

            fn kernels(self) -> Kernels<$operator> {
                let (reduce, scan) = (&REDUCE, &SCAN);
                Kernels { reduce, scan, name: $name, reduces_empty: $reduces_empty, operator: PhantomData }
            }
        }
    )*};
}

built_in! { Sum, reduces_empty: true,
    u32 => u32, device::Sum<u32>, "sum_u32";
    i32 => i32, device::Sum<i32>, "sum_u32";
    u64 => u64, device::Sum<u64>, "sum_u64";
    i64 => i64, device::Sum<i64>, "sum_u64";
    f32 => f32, device::Sum<f32>, "sum_f32";
    f64 => f64, device::Sum<f64>, "sum_f64";
}

built_in! { WideSum, reduces_empty: true,
    u32 => u64, device::Sum<u32, u64>, "widesum_u32";
    i32 => i64, device::Sum<i32, i64>, "widesum_i32";
    u64 => u64, device::Sum<u64>, "sum_u64";
    i64 => i64, device::Sum<i64>, "sum_u64";
    f32 => f64, device::Sum<f32, f64>, "widesum_f32";
    f64 => f64, device::Sum<f64>, "sum_f64";
}

built_in! { Product, reduces_empty: true,
    u32 => u32, device::Product<u32>, "product_u32";
    i32 => i32, device::Product<i32>, "product_u32";
    u64 => u64, device::Product<u64>, "product_u64";
    i64 => i64, device::Product<i64>, "product_u64";
    f32 => f32, device::Product<f32>, "product_f32";
    f64 => f64, device::Product<f64>, "product_f64";
}

built_in! { Min, reduces_empty: false,
    u32 => u32, device::Min<u32>, "min_u32";
    i32 => i32, device::Min<i32>, "min_i32";
    u64 => u64, device::Min<u64>, "min_u64";
    i64 => i64, device::Min<i64>, "min_i64";
    f32 => f32, device::Min<f32>, "min_f32";
    f64 => f64, device::Min<f64>, "min_f64";
}

built_in! { Max, reduces_empty: false,
    u32 => u32, device::Max<u32>, "max_u32";
    i32 => i32, device::Max<i32>, "max_i32";
    u64 => u64, device::Max<u64>, "max_u64";
    i64 => i64, device::Max<i64>, "max_i64";
    f32 => f32, device::Max<f32>, "max_f32";
    f64 => f64, device::Max<f64>, "max_f64";
}

built_in! { AbsMin, reduces_empty: false,
    u32 => u32, device::AbsMin<u32>, "min_u32";
    i32 => u32, device::AbsMin<i32>, "absmin_i32";
    u64 => u64, device::AbsMin<u64>, "min_u64";
    i64 => u64, device::AbsMin<i64>, "absmin_i64";
    f32 => f32, device::AbsMin<f32>, "absmin_f32";
    f64 => f64, device::AbsMin<f64>, "absmin_f64";
}

built_in! { AbsMax, reduces_empty: false,
    u32 => u32, device::AbsMax<u32>, "max_u32";
    i32 => u32, device::AbsMax<i32>, "absmax_i32";
    u64 => u64, device::AbsMax<u64>, "max_u64";
    i64 => u64, device::AbsMax<i64>, "absmax_i64";
    f32 => f32, device::AbsMax<f32>, "absmax_f32";
    f64 => f64, device::AbsMax<f64>, "absmax_f64";
}

impl<T: Item> ScanOp<T> for Sum where Self: ReduceOp<T> {}
impl<T: Item> ScanOp<T> for WideSum where Self: ReduceOp<T> {}
impl<T: Item> ScanOp<T> for Product where Self: ReduceOp<T> {}
impl<T: Item> ScanOp<T> for Min where Self: ReduceOp<T> {}
impl<T: Item> ScanOp<T> for Max where Self: ReduceOp<T> {}

/// An [`Operator`] of your own. An empty input gives its identity.
#[derive(Clone, Copy, Debug)]
pub struct Custom<Op>(Kernels<Op>);

impl<Op: Operator> Custom<Op> {
    /// Finds the operator's kernels in `program`.
    ///
    /// # Safety
    ///
    /// `program` must be built from a crate that has `warpladder_kernels::operator_kernels!(name,
    /// Op)`, for this same `Op` and the same version of warpladder.
    pub const unsafe fn new(program: &'static Program, name: &'static str) -> Self {
        Self(Kernels {
            reduce: program,
            scan: program,
            name,
            reduces_empty: true,
            operator: PhantomData,
        })
    }
}

impl<Op: Operator> ReduceOp<Op::Input> for Custom<Op> {
    type Value = Op::Value;
    type Operator = Op;

    fn kernels(self) -> Kernels<Op> {
        self.0
    }
}

impl<Op: Operator> ScanOp<Op::Input> for Custom<Op> {}
