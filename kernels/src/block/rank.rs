//! A block's stable sort of one tile by one digit.

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, Item, Shared, SharedArena, block, thread};

use super::rows::{Column, Rows, by_group};
use crate::columns::{Columns, Stage};
use crate::key::Key;
use crate::order::{DIGIT_BITS, Digit, Order, RADIX};

/// The shared memory in which a block of at least [`RADIX`] threads sorts a tile by a digit:
/// [`count`](Self::count) and [`scatter`](Self::scatter), or all of a [`pass`](Self::pass).
#[derive(Clone, Copy)]
pub struct DigitSorter<K, V> {
    /// For each warp and digit value: first its count, and then the place of its next key.
    cursors: Shared<u32>,
    slots: Shared<u32>,
    /// What to add to a key's place in the sorted tile, for each digit value.
    shifts: Shared<u64>,
    /// The sorted tile.
    pub stage: Stage<K, V>,
}

impl<K: Key, V: Item> DigitSorter<K, V> {
    /// Room for tiles of up to `len` pairs, in a block of `threads`.
    #[inline(always)]
    pub fn new(arena: &mut SharedArena, threads: u32, len: u32) -> Self {
        Self {
            slots: arena.take(LANES),
            shifts: arena.take(RADIX),
            cursors: arena.take(threads / LANES * RADIX),
            stage: Stage::new(arena, len),
        }
    }

    #[inline(always)]
    fn own_cursors(self) -> Shared<u32> {
        self.cursors.skip(warp::index() * RADIX)
    }

    /// Counts the tile's keys by digit, and sets every warp's cursors. Thread `d` hands the count
    /// of value `d` to `announce` as soon as it is known. It returns where that value's keys start in
    /// the sorted tile, and that count, padding included.
    #[inline(always)]
    pub fn count(
        self,
        rows: Rows,
        keys: &Column<K>,
        digit: Digit<K>,
        announce: impl FnOnce(u32),
    ) -> [u32; 2] {
        let own = self.own_cursors();
        for part in 0..RADIX / (4 * LANES) {
            own.write_vector((part * LANES + warp::lane()) * 4, &[0; 4]);
        }
        warp::sync();
        let mut digit_in = by_group(|row| keys[row], |keys| digit.of_each(keys));
        rows.for_each(|row| own.atomic_add(digit_in(row), 1));
        block::sync();

        let d = thread::index_afresh();
        let mut count = 0;
        if d < RADIX {
            self.for_each_warp(d, |_, of_warp| count += of_warp);
            announce(count);
        }
        let start = block::exclusive_scan::<Sum<u32>>(count, RADIX / LANES, self.slots).before;
        if d < RADIX {
            let mut next = start;
            self.for_each_warp(d, |cursor, of_warp| {
                cursor.write(0, next);
                next += of_warp;
            });
        }
        block::sync();
        [start, count]
    }

    /// Visits each warp's cursor and count for a digit value, four loads at a time.
    #[inline(always)]
    fn for_each_warp(self, value: u32, mut visit: impl FnMut(Shared<u32>, u32)) {
        let mut four = 0;
        while four < block::size() / (4 * LANES) {
            let cursor = |warp: usize| self.cursors.skip((4 * four + warp as u32) * RADIX + value);
            let counts: [u32; 4] = core::array::from_fn(|warp| cursor(warp).read(0));
            for (warp, &count) in counts.iter().enumerate() {
                visit(cursor(warp), count);
            }
            // Hidden from the compiler, which would write the loop out for the largest block.
            four = thread::settle(four + 1);
        }
    }

    /// Puts each pair in its sorted place. Warps, then rows, then lanes take places in turn, which
    /// is what keeps the sort stable.
    #[inline(always)]
    pub fn scatter(
        self,
        rows: Rows,
        keys: &Column<K>,
        digit: Digit<K>,
        mut value_in: impl FnMut(usize) -> V,
    ) {
        let own = self.own_cursors();
        let mut digit_in = by_group(|row| keys[row], |keys| digit.of_each(keys));
        rows.for_each(|row| {
            let value = value_in(row);
            let place = take_place(own, digit_in(row));
            self.stage.write(place, (keys[row], value));
        });
    }

    /// Sorts the tile whose `keys` are held, up to the last barrier before [`store`](Self::store).
    /// Thread `d` gives `destination` its count, and learns where the first key of value `d` goes.
    #[inline(always)]
    pub fn pass(
        self,
        rows: Rows,
        (keys, values): (&Column<K>, Global<V>),
        digit: Digit<K>,
        announce: impl FnOnce(u32),
        destination: impl FnOnce(u32) -> u64,
    ) {
        let [start, count] = self.count(rows, keys, digit, announce);

        // Each value is loaded a few rows before it is needed. So the values take few registers, and a
        // tile can be as large as one of keys alone.
        let ahead = if size_of::<K>() + size_of::<V>() == 16 {
            2
        } else {
            4
        };
        let mut loaded = [V::zeroed(); _];
        for row in 0..ahead {
            rows.load_row(values, row, &mut loaded);
        }
        self.scatter(rows, keys, digit, |row| {
            rows.load_row(values, row + ahead, &mut loaded);
            loaded[row]
        });

        if thread::index() < RADIX {
            let shift = destination(count).wrapping_sub(start.into());
            self.shifts.write(thread::index_afresh(), shift);
        }
        block::sync();
    }

    /// Stores each pair of a pass where its `digit` belongs.
    #[inline(always)]
    pub fn store(self, rows: Rows, to: Columns<K, V>, order: Order<K>, digit: Digit<K>) {
        let own = self.stage.skip(rows.first());
        let mut key_in = by_group(
            |row| own.keys.read(row as u32 * LANES),
            |keys| {
                let digits = digit.of_each(keys);
                core::array::from_fn(|k| (keys[k], digits[k]))
            },
        );
        rows.for_each_held(|row| {
            let (offset, (key, bin)) = (row as u32 * LANES, key_in(row));
            to.part(self.shifts.read(bin) + u64::from(rows.first()), 0)
                .write(offset.into(), order, (key, own.values.read(offset)));
        });
    }
}

/// Has a warp give each lane the next place at its `cursor`. Lanes that share one take their places in
/// order. Different cursors must differ in their lowest digit.
#[inline(always)]
pub fn take_place(cursors: Shared<u32>, cursor: u32) -> u32 {
    let peers = warp::match_bits::<DIGIT_BITS>(cursor);
    let cursor = cursors.skip(cursor);
    let place = cursor.read(0) + (peers & warp::lanes_below()).count_ones();
    warp::sync();
    if peers >> warp::lane() == 1 {
        cursor.write(0, place + 1);
    }
    warp::sync();
    place
}
