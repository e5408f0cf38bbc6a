//! A tile of keys in a block's registers.

use bytemuck::Zeroable;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, Item, Shared, block, thread};

use crate::key::Key;
use crate::order::Order;

/// Rows are used or skipped this many at a time, which lets the compiler interleave their work.
pub const ROW_GROUP: u32 = 4;

/// One item for each row. The rows that a kernel never uses take no registers.
pub type Column<T> = [T; 32];

/// A number of 16 bits for each row, two to a register.
#[derive(Clone, Copy)]
pub struct ShortColumn([u32; 16]);

impl ShortColumn {
    /// All zeros.
    pub const EMPTY: Self = Self([0; _]);

    /// Sets the number of a row. The rows are set in order.
    #[inline(always)]
    pub fn set(&mut self, row: usize, number: u32) {
        let pair = &mut self.0[row / 2];
        *pair = if row.is_multiple_of(2) {
            number
        } else {
            thread::settle(*pair + (number << 16))
        };
    }

    /// The number of a row.
    #[inline(always)]
    pub fn get(&self, row: usize) -> u32 {
        (self.0[row / 2] >> (row % 2 * 16)) & 0xFFFF
    }
}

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
        // A division would hold up the tile's loads for longer.
        let group = thread::index_afresh() % LANES;
        let used = warp::ballot(len > group * ROW_GROUP * block::size()).count_ones() * ROW_GROUP;
        Self {
            most,
            ..Self::all(len, used)
        }
    }

    /// The same, but the last warps leave out the groups of rows that are all padding.
    #[inline(always)]
    pub fn trimmed(self) -> Self {
        let used = self.in_warp().div_ceil(LANES * ROW_GROUP) * ROW_GROUP;
        Self { used, ..self }
    }

    /// The same, hidden from the compiler. It would keep each row's place, and whether it is held, in a
    /// register from one use to the next.
    #[inline(always)]
    pub fn afresh(self) -> Self {
        let first = thread::settle(self.first);
        Self { first, ..self }
    }

    /// The items that this warp holds.
    #[inline(always)]
    fn in_warp(self) -> u32 {
        self.len
            .saturating_sub(self.first / LANES * LANES)
            .min(self.used * LANES)
    }

    /// All of the `most` rows, so that only the last warps go short and no row needs a branch.
    #[inline(always)]
    pub fn all(len: u32, most: u32) -> Self {
        let t = thread::index_afresh();
        Self {
            most,
            used: most,
            len,
            first: t / LANES * most * LANES + t % LANES,
        }
    }

    /// The items in the tile.
    #[inline(always)]
    #[expect(clippy::len_without_is_empty, reason = "a tile is not a collection")]
    pub fn len(self) -> u32 {
        self.len
    }

    /// Whether any thread of this warp has an item.
    #[inline(always)]
    pub fn warp_holds_any(self) -> bool {
        self.first / LANES * LANES < self.len
    }

    /// The place in the tile of this thread's item in row 0.
    #[inline(always)]
    pub fn first(self) -> u32 {
        self.first
    }

    /// The same for any row.
    #[inline(always)]
    pub fn place(self, row: usize) -> u32 {
        self.first + row as u32 * LANES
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
        let rows = self.afresh();
        rows.for_each_group(|first_row, is_full| {
            let holds = |k: usize| is_full || rows.holds(first_row + k);
            for_each_in_group(holds, |k| visit(first_row + k));
        });
    }

    /// Visits the first row of each group in which this warp has items, and says if it is full.
    /// Only one group of a tile is not, and only that needs the checks that keep rows from overlapping.
    #[inline(always)]
    fn for_each_group(self, mut visit: impl FnMut(usize, bool)) {
        let in_warp = self.in_warp();
        for group in 0..self.most / ROW_GROUP {
            let first_row = group * ROW_GROUP;
            if (first_row + ROW_GROUP) * LANES <= in_warp {
                visit(first_row as usize, true);
            } else if first_row * LANES < in_warp {
                visit(first_row as usize, false);
            }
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

    /// Stores this thread's `item` of each row in `tile`.
    #[inline(always)]
    pub fn store<T: Item>(self, tile: GlobalMut<T>, item: impl Fn(usize) -> T) {
        let own = tile.skip(self.afresh().first().into());
        self.for_each_held(|row| own.write(row as u64 * u64::from(LANES), item(row)));
    }

    /// Puts each of this thread's items at its `place` in a tile in shared memory.
    #[inline(always)]
    pub fn scatter<T: Item>(
        self,
        column: &Column<T>,
        tile: Shared<T>,
        place: impl Fn(usize) -> u32,
    ) {
        // A store might change where the next item goes, so a group's places are all found first.
        let rows = self.afresh();
        rows.for_each_group(|first_row, is_full| {
            let holds = |k: usize| is_full || rows.holds(first_row + k);
            let mut places = [0; ROW_GROUP as usize];
            for_each_in_group(holds, |k| places[k] = place(first_row + k));
            for_each_in_group(holds, |k| tile.write(places[k], column[first_row + k]));
        });
    }
}

/// Gives each row, in order, its result of `finish`, which takes a group of rows at once. So their
/// loads overlap, and they share its branches.
#[inline(always)]
pub fn by_group<T, U: Zeroable + Copy>(
    item_in: impl Fn(usize) -> T,
    finish: impl Fn([T; ROW_GROUP as usize]) -> [U; ROW_GROUP as usize],
) -> impl FnMut(usize) -> U {
    let mut group = [U::zeroed(); _];
    move |row| {
        if row.is_multiple_of(group.len()) {
            group = finish(core::array::from_fn(|k| item_in(row + k)));
        }
        group[row % group.len()]
    }
}

/// Visits the rows of a group in which this thread holds a key. Unlike `filter`, this loop unrolls.
#[inline(always)]
fn for_each_in_group(holds: impl Fn(usize) -> bool, mut visit: impl FnMut(usize)) {
    for row in 0..ROW_GROUP as usize {
        if holds(row) {
            visit(row);
        }
    }
}

/// Has a block visit each of the `keys` once, with many loads in flight.
#[inline(always)]
pub fn for_each_key<K: Key>(mut keys: Global<K>, mut visit: impl FnMut(K)) {
    const ROWS: u32 = 16;
    while !keys.is_empty() {
        let rows = Rows::all(keys.len().min((block::size() * ROWS).into()) as u32, ROWS);
        let held = rows.load(keys, K::ZERO);
        rows.for_each_held(|row| visit(held[row]));
        keys = keys.skip(rows.len().into());
    }
}
