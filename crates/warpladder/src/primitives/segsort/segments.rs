//! How a caller describes segments.

use warpladder_kernels::grid as device;

use crate::counted::{Count, Len};
use crate::number::column;
use crate::primitives::glue::count_up;
use crate::stream::Work;
use crate::{Error, Integer, Result, Slice, SortKey, Stream};

/// Even empty rows each have an offset in memory.
const MOST_ROWS: usize = usize::MAX >> 8;

/// A type that offsets, counts and positions can have: `u32`, `i32`, `u64` or `i64`.
pub trait Offset: SortKey + Integer + Into<i128> {
    #[doc(hidden)]
    const IS_SIGNED: bool;
}

macro_rules! offset {
    ($($type:ty),*) => {$(
        impl Offset for $type {
            const IS_SIGNED: bool = <$type>::MIN != 0;
        }
    )*};
}

offset!(u32, i32, u64, i64);

/// Where the segments of a buffer are.
///
/// Segments may be empty and may leave gaps, but must come in order and not overlap:
/// `begin[i] <= end[i] <= begin[i + 1]`, all within the buffer. Anything else is an
/// [`Error::InvalidSegment`], and nothing is written. Offsets on the host are checked by the call.
/// Offsets on the device are checked there, and the error arrives when the stream is next waited for.
#[derive(Clone, Copy, Debug)]
pub struct Segments<'a, O: Offset> {
    begins: Place<'a, O>,
    /// `None` for CSR.
    ends: Option<Place<'a, O>>,
    count: Option<Count<'a>>,
}

#[derive(Clone, Copy, Debug)]
enum Place<'a, O: Offset> {
    Device(Slice<'a, O>),
    Host(&'a [O]),
    /// The CSR offsets of equal rows, which the call writes to scratch.
    Rows {
        count: usize,
        len: usize,
    },
}

impl Segments<'_, u64> {
    /// The rows of a matrix: segment `i` of `count` runs from `i * len` up to `(i + 1) * len`.
    pub fn rows(count: usize, len: usize) -> Self {
        Self::new(Place::Rows { count, len }, None)
    }
}

impl<'a, O: Offset> Segments<'a, O> {
    fn new(begins: Place<'a, O>, ends: Option<Place<'a, O>>) -> Self {
        Self {
            begins,
            ends,
            count: None,
        }
    }

    /// Segment `i` runs from `offsets[i]` up to `offsets[i + 1]`, on the device.
    pub fn csr(offsets: impl Into<Slice<'a, O>>) -> Self {
        Self::new(Place::Device(offsets.into()), None)
    }

    /// Segment `i` runs from `begins[i]` up to `ends[i]`, on the device.
    pub fn ranges(begins: impl Into<Slice<'a, O>>, ends: impl Into<Slice<'a, O>>) -> Self {
        Self::new(
            Place::Device(begins.into()),
            Some(Place::Device(ends.into())),
        )
    }

    /// Like [`csr`](Self::csr), with offsets on the host, which the call copies to scratch.
    pub fn host_csr(offsets: &'a [O]) -> Self {
        Self::new(Place::Host(offsets), None)
    }

    /// Like [`ranges`](Self::ranges), with offsets on the host, which the call copies to scratch.
    pub fn host_ranges(begins: &'a [O], ends: &'a [O]) -> Self {
        Self::new(Place::Host(begins), Some(Place::Host(ends)))
    }

    /// Only the first segments, as many as `count` holds when the work runs. The rules are those of
    /// [`Counted`](crate::Counted), and the offsets past them are not read.
    pub fn counted<C: Offset>(self, count: impl Into<Slice<'a, C>>) -> Self {
        Self {
            count: Some(Count::new(count.into())),
            ..self
        }
    }

    pub(crate) fn count(self) -> usize {
        self.begins.len().saturating_sub(self.ends.is_none().into())
    }

    /// The most that a segment of a buffer of `items` items can hold.
    pub(crate) fn longest(self, items: u64) -> u64 {
        match self.begins {
            Place::Rows { len, .. } => items.min(len as u64),
            _ => items,
        }
    }

    fn len(self, stream: &Stream) -> Result<Len> {
        let capacity = self.count() as u64;
        let counted = |count: Count<'_>| count.within(capacity, stream);
        self.count.map_or(Ok(Len::of(capacity)), counted)
    }

    /// Checks all that the host can see.
    pub(crate) fn check(self, stream: &Stream, items: usize) -> Result<()> {
        if let Place::Rows { count, len } = self.begins
            && (count >= MOST_ROWS || count.checked_mul(len).is_none_or(|all| all > items))
        {
            return Err(Error::InvalidArgument(format!(
                "{count} rows of {len} do not lie within the {items} items"
            )));
        }
        if let Some(ends) = self.ends {
            Error::check_len("the buffer of ends", self.begins.len(), ends.len())?;
            ends.check_stream(stream)?;
        }
        let (Place::Host(begins), None) = (self.begins, self.count) else {
            return self.begins.check_stream(stream);
        };
        let ends = if let Some(Place::Host(ends)) = self.ends {
            ends
        } else {
            begins.get(1..).unwrap_or_default()
        };

        // As on the device, a negative offset reads as one that is too large.
        let read = |offset: O| offset.into() as u64;
        let items = items as u64;
        for (segment, (&begin, &end)) in begins.iter().zip(ends).enumerate() {
            let next_begin = if segment + 1 < ends.len() {
                read(begins[segment + 1])
            } else {
                items
            };
            let (begin, end) = (read(begin), read(end));
            if begin > end || end > next_begin.min(items) {
                return Err(Error::invalid_segment([
                    segment as u64,
                    begin,
                    end,
                    next_begin,
                    items,
                ]));
            }
        }
        Ok(())
    }

    /// The segments as the kernels see them.
    pub(crate) fn on_device(
        self,
        stream: &Stream,
        work: &mut Work<'_>,
        items: Len,
    ) -> Result<device::Segments> {
        let (items, count) = (work.length(items)?, work.length(self.len(stream)?)?);
        let at = |address| device::Offsets {
            address,
            stride_bits: (size_of::<O>() == 8).into(),
            is_wide: size_of::<O>() == 8,
            is_signed: O::IS_SIGNED,
        };
        let begins = self.begins.address(work)?;
        let ends = match self.ends {
            Some(ends) => ends.address(work)?,
            None => begins + size_of::<O>() as u64,
        };
        Ok(device::Segments {
            begins: at(begins),
            ends: at(ends),
            count,
            items,
        })
    }
}

impl<O: Offset> Place<'_, O> {
    fn len(self) -> usize {
        match self {
            Self::Device(offsets) => offsets.len(),
            Self::Host(offsets) => offsets.len(),
            Self::Rows { count, .. } => count.saturating_add(1),
        }
    }

    fn check_stream(self, stream: &Stream) -> Result<()> {
        match self {
            Self::Device(offsets) => offsets.on(stream).map(drop),
            Self::Host(_) | Self::Rows { .. } => Ok(()),
        }
    }

    fn address(self, work: &mut Work<'_>) -> Result<u64> {
        match self {
            Self::Device(offsets) => Ok(offsets.device_address()),
            Self::Host(offsets) => Ok(work.upload(offsets)?.address_of(0)),
            Self::Rows { len, .. } => {
                let offsets = column(work.scratch::<O>(self.len() as u64).read_only());
                count_up(work, offsets, device::Length::of(offsets.len), len as u64)?;
                Ok(offsets.address)
            }
        }
    }
}
