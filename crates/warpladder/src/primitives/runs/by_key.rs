//! Runs of neighbouring keys that tie: their calls.

use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::grid::Length;
use warpladder_kernels::key::Key;
use warpladder_kernels::number::Column;
use warpladder_kernels::runs::{Fold, Lengths};
use warpladder_kernels::select::{Marks, Test, TestKind};

use super::Folding;
use crate::counted::Len;
use crate::number::order;
use crate::op::ReduceOp;
use crate::primitives::select::{Moved, Selecting};
use crate::program::Entry;
use crate::stream::Work;
use crate::{
    Error, Item, Items, KeyOptions, Number, Offset, Result, ScanOptions, Slice, SliceMut, Stream,
};

/// A call's keys, and what it wants of them.
#[derive(Clone, Copy)]
struct Runs<K> {
    keys: Global<K>,
    len: Len,
    options: KeyOptions,
    unique: GlobalMut<K>,
    count: Column,
}

impl<K: Number> Runs<K> {
    fn new<'a>(stream: &Stream, keys: impl Items<'a, K>, options: KeyOptions) -> Result<Self> {
        let (keys, len) = keys.read_on(stream)?;
        Ok(Self {
            keys,
            len,
            options,
            unique: GlobalMut::EMPTY,
            count: Column::EMPTY,
        })
    }

    fn listed<C: Offset>(
        self,
        stream: &Stream,
        unique: SliceMut<'_, K>,
        count: SliceMut<'_, C>,
    ) -> Result<Self> {
        Ok(Self {
            unique: stream.output("the output for keys", unique, self.keys.len())?,
            count: stream.count(count, self.keys.len())?,
            ..self
        })
    }

    fn values<V: Item>(self, stream: &Stream, values: Slice<'_, V>) -> Result<Global<V>> {
        Error::check_len(
            "the buffer of values",
            self.keys.len() as usize,
            values.len(),
        )?;
        values.on(stream)
    }

    /// Returns the number of keys, and the runs' heads if a `group` is asked for.
    fn find(self, work: &mut Work<'_>, group: Option<u64>) -> Result<(Length, Marks)> {
        let len = work.length(self.len)?;
        let selecting = Selecting::<K::Word> {
            tested: self.keys.cast(),
            len,
            test: Test {
                order: order(K::FORMAT, false, self.options.float_order),
                least: Key::ZERO,
                span: Key::ZERO,
                kind: TestKind::StartsRun,
            },
            columns: &[Moved::new(self.keys, self.unique, GlobalMut::EMPTY)],
            count: self.count,
        };
        Ok((len, selecting.launch(work, group)?))
    }
}

impl Stream {
    /// Enqueues a copy of the first key of each run of equal keys to the start of `unique`, which is
    /// as long as `keys`, and leaves their number in `count`. Sorted keys so lose all their duplicates.
    pub fn unique<'a, K: Number, C: Offset>(
        &self,
        keys: impl Items<'a, K>,
        unique: impl Into<SliceMut<'a, K>>,
        count: impl Into<SliceMut<'a, C>>,
        options: KeyOptions,
    ) -> Result<()> {
        let runs = Runs::new(self, keys, options)?.listed(self, unique.into(), count.into())?;
        self.enqueue(|work| runs.find(work, None).map(drop))
    }

    /// [`unique`](Self::unique), which also gives each run's length.
    pub fn run_lengths<'a, K: Number, L: Offset, C: Offset>(
        &self,
        keys: impl Items<'a, K>,
        unique: impl Into<SliceMut<'a, K>>,
        lengths: impl Into<SliceMut<'a, L>>,
        count: impl Into<SliceMut<'a, C>>,
        options: KeyOptions,
    ) -> Result<()> {
        let runs = Runs::new(self, keys, options)?.listed(self, unique.into(), count.into())?;
        let capacity = runs.keys.len();
        let lengths = self.tallies("the output for lengths", lengths, capacity, capacity)?;
        self.enqueue(|work| {
            let (len, heads) = runs.find(work, Some(Lengths::GROUP))?;
            let blocks = capacity.div_ceil(Lengths::TILE);
            work.launch_strided(
                Entry::of::<Lengths>(),
                len,
                blocks,
                Lengths {
                    heads,
                    len,
                    lengths,
                },
            )
        })
    }

    /// [`unique`](Self::unique), which also gives the fold of each run's values.
    ///
    /// ```
    /// # use warpladder::{Device, KeyOptions, op};
    /// # let device = Device::simulator();
    /// let (keys, values) = (device.upload(&[7u8, 7, 2])?, device.upload(&[1.5f32, 2.0, 4.0])?);
    /// let (mut unique, mut sums) = (device.zeros(3)?, device.zeros(3)?);
    /// let (mut count, options) = (device.zeros::<u32>(1)?, KeyOptions::new());
    /// device.reduce_by_key(op::Sum, &keys, &values, &mut unique, &mut sums, &mut count, options)?;
    /// assert_eq!(count.to_vec()?, [2]);
    /// assert_eq!((unique.to_vec()?, sums.to_vec()?), (vec![7, 2, 0], vec![3.5, 4.0, 0.0]));
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    #[expect(clippy::too_many_arguments)]
    pub fn reduce_by_key<'a, K: Number, T: Item, Op: ReduceOp<T>, C: Offset>(
        &self,
        op: Op,
        keys: impl Items<'a, K>,
        values: impl Into<Slice<'a, T>>,
        unique: impl Into<SliceMut<'a, K>>,
        totals: impl Into<SliceMut<'a, Op::Value>>,
        count: impl Into<SliceMut<'a, C>>,
        options: KeyOptions,
    ) -> Result<()> {
        let runs = Runs::new(self, keys, options)?.listed(self, unique.into(), count.into())?;
        let values = runs.values(self, values.into())?;
        let totals = self.output("the output for totals", totals, values.len())?;
        self.enqueue(|work| {
            let (len, heads) = runs.find(work, Some(Fold::<Op::Operator>::GROUP))?;
            Folding::new(op, values, totals, None).by_marks(work, len, heads)
        })
    }

    /// Enqueues the running totals of `values` within each run of equal keys. Each run starts from
    /// the initial value. All three buffers are equally long.
    pub fn scan_by_key<'a, K: Number, T: Item, Op: ReduceOp<T>>(
        &self,
        op: Op,
        keys: impl Items<'a, K>,
        values: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, Op::Value>>,
        key_options: KeyOptions,
        options: ScanOptions<'_, Op::Value>,
    ) -> Result<()> {
        let runs = Runs::new(self, keys, key_options)?;
        let values = runs.values(self, values.into())?;
        let output = self.output("the output", output, values.len())?;
        let folding = Folding::scanning(op, values, output, &options)?;
        self.enqueue(|work| {
            let (len, heads) = runs.find(work, Some(Fold::<Op::Operator>::GROUP))?;
            folding.by_marks(work, len, heads)
        })
    }
}
