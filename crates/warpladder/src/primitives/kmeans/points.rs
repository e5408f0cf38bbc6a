//! Points, where they lie, and the types that they can have.

use warpladder_device::Global;
use warpladder_device::half::{Bf16, F16};
use warpladder_kernels::catalogue;
pub(super) use warpladder_kernels::kmeans::Format;
use warpladder_kernels::kmeans::{self, Rows};

use super::require;
use crate::op::{self, ScanOp};
use crate::{Error, Item, Result, Slice, Stream};

/// The most dimensions and the most clusters. It leaves 32-bit indices room to round up.
pub(super) const MOST: usize = 1 << 26;

/// `f32` or `f64`.
pub trait Real: Item + Into<f64> + sealed::Real + sealed::Coordinate<Self> {}

impl Real for f32 {}
impl Real for f64 {}

mod sealed {
    use super::*;

    pub trait Coordinate<T> {
        const FORMAT: Format;
    }

    pub trait Real: catalogue::Real + crate::SortKey + std::fmt::Debug + Send + Sync {
        type WideSum: ScanOp<Self, Value = f64>;
        const WIDE_SUM: Self::WideSum;
    }

    impl Real for f32 {
        type WideSum = op::WideSum;
        const WIDE_SUM: op::WideSum = op::WideSum;
    }

    impl Real for f64 {
        type WideSum = op::WideSum;
        const WIDE_SUM: op::WideSum = op::WideSum;
    }
}

/// What points whose centers are `T` can be stored as: `T` itself, and for `f32` also [`F16`] or [`Bf16`].
pub trait Coordinate<T>: Item + sealed::Coordinate<T> {}

impl<T, C: Item + sealed::Coordinate<T>> Coordinate<T> for C {}

macro_rules! coordinates {
    ($($stored:ty => $real:ty, $format:ident;)*) => {$(
        impl sealed::Coordinate<$real> for $stored {
            const FORMAT: Format = Format::$format;
        }
    )*};
}

coordinates! {
    f32 => f32, Real;
    f64 => f64, Real;
    F16 => f32, F16;
    Bf16 => f32, Bf16;
}

#[cfg(feature = "half")]
coordinates! {
    half::f16 => f32, F16;
    half::bf16 => f32, Bf16;
}

/// Points or centers for one stream, stored one after another.
#[derive(Clone, Copy)]
pub struct Points<'a, T: Real> {
    pub(super) stream: &'a Stream,
    pub(super) stored: Stored<'a, T>,
}

/// Where points lie, and in what form.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a, T> {
    pub(super) place: Place<'a>,
    pub(super) format: Format,
    pub(super) len: usize,
    pub(super) width: usize,
    /// Empty if all are 1.
    pub(super) weights: Global<T>,
}

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Device(Global<u8>),
    Host(&'a [u8]),
}

impl<'a, T: Real> Points<'a, T> {
    /// Takes each `dimensions` values on a device for one point.
    pub fn new(values: impl Into<Slice<'a, T>>, dimensions: usize) -> Result<Self> {
        let values = values.into();
        let place = Place::Device(values.as_global().cast());
        Self::of(values.stream, place, Format::Real, values.len(), dimensions)
    }

    /// [`new`](Self::new), for values of any [`Coordinate`] type. The results are those of the same
    /// points in `T`, but no copy of them all is made.
    pub fn stored_as<C: Coordinate<T>>(
        values: impl Into<Slice<'a, C>>,
        dimensions: usize,
    ) -> Result<Self> {
        let values = values.into();
        let place = Place::Device(values.as_global().cast());
        Self::of(values.stream, place, C::FORMAT, values.len(), dimensions)
    }

    /// Points in host memory, which may be more than the device could hold. Each pass over them
    /// copies them to `stream`'s device, a batch at a time.
    pub fn on_host<C: Coordinate<T>>(
        stream: &'a Stream,
        values: &'a [C],
        dimensions: usize,
    ) -> Result<Self> {
        let place = Place::Host(bytemuck::cast_slice(values));
        Self::of(stream, place, C::FORMAT, values.len(), dimensions)
    }

    fn of(
        stream: &'a Stream,
        place: Place<'a>,
        format: Format,
        values: usize,
        width: usize,
    ) -> Result<Self> {
        check_dimensions(width)?;
        require(values.is_multiple_of(width), || {
            format!("{values} values do not make points of {width} dimensions")
        })?;
        let stored = Stored {
            place,
            format,
            len: values / width,
            width,
            weights: Global::EMPTY,
        };
        Ok(Self { stream, stored })
    }

    /// Lets each point count for its weight in a fit, as if it were there that many times. The
    /// weights must be on the points' stream, finite and at least 0.
    pub fn weighted(mut self, weights: impl Into<Slice<'a, T>>) -> Result<Self> {
        let weights = weights.into();
        Error::check_len("the buffer of weights", self.len(), weights.len())?;
        self.stored.weights = weights.on(self.stream)?;
        Ok(self)
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.stored.len
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values in each point.
    pub fn dimensions(&self) -> usize {
        self.stored.width
    }

    /// The points, for a call that only enqueues on `stream`.
    pub(super) fn on(self, stream: &Stream) -> Result<Stored<'a, T>> {
        self.stored.on_device()?;
        if !self.stream.is(stream) {
            return Err(Error::WrongStream);
        }
        Ok(self.stored)
    }
}

impl<T: Real> std::fmt::Debug for Points<'_, T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (formatter.debug_struct("Points"))
            .field("len", &self.len())
            .field("dimensions", &self.dimensions())
            .field("format", &self.stored.format)
            .finish_non_exhaustive()
    }
}

impl<T: Real> Stored<'_, T> {
    pub(super) fn row_bytes(self) -> usize {
        match self.format {
            Format::Real => self.width * size_of::<T>(),
            Format::F16 | Format::Bf16 => self.width * 2,
        }
    }

    /// Up to `count` points, from `first` on.
    pub(super) fn range(self, first: usize, count: usize) -> Self {
        let first = first.min(self.len);
        let len = count.min(self.len - first);
        let (start, bytes) = (first * self.row_bytes(), len * self.row_bytes());
        let place = match self.place {
            Place::Device(all) => Place::Device(all.skip(start as u64).take(bytes as u64)),
            Place::Host(all) => Place::Host(&all[start..][..bytes]),
        };
        let weights = self.weights.skip(first as u64).take(len as u64);
        Self {
            place,
            len,
            weights,
            ..self
        }
    }

    /// The points in parts that kernels can index: at least one, which may be empty.
    pub(super) fn parts(self, stream: &Stream) -> Result<Vec<Self>> {
        let most = stream.enqueue(|work| Ok(work.tuning.kmeans_part_points.max(1)))? as usize;
        let firsts = (0..self.len.max(1)).step_by(most);
        Ok(firsts.map(|first| self.range(first, most)).collect())
    }

    pub(super) fn on_device(self) -> Result<Global<u8>> {
        match self.place {
            Place::Device(bytes) => Ok(bytes),
            Place::Host(_) => Err(Error::InvalidArgument(
                "this call takes points on the device; `KMeans::fit` and `predict` take them on the host".into(),
            )),
        }
    }

    /// One of the [`parts`](Self::parts), as a kernel's parameter.
    pub(super) fn points(self) -> Result<kmeans::Points<T>> {
        Ok(kmeans::Points {
            values: self.on_device()?.cast(),
            len: self.len as u32,
            width: self.width as u32,
            format: self.format,
        })
    }

    /// The same, for a kernel that takes no halves.
    pub(super) fn rows(self) -> Result<Rows<T>> {
        require(self.format == Format::Real, || {
            format!("this call takes f32 or f64 points, not {:?}", self.format)
        })?;
        Ok(rows(self.on_device()?.cast(), self.width))
    }
}

pub(super) fn check_dimensions(width: usize) -> Result<()> {
    require((1..=MOST).contains(&width), || {
        format!("a point needs 1 to {MOST} dimensions, not {width}")
    })
}

pub(super) fn rows<T: Item>(values: Global<T>, width: usize) -> Rows<T> {
    Rows {
        values,
        len: (values.len() / width as u64) as u32,
        width: width as u32,
    }
}
