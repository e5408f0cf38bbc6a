//! The extreme items of a column, or of each of its rows.

use warpladder::{Error, FloatOrder, KeyOptions, Result, Stream, TopKOptions};

use crate::dtype::with_type;
use crate::{Call, Groups, OnDevice, OnHost, Sort, Work};

/// From `[items]` to `[extremes, positions]`, the first of each group. A NaN is the extreme either way.
pub struct ArgExtreme {
    /// Whether it is an argmax.
    pub greatest: bool,
}

/// From `[items]` to `[top, positions]`, whose length gives k. The groups must be rows.
pub struct TopK {
    /// Whether the top items are the greatest.
    pub greatest: bool,
}

impl Call for ArgExtreme {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        let ([items], [extremes, positions], groups) = arguments.split()?;
        let (positions, options) = (positions.typed::<i64>()?, KeyOptions::new().nan_wins());
        with_type!(items.dtype, T => {
            let (items, extremes) = (items.typed::<T>()?, extremes.typed()?);
            match (groups.segments()?, self.greatest) {
                (None, false) => stream.argmin(items, extremes, positions, options),
                (None, true) => stream.argmax(items, extremes, positions, options),
                (Some(rows), false) => stream.argmin_segments(items, rows, extremes, positions, options),
                (Some(rows), true) => stream.argmax_segments(items, rows, extremes, positions, options),
            }
        })
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        let ([items], [mut extremes, mut positions], groups) = arguments.split()?;
        let key = |&index: &usize| match items.rank(index) {
            rank if items.dtype.is_nan(rank) => None,
            rank if self.greatest => Some(!rank),
            rank => Some(rank),
        };
        for (number, group) in groups.ranges(items.count())?.into_iter().enumerate() {
            let winner = group.clone().min_by_key(key).ok_or(Error::EmptyInput)?;
            extremes.skip(number).gather(items, [winner]);
            positions.skip(number).write([winner - group.start])?;
        }
        Ok(())
    }
}

impl Call for TopK {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        let ([items], [top, positions], groups) = arguments.split()?;
        let options = TopKOptions::new().float_order(FloatOrder::Numpy);
        let options = if self.greatest {
            options
        } else {
            options.least()
        };
        let rows = match groups {
            Groups::Rows(count, _) => count,
            _ => 1,
        };
        with_type!(items.dtype, T => {
            stream.top_k_rows(items.typed::<T>()?, rows, top.typed()?, positions.typed::<i64>()?, options)
        })
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        let ([items], [mut top, mut positions], groups) = arguments.split()?;
        let rows = groups.ranges(items.count())?;
        let k = top.at(&*top.bytes).count() / rows.len().max(1);
        let sort = Sort {
            descending: self.greatest,
            ..Sort::default()
        };
        for (number, row) in rows.into_iter().enumerate() {
            let order = sort.order(items, row.clone())?;
            let first = || order.iter().copied().take(k);
            (top.skip(number * k)).gather(items, first().map(|at| row.start + at));
            positions.skip(number * k).write(first())?;
        }
        Ok(())
    }

    fn work(&self, items: usize) -> Work {
        Work::sort(items)
    }
}
