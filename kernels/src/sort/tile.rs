//! A tile of keys in a block's registers.

use warpladder_device::warp::LANES;
use warpladder_device::{Global, Item, Shared, block, thread};

use super::key::{Key, Order};

/// Rows are used or skipped this many at a time, which lets the compiler interleave their work.
pub const ROW_GROUP: u32 = 4;

/// One item for each row. The rows that a kernel never uses take no registers.
pub type Column<T> = [T; 32];

/// How a tile is dealt out: each warp holds an unbroken share, one row of 32 items after another.
#[derive(Clone, Copy)]
pub struct Rows {
    /// A constant, which bounds every loop and so keeps a [`Column`] in registers.
    most: u32,
    used: u32,
    len: u32,
    first: u32,
}

impl Rows {
    /// Just enough rows for `len` items, which must fit in `most`.
    #[inline(always)]
    pub fn new(len: u32, most: u32) -> Self {
        let (used, t) = (
            len.div_ceil(block::size() * ROW_GROUP) * ROW_GROUP,
            thread::index_afresh(),
        );
        Self {
            most,
            used,
            len,
            first: t / LANES * used * LANES + t % LANES,
        }
    }

    /// The place in the tile of this thread's item in row 0.
    #[inline(always)]
    pub fn first(self) -> u32 {
        self.first
    }

    /// Whether this thread has an item in `row`, and not padding.
    #[inline(always)]
    pub fn holds(self, row: usize) -> bool {
        (row as u32) * LANES < self.len.saturating_sub(self.first()).min(self.used * LANES)
    }

    /// Visits every row in use.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for group in 0..self.most / ROW_GROUP {
            if group * ROW_GROUP < self.used {
                for row in 0..ROW_GROUP {
                    visit((group * ROW_GROUP + row) as usize);
                }
            }
        }
    }

    /// Visits the rows in which this thread has an item.
    #[inline(always)]
    pub fn for_each_held(self, mut visit: impl FnMut(usize)) {
        // A bounds check on each row would keep the rows from overlapping.
        if (self.first / LANES + self.used) * LANES <= self.len {
            self.for_each(visit);
        } else {
            self.for_each(|row| {
                if self.holds(row) {
                    visit(row);
                }
            });
        }
    }

    /// Loads this thread's item in `row` of `tile`, if it has one.
    #[inline(always)]
    pub fn load_row<T: Item>(self, tile: Global<T>, row: usize, column: &mut Column<T>) {
        if (row as u32) < self.most && self.holds(row) {
            column[row] = tile
                .skip(self.first().into())
                .read(row as u64 * u64::from(LANES));
        }
    }

    /// Loads this thread's items of `tile`, with all the loads in flight at once.
    #[inline(always)]
    pub fn load<T: Item>(self, tile: Global<T>, padding: T) -> Column<T> {
        let mut column = [padding; _];
        for row in 0..self.most as usize {
            self.load_row(tile, row, &mut column);
        }
        column
    }

    /// Loads and encodes this thread's keys. The padding is the greatest key, and so stays last.
    #[inline(always)]
    pub fn load_keys<K: Key>(self, tile: Global<K>, order: Order<K>) -> Column<K> {
        let mut keys = self.load(tile, order.decode(K::MAX));
        self.for_each(|row| keys[row] = order.encode(keys[row]));
        keys
    }

    /// Takes this thread's items from a tile in shared memory.
    #[inline(always)]
    pub fn gather<T: Item>(self, tile: Shared<T>, column: &mut Column<T>) {
        self.for_each(|row| column[row] = tile.skip(self.first()).read(row as u32 * LANES));
    }
}

/// Visits the rows in which this thread holds a key. Unlike `filter`, this loop unrolls.
#[inline(always)]
pub fn for_each_held<const ROWS: usize>(
    holds: impl Fn(usize) -> bool,
    mut visit: impl FnMut(usize),
) {
    for row in 0..ROWS {
        if holds(row) {
            visit(row);
        }
    }
}
