//! The sort of a whole array: its calls.

pub(crate) mod batch;
pub(crate) mod blocks;
mod by_ranks;
mod counting;
pub(crate) mod key;
mod launches;
mod onesweep;
mod options;
pub(crate) mod plan;
mod sample_sort;
pub(crate) mod widths;

pub use options::{SortMethod, SortOptions};
use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::catalogue::Key;
use warpladder_kernels::columns::{Columns, NoValue};
use warpladder_kernels::grid::Length;
use warpladder_kernels::order::Order;

use self::key::{SortKey, scratch_columns};
use self::widths::Pairs;
use super::glue::{copy_words, count_up};
use crate::counted::Len;
use crate::number::column;
use crate::stream::Work;
use crate::{Error, Item, Items, ItemsMut, Offset, Result, Slice, SliceMut, Stream};

/// A stable sort as a step of another primitive: `keys`, which have only so many `bits`, in order, and
/// where each came from, in new scratch.
pub(crate) fn sort_numbered<K: Key>(
    work: &mut Work<'_>,
    keys: GlobalMut<K>,
    order: Order<K>,
    bits: u32,
) -> Result<Columns<K, u32>> {
    let (output, len) = (scratch_columns(work, keys.len()), Length::of(keys.len()));
    work.nested(|work| {
        let values = work.scratch(keys.len());
        count_up(work, column(values.read_only()), len, 1)?;
        let input = Columns { keys, values };
        let bits = bits.max(1);
        plan::sort_whole(work, Pairs { input, output, len }, Order { bits, ..order })
    })?;
    Ok(output)
}

const NO_VALUES: GlobalMut<NoValue> = GlobalMut::EMPTY;

impl Stream {
    /// Enqueues an ascending sort of `keys`, in place. Every sort's keys can be [`Counted`](crate::Counted).
    ///
    /// ```
    /// # let device = warpladder::Device::simulator();
    /// let mut keys = device.upload(&[3u32, 1, 2])?;
    /// device.sort(&mut keys)?;
    /// assert_eq!(keys.to_vec()?, [1, 2, 3]);
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    pub fn sort<'a, T: SortKey>(&self, keys: impl ItemsMut<'a, T>) -> Result<()> {
        self.sort_with(keys, SortOptions::new())
    }

    /// [`sort`](Self::sort), with options.
    pub fn sort_with<'a, T: SortKey>(
        &self,
        keys: impl ItemsMut<'a, T>,
        options: SortOptions,
    ) -> Result<()> {
        let (keys, len) = keys.write_on(self)?;
        self.enqueue_sort((keys, NO_VALUES), (keys, NO_VALUES), len, &options)
    }

    /// Enqueues a sort of `keys` into `sorted`, which must be as long.
    pub fn sort_into<'a, T: SortKey>(
        &self,
        keys: impl Items<'a, T>,
        sorted: impl Into<SliceMut<'a, T>>,
        options: SortOptions,
    ) -> Result<()> {
        let ((keys, len), sorted) = (keys.read_on(self)?, sorted.into());
        Error::check_len("the output", keys.len() as usize, sorted.len())?;
        let output = (sorted.on(self)?, NO_VALUES);
        self.enqueue_sort((unwritten(keys), NO_VALUES), output, len, &options)
    }

    /// Enqueues a stable sort of `keys` in place, and moves each key's value with it. A value is
    /// any plain data. One of 4 or 8 bytes moves in the sort, and others are gathered after it.
    ///
    /// ```
    /// # use warpladder::{Device, SortOptions};
    /// # let device = Device::simulator();
    /// let mut scores = device.upload(&[0.5f32, 0.9, 0.5])?;
    /// let mut ids = device.upload(&[10u64, 11, 12])?;
    /// device.sort_pairs(&mut scores, &mut ids, SortOptions::new().descending())?;
    /// assert_eq!(ids.to_vec()?, [11, 10, 12]);
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    pub fn sort_pairs<'a, T: SortKey, V: Item>(
        &self,
        keys: impl ItemsMut<'a, T>,
        values: impl Into<SliceMut<'a, V>>,
        options: SortOptions,
    ) -> Result<()> {
        let ((keys, len), values) = (keys.write_on(self)?, values.into());
        Error::check_len("the buffer of values", keys.len() as usize, values.len())?;
        let pairs = (keys, values.on(self)?);
        self.enqueue_sort(pairs, pairs, len, &options)
    }

    /// [`sort_pairs`](Self::sort_pairs) into a second pair of buffers. All four must be as long.
    pub fn sort_pairs_into<'a, T: SortKey, V: Item>(
        &self,
        keys: impl Items<'a, T>,
        values: impl Into<Slice<'a, V>>,
        sorted_keys: impl Into<SliceMut<'a, T>>,
        sorted_values: impl Into<SliceMut<'a, V>>,
        options: SortOptions,
    ) -> Result<()> {
        let ((keys, len), values) = (keys.read_on(self)?, values.into());
        let (sorted_keys, sorted_values) = (sorted_keys.into(), sorted_values.into());
        let capacity = keys.len() as usize;
        Error::check_len("the buffer of values", capacity, values.len())?;
        Error::check_len("the output for keys", capacity, sorted_keys.len())?;
        Error::check_len("the output for values", capacity, sorted_values.len())?;
        let input = (unwritten(keys), unwritten(values.on(self)?));
        let output = (sorted_keys.on(self)?, sorted_values.on(self)?);
        self.enqueue_sort(input, output, len, &options)
    }

    /// Enqueues a stable sort that leaves `keys` alone, and fills `positions` with where each key
    /// of the sorted order is.
    ///
    /// ```
    /// # use warpladder::{Device, SortOptions};
    /// # let device = Device::simulator();
    /// let keys = device.upload(&[30i64, -10, 20])?;
    /// let mut positions = device.zeros::<u32>(3)?;
    /// device.argsort(&keys, &mut positions, SortOptions::new())?;
    /// assert_eq!(positions.to_vec()?, [1, 2, 0]);
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    pub fn argsort<'a, T: SortKey, P: Offset>(
        &self,
        keys: impl Items<'a, T>,
        positions: impl Into<SliceMut<'a, P>>,
        options: SortOptions,
    ) -> Result<()> {
        let ((keys, len), positions) = (keys.read_on(self)?, positions.into());
        let (capacity, last) = (keys.len(), keys.len().saturating_sub(1));
        let positions = self.tallies("the output", positions, capacity, last)?;
        let positions = positions.words::<P::Bits>();
        self.enqueue(|work| {
            let (len, copies) = (work.length(len)?, work.scratch::<T>(capacity));
            copy_words(work, keys, copies, len)?;
            count_up(work, column(positions.read_only()), len, 1)?;
            Pairs::in_place(copies, positions, len).sort(work, &options)
        })
    }

    fn enqueue_sort<T: SortKey, V: Item>(
        &self,
        input: (GlobalMut<T>, GlobalMut<V>),
        output: (GlobalMut<T>, GlobalMut<V>),
        len: Len,
        options: &SortOptions,
    ) -> Result<()> {
        let [input, output] = [input, output].map(|(keys, values)| Columns { keys, values });
        self.enqueue(|work| {
            let len = work.length(len)?;
            Pairs { input, output, len }.sort(work, options)
        })
    }
}

/// The input of a sort into a second buffer. Kernels take it as writable, but never write it.
fn unwritten<T: Item>(items: Global<T>) -> GlobalMut<T> {
    GlobalMut::new(items.address_of(0), items.len())
}
