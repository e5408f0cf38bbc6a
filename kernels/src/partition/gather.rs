//! Loads the keys of some slices into a block's registers, as if they lay in a row.

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, Item, Shared, SharedArena, block, thread};

use super::slices::Slices;
use crate::block::rows::{Column, ROW_GROUP, Rows};

/// The shared memory in which a block works out where each key of some slices is.
#[derive(Clone, Copy)]
pub struct Gatherer {
    slots: Shared<i32>,
    rows: u32,
    /// For each row of 32 keys, a bit for its first key and for each that starts a slice.
    heads: Shared<u32>,
    /// For each of those keys, what to add to its place among the gathered to find it in the tiles.
    shifts: Shared<i32>,
}

/// An unused word after each row puts the rows' first keys in different banks.
const ROW_STRIDE: u32 = LANES + 1;

const ROWS_IN_LAP: u32 = 8;

impl Gatherer {
    /// The words that it borrows to gather `len` keys.
    #[inline(always)]
    pub fn borrowed_words(len: u32) -> u32 {
        len / LANES * ROW_STRIDE
    }

    /// Room for `len` keys: whole rows, and at most one row for each thread. `borrowed` is in use
    /// from [`locate`](Self::locate) to the last [`load`](Self::load).
    #[inline(always)]
    pub fn new(arena: &mut SharedArena, len: u32, borrowed: Shared<u32>) -> Self {
        Self {
            slots: arena.take(LANES),
            rows: len / LANES,
            heads: arena.take(len / LANES),
            shifts: borrowed.cast(),
        }
    }

    /// Marks where the slices start, a thread for each slice. It has barriers, unless the keys lie in
    /// a row.
    #[inline(always)]
    pub fn locate(self, slices: Slices, edges: Global<u16>) {
        if slices.count == 0 {
            return;
        }
        let t = thread::index_afresh();
        if t < self.rows {
            self.heads.write(t, 1);
            self.shifts.write(t * ROW_STRIDE, 0);
        }
        let (mut first, mut before) = (0, -slices.skipped.cast_signed());
        while before < slices.len.cast_signed() {
            let [begin, end] = slices.get(first + t, edges);
            let len = (end - begin).cast_signed();
            let scanned = block::exclusive_scan::<Sum<i32>>(len, block::size() / LANES, self.slots);

            let start = before + scanned.before;
            let stop = (start + len).min(slices.len.cast_signed());
            self.mark(
                start.max(0) as u32,
                stop.max(0) as u32,
                begin.cast_signed() - start,
            );
            block::sync();
            (first, before) = (first + block::size(), before + scanned.total);
        }
    }

    #[inline(always)]
    fn mark(self, start: u32, stop: u32, shift: i32) {
        if start < stop {
            self.heads.atomic_or(start / LANES, 1 << (start % LANES));
            self.shifts.write(start + start / LANES, shift);
        }
        // The whole block waits for the longest slice, so a lap takes several rows.
        let (mut row, end) = (start / LANES + 1, stop.div_ceil(LANES));
        while row < end {
            for k in 0..ROWS_IN_LAP {
                if row + k < end {
                    self.shifts
                        .skip(row * ROW_STRIDE)
                        .write(k * ROW_STRIDE, shift);
                }
            }
            row = thread::settle(row + ROWS_IN_LAP);
        }
    }

    /// Loads this thread's `items` of the `slices` that were located.
    #[inline(always)]
    pub fn load<T: Item>(
        self,
        rows: Rows,
        slices: Slices,
        items: GlobalMut<T>,
        padding: T,
    ) -> Column<T> {
        let tiles = items.read_only().skip(slices.start);
        if slices.count == 0 {
            return rows.load(tiles, padding);
        }
        const GROUP: usize = ROW_GROUP as usize;
        let first_row = rows.first() / LANES;
        let (heads, shifts) = (
            self.heads.skip(first_row),
            self.shifts.skip(first_row * ROW_STRIDE),
        );
        // Settled, so that each row's offset stays a constant in its load.
        let settled = |items: Global<T>| Global::<T>::new(thread::settle(items.address_of(0)), 0);
        let own = settled(tiles.skip(rows.first().into()));
        let lanes_up_to_own = warp::lanes_below() << 1 | 1;

        let (mut column, mut own_heads, mut own_shifts) = ([padding; _], [0; GROUP], [0; GROUP]);
        rows.for_each(|row| {
            if row % GROUP == 0 {
                heads.read_vector(row as u32, &mut own_heads);
                for (k, shift) in own_shifts.iter_mut().enumerate() {
                    let head = warp::last_lane(own_heads[k] & lanes_up_to_own);
                    *shift = shifts.skip(head).read((row + k) as u32 * ROW_STRIDE);
                }
            }
            let shifted = settled(own.skip(i64::from(own_shifts[row % GROUP]).cast_unsigned()));
            if rows.holds(row) {
                column[row] = shifted.read(row as u64 * u64::from(LANES));
            }
        });
        column
    }
}
