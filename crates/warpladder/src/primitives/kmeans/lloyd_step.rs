//! One iteration by itself, to be checked and timed.

use super::KMeans;
use super::lloyd::Lloyd;
use super::points::{Format, Place, Points, Real, Stored};
use super::shard::Shard;
use super::source::Source;
use crate::{Buffer, Result, Variant};

/// The first iteration of a fit, which can be enqueued again and again. It serves this project's
/// tests and benchmarks, and may change in any release.
pub struct LloydStep<T: Real> {
    lloyd: Lloyd<'static, T>,
    centers: Vec<T>,
    _values: Buffer<T>,
}

impl<T: Real> LloydStep<T> {
    /// Does what a fit does once: it surveys and rounds the points, and allocates.
    pub fn new(values: Buffer<T>, dimensions: usize, centers: &[T]) -> Result<Self> {
        let points = Points::new(&values, dimensions)?;
        let options = KMeans::new(centers.len() / dimensions);
        options.check_centers(Some(centers), dimensions)?;
        // The points are borrowed from a buffer that this step keeps.
        let stored = Stored {
            place: Place::Device(points.stored.on_device()?),
            format: Format::Real,
            len: points.len(),
            width: dimensions,
            weights: points.stored.weights,
        };
        let mut lloyd = options.survey(Source::parts(
            points.stream,
            stored,
            options.conversion(stored),
        )?)?;
        (lloyd.shards.iter_mut()).try_for_each(Shard::keep_rounded)?;
        let mut step = Self {
            lloyd,
            centers: centers.to_vec(),
            _values: values,
        };
        step.reset()?;
        Ok(step)
    }

    /// Forgets the labels, and spoils the moved centers.
    pub fn reset(&mut self) -> Result<()> {
        for shard in &mut self.lloyd.shards {
            shard.stream.fill_bytes(&mut shard.moved, 0xff)?;
        }
        self.lloyd.start(&self.centers)
    }

    /// Enqueues the labeling, the sums, the inertia and the move of the centers.
    pub fn enqueue(&mut self, variant: Variant) -> Result<()> {
        self.lloyd.variant = variant;
        self.lloyd.enqueue_step()
    }

    /// Waits, and returns the labels, the moved centers and the inertia before the move.
    pub fn results(&self) -> Result<(Vec<u32>, Vec<T>, f64)> {
        let shards = &self.lloyd.shards;
        let labels: Vec<_> = shards
            .iter()
            .map(|shard| shard.labels.to_vec())
            .collect::<Result<_>>()?;
        Ok((
            labels.concat(),
            shards[0].moved.to_vec()?,
            shards[0].summary()?.inertia,
        ))
    }
}
