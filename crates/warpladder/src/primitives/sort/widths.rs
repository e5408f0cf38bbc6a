//! Keys and values of any width, on kernels for keys of 4 or 8 bytes and values of 0, 4 or 8.
//!
//! Narrower keys are sorted as a wider copy. Other values follow a sort of their positions.

use warpladder_device::GlobalMut;
use warpladder_kernels::catalogue::{Key, Value};
use warpladder_kernels::columns::{Buffers, Columns};
use warpladder_kernels::grid::Length;

use super::key::{SortKey, scratch_columns};
use crate::number::column;
use crate::primitives::glue::{copy_words, count_up, gather, resize};
use crate::stream::Work;
use crate::{Item, Number, Result};

/// The caller's keys and values, and where they go. To sort in place, `input` is `output`.
#[derive(Clone, Copy)]
pub(crate) struct Pairs<T, V> {
    pub(crate) input: Columns<T, V>,
    pub(crate) output: Columns<T, V>,
    pub(crate) len: Length,
}

/// A sort of a whole array or of segments, for the values that kernels can move.
pub(crate) trait Sort: Copy {
    fn launch<T: SortKey, V: Value>(self, work: &mut Work<'_>, pairs: Pairs<T, V>) -> Result<()>;
}

/// Evaluates `$body` with `$word` naming the catalogue's `Value` that is as large as `$value`, or else
/// `$otherwise`. Kernels only move values, so that one serves every type of its size.
macro_rules! with_word {
    ($value:ty as $word:ident => $body:expr, $otherwise:expr) => {
        if const { size_of::<$value>() == 0 } {
            type $word = warpladder_kernels::columns::NoValue;
            $body
        } else if const { size_of::<$value>() == 4 } {
            type $word = u32;
            $body
        } else if const { size_of::<$value>() == 8 } {
            type $word = u64;
            $body
        } else {
            $otherwise
        }
    };
}

pub(super) use with_word;

impl<T: Item, V: Item> Pairs<T, V> {
    pub(crate) fn in_place(keys: GlobalMut<T>, values: GlobalMut<V>, len: Length) -> Self {
        let [input, output] = [Columns { keys, values }; 2];
        Self { input, output, len }
    }

    /// Takes a spare buffer for them.
    pub(crate) fn with_spare(self, work: &mut Work<'_>) -> Buffers<T, V> {
        Buffers {
            input: self.input,
            output: self.output,
            spare: scratch_columns(work, self.len.capacity()),
        }
    }

    /// The same items, as types of the same sizes.
    pub(super) fn cast<K: Item, W: Item>(self) -> Pairs<K, W> {
        let (input, output, len) = (self.input.cast(), self.output.cast(), self.len);
        Pairs { input, output, len }
    }
}

impl<T: SortKey, V: Item> Pairs<T, V> {
    pub(crate) fn sort(self, work: &mut Work<'_>, sort: impl Sort) -> Result<()> {
        with_word!(V as W => sort.launch(work, self.cast::<T, W>()),
            match u32::try_from(self.len.capacity()) {
                Ok(_) => self.sort_positions::<u32>(work, sort),
                Err(_) => self.sort_positions::<u64>(work, sort),
            }
        )
    }

    fn sort_positions<P: Key + Value + Number>(
        self,
        work: &mut Work<'_>,
        sort: impl Sort,
    ) -> Result<()> {
        let (Self { input, output, len }, positions) =
            (self, work.scratch::<P>(self.len.capacity()));
        let move_values = |work: &mut Work<'_>, from: GlobalMut<V>, to| {
            let positions = (column(positions.read_only()), len);
            gather(work, positions, from.read_only(), to, false)
        };
        count_up(work, column(positions.read_only()), len, 1)?;
        let mut values = input.values;
        if input.is(output) {
            values = work.scratch(values.len());
            move_values(work, input.values, values)?;
        }
        copy(work, input.keys, output.keys, len)?;
        sort.launch(work, Pairs::in_place(output.keys, positions, len))?;
        move_values(work, values, output.values)
    }

    /// Runs `sort` on keys of at least 32 bits. Narrower ones lie at the top of those.
    pub(crate) fn widened(
        self,
        work: &mut Work<'_>,
        sort: impl FnOnce(&mut Work<'_>, Pairs<T::Bits, V>) -> Result<()>,
    ) -> Result<()> {
        if const { size_of::<T>() == size_of::<T::Bits>() } {
            return work.nested(|work| sort(work, self.cast()));
        }
        let (Self { input, output, len }, wide) = (self, work.scratch(self.len.capacity()));
        let [from, to] = [input, output].map(|it| column(it.keys.read_only()));
        resize(work, from, column(wide.read_only()), len)?;
        copy(work, input.values, output.values, len)?;
        work.nested(|work| sort(work, Pairs::in_place(wide, output.values, len)))?;
        resize(work, column(wide.read_only()), to, len)
    }
}

/// Copies a column of numbers, unless it has no bytes or is there already.
pub(super) fn copy<T: Item>(
    work: &mut Work<'_>,
    from: GlobalMut<T>,
    to: GlobalMut<T>,
    len: Length,
) -> Result<()> {
    match size_of::<T>() > 0 && from.address_of(0) != to.address_of(0) {
        true => copy_words(work, from.read_only(), to, len),
        false => Ok(()),
    }
}
