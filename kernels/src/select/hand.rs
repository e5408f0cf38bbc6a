//! A warp's items in its registers, and packing the chosen ones together.
//!
//! ```text
//!          lane 0     lane 1          lane 31
//! row 0    0 1 2 3    4 5 6 7    ...  124 .. 127
//! row 1    128 ..     132 ..     ...  252 .. 255
//! ```
//!
//! A lane's *choice* is a word with a bit for each of its own items, and so a nibble for each row.

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, Shared, block, thread};

use crate::number::Word;

const VECTOR: usize = 4;
const ROW_ITEMS: u32 = VECTOR as u32 * LANES;
const LOW_NIBBLES: u32 = 0x0f0f_0f0f;

/// Read afresh, so that nothing made from it is kept in a register from tile to tile.
#[inline(always)]
pub(crate) fn lane() -> u32 {
    thread::index_afresh() % LANES
}

#[derive(Clone, Copy)]
pub(super) struct Hand<W> {
    items: [W; 32],
    /// The items that exist.
    pub(super) present: u32,
}

impl<W: Word> Hand<W> {
    const ROWS: usize = if size_of::<W>() <= 4 { 8 } else { 4 };
    const PER_LANE: usize = Self::ROWS * VECTOR;
    pub(super) const ITEMS: u32 = Self::PER_LANE as u32 * LANES;

    /// The first items of `input`.
    #[inline(always)]
    pub(super) fn load(input: Global<W>) -> Self {
        let (mut items, first) = ([W::zeroed(); 32], lane() * VECTOR as u32);
        let (own, mut present) = (input.skip(first.into()), u32::MAX >> (32 - Self::PER_LANE));
        if input.len() >= Self::ITEMS.into() && input.is_aligned_for(VECTOR) {
            for row in 0..Self::ROWS {
                let vector = &mut items[row * VECTOR..][..VECTOR];
                own.read_streaming(row as u64 * u64::from(ROW_ITEMS), vector);
            }
        } else {
            let left = own.take(Self::ITEMS.into()).len() as u32;
            let count = left / ROW_ITEMS * VECTOR as u32 + (left % ROW_ITEMS).min(VECTOR as u32);
            present = thread::settle(super::marks::low_bits(count));
            for (bit, item) in items[..Self::PER_LANE].iter_mut().enumerate() {
                if present & 1 << bit != 0 {
                    *item = own.read((bit / VECTOR * ROW_ITEMS as usize + bit % VECTOR) as u64);
                }
            }
        }
        Self { items, present }
    }

    /// Chooses the items that pass.
    #[inline(always)]
    pub(super) fn choose(&self, passes: impl Fn(W) -> bool) -> u32 {
        let mut choice = 0;
        for (bit, &item) in self.items[..Self::PER_LANE].iter().enumerate() {
            choice |= u32::from(passes(item)) << bit;
        }
        choice
    }

    /// Chooses the items whose key differs from that of the one before.
    #[inline(always)]
    pub(super) fn changes(&self, before: W, key: impl Fn(W) -> W::Key) -> u32 {
        let (lane, mut above, mut choice) = (lane(), key(before), 0);
        for row in 0..Self::ROWS {
            // The first lane's neighbour is the last lane, one row up.
            let last = key(self.items[row * VECTOR + VECTOR - 1]);
            let offered = if lane == LANES - 1 { above } else { last };
            let mut previous = warp::shuffle_from(offered, (lane + LANES - 1) % LANES);
            for bit in row * VECTOR..(row + 1) * VECTOR {
                let own = key(self.items[bit]);
                choice |= u32::from(own != previous) << bit;
                previous = own;
            }
            above = last;
        }
        choice
    }

    /// Puts the chosen items at the start of `stage`, in order, and returns what follows them.
    #[inline(always)]
    pub(super) fn pack(&self, choice: u32, mut stage: Shared<W>) -> Shared<W> {
        // A row's count fits a byte, so one scan serves the even rows and one the odd.
        let in_pairs = choice - (choice >> 1 & 0x5555_5555);
        let counts = (in_pairs & 0x3333_3333) + (in_pairs >> 2 & 0x3333_3333);
        let even = warp::exclusive_scan::<Sum<u32>>(counts & LOW_NIBBLES);
        let odd = warp::exclusive_scan::<Sum<u32>>(counts >> 4 & LOW_NIBBLES);
        for row in 0..Self::ROWS {
            let (scan, shift) = (if row % 2 == 0 { even } else { odd }, row / 2 * 8);
            let mut place = stage.skip(scan.before >> shift & 0xff);
            for bit in row * VECTOR..(row + 1) * VECTOR {
                let is_chosen = choice & 1 << bit != 0;
                let next = if is_chosen { place.skip(1) } else { place };
                if is_chosen {
                    place.write(0, self.items[bit]);
                }
                place = next;
            }
            stage = stage.skip(scan.total >> shift & 0xff);
        }
        stage
    }
}

/// Gives lane `k` the bits of the warp's items from `32 * k` on.
#[inline(always)]
pub(super) fn in_order(mut choice: u32) -> u32 {
    // Eight lanes hold a word of each row between them, so they transpose their nibbles.
    let lane = lane();
    for round in 0..3 {
        let (step, low) = (1 << round, u32::MAX / (1 + (1 << (4 << round))));
        let other = warp::shuffle_xor(choice, step);
        choice = match lane & step {
            0 => choice & low | (other & low) << (4 * step),
            _ => choice & !low | (other & !low) >> (4 * step),
        };
    }
    warp::shuffle_from(choice, lane % 4 * 8 + lane / 4)
}

/// Has the warp copy `count` items, in stores that each lie in one line of the cache.
#[inline(always)]
pub(super) fn drain<W: Word>(stage: Shared<W>, count: u32, to: GlobalMut<W>) {
    const ROWS: usize = 4;
    let early = (to.address_of(0) as u32 / size_of::<W>() as u32) % LANES;
    // No compiler can tell that this is a constant, and unroll the loop for nothing.
    let step = (ROWS as u32 * LANES).min(block::size());
    let mut first = lane().wrapping_sub(early).cast_signed();
    while count > 0 && first < count.cast_signed() {
        let place = |row: usize| first.cast_unsigned().wrapping_add(row as u32 * LANES);
        let items: [W; ROWS] = core::array::from_fn(|row| stage.read(place(row).min(count - 1)));
        let own = to
            .address_of(0)
            .wrapping_add_signed(i64::from(first) * size_of::<W>() as i64);
        for (row, &item) in items.iter().enumerate() {
            if place(row) < count {
                GlobalMut::new(own, 0).write(row as u64 * u64::from(LANES), item);
            }
        }
        first += step.cast_signed();
    }
}
