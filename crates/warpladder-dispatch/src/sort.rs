//! The stable sorts, of a whole column or of each group.

use std::ops::Range;

use warpladder::{
    Error, FloatOrder, Item, Result, SegmentSortOptions, Segments, Slice, SliceMut, SortKey,
    SortOptions, Stream, Variant,
};
use warpladder_oracle::{self as oracle, Order};

use crate::dtype::{with_one_of, with_type, with_wide_type};
use crate::{Call, Column, DType, OnDevice, OnHost, Work, afford};

/// From `[keys]` to `[sorted]`. In place, the outputs are `[keys]`, or `[keys, values]` with values of
/// 4 or 8 bytes.
#[derive(Clone, Copy, Default)]
pub struct Sort {
    /// Whether the greatest key comes first.
    pub descending: bool,
    /// Whether zeros of both signs, and NaNs of different bits, keep their order even with no values.
    /// That costs the kernels as much as values do.
    pub keeps_ties: bool,
    /// The kernels.
    pub variant: Variant,
}

/// From `[keys]` to `[positions]`, each counted from its group's start. The groups must cover the keys.
pub struct Argsort(pub Sort);

impl Sort {
    pub(crate) fn of_whole(self) -> SortOptions {
        let options = SortOptions::new().variant(self.variant);
        match self.descending {
            true => options.descending(),
            false => options,
        }
        .float_order(FloatOrder::Numpy)
    }

    fn of_segments(self) -> SegmentSortOptions {
        let options = SegmentSortOptions::new().variant(self.variant);
        match self.descending {
            true => options.descending(),
            false => options,
        }
        .float_order(FloatOrder::Numpy)
    }

    fn of_loops(self) -> Order {
        match self.descending {
            true => Order::new().numpy().descending(),
            false => Order::new().numpy(),
        }
    }

    fn enqueue_pairs<'a, T: SortKey, V: Item>(
        self,
        stream: &Stream,
        keys: SliceMut<'a, T>,
        values: SliceMut<'a, V>,
        segments: Option<Segments<'_, u64>>,
    ) -> Result<()> {
        match segments {
            None => stream.sort_pairs(keys, values, self.of_whole()),
            Some(segments) => stream.sort_segment_pairs(keys, values, segments, self.of_segments()),
        }
    }

    /// The sorted order of a group, counted from its start.
    pub(crate) fn order(self, keys: Column<&[u8]>, group: Range<usize>) -> Result<Vec<usize>> {
        // A rank, that rank with its position, and room to merge those.
        afford::<[u64; 5]>(group.len())?;
        let ranks = Vec::from_iter(group.map(|index| keys.rank(index)));
        Ok(oracle::argsort(&ranks, self.of_loops()))
    }
}

impl Call for Sort {
    fn enqueue<'a>(&self, stream: &'a Stream, mut arguments: OnDevice<'a>) -> Result<()> {
        let (input, values) = (arguments.inputs.pop(), arguments.optional_output(1));
        let ([], [mut keys], groups) = arguments.split()?;
        let (dtype, segments) = (keys.dtype, groups.segments()?);
        let needs_blanks = self.keeps_ties && dtype.is_float() && values.is_none();

        if let Some(input) = input {
            if segments.is_none() && !needs_blanks {
                return with_type!(dtype, T => {
                    stream.sort_into(input.typed::<T>()?, keys.typed()?, self.of_whole())
                });
            }
            stream.copy(input.bytes, &mut keys.bytes)?;
        }
        // The kernels keep tied keys in their order only if values move with them.
        let blanks = needs_blanks.then(|| stream.zeros::<u8>(keys.bytes.len() / dtype.size() * 4));
        let mut blanks = blanks.transpose()?;
        let blanks = blanks.as_mut().map(|blanks| Column {
            dtype: DType::U32,
            bytes: SliceMut::from(blanks),
        });
        with_type!(dtype, T => match (values.or(blanks), segments) {
            (Some(values), _) => with_one_of!(values.dtype.word(), V => {
                self.enqueue_pairs::<T, V>(stream, keys.typed()?, values.typed()?, segments)
            }; U32 u32, U64 u64),
            (None, None) => stream.sort_with(keys.typed::<T>()?, self.of_whole()),
            (None, Some(segments)) => stream.sort_segments(keys.typed::<T>()?, segments, self.of_segments()),
        })
    }

    fn in_loops(&self, mut arguments: OnHost<'_>) -> Result<()> {
        let (input, mut values) = (arguments.inputs.pop(), arguments.optional_output(1));
        let ([], [mut keys], groups) = arguments.split()?;
        if let Some(input) = input {
            Error::check_len("the output", input.bytes.len(), keys.bytes.len())?;
            keys.bytes.copy_from_slice(input.bytes);
        }
        let groups = groups.ranges(keys.at(&*keys.bytes).count())?;
        if values.is_none() && keys.dtype.size() >= 4 {
            return with_wide_type!(keys.dtype, T => {
                let keys = keys.typed::<T>()?;
                afford::<T>(groups.iter().map(Range::len).max().unwrap_or(0))?;
                groups.into_iter().for_each(|group| oracle::sort(&mut keys[group], self.of_loops()));
                Ok(())
            });
        }
        for group in groups {
            let order = self.order(keys.at(&*keys.bytes), group.clone())?;
            for Column { dtype, bytes } in [Some(&mut keys), values.as_mut()].into_iter().flatten()
            {
                let (dtype, size) = (*dtype, dtype.size());
                let bytes = &mut bytes[group.start * size..group.end * size];
                let (before, after) = (bytes.to_vec(), Column { dtype, bytes });
                let before = after.at(&before[..]);
                after.gather(before, order.iter().copied());
            }
        }
        Ok(())
    }

    fn work(&self, items: usize) -> Work {
        Work::sort(items)
    }
}

impl Argsort {
    /// Every pass of the sort moves the positions, so they are widened only after the last.
    fn by_narrow_positions<T: SortKey>(
        &self,
        stream: &Stream,
        keys: Slice<'_, T>,
        mut positions: SliceMut<'_, i64>,
    ) -> Result<()> {
        let len = keys.len();
        Error::check_len("the output", len, positions.len())?;
        let (mut sorted, mut order) = (
            stream.uninitialized::<T>(len)?,
            stream.uninitialized::<u32>(len)?,
        );
        let (mut numbers, _) = positions.slice_mut(..)?.cast::<u32>()?.split_at_mut(len)?;
        stream.iota(&mut numbers)?;
        stream.sort_pairs_into(
            keys,
            numbers.as_slice(),
            &mut sorted,
            &mut order,
            self.0.of_whole(),
        )?;
        stream.convert(&order, positions)
    }
}

impl Call for Argsort {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        let ([keys], [positions], groups) = arguments.split()?;
        let positions = positions.typed::<i64>()?;
        with_type!(keys.dtype, T => match groups.segments()? {
            None if u32::try_from(positions.len()).is_ok() => self.by_narrow_positions(stream, keys.typed::<T>()?, positions),
            None => stream.argsort(keys.typed::<T>()?, positions, self.0.of_whole()),
            Some(rows) => stream.argsort_segments(keys.typed::<T>()?, rows, positions, self.0.of_segments()),
        })
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        let ([keys], [mut positions], groups) = arguments.split()?;
        for group in groups.ranges(keys.count())? {
            (positions.skip(group.start)).write(self.0.order(keys, group)?)?;
        }
        Ok(())
    }

    fn work(&self, items: usize) -> Work {
        Work::sort(items)
    }
}
