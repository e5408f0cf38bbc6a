//! Centers that stay on a device, ready to label one batch of new points after another.

use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::kmeans::tuned::pack::{Frame, Pack};

use super::assign::Labeling;
use super::centers::{pack_into, pack_lens};
use super::metric::Metric;
use super::points::{Points, Real, rows};
use super::shard::{readable, writable};
use super::source::Conversion;
use super::survey::Survey;
use super::{require, underflow};
use crate::{Buffer, Error, Result, SliceMut, Stream, Variant};

/// A point this many times as far from the centers' mean as they are still fits `f16`. One farther
/// out is left open by the screen.
const HEADROOM: f32 = 64.0;

/// Centers on a device, from [`KMeans::codebook`](super::KMeans::codebook). Its calls only enqueue,
/// and allocate nothing but the stream's scratch.
///
/// ```
/// use warpladder::{Device, KMeans, Points};
///
/// let device = Device::simulator();
/// let codebook = KMeans::new(2).codebook(&device, &[0.0f32, 0.0, 9.0, 9.0], 2)?;
/// let (values, mut labels) = (device.upload(&[8.0, 7.0, 1.0, 2.0])?, device.uninitialized(2)?);
/// codebook.assign(Points::new(&values, 2)?, &mut labels)?;
/// assert_eq!(labels.to_vec()?, [1, 0]);
/// # Ok::<(), warpladder::Error>(())
/// ```
pub struct Codebook<T: Real> {
    stream: Stream,
    metric: Metric,
    /// It points into the buffers.
    pack: Pack<T>,
    _values: [Buffer<T>; 3],
    _packed: (Buffer<[u32; 4]>, Buffer<f32>),
}

impl<T: Real> Codebook<T> {
    /// The label of a point that is NaN or infinite, or so far from every center that its squared
    /// distances overflow.
    pub const NO_CENTER: u32 = u32::MAX;

    pub(super) fn new(
        stream: &Stream,
        centers: &[T],
        width: usize,
        metric: Metric,
    ) -> Result<Self> {
        let centers = metric.adapt(centers, width);
        underflow::check_apart(&centers, width)?;
        let survey = Survey::of_centers(&centers, width);
        let scale = survey.scale(&centers)? / T::from(HEADROOM);
        let (origin, centers) = (stream.upload(&survey.mean)?, stream.upload(&centers)?);

        let (origins, rows) = (
            rows(readable(&origin), width),
            rows(readable(&centers), width),
        );
        let lens = stream.enqueue(|work| Ok(pack_lens(work, rows)))?;
        let [packed, slacks, transposed] = lens.map(|len| len as usize);
        let mut packed = (stream.uninitialized(packed)?, stream.uninitialized(slacks)?);
        let mut transposed = stream.uninitialized(transposed)?;
        let frame = Frame { origins, scale };
        let room = (
            writable(&mut packed.0),
            writable(&mut packed.1),
            writable(&mut transposed),
        );
        Ok(Self {
            stream: stream.clone(),
            metric,
            pack: stream.enqueue(|work| pack_into(work, rows, frame, room, true))?,
            _values: [origin, centers, transposed],
            _packed: packed,
        })
    }

    /// Enqueues the label of each point's nearest center. The points must be on the codebook's stream.
    pub fn assign<'a>(
        &self,
        points: Points<'_, T>,
        labels: impl Into<SliceMut<'a, u32>>,
    ) -> Result<()> {
        self.enqueue(points, labels.into(), GlobalMut::EMPTY)
    }

    /// [`assign`](Self::assign), and the squared distance to that center.
    pub fn assign_with_distances<'a>(
        &self,
        points: Points<'_, T>,
        labels: impl Into<SliceMut<'a, u32>>,
        squared_distances: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let distances = squared_distances.into();
        Error::check_len("the buffer of distances", points.len(), distances.len())?;
        self.enqueue(points, labels.into(), distances.on(&self.stream)?)
    }

    fn enqueue(
        &self,
        points: Points<'_, T>,
        labels: SliceMut<'_, u32>,
        distances: GlobalMut<T>,
    ) -> Result<()> {
        let (ours, theirs) = (points.dimensions(), self.pack.centers.width as usize);
        require(ours == theirs, || {
            format!("the points have {ours} dimensions, but the centers have {theirs}")
        })?;
        Error::check_len("the buffer of labels", points.len(), labels.len())?;
        let (stored, all) = (points.on(&self.stream)?, labels.on(&self.stream)?);

        let conversion = Conversion::of(stored, self.metric, Variant::Tuned);
        self.stream.enqueue(|work| {
            // A labeling reads the old labels, to count the changes.
            work.clear(all)?;
            let batch = (stored.batch(work, conversion))
                .min(work.tuning.kmeans_part_points.max(1) as usize);
            let room = work.scratch(conversion.room(batch * stored.width) as u64);
            for first in (0..stored.len).step_by(batch) {
                let points = stored.range(first, batch).convert(work, conversion, room)?;
                let labeling = Labeling {
                    points,
                    rounded: None,
                    weights: Global::EMPTY,
                    centers: self.pack.centers,
                    frame: self.pack.frame,
                    packed: Some(self.pack),
                    labels: all.skip(first as u64).take(points.len.into()),
                    distances: distances.skip(first as u64).take(points.len.into()),
                };
                let changed = work.zeros(1);
                labeling.launch(work, Variant::Tuned, changed)?;
                if !distances.is_empty() {
                    labeling.measure(work)?;
                }
            }
            Ok(())
        })
    }
}

impl<T: Real> std::fmt::Debug for Codebook<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (formatter.debug_struct("Codebook"))
            .field("clusters", &self.pack.centers.len)
            .field("dimensions", &self.pack.centers.width)
            .field("metric", &self.metric)
            .finish_non_exhaustive()
    }
}
