//! A warp's registers.

use std::ops::DerefMut;

use crate::ir::{CONSTANT, Kernel, Slot};
use crate::lanes::{Mask, Row, WARP, each};

pub(crate) struct Registers<'a, Rows = Box<[Row]>> {
    pub rows: Rows,
    constants: &'a [Row],
}

impl<'a> Registers<'a> {
    pub fn new(kernel: &'a Kernel) -> Registers<'a> {
        Registers {
            rows: vec![Row::splat(0); kernel.register_rows].into(),
            constants: &kernel.constants,
        }
    }

    /// The same registers as a local value, whose pointers a loop need not load again after each
    /// write.
    #[inline(always)]
    pub fn borrowed(&mut self) -> Registers<'a, &mut [Row]> {
        Registers {
            rows: &mut self.rows,
            constants: self.constants,
        }
    }
}

impl<Rows: DerefMut<Target = [Row]>> Registers<'_, Rows> {
    #[inline(always)]
    pub fn words(&self, slot: Slot) -> &[u32; WARP] {
        match self.rows.get(slot as usize) {
            Some(row) => &row.0,
            None => &self.constants[(slot ^ CONSTANT) as usize].0,
        }
    }

    #[inline(always)]
    pub fn pairs(&self, low: Slot, high: Slot) -> [u64; WARP] {
        let (low, high) = (self.words(low), self.words(high));
        each(|lane| u64::from(high[lane]) << 32 | u64::from(low[lane]))
    }

    #[inline(always)]
    pub fn predicate(&self, slot: Slot) -> Mask {
        self.words(slot)[0]
    }

    #[inline(always)]
    pub fn set_words(&mut self, slot: Slot, on: Mask, values: &[u32; WARP]) {
        self.rows[slot as usize].blend(on, values);
    }

    #[inline(always)]
    pub fn set_predicate(&mut self, slot: Slot, on: Mask, holds: Mask) {
        let mask = &mut self.rows[slot as usize].0[0];
        *mask = (*mask & !on) | (holds & on);
    }
}
