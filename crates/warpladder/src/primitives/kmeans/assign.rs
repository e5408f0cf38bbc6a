//! One labeling of the points, and which kernels make it.

use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::kmeans::inspect::OwnDistances;
use warpladder_kernels::kmeans::tuned::pack::{Frame, Pack};
use warpladder_kernels::kmeans::tuned::rounded::Rounded;
use warpladder_kernels::kmeans::{Labels, Points, Rows, shared};

use super::points::Real;
use super::source::Batch;
use crate::stream::Work;
use crate::{Result, Variant};

/// One labeling of the points, ready to launch.
#[derive(Clone, Copy)]
pub(super) struct Labeling<T> {
    pub(super) points: Points<T>,
    /// The same in a frame of their own, if they have been rounded already.
    pub(super) rounded: Option<(Rounded, Frame<T>)>,
    /// Empty if all are 1.
    pub(super) weights: Global<T>,
    pub(super) centers: Rows<T>,
    pub(super) frame: Frame<T>,
    /// The centers, if they have been packed already.
    pub(super) packed: Option<Pack<T>>,
    pub(super) labels: GlobalMut<u32>,
    /// The naive and the shared variant fill it.
    pub(super) distances: GlobalMut<T>,
}

impl<T: Real> Labeling<T> {
    /// The part of a shard's labeling that covers one batch.
    pub(super) fn of(self, batch: Batch<T>) -> Self {
        let len = batch.points.len.into();
        Self {
            points: batch.points,
            weights: batch.weights,
            labels: self.labels.skip(batch.first).take(len),
            distances: self.distances.skip(batch.first).take(len),
            ..self
        }
    }

    /// Whether it is long enough to pay for a few more launches, or a wait.
    pub(super) fn is_large(self, work: &Work<'_>) -> bool {
        let [n, k, d] = [self.points.len, self.centers.len, self.points.width].map(u64::from);
        (n * k).saturating_mul(d) >= work.tuning.kmeans_walk_products
    }

    /// Enqueues each point's squared distance to its own center.
    pub(super) fn measure(self, work: &mut Work<'_>) -> Result<()> {
        let kernel = OwnDistances {
            points: self.points,
            centers: self.centers,
            labels: self.labels.read_only(),
            distances: self.distances,
        };
        work.launch_threads(self.labels.len(), kernel)
    }

    /// Adds the number of changed labels to `changed`.
    pub(super) fn launch(
        self,
        work: &mut Work<'_>,
        variant: Variant,
        changed: GlobalMut<u32>,
    ) -> Result<()> {
        let (labels, open) = (self.labels, work.zeros(1));
        self.launch_counting(work, variant, Labels { labels, changed }, open)
    }

    /// `open` is a zero, which counts the points that a screen leaves open.
    pub(super) fn launch_counting(
        self,
        work: &mut Work<'_>,
        variant: Variant,
        labels: Labels,
        open: GlobalMut<u32>,
    ) -> Result<()> {
        work.nested(|work| match variant {
            Variant::Naive => self.naive(work, labels),
            Variant::Shared => self.shared(work, labels),
            Variant::Tuned if self.has_few_columns() => self.unfused(work, labels),
            Variant::Tuned => self.screen(work, labels, open),
        })
    }

    fn shared(self, work: &mut Work<'_>, labels: Labels) -> Result<()> {
        let kernel = shared::Tiles {
            points: self.points.rows(),
            centers: self.centers,
            labels,
            distances: self.distances,
        };
        let blocks = self.points.len.div_ceil(shared::TILE);
        work.launch(blocks.into(), kernel)
    }
}

/// The size of a grid whose threads loop over the points.
pub(super) fn looping_threads(work: &Work<'_>) -> u64 {
    u64::from(work.info.multiprocessors)
        * u64::from(work.tuning.kmeans_threads_per_multiprocessor.max(1))
}
