//! One small kernel for each habit of the hardware.

use warpladder_device::{Global, GlobalMut, Kernel, block, grid, shared, thread};

/// Gives half of the threads a long loop, in alternating runs of `run` threads.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Branch {
    /// One item for each thread.
    pub items: GlobalMut<u32>,
    /// How many neighbouring threads go the same way.
    pub run: u32,
}

impl Kernel for Branch {
    const THREADS: u32 = 256;

    fn run(self) {
        let i = grid::thread_index();
        let mut x = self.items.read(i);
        if (thread::index() / self.run).is_multiple_of(2) {
            for _ in 0..50 {
                x = (x * x) ^ 1;
            }
        }
        self.items.write(i, x);
    }
}

/// Copies every `stride`-th item.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gather {
    /// `stride` items for each thread.
    pub input: Global<u32>,
    /// One item for each thread.
    pub output: GlobalMut<u32>,
    /// The distance between the items of neighbouring threads.
    pub stride: u64,
}

impl Kernel for Gather {
    const THREADS: u32 = 256;

    fn run(self) {
        let i = grid::thread_index();
        let item = self.input.read(i * self.stride);
        self.output.write(i, item);
    }
}

/// Reverses eight items in place.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Reverse {
    /// The items.
    pub items: GlobalMut<u32>,
    /// Whether to wait at the barrier. It is a mistake not to.
    pub waits: bool,
}

impl Kernel for Reverse {
    const THREADS: u32 = 8;

    fn run(self) {
        let tile = shared![u32; 8];
        let t = thread::index();

        tile.write(t, self.items.read(t.into()));
        if self.waits {
            block::sync();
        }
        self.items.write(t.into(), tile.read(7 - t));
    }
}

/// Transposes a matrix of 32 by 32 in place.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Transpose {
    /// The matrix, row by row.
    pub matrix: GlobalMut<u32>,
    /// The distance between two rows in shared memory: from 32 to 40.
    pub pitch: u32,
}

impl Kernel for Transpose {
    const THREADS: u32 = 32 * 32;

    fn run(self) {
        let tile = shared![u32; 32 * 40];
        let t = thread::index();
        let (row, column) = (t / 32, t % 32);

        tile.write(row * self.pitch + column, self.matrix.read(t.into()));
        block::sync();
        let item = tile.read(column * self.pitch + row);
        self.matrix.write(t.into(), item);
    }
}
