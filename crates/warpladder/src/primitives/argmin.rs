//! Argmin and argmax: their calls and launches.

use warpladder_device::Kernel;
use warpladder_kernels::argmin::{Announce, FirstLeast, InOrder, Least};
use warpladder_kernels::number::Column;
use warpladder_kernels::runs::Fold;

use super::runs::Folding;
use crate::number::{column, order_with_nans};
use crate::program::Entry;
use crate::{
    Error, Items, KeyOptions, Number, Offset, Operator, Result, Segments, SliceMut, Stream,
};

const WHOLE: Option<Segments<'_, u64>> = None;

impl Stream {
    /// Enqueues a search for the first of the least items. `least` gets it and `position` its place,
    /// and each holds one item.
    ///
    /// ```
    /// # use warpladder::{Device, KeyOptions};
    /// # let device = Device::simulator();
    /// let items = device.upload(&[4i16, -2, 7, -2])?;
    /// let (mut least, mut position) = (device.zeros(1)?, device.zeros::<u32>(1)?);
    /// device.argmin(&items, &mut least, &mut position, KeyOptions::new())?;
    /// assert_eq!((least.to_vec()?, position.to_vec()?), (vec![-2], vec![1]));
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::EmptyInput`], as for [`reduce_into`](Self::reduce_into).
    pub fn argmin<'a, T: Number, P: Offset>(
        &self,
        items: impl Items<'a, T>,
        least: impl Into<SliceMut<'a, T>>,
        position: impl Into<SliceMut<'a, P>>,
        options: KeyOptions,
    ) -> Result<()> {
        self.find_first(items, WHOLE, least.into(), position.into(), false, options)
    }

    /// [`argmin`](Self::argmin), for the first of the greatest items.
    pub fn argmax<'a, T: Number, P: Offset>(
        &self,
        items: impl Items<'a, T>,
        greatest: impl Into<SliceMut<'a, T>>,
        position: impl Into<SliceMut<'a, P>>,
        options: KeyOptions,
    ) -> Result<()> {
        self.find_first(
            items,
            WHOLE,
            greatest.into(),
            position.into(),
            true,
            options,
        )
    }

    /// [`argmin`](Self::argmin) in each segment. A position counts from its segment's start. An empty
    /// segment's has all its bits set, which is -1 in a signed type, and its item of `least` is left alone.
    pub fn argmin_segments<'a, T: Number, O: Offset, P: Offset>(
        &self,
        items: impl Items<'a, T>,
        segments: Segments<'_, O>,
        least: impl Into<SliceMut<'a, T>>,
        positions: impl Into<SliceMut<'a, P>>,
        options: KeyOptions,
    ) -> Result<()> {
        self.find_first(
            items,
            Some(segments),
            least.into(),
            positions.into(),
            false,
            options,
        )
    }

    /// [`argmin_segments`](Self::argmin_segments), for the first of the greatest items.
    pub fn argmax_segments<'a, T: Number, O: Offset, P: Offset>(
        &self,
        items: impl Items<'a, T>,
        segments: Segments<'_, O>,
        greatest: impl Into<SliceMut<'a, T>>,
        positions: impl Into<SliceMut<'a, P>>,
        options: KeyOptions,
    ) -> Result<()> {
        self.find_first(
            items,
            Some(segments),
            greatest.into(),
            positions.into(),
            true,
            options,
        )
    }

    fn find_first<'a, T: Number, O: Offset, P: Offset>(
        &self,
        items: impl Items<'a, T>,
        segments: Option<Segments<'_, O>>,
        extremes: SliceMut<'_, T>,
        positions: SliceMut<'_, P>,
        descending: bool,
        options: KeyOptions,
    ) -> Result<()> {
        let (items, len) = items.read_on(self)?;
        let (count, longest) = match segments {
            Some(segments) => {
                segments.check(self, items.len() as usize)?;
                (segments.count() as u64, segments.longest(items.len()))
            }
            None if items.is_empty() => return Err(Error::EmptyInput),
            None => (1, items.len()),
        };
        let extremes = column(
            self.output("the output for items", extremes, count)?
                .read_only(),
        );
        let positions = self.tallies("the output for positions", positions, count, longest)?;
        let nans_lead = descending || options.nan_wins;
        let order = order_with_nans(T::FORMAT, descending, options.float_order, nans_lead);
        let order = InOrder::<T::Word>(order);

        let input = items.cast();
        let Some(segments) = segments else {
            return self.enqueue(|work| {
                let each = work.tuning.argmin_blocks_per_multiprocessor;
                let most = (work.info.multiprocessors.saturating_mul(each))
                    .min(Least::<T::Word>::MOST_BLOCKS);
                let blocks = items
                    .len()
                    .div_ceil(Least::<T::Word>::TILE)
                    .min(most.into());
                let kernel = Least {
                    input,
                    len: work.length(len.needing_items(true))?,
                    order,
                    partials: work.scratch(if blocks > 1 { blocks } else { 0 }),
                    control: work.control_among(blocks, 0),
                    least: extremes.words(),
                    position: positions,
                };
                work.launch(blocks, kernel)
            });
        };
        self.enqueue(|work| {
            let segments = segments.on_device(self, work, len)?;
            let folding = Folding::<FirstLeast<T::Word>, _> {
                entry: Entry::of::<Fold<FirstLeast<T::Word>, InOrder<T::Word>>>(),
                input,
                narrow: Column::EMPTY,
                output: work.scratch(count),
                init: FirstLeast::<T::Word>::IDENTITY,
                lift: order,
                scan: None,
            };
            let announce = Announce {
                picks: folding.by_segments(work, segments)?.picks(),
                winners: folding.output.read_only(),
                input: column(items),
                extremes,
                positions,
            };
            work.launch_resident(count.div_ceil(Announce::THREADS.into()), announce)
        })
    }
}
