//! Placing and counting items among sorted ones.

use std::ops::RangeInclusive;

use warpladder::op::Max;
use warpladder::{Error, FloatOrder, KeyOptions, ReduceOptions, Result, SearchOptions, Stream};

use crate::dtype::{with_one_of, with_type};
use crate::{Arguments, Call, Column, DType, Groups, OnDevice, OnHost, Sort, Work};

/// From `[keys]` to `[distinct, count]` or `[distinct, lengths, count]`: the first of each run of sorted
/// keys that tie. Only the start of `distinct` and `lengths` counts, though they are as long as the keys.
pub struct Unique {
    /// Whether the keys come sorted.
    pub is_sorted: bool,
}

/// From `[indices]`, which are not empty, to the `[greatest]`, or to a negative one if there is any.
pub struct Greatest;

/// From `[sorted, needles]`, of one type, to `[positions]`.
pub struct Search {
    /// Whether a needle goes after the keys that tie with it.
    pub goes_right: bool,
}

/// From `[indices]`, or from `[items, edges]` of one type, to `[counts]`.
pub struct Histogram {
    /// The ends of the edges, if those are as `numpy.linspace` spreads them in `f64`.
    pub even: Option<RangeInclusive<f64>>,
}

impl Call for Unique {
    fn enqueue<'a>(&self, stream: &'a Stream, mut arguments: OnDevice<'a>) -> Result<()> {
        let lengths = arguments.optional_output(2);
        let ([keys], [distinct, count], _) = arguments.split()?;
        let (count, options) = (
            count.typed::<i64>()?,
            KeyOptions::new().float_order(FloatOrder::Numpy),
        );
        with_type!(keys.dtype, T => {
            let (mut keys, mut sorted) = (keys.typed::<T>()?, None);
            if !self.is_sorted {
                let sorted = sorted.insert(stream.uninitialized(keys.len())?);
                stream.sort_into(keys, &mut *sorted, Sort::default().of_whole())?;
                keys = sorted.slice(..)?;
            }
            match lengths {
                None => stream.unique(keys, distinct.typed()?, count, options),
                Some(lengths) => stream.run_lengths(keys, distinct.typed()?, lengths.typed::<i64>()?, count, options),
            }
        })
    }

    fn in_loops(&self, mut arguments: OnHost<'_>) -> Result<()> {
        let mut lengths = arguments.optional_output(2);
        let ([keys], [mut distinct, count], _) = arguments.split()?;
        Sort::default().in_loops(Arguments {
            inputs: vec![keys],
            outputs: vec![distinct.skip(0)],
            groups: Groups::Whole,
        })?;
        let (size, mut start, mut runs) = (keys.dtype.size(), 0, 0);
        for end in 1..=keys.count() {
            let sorted = keys.at(&*distinct.bytes);
            if end == keys.count() || sorted.rank(end) != sorted.rank(start) {
                (distinct.bytes).copy_within(start * size..(start + 1) * size, runs * size);
                if let Some(lengths) = &mut lengths {
                    lengths.skip(runs).write([end - start])?;
                }
                (start, runs) = (end, runs + 1);
            }
        }
        count.write([runs])
    }

    fn work(&self, items: usize) -> Work {
        Work::sort(items)
    }
}

// Read as unsigned, a negative index is greater than any other.
impl Call for Greatest {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        let ([indices], [greatest], _) = arguments.split()?;
        let word = indices.dtype.word();
        if word.size() >= 4 {
            return with_one_of!(word, W => {
                stream.reduce_into(Max, indices.typed::<W>()?, greatest.typed()?, ReduceOptions::new())
            }; U32 u32, U64 u64);
        }
        let mut position = stream.uninitialized::<i64>(1)?;
        with_one_of!(word, W => {
            stream.argmax(indices.typed::<W>()?, greatest.typed()?, &mut position, KeyOptions::new())
        }; U8 u8, U16 u16)
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        let ([indices], [greatest], _) = arguments.split()?;
        let position = (0..indices.count()).max_by_key(|&index| indices.bits(index));
        greatest.gather(indices, [position.ok_or(Error::EmptyInput)?]);
        Ok(())
    }

    fn answer(&self, indices: DType) -> DType {
        indices
    }
}

impl Call for Search {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        let ([sorted, needles], [positions], _) = arguments.split()?;
        let (positions, options) = (
            positions.typed::<i64>()?,
            SearchOptions::new().float_order(FloatOrder::Numpy),
        );
        with_type!(sorted.dtype, T => {
            let (sorted, needles) = (sorted.typed::<T>()?, needles.typed::<T>()?);
            match self.goes_right {
                false => stream.lower_bound(sorted, needles, positions, options),
                true => stream.upper_bound(sorted, needles, positions, options),
            }
        })
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        let ([sorted, needles], [positions], _) = arguments.split()?;
        let place = |index| self.place(sorted, needles.rank(index));
        positions.write((0..needles.count()).map(place))
    }
}

impl Search {
    fn place(&self, sorted: Column<&[u8]>, needle: u64) -> usize {
        let (mut low, mut high) = (0, sorted.count());
        while low < high {
            let (middle, key) = (low.midpoint(high), sorted.rank(low.midpoint(high)));
            match key < needle || key == needle && self.goes_right {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        low
    }
}

macro_rules! with_integer {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_one_of!($dtype, $T => $body; U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64)
    };
}

impl Call for Histogram {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        if arguments.inputs.len() == 1 {
            let ([indices], [counts], _) = arguments.split()?;
            return with_integer!(indices.dtype, T => stream.histogram(indices.typed::<T>()?, counts.typed::<i64>()?));
        }
        let ([items, edges], [counts], _) = arguments.split()?;
        let counts = counts.typed::<i64>()?;
        with_type!(items.dtype, T => match self.even.clone() {
            Some(range) => stream.histogram_even(items.typed::<T>()?, range, counts),
            None => stream.histogram_edges(items.typed::<T>()?, edges.typed()?, counts),
        })
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        if arguments.inputs.len() == 1 {
            let ([indices], [counts], _) = arguments.split()?;
            return with_integer!(indices.dtype, T => count_indices(indices.typed::<T>()?, counts.typed()?));
        }
        let ([items, edges], [counts], _) = arguments.split()?;
        let counts = counts.typed::<i64>()?;
        Error::check_len("the buffer of edges", counts.len() + 1, edges.count())?;
        let is_bad = |&index: &usize| {
            let edge = edges.rank(index);
            edges.dtype.is_nan(edge) || edge < edges.rank(index.saturating_sub(1))
        };
        if let Some(index) = (0..edges.count()).find(is_bad) {
            return Err(Error::InvalidEdge {
                index: index as u64,
            });
        }

        counts.fill(0);
        let (search, bins) = (Search { goes_right: true }, counts.len());
        for item in (0..items.count()).map(|index| items.rank(index)) {
            let reached = search.place(edges, item).min(bins);
            if reached > 0 && item <= edges.rank(bins) {
                counts[reached - 1] += 1;
            }
        }
        Ok(())
    }
}

fn count_indices<T: Copy + Into<i128>>(indices: &[T], counts: &mut [i64]) -> Result<()> {
    counts.fill(0);
    for (index, &position) in indices.iter().enumerate() {
        counts[crate::moves::within(index, position.into(), counts.len())?] += 1;
    }
    Ok(())
}
