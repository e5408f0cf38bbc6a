//! Reduce and scan.

use bytemuck::Pod;
use warpladder::op::{Max, ScanOp};
use warpladder::{
    Error, Item, ReduceOptions, Result, ScanOptions, Slice, SliceMut, Stream, Variant,
};
use warpladder_oracle::{self as oracle, Reference, Tally};

use crate::dtype::{with_type, with_wide_type};
use crate::{Call, Column, DType, OnDevice, OnHost, Work, afford};

/// One of [`warpladder::op`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Op {
    #[default]
    Sum,
    WideSum,
    Product,
    Min,
    Max,
    AbsMin,
    AbsMax,
}

impl Op {
    /// The type of what it makes of `items` of 32 or 64 bits.
    pub fn result(self, items: DType) -> DType {
        match (self, items) {
            (Self::WideSum, DType::U32) | (Self::AbsMin | Self::AbsMax, DType::I64) => DType::U64,
            (Self::WideSum, DType::I32) => DType::I64,
            (Self::WideSum, DType::F32) => DType::F64,
            (Self::AbsMin | Self::AbsMax, DType::I32) => DType::U32,
            _ => items,
        }
    }
}

/// Evaluates `$body` for the type `$T`, which `$with_type` must know, and the operation of `$module`, which must be in the list.
macro_rules! with_fold {
    ($with_type:ident, $dtype:expr, $chosen:expr, $T:ident, $module:ident::$op:ident => $body:expr; $($name:ident)+) => {
        $with_type!($dtype, $T => match $chosen {
            $(Op::$name => {
                let $op = $module::op::$name;
                $body
            })+
            #[allow(unreachable_patterns)]
            other => Err(Error::Unsupported(format!("this call cannot fold by {other:?}"))),
        })
    };
}

/// From `[items]` to `[totals]`, one for each group. Groups other than the whole, and items of 8 or
/// 16 bits, can only be summed.
#[derive(Default)]
pub struct Reduce {
    /// The operation.
    pub op: Op,
    /// The bytes of the value to start from, in the result's type.
    pub init: Option<Vec<u8>>,
    /// The kernels.
    pub variant: Variant,
}

/// From `[items]` to as many `[totals]`, within the limits of a [`Reduce`].
#[derive(Default)]
pub struct Scan {
    /// As for a reduce.
    pub fold: Reduce,
    /// Whether each position's own item is left out.
    pub exclusive: bool,
    /// Whether to undo rounding that makes a sum of the whole less than the one before.
    pub never_falls: bool,
}

/// Items of 8 or 16 bits get a copy in 32, as the kernels make one while they load.
fn widened<'a>(items: Column<&'a [u8]>, room: &'a mut Vec<u32>) -> Result<Column<&'a [u8]>> {
    let (dtype, widen): (_, fn(u16) -> u32) = match items.dtype {
        DType::U8 | DType::U16 => (DType::U32, u32::from),
        DType::I8 => (DType::I32, |bits| bits as i8 as u32),
        DType::I16 => (DType::I32, |bits| bits as i16 as u32),
        DType::F16 => (DType::F32, widen_half),
        DType::Bf16 => (DType::F32, |bits| u32::from(bits) << 16),
        _ => return Ok(items),
    };
    afford::<u32>(items.count())?;
    room.extend((0..items.count()).map(|index| widen(items.bits(index) as u16)));
    let bytes = bytemuck::cast_slice(room);
    Ok(Column { dtype, bytes })
}

/// The bits of an `f16` as those of an `f32`.
fn widen_half(bits: u16) -> u32 {
    let (sign, magnitude) = (
        u32::from(bits & 0x8000) << 16,
        u32::from(bits & 0x7fff) << 13,
    );
    sign | match bits & 0x7c00 {
        0x7c00 => magnitude | f32::INFINITY.to_bits(),
        // The biases differ by 112, and a product is right for subnormals too.
        _ => (f32::from_bits(magnitude) * (1u128 << 112) as f32).to_bits(),
    }
}

impl Reduce {
    fn init<V: Pod>(&self) -> Result<Option<V>> {
        let read = |bytes: &[u8]| {
            Error::check_len("the initial value", size_of::<V>(), bytes.len())?;
            Ok(bytemuck::pod_read_unaligned(bytes))
        };
        self.init.as_deref().map(read).transpose()
    }

    fn options<V: Item>(&self) -> Result<ReduceOptions<V>> {
        let options = ReduceOptions::new().variant(self.variant);
        Ok(self.init()?.map_or(options, |init| options.init(init)))
    }
}

impl Call for Reduce {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        let ([items], [totals], groups) = arguments.split()?;
        match groups.segments()? {
            None if matches!(self.op, Op::Sum | Op::WideSum) => {
                with_fold!(with_type, items.dtype, self.op, T, warpladder::op => {
                stream.reduce_into(op, items.typed::<T>()?, totals.typed()?, self.options()?)
            }; Sum WideSum)
            }
            None => with_fold!(with_wide_type, items.dtype, self.op, T, warpladder::op => {
                stream.reduce_into(op, items.typed::<T>()?, totals.typed()?, self.options()?)
            }; Product Min Max AbsMin AbsMax),
            Some(segments) => with_fold!(with_type, items.dtype, self.op, T, warpladder::op => {
                stream.reduce_segments(op, items.typed::<T>()?, segments, totals.typed()?, self.options()?)
            }; Sum WideSum),
        }
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        let ([items], [totals], groups) = arguments.split()?;
        let (ranges, mut room) = (groups.ranges(items.count())?, Vec::new());
        let items = widened(items, &mut room)?;
        with_fold!(with_wide_type, items.dtype, self.op, T, oracle::op => {
            let (items, init) = (items.typed::<T>()?, self.init()?);
            for (total, range) in totals.typed()?.iter_mut().zip(ranges) {
                *total = oracle::reduce(op, &items[range], init).ok_or(Error::EmptyInput)?;
            }
            Ok(())
        }; Sum WideSum Product Min Max AbsMin AbsMax)
    }
}

impl Scan {
    fn options<'a, V: Item>(&self) -> Result<ScanOptions<'a, V>> {
        let mut options = ScanOptions::new().variant(self.fold.variant);
        if self.exclusive {
            options = options.exclusive();
        }
        if let Some(init) = self.fold.init()? {
            options = options.init(init);
        }
        Ok(options)
    }

    fn enqueue_whole<T: Item, V: Item>(
        &self,
        stream: &Stream,
        op: impl ScanOp<T, Value = V>,
        items: Slice<'_, T>,
        mut totals: SliceMut<'_, V>,
    ) -> Result<()>
    where
        Max: ScanOp<V, Value = V>,
    {
        stream.scan(op, items, &mut totals, self.options()?)?;
        if self.never_falls {
            stream.scan_in_place(Max, totals, ScanOptions::new().variant(self.fold.variant))?;
        }
        Ok(())
    }

    fn walk<T: Copy, V: Pod>(
        &self,
        op: impl Reference<T, Value = V>,
        items: &[T],
        totals: &mut [V],
    ) -> Result<()> {
        let mut tally = op.start();
        self.fold.init()?.into_iter().for_each(|it| tally.push(it));
        for (index, (&item, total)) in items.iter().zip(totals).enumerate() {
            let before = self.exclusive.then(|| tally.value());
            tally.push(op.lift(index, item));
            *total = before.unwrap_or_else(|| tally.value());
        }
        Ok(())
    }
}

impl Call for Scan {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        let ([items], [totals], groups) = arguments.split()?;
        match groups.segments()? {
            None if matches!(self.fold.op, Op::Sum | Op::WideSum) => {
                with_fold!(with_type, items.dtype, self.fold.op, T, warpladder::op => {
                self.enqueue_whole(stream, op, items.typed::<T>()?, totals.typed()?)
            }; Sum WideSum)
            }
            None => with_fold!(with_wide_type, items.dtype, self.fold.op, T, warpladder::op => {
                self.enqueue_whole(stream, op, items.typed::<T>()?, totals.typed()?)
            }; Product Min Max),
            Some(segments) => {
                with_fold!(with_type, items.dtype, self.fold.op, T, warpladder::op => {
                stream.scan_segments(op, items.typed::<T>()?, segments, totals.typed()?, self.options()?)
            }; Sum WideSum)
            }
        }
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        let ([items], [totals], groups) = arguments.split()?;
        let (ranges, mut room) = (groups.ranges(items.count())?, Vec::new());
        let items = widened(items, &mut room)?;
        with_fold!(with_wide_type, items.dtype, self.fold.op, T, oracle::op => {
            let (items, totals) = (items.typed::<T>()?, totals.typed()?);
            Error::check_len("the output", items.len(), totals.len())?;
            (ranges.into_iter()).try_for_each(|it| self.walk(op, &items[it.clone()], &mut totals[it]))
        }; Sum WideSum Product Min Max)
    }

    fn work(&self, items: usize) -> Work {
        Work::scan(items)
    }
}
