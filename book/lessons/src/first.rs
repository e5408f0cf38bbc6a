//! A first kernel, and a first mistake.

use warpladder_device::{Global, GlobalMut, Kernel, grid};

/// Squares each number.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Square {
    /// The numbers.
    pub input: Global<u32>,
    /// Their squares.
    pub output: GlobalMut<u32>,
}

impl Kernel for Square {
    const THREADS: u32 = 64;

    fn run(self) {
        let i = grid::thread_index();
        if i < self.input.len() {
            let x = self.input.read(i);
            self.output.write(i, x * x);
        }
    }
}

/// [`Square`] without its `if`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SquareUnguarded {
    /// The numbers.
    pub input: Global<u32>,
    /// Their squares.
    pub output: GlobalMut<u32>,
}

impl Kernel for SquareUnguarded {
    const THREADS: u32 = 64;

    fn run(self) {
        let i = grid::thread_index();
        let x = self.input.read(i);
        self.output.write(i, x * x);
    }
}
