//! Shapes of code that the compiler gets wrong without the builder's flags: it joins two branches
//! on one condition, and copies whatever stands between them into both arms.

use warpladder_device::{GlobalMut, Kernel, Shared, block, shared, thread, warp};

/// Thread 0 writes 7 to item 0, and then copies what the last thread left it to item 1.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BarrierBetweenBranches(pub GlobalMut<u32>);

impl Kernel for BarrierBetweenBranches {
    const THREADS: u32 = 64;

    fn run(self) {
        let slots = shared![u32; 64];
        let t = thread::index();
        slots.write(t, t);
        if t == 0 {
            self.0.write(0, 7);
        }
        block::sync();
        if t == 0 {
            self.0.write(1, slots.read(63));
        }
    }
}

/// Thread 0 writes 7 to item 0, and then the last lane's number to item 1.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShuffleBetweenBranches(pub GlobalMut<u32>);

impl Kernel for ShuffleBetweenBranches {
    const THREADS: u32 = 32;

    fn run(self) {
        let t = thread::index();
        if t == 0 {
            self.0.write(0, 7);
        }
        let last = warp::shuffle_from(t, 31);
        if t == 0 {
            self.0.write(1, last);
        }
    }
}

/// As [`BarrierBetweenBranches`], but the barrier is in a function that LLVM has yet to inline, and
/// its argument is a constant in one arm.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CallBetweenBranches(pub GlobalMut<u32>);

impl Kernel for CallBetweenBranches {
    const THREADS: u32 = 64;

    fn run(self) {
        let slots = shared![u32; 64];
        let t = thread::index();
        if t == 0 {
            self.0.write(0, 7);
        }
        let last = exchange(slots, t);
        if t == 0 {
            self.0.write(1, last);
        }
    }
}

fn exchange(slots: Shared<u32>, t: u32) -> u32 {
    slots.write(t, t);
    block::sync();
    (0..64).map(|slot| slots.read(slot)).fold(0, u32::max)
}
