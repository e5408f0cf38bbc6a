//! The launches of a select: one that tests, and one for each other column.

use warpladder_device::op::Sum;
use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::catalogue::Word;
use warpladder_kernels::grid::Length;
use warpladder_kernels::number::Column;
use warpladder_kernels::select::{Follow, Marks, Select, Sides, Test};

use crate::number::{widest_word, with_width};
use crate::program::Entry;
use crate::stream::Work;
use crate::{Item, Result};

/// A column and where its items go, without their type.
#[derive(Clone, Copy)]
pub(crate) struct Moved {
    /// If there is none, each item is its own position.
    input: Global<u8>,
    kept: GlobalMut<u8>,
    rest: GlobalMut<u8>,
    item_bytes: usize,
    word_bytes: usize,
}

impl Moved {
    pub(crate) fn new<T: Item>(input: Global<T>, kept: GlobalMut<T>, rest: GlobalMut<T>) -> Self {
        let addresses = [input.address_of(0), kept.address_of(0), rest.address_of(0)];
        Self {
            input: input.cast(),
            kept: kept.cast(),
            rest: rest.cast(),
            item_bytes: size_of::<T>(),
            word_bytes: widest_word::<T>(&addresses),
        }
    }

    fn sides<W: Item>(self) -> Sides<W> {
        Sides {
            kept: self.kept.cast(),
            rest: self.rest.cast(),
        }
    }

    fn is<W: Item>(self, column: Global<W>) -> bool {
        let is_as_wide = [self.item_bytes, self.word_bytes] == [size_of::<W>(); 2];
        is_as_wide && self.input.address_of(0) == column.address_of(0)
    }

    fn follow(self, work: &mut Work<'_>, len: Length, marks: Marks) -> Result<()> {
        with_width!(self.word_bytes, W => {
            let kernel = Follow::<W> {
                input: self.input.cast(),
                len,
                marks,
                sides: self.sides(),
                pieces: (self.item_bytes / self.word_bytes) as u32,
            };
            let tiles = len.capacity().div_ceil(Follow::<W>::TILE);
            work.launch_strided(Entry::of::<Follow<W>>(), len, tiles, kernel)
        })
    }
}

/// One select, ready to launch.
#[derive(Clone, Copy)]
pub(crate) struct Selecting<'a, W: Word> {
    pub(crate) tested: Global<W>,
    pub(crate) len: Length,
    pub(crate) test: Test<W::Key>,
    pub(crate) columns: &'a [Moved],
    pub(crate) count: Column,
}

impl<W: Word> Selecting<'_, W> {
    /// Returns the marks, in scratch, if a `group` is asked for.
    pub(crate) fn launch(self, work: &mut Work<'_>, group: Option<u64>) -> Result<Marks> {
        let Self {
            tested,
            len,
            columns,
            ..
        } = self;
        let own = columns.iter().position(|column| column.is(tested));
        let others = || (0..columns.len()).filter(|&number| Some(number) != own);
        let group = others()
            .next()
            .map(|_| Follow::<W>::GROUP)
            .into_iter()
            .chain(group)
            .min();
        let marks = group.map_or(Marks::NONE, |group| work.marks(len, group));

        let nowhere = Sides {
            kept: GlobalMut::EMPTY,
            rest: GlobalMut::EMPTY,
        };
        let kernel = Select {
            input: tested,
            sweep: work.sweep::<W, Sum<u64>>(len, Select::<W>::TILE),
            test: self.test,
            sides: own.map_or(nowhere, |own| columns[own].sides()),
            marks,
            count: self.count,
        };
        work.launch_sweep(Entry::of::<Select<W>>(), len, Select::<W>::TILE, kernel)?;
        others().try_for_each(|number| columns[number].follow(work, len, marks))?;
        Ok(marks)
    }
}
