//! One bit per pass: mark the keys whose bit is set, scan the marks, and split. A 32-bit key moves
//! 32 times.

use warpladder_device::{Global, GlobalMut, Item, Kernel, grid};

use super::columns::Columns;
use super::key::{Digit, Key, Order};

/// Writes each key's bit.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mark<K> {
    /// The keys.
    pub keys: Global<K>,
    /// 0 or 1 for each key.
    pub marks: GlobalMut<u64>,
    /// How the keys compare.
    pub order: Order<K>,
    /// The bit.
    pub bit: Digit,
}

impl<K: Key> Kernel for Mark<K> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let i = grid::thread_index();
        if let Some(bits) = self.keys.get(i) {
            self.marks
                .write(i, self.bit.of(self.order.encode(bits)).into());
        }
    }
}

/// Moves the keys whose bit is clear ahead of those whose bit is set, keeping the order of each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Split<K, V> {
    /// The pairs.
    pub from: Columns<K, V>,
    /// Where they go.
    pub to: Columns<K, V>,
    /// The inclusive scan of the marks.
    pub ones_so_far: Global<u64>,
    /// How the keys compare.
    pub order: Order<K>,
    /// The bit.
    pub bit: Digit,
}

impl<K: Key, V: Item> Kernel for Split<K, V> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let (i, len) = (grid::thread_index(), self.from.keys.len());
        if let Some(ones) = self.ones_so_far.get(i) {
            let zeros_in_all = len - self.ones_so_far.read(len - 1);
            let (key, value) = self.from.read(i, self.order);
            let place = if self.bit.of(key) == 0 {
                i - ones
            } else {
                zeros_in_all + ones - 1
            };
            self.to.write(place, self.order, (key, value));
        }
    }
}

/// Writes 0, 1, 2 and so on: the values that turn a sort of pairs into an argsort.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Number<P> {
    /// Where they go.
    pub positions: GlobalMut<P>,
}

impl<P: Key> Kernel for Number<P> {
    const THREADS: u32 = 512;

    #[inline(always)]
    fn run(self) {
        self.positions
            .set(grid::thread_index(), P::truncate(grid::thread_index()));
    }
}
