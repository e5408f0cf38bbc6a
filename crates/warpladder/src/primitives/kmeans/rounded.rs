//! The points in `f16`, for the screen: kept for a whole fit where there is room, and else made
//! anew, a batch at a time.

use warpladder_device::{GlobalMut, tensor};
use warpladder_kernels::kmeans::Points;
use warpladder_kernels::kmeans::tuned::pack::Frame;
use warpladder_kernels::kmeans::tuned::rounded::{Round, Rounded, TILE, Tiles};

use super::assign::Labeling;
use super::points::Real;
use super::shard::writable;
use super::source::batch_bytes;
use crate::stream::Work;
use crate::{Buffer, Error, Result, Stream};

/// A copy of all of a shard's points.
pub(super) struct Kept<T> {
    vectors: Buffer<[u32; 4]>,
    slacks: Buffer<f32>,
    /// That of the frame which the copy is in, once it is made.
    scale: Option<T>,
}

impl<T: Real> Kept<T> {
    /// Room for the copy, unless the rest of the fit might then find none.
    pub(super) fn reserve(stream: &Stream, labeling: Labeling<T>) -> Result<Option<Self>> {
        let Points { len, width, .. } = labeling.points;
        let vectors = Tiles::<TILE>::room(len, width);
        let (most, batch) =
            stream.enqueue(|work| Ok((work.tuning.kmeans_kept_bytes, batch_bytes(work))))?;
        let others =
            2 * batch.min(64 * vectors) + 256 * u64::from(len) + 32 * labeling.centers.values.len();
        if 16 * vectors > most || 16 * vectors + others > stream.backend().free_memory()? {
            return Ok(None);
        }
        let allocate = || {
            Ok(Self {
                vectors: stream.uninitialized(vectors as usize)?,
                slacks: stream.uninitialized(len as usize)?,
                scale: None,
            })
        };
        match allocate() {
            Err(Error::OutOfMemory { .. }) => Ok(None),
            kept => kept.map(Some),
        }
    }

    /// The copy. It is enqueued first, unless it is in the labeling's frame already.
    pub(super) fn update(&mut self, stream: &Stream, labeling: Labeling<T>) -> Result<Rounded> {
        let Labeling { points, frame, .. } = labeling;
        let room = (writable(&mut self.vectors), writable(&mut self.slacks));
        if self.scale != Some(frame.scale) {
            stream.enqueue(|work| round(work, points, frame, room))?;
            self.scale = Some(frame.scale);
        }
        Ok(placed(points, room))
    }
}

type Room = (GlobalMut<[u32; 4]>, GlobalMut<f32>);

fn placed<T>(points: Points<T>, (vectors, slacks): Room) -> Rounded {
    let steps = points.width.div_ceil(tensor::DEPTH);
    let tiles = Tiles { vectors, steps };
    Rounded { tiles, slacks }
}

fn round<T: Real>(
    work: &mut Work<'_>,
    points: Points<T>,
    frame: Frame<T>,
    room: Room,
) -> Result<Rounded> {
    let rounded = placed(points, room);
    let kernel = Round {
        points,
        frame,
        rounded,
    };
    work.launch_threads(4 * u64::from(points.len.next_multiple_of(TILE)), kernel)?;
    Ok(rounded)
}

impl<T: Real> Labeling<T> {
    /// Visits the rounded points in batches, with the number of points before each.
    pub(super) fn for_each_rounded(
        self,
        work: &mut Work<'_>,
        visit: impl Fn(&mut Work<'_>, u32, Rounded) -> Result<()>,
    ) -> Result<()> {
        if let Some(kept) = self.rounded {
            return work.nested(|work| visit(work, 0, kept));
        }
        let Points { len, width, .. } = self.points;
        let tiles = batch_bytes(work) / (16 * Tiles::<TILE>::room(TILE, width));
        let batch = tiles.clamp(1, len.div_ceil(TILE).max(1).into()) as u32 * TILE;
        (0..len).step_by(batch as usize).try_for_each(|first| {
            work.nested(|work| {
                let points = self.points.range(first, batch);
                let vectors = work.scratch(Tiles::<TILE>::room(points.len, width));
                let room = (vectors, work.scratch(points.len.into()));
                let rounded = round(work, points, self.frame, room)?;
                visit(work, first, rounded)
            })
        })
    }
}
