//! Origins near the points. The screen's error grows with a point's distance from its origin, so
//! around one origin it cannot tell the centers of a tight, far group apart.

use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::kmeans::tuned::pack::Frame;
use warpladder_kernels::kmeans::tuned::rounded::{Seating, TILE};
use warpladder_kernels::kmeans::{Labels, Rows, Totals};

use super::assign::Labeling;
use super::centers::pack_lens;
use super::greedy::choose;
use super::points::{Real, rows};
use super::seeding::Random;
use super::shard::{readable, writable};
use super::source::{batch_bytes, copy_rows};
use super::update::total_by_sorting;
use super::walk::Remainder;
use crate::stream::Work;
use crate::{Buffer, Result, Stream, Variant};

/// With more groups than this, each has so few of the centers that a walk is as quick as the screen.
const MOST: u32 = 128;
/// The points of a probe.
const SAMPLE: u32 = 2048;
/// Anchors pay for themselves where more than one point in this many is left open.
const OPEN_RATHER_THAN_ANCHOR: u32 = 32;

/// The means of some parts of the points, and the points in the order of those parts.
pub(super) struct Anchors<T: Real> {
    origins: Buffer<T>,
    tiles: Buffer<[u32; 3]>,
    order: Buffer<u32>,
}

impl<T: Real> Labeling<T> {
    /// The most anchors for these points. Each leaves a tile partly empty.
    pub(super) fn most_anchors(self, work: &Work<'_>) -> u32 {
        let fitting = self.points.len / work.tuning.kmeans_points_per_anchor.max(1);
        MOST.min(fitting) * u32::from(self.is_large(work))
    }

    /// Whether the screen leaves many of a sample open. It waits.
    fn is_in_doubt(self, work: &mut Work<'_>) -> Result<bool> {
        let (len, size) = (u64::from(self.points.len), SAMPLE.min(self.points.len));
        let spaced = (0..size).map(|i| (u64::from(i) * len / u64::from(size)) as u32);
        let sample = work.upload(&Vec::from_iter(spaced))?;
        let copies = copy_rows(work, self.points, sample)?;
        let of_copies = Self {
            points: rows(copies.read_only(), self.points.width as usize).into(),
            rounded: None,
            ..self
        };
        let labels = Labels {
            labels: work.zeros(size.into()),
            changed: work.zeros(1),
        };
        let (pack, open) = (of_copies.pack(work, self.is_large(work))?, work.zeros(1));
        of_copies.decide(work, pack, labels, open)?;
        Ok(work.read_back(open)? > size / OPEN_RATHER_THAN_ANCHOR)
    }
}

impl<T: Real> Anchors<T> {
    /// Chooses anchors among a labeling's centers, if its screen needs them and there is room.
    pub(super) fn choose(stream: &Stream, labeling: Labeling<T>) -> Result<Option<Self>> {
        let Rows { len, width, .. } = labeling.centers;
        if !stream.enqueue(|work| labeling.is_in_doubt(work))? {
            return Ok(None);
        }
        let spare = stream.backend().free_memory()? / 4;
        let count = stream.enqueue(|work| {
            // The centers are packed once for each anchor.
            let room = spare.min(4 * batch_bytes(work));
            let fitting = room / (16 * pack_lens(work, labeling.centers)[0]);
            Ok(fitting.min(labeling.most_anchors(work).min(len).into()) as usize)
        })?;
        if count < 2 {
            return Ok(None);
        }

        let counts = vec![1.0; len as usize];
        let mut origins = choose(stream, labeling.centers, &counts, count, &mut Random(0))?;
        let mut order = stream.uninitialized(labeling.points.len as usize)?;
        let room = writable(&mut order);
        let totals = stream.enqueue(|work| sort_by_guess(work, labeling, &origins, room))?;

        let (width, mut tiles, mut start) = (width as usize, Vec::new(), 0);
        for ((anchor, origin), totals) in (0..)
            .zip(origins.chunks_mut(width))
            .zip(totals.chunks(width + 1))
        {
            // The mean of its points is nearer to them than any one of them is.
            for (value, sum) in origin.iter_mut().zip(totals) {
                *value = T::nearest((*value).into() + sum / totals[width].max(1.0));
            }
            let end = start + totals[width] as u32;
            let firsts = (start..end).step_by(TILE as usize);
            tiles.extend(firsts.map(|first| [anchor, first, TILE.min(end - first)]));
            start = end;
        }
        Ok(Some(Self {
            origins: stream.upload(&origins)?,
            tiles: stream.upload(&tiles)?,
            order,
        }))
    }

    pub(super) fn seating(&self) -> Seating {
        Seating {
            tiles: readable(&self.tiles),
            order: readable(&self.order),
        }
    }

    /// `frame`, around the anchors.
    pub(super) fn frame(&self, frame: Frame<T>) -> Frame<T> {
        Frame {
            origins: rows(readable(&self.origins), frame.origins.width as usize),
            ..frame
        }
    }
}

/// Puts the points into `order` by the screen's leader among `origins`, which is near enough.
/// Returns the [`Totals`] of that labeling.
fn sort_by_guess<T: Real>(
    work: &mut Work<'_>,
    labeling: Labeling<T>,
    origins: &[T],
    order: GlobalMut<u32>,
) -> Result<Vec<f64>> {
    let labeling = Labeling {
        centers: rows(work.upload(origins)?, labeling.points.width as usize),
        labels: work.scratch(order.len()),
        weights: Global::EMPTY,
        ..labeling
    };
    work.nested(|work| labeling.guess(work))?;
    let (mut step, totals) = (
        Remainder::whole(work),
        work.scratch(Totals::of(labeling.centers).size()),
    );
    step.order = order;
    total_by_sorting(work, labeling, Variant::Tuned, step, totals)?;
    work.read_all(totals)
}
