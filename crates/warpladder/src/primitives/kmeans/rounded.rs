//! The points in `f16`, for the screen: kept for a whole fit where there is room, and else made
//! anew, a batch at a time.

use warpladder_device::{GlobalMut, tensor};
use warpladder_kernels::kmeans::Points;
use warpladder_kernels::kmeans::tuned::pack::Frame;
use warpladder_kernels::kmeans::tuned::rounded::{Round, Rounded, Seating, TILE, Tiles};

use super::anchors::Anchors;
use super::assign::Labeling;
use super::points::Real;
use super::shard::writable;
use super::source::batch_bytes;
use crate::stream::Work;
use crate::{Buffer, Error, Result, Stream};

/// A copy of all of a shard's points.
pub(super) struct Kept<T: Real> {
    vectors: Buffer<[u32; 4]>,
    slacks: Buffer<f32>,
    /// That of the frame which the copy is in, once it is made.
    scale: Option<T>,
    anchors: Option<Anchors<T>>,
    /// The screens so far, or none if there will be no anchors.
    screens: Option<u32>,
}

impl<T: Real> Kept<T> {
    /// Room for the copy, unless the rest of the fit might then find none.
    pub(super) fn reserve(stream: &Stream, labeling: Labeling<T>) -> Result<Option<Self>> {
        let Points { len, width, .. } = labeling.points;
        let (most, batch, anchors) = stream.enqueue(|work| {
            Ok((
                work.tuning.kmeans_kept_bytes,
                batch_bytes(work),
                labeling.most_anchors(work),
            ))
        })?;
        let seats = len + anchors * TILE;
        let vectors = Tiles::<TILE>::room(seats, width);
        let others =
            2 * batch.min(64 * vectors) + 256 * u64::from(len) + 32 * labeling.centers.values.len();
        if 16 * vectors > most || 16 * vectors + others > stream.backend().free_memory()? {
            return Ok(None);
        }
        let allocate = || {
            Ok(Self {
                vectors: stream.uninitialized(vectors as usize)?,
                slacks: stream.uninitialized(seats as usize)?,
                scale: None,
                anchors: None,
                screens: (anchors > 1).then_some(0),
            })
        };
        match allocate() {
            Err(Error::OutOfMemory { .. }) => Ok(None),
            kept => kept.map(Some),
        }
    }

    /// The labeling, with the copy. That is enqueued first, unless it has the right scale already.
    pub(super) fn lend(&mut self, stream: &Stream, labeling: Labeling<T>) -> Result<Labeling<T>> {
        let Labeling { points, frame, .. } = labeling;
        let (vectors, slacks) = (writable(&mut self.vectors), writable(&mut self.slacks));
        let (frame, seating) = match &self.anchors {
            Some(anchors) => (anchors.frame(frame), anchors.seating()),
            None => (frame, Seating::PLAIN),
        };
        let seats = (seating.tiles.len() as u32 * TILE).max(points.len);
        let vectors = vectors.take(Tiles::<TILE>::room(seats, points.width));
        let rounded = placed(points, vectors, slacks.take(seats.into()), seating);
        if self.scale != Some(frame.scale) {
            stream.enqueue(|work| round(work, points, frame, rounded))?;
            self.scale = Some(frame.scale);
        }
        Ok(Labeling {
            rounded: Some((rounded, frame)),
            ..labeling
        })
    }

    /// Call it before a screen. Now and then it looks whether that needs anchors, and it says whether
    /// there are any. The doubt is greatest after the first step, which draws the centers together.
    pub(super) fn anchor(&mut self, stream: &Stream, labeling: Labeling<T>) -> Result<bool> {
        if let Some(screens) = self.screens {
            self.screens = Some(screens.saturating_add(1));
            if screens == 0 || (screens.is_power_of_two() && screens.ilog2() % 3 == 0) {
                let labeling = self.lend(stream, labeling)?;
                self.anchors = Anchors::choose(stream, labeling)?;
            }
            if self.anchors.is_some() {
                (self.scale, self.screens) = (None, None);
            }
        }
        Ok(self.anchors.is_some())
    }
}

fn placed<T>(
    points: Points<T>,
    vectors: GlobalMut<[u32; 4]>,
    slacks: GlobalMut<f32>,
    seating: Seating,
) -> Rounded {
    let steps = points.width.div_ceil(tensor::DEPTH);
    Rounded {
        tiles: Tiles { vectors, steps },
        slacks,
        seating,
    }
}

fn round<T: Real>(
    work: &mut Work<'_>,
    points: Points<T>,
    frame: Frame<T>,
    rounded: Rounded,
) -> Result<()> {
    let kernel = Round {
        points,
        frame,
        rounded,
    };
    work.launch_threads(
        4 * rounded.slacks.len().next_multiple_of(TILE.into()),
        kernel,
    )
}

impl<T: Real> Labeling<T> {
    /// Visits the rounded points in batches, with the number of points before each.
    pub(super) fn for_each_rounded(
        self,
        work: &mut Work<'_>,
        visit: impl Fn(&mut Work<'_>, u32, Rounded) -> Result<()>,
    ) -> Result<()> {
        if let Some((kept, _)) = self.rounded {
            return work.nested(|work| visit(work, 0, kept));
        }
        let Points { len, width, .. } = self.points;
        let tiles = batch_bytes(work) / (16 * Tiles::<TILE>::room(TILE, width));
        let batch = tiles.clamp(1, len.div_ceil(TILE).max(1).into()) as u32 * TILE;
        (0..len).step_by(batch as usize).try_for_each(|first| {
            work.nested(|work| {
                let points = self.points.range(first, batch);
                let vectors = work.scratch(Tiles::<TILE>::room(points.len, width));
                let slacks = work.scratch(points.len.into());
                let rounded = placed(points, vectors, slacks, Seating::PLAIN);
                round(work, points, self.frame, rounded)?;
                visit(work, first, rounded)
            })
        })
    }
}
