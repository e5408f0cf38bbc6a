//! A call, its arguments, and where they lie.

use std::ops::Range;

use bytemuck::Pod;
use warpladder::{Error, Item, Result, Segments, Slice, SliceMut, Stream};
use warpladder_oracle as oracle;

use crate::{DType, Work};

/// A primitive with its options. Each says what its inputs and outputs are.
pub trait Call: Send + Sync {
    /// Enqueues its kernels.
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()>;

    /// Works out the same results in plain loops.
    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()>;

    /// What its longest input, of `items` items, costs the simulator.
    fn work(&self, items: usize) -> Work {
        Work::pass(items)
    }

    /// The type of the integer that it gives when [asked](Located::ask), by that of its first input.
    fn answer(&self, _: DType) -> DType {
        DType::I64
    }
}

/// Numbers, as the bytes that hold them.
#[derive(Clone, Copy)]
pub struct Column<B> {
    /// Their type.
    pub dtype: DType,
    /// They are aligned for that type.
    pub bytes: B,
}

/// The parts of a column that a call treats each on its own.
#[derive(Clone, Copy)]
pub enum Groups<B> {
    /// It is one.
    Whole,
    /// So many rows, of so many items.
    Rows(usize, usize),
    /// Segments, each from one offset up to the next.
    Csr(B),
    /// Segments, by their begins and ends.
    Ranges(B, B),
}

/// What a call reads and writes. With no inputs, it works on the outputs in place.
#[allow(missing_docs)]
pub struct Arguments<I, O> {
    pub inputs: Vec<Column<I>>,
    pub outputs: Vec<Column<O>>,
    pub groups: Groups<I>,
}

/// Arguments in a device's memory.
pub type OnDevice<'a> = Arguments<Slice<'a, u8>, SliceMut<'a, u8>>;
/// Arguments in the host's memory.
pub type OnHost<'a> = Arguments<&'a [u8], &'a mut [u8]>;

/// Arguments, and what is to work on them.
pub enum Located<'a> {
    /// The stream only enqueues.
    Device(&'a Stream, OnDevice<'a>),
    /// They go to the stream and back. `None` stands for the plain loops.
    Host(Option<&'a Stream>, OnHost<'a>),
}

impl Located<'_> {
    /// Runs `call` on them.
    pub fn run(self, call: &dyn Call) -> Result<()> {
        match self {
            Self::Device(stream, arguments) => call.enqueue(stream, arguments),
            Self::Host(Some(stream), arguments) => round_trip(call, stream, arguments),
            Self::Host(None, arguments) => call.in_loops(arguments),
        }
    }

    /// Runs `call` with one more output, of one integer, and waits for that. On a device, which must
    /// be a GPU, its kernels should only write that output.
    pub fn ask(self, call: &dyn Call) -> Result<i128> {
        let mut word = 0u64;
        let bytes = bytemuck::bytes_of_mut(&mut word);
        let dtype = match self {
            Self::Device(stream, arguments) => {
                let dtype = arguments.answer(call);
                let answer = stream.wait_for_word(|mut word| {
                    call.enqueue(
                        stream,
                        arguments.with_output(dtype, word.slice_mut(..dtype.size())?),
                    )
                })?;
                bytes.copy_from_slice(&answer.to_ne_bytes());
                dtype
            }
            Self::Host(stream, arguments) => {
                let dtype = arguments.answer(call);
                Located::Host(
                    stream,
                    arguments.with_output(dtype, &mut bytes[..dtype.size()]),
                )
                .run(call)?;
                dtype
            }
        };
        let (bytes, padding) = (&bytes[..], 128 - 8 * dtype.size());
        let bits = i128::from(Column { dtype, bytes }.bits(0));
        Ok(if dtype.is_signed() {
            bits << padding >> padding
        } else {
            bits
        })
    }
}

fn round_trip(call: &dyn Call, stream: &Stream, mut host: OnHost<'_>) -> Result<()> {
    let is_in_place = host.inputs.is_empty();
    let mut copies = host.by_reference().try_map(
        |input| stream.upload(input),
        |output| match is_in_place {
            true => stream.upload(output),
            // A call may leave part of an output alone.
            false => stream.zeros(output.len()),
        },
    )?;
    let arguments = copies.by_reference();
    call.enqueue(
        stream,
        arguments.try_map(|it| Ok(it.into()), |it| Ok(it.into()))?,
    )?;
    let mut outputs = copies.outputs.iter().zip(host.outputs);
    outputs.try_for_each(|(copy, output)| copy.bytes.copy_to(output.bytes))
}

type Split<I, O, const N: usize, const M: usize> = ([Column<I>; N], [Column<O>; M], Groups<I>);

impl<I, O> Arguments<I, O> {
    /// The same arguments, somewhere else.
    pub fn try_map<J, P>(
        self,
        input: impl Fn(I) -> Result<J>,
        output: impl Fn(O) -> Result<P>,
    ) -> Result<Arguments<J, P>> {
        fn each<B, C>(
            columns: Vec<Column<B>>,
            place: impl Fn(B) -> Result<C>,
        ) -> Result<Vec<Column<C>>> {
            let moved = |Column { dtype, bytes }| place(bytes).map(|bytes| Column { dtype, bytes });
            columns.into_iter().map(moved).collect()
        }
        let groups = match self.groups {
            Groups::Whole => Groups::Whole,
            Groups::Rows(count, len) => Groups::Rows(count, len),
            Groups::Csr(offsets) => Groups::Csr(input(offsets)?),
            Groups::Ranges(begins, ends) => Groups::Ranges(input(begins)?, input(ends)?),
        };
        Ok(Arguments {
            inputs: each(self.inputs, input)?,
            outputs: each(self.outputs, output)?,
            groups,
        })
    }

    fn answer(&self, call: &dyn Call) -> DType {
        (self.inputs.first()).map_or(DType::I64, |input| call.answer(input.dtype))
    }

    fn with_output(mut self, dtype: DType, bytes: O) -> Self {
        self.outputs.push(Column { dtype, bytes });
        self
    }

    fn by_reference(&mut self) -> Arguments<&I, &mut O> {
        let groups = match &self.groups {
            Groups::Whole => Groups::Whole,
            &Groups::Rows(count, len) => Groups::Rows(count, len),
            Groups::Csr(offsets) => Groups::Csr(offsets),
            Groups::Ranges(begins, ends) => Groups::Ranges(begins, ends),
        };
        let outputs = self.outputs.iter_mut();
        Arguments {
            inputs: Vec::from_iter(self.inputs.iter().map(|it| it.at(&it.bytes))),
            outputs: Vec::from_iter(outputs.map(|Column { dtype, bytes }| Column {
                dtype: *dtype,
                bytes,
            })),
            groups,
        }
    }

    /// The inputs and outputs of a call that takes just so many.
    pub(crate) fn split<const N: usize, const M: usize>(self) -> Result<Split<I, O, N, M>> {
        match (self.inputs.try_into(), self.outputs.try_into()) {
            (Ok(inputs), Ok(outputs)) => Ok((inputs, outputs, self.groups)),
            _ => Err(Error::InvalidArgument(format!(
                "the call takes {N} inputs and {M} outputs"
            ))),
        }
    }

    /// Removes the second output, if there are more than the `needed`.
    pub(crate) fn optional_output(&mut self, needed: usize) -> Option<Column<O>> {
        (needed < self.outputs.len()).then(|| self.outputs.remove(1))
    }
}

impl<'a> Groups<Slice<'a, u8>> {
    /// `None` for the whole. The kernels take a negative offset for one that is too large.
    pub(crate) fn segments(self) -> Result<Option<Segments<'a, u64>>> {
        Ok(Some(match self {
            Self::Whole => return Ok(None),
            Self::Rows(count, len) => Segments::rows(count, len),
            Self::Csr(offsets) => Segments::csr(offsets.cast()?),
            Self::Ranges(begins, ends) => Segments::ranges(begins.cast()?, ends.cast()?),
        }))
    }
}

impl Groups<&[u8]> {
    /// The groups of `items` items, once checked.
    pub(crate) fn ranges(self, items: usize) -> Result<Vec<Range<usize>>> {
        // The oracle's list of segments is copied.
        afford::<Range<usize>>(match self {
            Self::Whole => 1,
            Self::Rows(count, _) => count,
            Self::Csr(offsets) | Self::Ranges(offsets, _) => 2 * offsets.len() / size_of::<i64>(),
        })?;
        let segments = match self {
            Self::Whole => return Ok(Vec::from_iter(Some(0..items))),
            Self::Rows(count, len) => {
                Error::check_len("the input", count.saturating_mul(len), items)?;
                return Ok(Vec::from_iter(
                    (0..count).map(|row| row * len..(row + 1) * len),
                ));
            }
            Self::Csr(offsets) => oracle::Segments::csr(cast::<i64>(offsets)?, items),
            Self::Ranges(begins, ends) => {
                oracle::Segments::new(cast::<i64>(begins)?, cast(ends)?, items)
            }
        };
        let segments = segments.map_err(|bad| Error::InvalidArgument(bad.to_string()))?;
        Ok(segments.ranges().to_vec())
    }
}

impl<B> Column<B> {
    /// The same type, for other bytes.
    pub fn at<C>(&self, bytes: C) -> Column<C> {
        Column {
            dtype: self.dtype,
            bytes,
        }
    }
}

impl<'a> Column<Slice<'a, u8>> {
    pub(crate) fn typed<T: Item>(self) -> Result<Slice<'a, T>> {
        self.bytes.cast()
    }
}

impl<'a> Column<SliceMut<'a, u8>> {
    pub(crate) fn typed<T: Item>(self) -> Result<SliceMut<'a, T>> {
        self.bytes.cast()
    }
}

impl<'a> Column<&'a [u8]> {
    /// The number of items.
    pub fn count(self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    pub(crate) fn typed<T: Pod>(self) -> Result<&'a [T]> {
        cast(self.bytes)
    }

    pub(crate) fn item(self, index: usize) -> &'a [u8] {
        &self.bytes[index * self.dtype.size()..][..self.dtype.size()]
    }

    pub(crate) fn bits(self, index: usize) -> u64 {
        match *self.item(index) {
            [byte] => byte.into(),
            [low, high] => u16::from_ne_bytes([low, high]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
            ref eight => bytemuck::pod_read_unaligned(eight),
        }
    }

    pub(crate) fn rank(self, index: usize) -> u64 {
        self.dtype.rank(self.bits(index))
    }
}

impl<'a> Column<&'a mut [u8]> {
    pub(crate) fn typed<T: Pod>(self) -> Result<&'a mut [T]> {
        match self.bytes {
            [] => Ok(&mut []),
            bytes => bytemuck::try_cast_slice_mut(bytes).map_err(misfit),
        }
    }

    /// The part from item `start` on.
    pub(crate) fn skip(&mut self, start: usize) -> Column<&mut [u8]> {
        let (dtype, start) = (self.dtype, start * self.dtype.size());
        let bytes = self.bytes.get_mut(start..).unwrap_or_default();
        Column { dtype, bytes }
    }

    /// Starts with these positions or counts.
    pub(crate) fn write(self, numbers: impl IntoIterator<Item = usize>) -> Result<()> {
        let places = self.typed::<i64>()?.iter_mut().zip(numbers);
        places.for_each(|(place, number)| *place = number as i64);
        Ok(())
    }

    /// Starts with the items of `from` that are at these positions.
    pub(crate) fn gather(self, from: Column<&[u8]>, positions: impl IntoIterator<Item = usize>) {
        let places = self.bytes.chunks_exact_mut(from.dtype.size());
        (places.zip(positions)).for_each(|(place, at)| place.copy_from_slice(from.item(at)));
    }
}

/// An empty slice may lie anywhere.
fn cast<T: Pod>(bytes: &[u8]) -> Result<&[T]> {
    match bytes {
        [] => Ok(&[]),
        bytes => bytemuck::try_cast_slice(bytes).map_err(misfit),
    }
}

fn misfit(_: bytemuck::PodCastError) -> Error {
    Error::InvalidArgument("a column is not aligned for its type".into())
}

/// Refuses loops that are about to allocate `count` items, if the host has no room for those. Rust's
/// collections and sorts would end the process.
pub fn afford<T>(count: usize) -> Result<()> {
    let mut trial = Vec::<T>::new();
    // The loops take it in several pieces, and the allocator rounds each up.
    let outcome = trial.try_reserve_exact(count.saturating_add(count / 4));
    // The compiler would drop an allocation that is not used.
    std::hint::black_box(trial);
    outcome.map_err(|_| Error::OutOfMemory {
        bytes: (count as u64).saturating_mul(size_of::<T>() as u64),
        purpose: "the plain loops, on the host",
    })
}

pub(crate) fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(Error::InvalidArgument(complaint())),
    }
}
