//! Segmented sort: its calls and options.

mod bins;
mod launches;
pub(crate) mod segments;

use warpladder_device::GlobalMut;
use warpladder_kernels::catalogue::Value;
use warpladder_kernels::columns::NoValue;
use warpladder_kernels::grid as device;
use warpladder_kernels::segsort::binning::BINS;

use self::bins::Bins;
pub(crate) use self::launches::sort_segments_to;
use self::segments::{Offset, Segments};
use super::glue::copy_words;
use super::runs::number_segments;
use super::sort::key::order;
use super::sort::widths::{Pairs, Sort};
use crate::counted::Len;
use crate::stream::Work;
use crate::{Error, FloatOrder, Item, Items, ItemsMut, Result, SliceMut, SortKey, Stream, Variant};

/// The number of bins that [`Stream::bin_segments`] fills.
pub const SEGMENT_BINS: usize = BINS as usize;

/// How to sort segments.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct SegmentSortOptions {
    descending: bool,
    float_order: FloatOrder,
    variant: Variant,
}

impl SegmentSortOptions {
    /// Ascending, with the tuned variant.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts the greatest key of each segment first. Equal keys still keep their order.
    pub fn descending(self) -> Self {
        Self {
            descending: true,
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

    /// Chooses the kernels. [`Variant::Shared`] takes fewer than 2^32 items.
    pub fn variant(self, variant: Variant) -> Self {
        Self { variant, ..self }
    }
}

/// The segments, and the most items that one can have.
impl Sort for ((device::Segments, u64), SegmentSortOptions) {
    fn launch<T: SortKey, V: Value>(self, work: &mut Work<'_>, pairs: Pairs<T, V>) -> Result<()> {
        let (segments, options) = self;
        let order = order::<T>(options.descending, options.float_order).with_values::<V>();
        pairs.widened(work, |work, pairs| {
            launches::launch(work, pairs, segments, order, options.variant)
        })
    }
}

impl Stream {
    /// Enqueues a sort of each segment of `keys`, in place. Keys outside every segment stay put.
    ///
    /// ```
    /// # use warpladder::{Device, SegmentSortOptions, Segments};
    /// # let device = Device::simulator();
    /// let mut keys = device.upload(&[6u32, 2, 9, 1, 5])?;
    /// let offsets = device.upload(&[0u32, 2, 5])?;
    /// device.sort_segments(&mut keys, Segments::csr(&offsets), SegmentSortOptions::new())?;
    /// assert_eq!(keys.to_vec()?, [2, 6, 1, 5, 9]);
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    pub fn sort_segments<'a, T: SortKey, O: Offset>(
        &self,
        keys: impl ItemsMut<'a, T>,
        segments: Segments<'_, O>,
        options: SegmentSortOptions,
    ) -> Result<()> {
        let (keys, len) = keys.write_on(self)?;
        self.enqueue_segment_sort((keys, GlobalMut::<NoValue>::EMPTY), len, segments, options)
    }

    /// Like [`sort_segments`](Self::sort_segments), but moves each key's value with it, and is
    /// stable. A value is any plain data, as for [`sort_pairs`](Self::sort_pairs).
    pub fn sort_segment_pairs<'a, T: SortKey, V: Item, O: Offset>(
        &self,
        keys: impl ItemsMut<'a, T>,
        values: impl Into<SliceMut<'a, V>>,
        segments: Segments<'_, O>,
        options: SegmentSortOptions,
    ) -> Result<()> {
        let ((keys, len), values) = (keys.write_on(self)?, values.into());
        Error::check_len("the buffer of values", keys.len() as usize, values.len())?;
        self.enqueue_segment_sort((keys, values.on(self)?), len, segments, options)
    }

    /// Enqueues a stable sort of each segment that leaves `keys` alone. `positions` is as long, and
    /// gets where each key of a segment's sorted order is, counted from the segment's start.
    /// Outside the segments it is left alone.
    ///
    /// ```
    /// # use warpladder::{Device, SegmentSortOptions, Segments};
    /// # let device = Device::simulator();
    /// let (keys, mut positions) = (device.upload(&[6u32, 2, 1, 5])?, device.zeros::<i64>(4)?);
    /// let (rows, options) = (Segments::rows(2, 2), SegmentSortOptions::new());
    /// device.argsort_segments(&keys, rows, &mut positions, options)?;
    /// assert_eq!(positions.to_vec()?, [1, 0, 0, 1]);
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    pub fn argsort_segments<'a, T: SortKey, O: Offset, P: Offset>(
        &self,
        keys: impl Items<'a, T>,
        segments: Segments<'_, O>,
        positions: impl Into<SliceMut<'a, P>>,
        options: SegmentSortOptions,
    ) -> Result<()> {
        let (keys, len) = keys.read_on(self)?;
        segments.check(self, keys.len() as usize)?;
        let longest = segments.longest(keys.len());
        let positions = self.tallies(
            "the output",
            positions,
            keys.len(),
            longest.saturating_sub(1),
        )?;
        self.enqueue(|work| {
            let segments = segments.on_device(self, work, len)?;
            if segments.count.capacity() == 0 {
                return Ok(());
            }
            let (copies, positions) = (work.scratch(keys.len()), positions.words::<P::Bits>());
            copy_words(work, keys, copies, segments.items)?;
            work.nested(|work| number_segments(work, segments, positions))?;
            Pairs::in_place(copies, positions, segments.items)
                .sort(work, ((segments, longest), options))
        })
    }

    /// Enqueues logarithmic radix binning: groups the segments of a buffer of `items` items by the
    /// leading zeros of their length as a `u64`. The longest come first, and empty ones last.
    ///
    /// `list` gets one segment number for each segment. Bin `b` is `list[starts[b]..starts[b + 1]]`,
    /// in no particular order, so `starts` has [`SEGMENT_BINS`]` + 1` items.
    ///
    /// ```
    /// # use warpladder::{Device, SEGMENT_BINS, Segments};
    /// # let device = Device::simulator();
    /// let segments = Segments::host_csr(&[0u32, 1, 1, 9]);
    /// let (mut list, mut starts) = (device.zeros(3)?, device.zeros(SEGMENT_BINS + 1)?);
    /// device.bin_segments(segments, 9, &mut list, &mut starts)?;
    /// assert_eq!(list.to_vec()?, [2, 0, 1]);
    /// assert_eq!(starts.to_vec()?[60..], [0, 1, 1, 1, 2, 3]);
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    pub fn bin_segments<'a, O: Offset>(
        &self,
        segments: Segments<'_, O>,
        items: usize,
        list: impl Into<SliceMut<'a, u64>>,
        starts: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let (list, starts) = (list.into(), starts.into());
        segments.check(self, items)?;
        Error::check_len("the list", segments.count(), list.len())?;
        Error::check_len("the buffer of starts", SEGMENT_BINS + 1, starts.len())?;
        let (list, starts) = (list.on(self)?, starts.on(self)?);

        self.enqueue(|work| {
            let segments = segments.on_device(self, work, Len::of(items as u64))?;
            let bins = Bins::by_length(work, segments, starts);
            bins.count(work)?;
            bins.fill(work, list)
        })
    }

    fn enqueue_segment_sort<T: SortKey, V: Item, O: Offset>(
        &self,
        (keys, values): (GlobalMut<T>, GlobalMut<V>),
        len: Len,
        segments: Segments<'_, O>,
        options: SegmentSortOptions,
    ) -> Result<()> {
        segments.check(self, keys.len() as usize)?;
        let longest = segments.longest(keys.len());
        self.enqueue(|work| {
            let segments = segments.on_device(self, work, len)?;
            if segments.count.capacity() == 0 {
                return Ok(());
            }
            Pairs::in_place(keys, values, segments.items).sort(work, ((segments, longest), options))
        })
    }
}
