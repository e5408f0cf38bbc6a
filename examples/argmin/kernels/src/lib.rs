//! The device code: an operator that finds the least `f32`, and a kernel that uses it on each row.

#![no_std]

use bytemuck::{Pod, Zeroable};
use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Kernel, Operator, block, entry, shared, thread};

/// An item and its position.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Least {
    pub value: f32,
    pub index: u32,
}

/// Finds the first least item among fewer than 2^32. As in NumPy, a NaN is less than any number.
#[derive(Clone, Copy)]
pub struct ArgMin;

impl Operator for ArgMin {
    type Input = f32;
    type Value = Least;
    const IDENTITY: Least = Least {
        value: f32::INFINITY,
        index: u32::MAX,
    };
    // Ties go by index, so the operands' order does not matter.
    const COMMUTATIVE: bool = true;

    fn lift(index: u64, value: f32) -> Least {
        Least {
            value,
            index: index as u32,
        }
    }

    fn combine(a: Least, b: Least) -> Least {
        let is_less = |x: f32, y: f32| x < y || (x.is_nan() && !y.is_nan());
        let b_wins = is_less(b.value, a.value) || (!is_less(a.value, b.value) && b.index < a.index);
        if b_wins { b } else { a }
    }
}

warpladder_kernels::operator_kernels!("argmin", ArgMin);

const WARPS: u32 = 4;

/// Finds the least item of each row of a table. Launch one block per row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ArgMinOfRows {
    pub table: Global<f32>,
    pub columns: u64,
    pub least: GlobalMut<Least>,
}

impl Kernel for ArgMinOfRows {
    const THREADS: u32 = WARPS * LANES;

    fn run(self) {
        let slots = shared![Least; WARPS];
        let row = u64::from(block::index());
        let items = self.table.skip(row * self.columns).take(self.columns);

        let mut least = ArgMin::IDENTITY;
        let mut column = u64::from(thread::index());
        while let Some(item) = items.get(column) {
            least = ArgMin::combine(least, ArgMin::lift(column, item));
            column += u64::from(Self::THREADS);
        }

        let least = block::reduce::<ArgMin>(least, WARPS, slots);
        if thread::index() == 0 {
            self.least.write(row, least);
        }
    }
}

entry!("argmin_of_rows", ArgMinOfRows);
