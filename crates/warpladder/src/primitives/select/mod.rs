//! Select and partition: their calls.

mod keep;
mod launches;

use keep::Condition;
pub use keep::Keep;
pub(crate) use launches::{Moved, Selecting};
use warpladder_device::{Global, GlobalMut};

use crate::counted::Len;
use crate::{Error, Item, Items, Number, Offset, Result, Slice, SliceMut, Stream};

/// The column that a call tests.
#[derive(Clone, Copy)]
struct Tested<'a, K> {
    stream: &'a Stream,
    column: Global<K>,
    len: Len,
    condition: Condition<K>,
}

impl<'a, K: Number> Tested<'a, K> {
    fn new<'b>(stream: &'a Stream, keep: Keep<impl Items<'b, K>, K>) -> Result<Self> {
        let (column, len) = keep.column.read_on(stream)?;
        Ok(Self {
            stream,
            column,
            len,
            condition: keep.condition,
        })
    }

    fn moved<T: Item>(
        self,
        items: Slice<'_, T>,
        kept: SliceMut<'_, T>,
        rest: Option<SliceMut<'_, T>>,
    ) -> Result<Moved> {
        let Self { stream, column, .. } = self;
        Error::check_len(
            "a column to select from",
            column.len() as usize,
            items.len(),
        )?;
        let output = |side| stream.output("an output", side, column.len());
        let rest = rest.map_or(Ok(GlobalMut::EMPTY), output)?;
        Ok(Moved::new(items.on(stream)?, output(kept)?, rest))
    }

    fn enqueue<C: Offset>(self, columns: &[Moved], count: SliceMut<'_, C>) -> Result<()> {
        let count = self.stream.count(count, self.column.len())?;
        self.stream.enqueue(|work| {
            let selecting = Selecting::<K::Word> {
                tested: self.column.cast(),
                len: work.length(self.len)?,
                test: self.condition.test(),
                columns,
                count,
            };
            selecting.launch(work, None).map(drop)
        })
    }
}

impl Stream {
    /// Enqueues a copy of the `items` that pass to the start of `kept`, in order, and leaves their
    /// number in `count`. Items are any plain data. All buffers but `count` are equally long.
    ///
    /// ```
    /// # use warpladder::{Counted, Device, Keep, op};
    /// # let device = Device::simulator();
    /// let prices = device.upload(&[4.0f32, 0.5, 7.0])?;
    /// let (mut kept, mut count) = (device.zeros(3)?, device.zeros::<u32>(1)?);
    /// device.select(Keep::above(&prices, 1.0), &prices, &mut kept, &mut count)?;
    /// assert_eq!(device.reduce(op::Min, Counted::new(&kept, &count))?, Some(4.0));
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    pub fn select<'a, K: Number, T: Item, C: Offset>(
        &self,
        keep: Keep<impl Items<'a, K>, K>,
        items: impl Into<Slice<'a, T>>,
        kept: impl Into<SliceMut<'a, T>>,
        count: impl Into<SliceMut<'a, C>>,
    ) -> Result<()> {
        let tested = Tested::new(self, keep)?;
        tested.enqueue(
            &[tested.moved(items.into(), kept.into(), None)?],
            count.into(),
        )
    }

    /// [`select`](Self::select), from two columns.
    pub fn select_pairs<'a, K: Number, T: Item, V: Item, C: Offset>(
        &self,
        keep: Keep<impl Items<'a, K>, K>,
        keys: impl Into<Slice<'a, T>>,
        values: impl Into<Slice<'a, V>>,
        kept_keys: impl Into<SliceMut<'a, T>>,
        kept_values: impl Into<SliceMut<'a, V>>,
        count: impl Into<SliceMut<'a, C>>,
    ) -> Result<()> {
        let tested = Tested::new(self, keep)?;
        let keys = tested.moved(keys.into(), kept_keys.into(), None)?;
        let values = tested.moved(values.into(), kept_values.into(), None)?;
        tested.enqueue(&[keys, values], count.into())
    }

    /// [`select`](Self::select), of the positions of what passes.
    pub fn select_positions<'a, K: Number, P: Offset, C: Offset>(
        &self,
        keep: Keep<impl Items<'a, K>, K>,
        positions: impl Into<SliceMut<'a, P>>,
        count: impl Into<SliceMut<'a, C>>,
    ) -> Result<()> {
        let tested = Tested::new(self, keep)?;
        let len = tested.column.len();
        let positions = self.tallies("the output", positions, len, len.saturating_sub(1))?;
        let moved = Moved::new(Global::EMPTY, positions.words::<P>(), GlobalMut::EMPTY);
        tested.enqueue(&[moved], count.into())
    }

    /// [`select`](Self::select), which also copies the other items to the start of `rest`, in order.
    pub fn partition<'a, K: Number, T: Item, C: Offset>(
        &self,
        keep: Keep<impl Items<'a, K>, K>,
        items: impl Into<Slice<'a, T>>,
        kept: impl Into<SliceMut<'a, T>>,
        rest: impl Into<SliceMut<'a, T>>,
        count: impl Into<SliceMut<'a, C>>,
    ) -> Result<()> {
        let tested = Tested::new(self, keep)?;
        let moved = tested.moved(items.into(), kept.into(), Some(rest.into()))?;
        tested.enqueue(&[moved], count.into())
    }

    /// [`partition`](Self::partition), of two columns.
    #[expect(clippy::too_many_arguments)]
    pub fn partition_pairs<'a, K: Number, T: Item, V: Item, C: Offset>(
        &self,
        keep: Keep<impl Items<'a, K>, K>,
        keys: impl Into<Slice<'a, T>>,
        values: impl Into<Slice<'a, V>>,
        kept_keys: impl Into<SliceMut<'a, T>>,
        kept_values: impl Into<SliceMut<'a, V>>,
        rest_keys: impl Into<SliceMut<'a, T>>,
        rest_values: impl Into<SliceMut<'a, V>>,
        count: impl Into<SliceMut<'a, C>>,
    ) -> Result<()> {
        let tested = Tested::new(self, keep)?;
        let keys = tested.moved(keys.into(), kept_keys.into(), Some(rest_keys.into()))?;
        let values = tested.moved(values.into(), kept_values.into(), Some(rest_values.into()))?;
        tested.enqueue(&[keys, values], count.into())
    }
}
