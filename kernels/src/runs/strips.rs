//! A warp's values in shared memory, so that each lane can have an unbroken strip of them.
//!
//! A lane then folds its strip alone, and the lanes need one scan between them for all the values.

use bytemuck::Zeroable;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, Operator, Shared, block, thread};

use crate::number::{Column, read_rows};
use crate::select::lane;

const MOST_PER_VECTOR: usize = 4;

/// The most values in a strip: one for each bit of a word.
pub(super) const MOST_PER_LANE: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Strips<Op: Operator>(pub(super) Shared<Op::Value>);

impl<Op: Operator> Strips<Op> {
    const WIDEST: usize = {
        let (input, value) = (size_of::<Op::Input>(), size_of::<Op::Value>());
        if input > value { input } else { value }
    };

    /// The values in a strip.
    pub(super) const PER_LANE: u32 = match Self::WIDEST {
        ..=4 => MOST_PER_LANE as u32,
        5..=8 => 16,
        9..=16 => 8,
        _ => 4,
    };

    const VECTOR: usize = Self::PER_LANE.div_ceil(8) as usize;
    const VECTORS: u32 = Self::PER_LANE / Self::VECTOR as u32;
    const ITEMS: u32 = Self::PER_LANE * LANES;

    /// One vector of padding keeps the lanes in different banks.
    const STRIDE: u32 = Self::PER_LANE + Self::VECTOR as u32;

    /// The room that a warp needs.
    pub(super) const ROOM: u32 = Self::STRIDE * LANES;

    /// This warp's part of the block's room.
    #[inline(always)]
    pub(super) fn of_warp(room: Shared<Op::Value>) -> Self {
        Self(room.skip(thread::index_afresh() / LANES * Self::ROOM))
    }

    #[inline(always)]
    fn place(index: u32) -> u32 {
        index + index / Self::PER_LANE * Self::VECTOR as u32
    }

    /// This lane's vector of the first coalesced row: its index, and its place.
    #[inline(always)]
    fn first_vector(self) -> (u32, Shared<Op::Value>) {
        let index = lane() * Self::VECTOR as u32;
        (index, self.0.skip(Self::place(index)))
    }

    /// Loads and lifts the first items of `input`, and pads them with the identity.
    #[inline(always)]
    pub(super) fn load(self, input: Global<Op::Input>, lift: impl Fn(u32, Op::Input) -> Op::Value) {
        let row_items = Self::VECTOR as u32 * LANES;
        if input.len() >= Self::ITEMS.into() && input.is_aligned_for(Self::VECTOR) {
            let (first, places) = self.first_vector();
            let mut items = [Op::Input::zeroed(); MOST_PER_LANE];
            for row in 0..Self::VECTORS {
                let vector = &mut items[row as usize * Self::VECTOR..][..Self::VECTOR];
                input
                    .skip(first.into())
                    .read_streaming((row * row_items).into(), vector);
            }
            for row in 0..Self::VECTORS {
                let mut values = [Op::IDENTITY; MOST_PER_VECTOR];
                for (column, value) in values[..Self::VECTOR].iter_mut().enumerate() {
                    let item = items[row as usize * Self::VECTOR + column];
                    *value = lift(first + row * row_items + column as u32, item);
                }
                places.write_vector(Self::place(row * row_items), &values[..Self::VECTOR]);
            }
        } else {
            let mut first = lane();
            while first < Self::ITEMS {
                let mut values = [Op::IDENTITY; 4];
                for (row, value) in values.iter_mut().enumerate() {
                    let index = first + row as u32 * LANES;
                    if let Some(item) = input.get(index.into()) {
                        *value = lift(index, item);
                    }
                }
                for (row, &value) in values.iter().enumerate() {
                    self.0.write(Self::place(first + row as u32 * LANES), value);
                }
                first += thread::settle(values.len() as u32 * LANES);
            }
        }
        warp::sync();
    }

    /// The same, of numbers of 8 or 16 bits that stand for items of 32.
    #[inline(always)]
    pub(super) fn load_narrow(self, input: Column, lift: impl Fn(u32, Op::Input) -> Op::Value) {
        const ROWS: usize = 8;
        let (mut first, len) = (lane(), input.len.min(Self::ITEMS.into()) as u32);
        while first < Self::ITEMS {
            let own = input.between(first.into(), len.into());
            let numbers: [u32; ROWS] = match input.format.bytes {
                1 => read_rows::<u8, ROWS>(own.words().read_only(), LANES).map(u32::from),
                _ => read_rows::<u16, ROWS>(own.words().read_only(), LANES).map(u32::from),
            };
            for (row, &bits) in numbers.iter().enumerate() {
                let index = first + row as u32 * LANES;
                let value = lift(index, bytemuck::cast(input.format.to_word(bits)));
                let padded = if index < len { value } else { Op::IDENTITY };
                self.0.write(Self::place(index), padded);
            }
            first += thread::settle(ROWS as u32 * LANES);
        }
        warp::sync();
    }

    /// This lane's strip. Afterwards the warp's room is free.
    #[inline(always)]
    pub(super) fn read(self) -> [Op::Value; MOST_PER_LANE] {
        let mut values = [Op::IDENTITY; MOST_PER_LANE];
        let strip = self.0.skip(lane() * Self::STRIDE);
        for vector in 0..Self::VECTORS as usize {
            let first = vector * Self::VECTOR;
            strip.read_vector(first as u32, &mut values[first..][..Self::VECTOR]);
        }
        warp::sync();
        values
    }

    /// Where a strip ends. No compiler can tell that this is a constant, and unroll a loop up to it.
    #[inline(always)]
    fn end() -> u32 {
        Self::PER_LANE.min(block::size())
    }

    /// The fold of this lane's strip.
    #[inline(always)]
    pub(super) fn fold(self) -> Op::Value {
        let (strip, mut first, mut total) = (self.0.skip(lane() * Self::STRIDE), 0, Op::IDENTITY);
        while first < Self::end() {
            let mut values = [Op::IDENTITY; MOST_PER_VECTOR];
            strip.read_vector(first, &mut values[..Self::VECTOR]);
            for &value in &values[..Self::VECTOR] {
                total = Op::combine(total, value);
            }
            first += Self::VECTOR as u32;
        }
        total
    }

    /// Replaces each value of this lane's strip, in order. `change` also gets the value's bit of `bits`.
    #[inline(always)]
    pub(super) fn update(
        self,
        mut bits: u32,
        mut change: impl FnMut(bool, Op::Value) -> Op::Value,
    ) {
        let strip = self.0.skip(lane() * Self::STRIDE);
        // Unrolled, the loop would spill registers.
        let mut first = 0;
        while first < Self::end() {
            let mut values = [Op::IDENTITY; MOST_PER_VECTOR];
            strip.read_vector(first, &mut values[..Self::VECTOR]);
            for value in &mut values[..Self::VECTOR] {
                *value = change(bits & 1 != 0, *value);
                bits >>= 1;
            }
            strip.write_vector(first, &values[..Self::VECTOR]);
            first += Self::VECTOR as u32;
        }
        warp::sync();
    }

    /// Stores the values as far as `output` reaches, but for those of this lane's that `skipped` names.
    #[inline(always)]
    pub(super) fn store(self, output: GlobalMut<Op::Value>, skipped: u32) {
        let is_whole = warp::ballot(skipped != 0) == 0 && output.len() >= Self::ITEMS.into();
        if is_whole && output.is_aligned_for(Self::VECTOR) {
            let (first, places) = self.first_vector();
            for row in 0..Self::VECTORS {
                let offset = row * Self::VECTOR as u32 * LANES;
                let mut values = [Op::IDENTITY; MOST_PER_VECTOR];
                places.read_vector(Self::place(offset), &mut values[..Self::VECTOR]);
                output
                    .skip(first.into())
                    .write_vector(offset.into(), &values[..Self::VECTOR]);
            }
        } else {
            let mut index = lane();
            for _ in 0..thread::settle(Self::PER_LANE) {
                let of_owner = warp::shuffle_from(skipped, index / Self::PER_LANE);
                if of_owner >> (index % Self::PER_LANE) & 1 == 0 {
                    output.set(index.into(), self.0.read(Self::place(index)));
                }
                index += LANES;
            }
        }
    }
}
