//! Makes and checks inputs that are too large to copy to the host.

use warpladder_device::{Global, GlobalMut, Item, Kernel, grid};

/// An endless input: odd numbers that depend on all 64 bits of their position.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Sequence {
    mask: u32,
}

impl Sequence {
    /// Nothing but ones.
    pub const ONES: Self = Self { mask: 0 };
    /// Odd numbers of any size.
    pub const RANDOM: Self = Self { mask: u32::MAX };

    #[inline(always)]
    fn item(self, index: u64) -> u32 {
        (hash(index) >> 32) as u32 & self.mask | 1
    }
}

#[inline(always)]
fn hash(number: u64) -> u64 {
    let spread = number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (spread ^ (spread >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

/// Visits this thread's share of `len` positions, on a grid of any size.
#[inline(always)]
fn for_each_position(len: u64, mut visit: impl FnMut(u64)) {
    let mut index = grid::thread_index();
    while index < len {
        visit(index);
        index += grid::threads();
    }
}

/// Writes out the start of a sequence.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Generate {
    /// Where to.
    pub output: GlobalMut<u32>,
    /// Which.
    pub sequence: Sequence,
}

impl Kernel for Generate {
    const THREADS: u32 = 256;

    fn run(self) {
        for_each_position(self.output.len(), |i| {
            self.output.write(i, self.sequence.item(i))
        });
    }
}

/// Counts the inclusive sums that are not the sum before them plus their own item.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CheckSums<T> {
    /// The scan of `sequence`.
    pub sums: Global<T>,
    /// One counter.
    pub wrong: GlobalMut<u64>,
    /// What was scanned.
    pub sequence: Sequence,
}

impl<T: Item + Into<u64>> Kernel for CheckSums<T> {
    const THREADS: u32 = 256;

    fn run(self) {
        let kept_bits = u64::MAX >> (64 - 8 * size_of::<T>());
        let mut wrong = 0;
        for_each_position(self.sums.len(), |i| {
            let before = if i == 0 {
                0
            } else {
                self.sums.read(i - 1).into()
            };
            let expected = before.wrapping_add(self.sequence.item(i).into()) & kept_bits;
            wrong += u64::from(self.sums.read(i).into() != expected);
        });
        self.wrong.atomic_add(0, wrong);
    }
}

/// Measures keys, to show that a sort ordered them and lost none.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Survey {
    /// The keys.
    pub keys: Global<u32>,
    /// Two counters: the keys that are less than the one before, and the sum of the keys' hashes.
    pub findings: GlobalMut<u64>,
}

impl Kernel for Survey {
    const THREADS: u32 = 256;

    fn run(self) {
        let (mut descents, mut checksum) = (0, 0u64);
        for_each_position(self.keys.len(), |i| {
            let key = self.keys.read(i);
            descents += u64::from(i > 0 && key < self.keys.read(i - 1));
            checksum = checksum.wrapping_add(hash(key.into()));
        });
        self.findings.atomic_add(0, descents);
        self.findings.atomic_add(1, checksum);
    }
}
