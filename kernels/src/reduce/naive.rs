//! One launch per halving. Every partial result makes a round trip through global memory.

use warpladder_device::{GlobalMut, Kernel, Operator, Source, grid};

/// Combines each pair of neighbours into one value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Halve<Op: Operator> {
    /// The values to halve.
    pub input: Source<Op>,
    /// One value for each pair.
    pub output: GlobalMut<Op::Value>,
    /// The caller's initial value in the last launch, and the identity before.
    pub init: Op::Value,
}

impl<Op: Operator> Kernel for Halve<Op> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let i = grid::thread_index();
        let pair = Op::combine(self.input.value(2 * i), self.input.value(2 * i + 1));
        self.output.set(i, Op::combine(self.init, pair));
    }
}
