//! Top-k: its calls.

mod radix_select;
mod shortlist;

use warpladder_device::Global;
use warpladder_kernels::catalogue::Word;
use warpladder_kernels::grid::Length;
use warpladder_kernels::number::Column;
use warpladder_kernels::order::Order;
use warpladder_kernels::top_k::Finish;

use self::shortlist::takes_shortlist;
use crate::counted::Len;
use crate::number::{column, order};
use crate::{Error, FloatOrder, Items, Number, Offset, Result, Slice, SliceMut, Stream};

/// Which items are the top ones.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct TopKOptions {
    takes_least: bool,
    float_order: FloatOrder,
}

impl TopKOptions {
    /// The greatest items, the greatest first.
    pub fn new() -> Self {
        Self::default()
    }

    /// The least items, the least first.
    pub fn least(self) -> Self {
        Self {
            takes_least: true,
            ..self
        }
    }

    /// Chooses where NaNs go, and whether the two zeros tie. It makes no difference to integers.
    pub fn float_order(self, float_order: FloatOrder) -> Self {
        Self {
            float_order,
            ..self
        }
    }
}

impl Stream {
    /// Enqueues a search for as many of the greatest `items` as `top` has room for. They and their
    /// `positions` are the start of a stable descending sort. A [count](crate::Counted) below that
    /// number leaves the outputs' ends alone.
    ///
    /// ```
    /// # use warpladder::{Device, TopKOptions};
    /// # let device = Device::simulator();
    /// let scores = device.upload(&[0.5f32, 0.9, 0.1, 0.5])?;
    /// let (mut top, mut positions) = (device.zeros(2)?, device.zeros::<u32>(2)?);
    /// device.top_k(&scores, &mut top, &mut positions, TopKOptions::new())?;
    /// assert_eq!((top.to_vec()?, positions.to_vec()?), (vec![0.9, 0.5], vec![1, 0]));
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    pub fn top_k<'a, T: Number, P: Offset>(
        &self,
        items: impl Items<'a, T>,
        top: impl Into<SliceMut<'a, T>>,
        positions: impl Into<SliceMut<'a, P>>,
        options: TopKOptions,
    ) -> Result<()> {
        let (items, len) = items.read_on(self)?;
        self.enqueue_top_k(items, 1, len, top.into(), positions.into(), options)
    }

    /// [`top_k`](Self::top_k) in each of `rows` equal rows. The outputs have as many rows, whose
    /// length is k. A position counts from its row's start.
    pub fn top_k_rows<'a, T: Number, P: Offset>(
        &self,
        items: impl Into<Slice<'a, T>>,
        rows: usize,
        top: impl Into<SliceMut<'a, T>>,
        positions: impl Into<SliceMut<'a, P>>,
        options: TopKOptions,
    ) -> Result<()> {
        let (items, top) = (items.into(), top.into());
        for (what, len) in [("input", items.len()), ("output", top.len())] {
            if !len.is_multiple_of(rows) {
                return Err(Error::InvalidArgument(format!(
                    "the {what}'s {len} items do not make {rows} equal rows"
                )));
            }
        }
        let rows = rows.max(1);
        let len = Len::of((items.len() / rows) as u64);
        self.enqueue_top_k(
            items.on(self)?,
            rows as u64,
            len,
            top,
            positions.into(),
            options,
        )
    }

    fn enqueue_top_k<T: Number, P: Offset>(
        &self,
        items: Global<T>,
        rows: u64,
        row_len: Len,
        top: SliceMut<'_, T>,
        positions: SliceMut<'_, P>,
        options: TopKOptions,
    ) -> Result<()> {
        let top = column(top.on(self)?.read_only());
        let (k, longest) = (top.len / rows, items.len() / rows);
        if k > longest {
            return Err(Error::InvalidArgument(format!(
                "cannot take the top {k} of {longest} items"
            )));
        }
        let positions = self.tallies(
            "the output for positions",
            positions,
            top.len,
            longest.saturating_sub(1),
        )?;
        let TopKOptions {
            takes_least,
            float_order,
        } = options;
        self.enqueue(|work| {
            let search = Search::<T::Word> {
                input: column(items),
                rows,
                len: work.length(row_len)?,
                k,
                order: order(T::FORMAT, !takes_least, float_order),
            };
            if k == 0 {
                return Ok(());
            }
            let wide_order = order(T::FORMAT, !takes_least, float_order);
            if takes_shortlist(work.tuning, rows, longest, k) {
                return if const { size_of::<T>() == 8 } {
                    search.shortlist(work, wide_order, top, positions)
                } else {
                    let order = order::<u32>(T::FORMAT, !takes_least, float_order);
                    search.shortlist(work, order, top, positions)
                };
            }
            let candidates = search.candidates(work, wide_order)?;
            let finish = Finish {
                input: search.input,
                len: search.len,
                candidates,
                k,
                top,
                positions,
            };
            work.launch_threads(top.len, finish)
        })
    }
}

/// One top-k, ready to launch.
#[derive(Clone, Copy)]
struct Search<W: Word> {
    input: Column,
    rows: u64,
    /// That of a row. Only a single row's can be a count.
    len: Length,
    k: u64,
    order: Order<W::Key>,
}
