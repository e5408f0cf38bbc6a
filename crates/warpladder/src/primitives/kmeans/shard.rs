//! One stream's share of the points, and the memory that a fit keeps beside them.

use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::kmeans::inspect::Shares;
use warpladder_kernels::kmeans::totals::Accumulate;
use warpladder_kernels::kmeans::tuned::pack::Frame;
use warpladder_kernels::kmeans::{Rows, Totals};

use super::assign::Labeling;
use super::points::{Real, rows};
use super::rounded::Kept;
use super::source::{Source, column, copy_rows};
use super::update::{move_centers, total_by_sorting};
use super::walk::{Remainder, Shortcut};
use crate::primitives::sort::key::{FloatOrder, order};
use crate::primitives::sort::sort_numbered;
use crate::stream::Work;
use crate::{Buffer, Item, Result, Slice, SliceMut, Stream, Variant};

pub(super) struct Shard<'a, T: Real> {
    pub(super) stream: Stream,
    pub(super) source: Source<'a, T>,
    pub(super) labels: Buffer<u32>,
    /// Squared distances, to the candidates while seeding.
    pub(super) distances: Buffer<T>,
    pub(super) centers: Buffer<T>,
    pub(super) moved: Buffer<T>,
    pub(super) totals: Buffer<f64>,
    summary: Buffer<[f64; 4]>,

    origin: Buffer<T>,
    pub(super) scale: T,
    rounded: Option<Kept<T>>,
    /// One for each batch, or none at all.
    shortcuts: Vec<Option<Shortcut>>,
}

/// What one step did.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    /// That of the centers before they moved.
    pub(super) inertia: f64,
    pub(super) changed: u64,
    /// The sum of the squared distances that the centers moved.
    pub(super) shift: f64,
    pub(super) empty_clusters: usize,
}

pub(super) fn readable<T: Item>(buffer: &Buffer<T>) -> Global<T> {
    Slice::from(buffer).as_global()
}

pub(super) fn writable<T: Item>(buffer: &mut Buffer<T>) -> GlobalMut<T> {
    SliceMut::from(buffer).as_global_mut()
}

/// Enqueues each point's share of the inertia, into scratch.
pub(super) fn shares<T: Real>(
    work: &mut Work<'_>,
    distances: Global<T>,
    weights: Global<T>,
) -> Result<GlobalMut<f64>> {
    let shares = work.scratch(distances.len());
    work.launch_threads(
        shares.len(),
        Shares {
            distances,
            weights,
            shares,
        },
    )?;
    Ok(shares)
}

impl<'a, T: Real> Shard<'a, T> {
    pub(super) fn new(source: Source<'a, T>, clusters: usize, origin: &[T]) -> Result<Self> {
        let (stream, len, width) = (
            source.stream.clone(),
            source.stored.len,
            source.stored.width,
        );
        Ok(Self {
            source,
            labels: stream.uninitialized(len)?,
            distances: stream.uninitialized(len)?,
            centers: stream.uninitialized(clusters * width)?,
            moved: stream.uninitialized(clusters * width)?,
            totals: stream.uninitialized(
                Totals {
                    clusters: clusters as u32,
                    width: width as u32,
                }
                .size() as usize,
            )?,
            summary: stream.uninitialized(1)?,

            origin: stream.upload(origin)?,
            scale: T::from(1.0),
            rounded: None,
            shortcuts: Vec::new(),
            stream,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.source.stored.len
    }

    /// Lets the screen keep its copy of the points, if they are one batch and there is room.
    pub(super) fn keep_rounded(&mut self) -> Result<()> {
        let labeling = self.labeling();
        let whole = self.source.whole().map(|whole| labeling.of(whole));
        if let Some(whole) = whole.filter(|whole| !whole.has_few_columns()) {
            self.rounded = Kept::reserve(&self.stream, whole)?;
        }
        Ok(())
    }

    /// A [`labeling`](Self::labeling) with the screen's copy, which it brings up to date.
    fn labeling_with_copy(&mut self) -> Result<Labeling<T>> {
        let mut labeling = self.labeling();
        if let (Some(kept), Some(whole)) = (&mut self.rounded, self.source.whole()) {
            labeling.rounded = kept.lend(&self.stream, labeling.of(whole))?.rounded;
        }
        Ok(labeling)
    }

    /// Lets the screen choose anchors among `centers`, which it is about to meet.
    pub(super) fn anchor(&mut self, centers: Rows<T>) -> Result<()> {
        let labeling = Labeling {
            centers,
            ..self.labeling()
        };
        if let (Some(kept), Some(whole)) = (&mut self.rounded, self.source.whole()) {
            kept.anchor(&self.stream, labeling.of(whole))?;
        }
        Ok(())
    }

    /// Lets the tuned steps of a fit start from the labels of the step before, where that can pay.
    pub(super) fn allow_shortcuts(&mut self) -> Result<()> {
        let mut labeling = self.labeling();
        for len in self.source.batch_lens() {
            labeling.points.len = len as u32;
            let can_pay =
                |work: &mut Work<'_>| Ok(labeling.can_walk(work) && !labeling.is_fused(work));
            let shortcut =
                (self.stream.enqueue(can_pay)?).then(|| Shortcut::new(&self.stream, len));
            self.shortcuts.push(shortcut.transpose()?);
        }
        Ok(())
    }

    /// Tells the shortcuts what the last step's inertia says of the data.
    pub(super) fn advise(&mut self, looks_clustered: bool) {
        for shortcut in self.shortcuts.iter_mut().flatten() {
            shortcut.looks_clustered = looks_clustered;
        }
    }

    /// Starts from `centers`, with no point labeled.
    pub(super) fn start(&mut self, centers: &[T], scale: T) -> Result<()> {
        self.scale = scale;
        self.shortcuts
            .iter_mut()
            .flatten()
            .for_each(Shortcut::restart);
        // The host copies the centers meanwhile.
        self.labeling_with_copy()?;
        self.centers.copy_from(centers)?;
        self.stream.fill_bytes(&mut self.labels, 0xff)
    }

    fn center_rows(&self) -> Rows<T> {
        rows(readable(&self.centers), self.source.stored.width)
    }

    /// It has no points until it is narrowed to a batch.
    pub(super) fn labeling(&mut self) -> Labeling<T> {
        Labeling {
            points: rows(Global::EMPTY, self.source.stored.width).into(),
            rounded: None,
            weights: self.source.stored.weights,
            centers: self.center_rows(),
            frame: Frame {
                origins: rows(readable(&self.origin), self.source.stored.width),
                scale: self.scale,
            },
            packed: None,
            labels: writable(&mut self.labels),
            distances: writable(&mut self.distances),
        }
    }

    /// Enqueues one pass over the points.
    pub(super) fn pass(
        &mut self,
        step: impl Fn(&mut Work<'_>, Labeling<T>) -> Result<()>,
    ) -> Result<()> {
        let labeling = self.labeling_with_copy()?;
        (self.source)
            .for_each_batch(|batch| self.stream.enqueue(|work| step(work, labeling.of(batch))))
    }

    /// Enqueues the labeling and the distances, and leaves the totals undefined.
    pub(super) fn label_and_measure(&mut self, variant: Variant) -> Result<()> {
        self.pass(|work, labeling| {
            let changed = work.zeros(1);
            labeling.launch(work, variant, changed)?;
            labeling.measure(work)
        })
    }

    /// Enqueues the part of a step that the rest must wait for, if the points are at hand.
    pub(super) fn begin_step(&mut self) -> Result<()> {
        let labeling = self.labeling();
        match (self.source.whole(), &mut self.shortcuts[..]) {
            (Some(whole), [Some(shortcut)]) => shortcut.begin(&self.stream, labeling.of(whole)),
            _ => Ok(()),
        }
    }

    /// Enqueues the rest of the labeling, and the totals.
    pub(super) fn label_and_total(&mut self, variant: Variant) -> Result<()> {
        if self.len() == 0 {
            return self.stream.fill_bytes(&mut self.totals, 0);
        }
        let (labeling, totals) = (self.labeling(), writable(&mut self.totals));
        self.source.for_each_batch(|batch| {
            let (mut labeling, mut remainder) = (labeling.of(batch), None);
            if let Some(Some(shortcut)) = self.shortcuts.get_mut(batch.index) {
                shortcut.begin(&self.stream, labeling)?;
                let kept = self.rounded.as_mut();
                let anchor = || kept.map_or(Ok(false), |kept| kept.anchor(&self.stream, labeling));
                remainder = Some(shortcut.remainder(anchor)?);
            }
            if let Some(kept) = &mut self.rounded {
                labeling = kept.lend(&self.stream, labeling)?;
            }
            self.stream.enqueue(|work| {
                let own = if batch.index == 0 {
                    totals
                } else {
                    work.scratch(totals.len())
                };
                if variant != Variant::Tuned || !labeling.launch_fused(work, own)? {
                    let step = remainder.unwrap_or_else(|| Remainder::whole(work));
                    step.label(work, labeling, variant)?;
                    total_by_sorting(work, labeling, variant, step, own)?;
                }
                if batch.index > 0 {
                    let more = own.read_only();
                    work.launch_threads(more.len(), Accumulate { more, totals })?;
                }
                Ok(())
            })
        })
    }

    /// Enqueues the move from `centers` to `moved`, by `totals`.
    pub(super) fn move_centers(&mut self) -> Result<()> {
        let (centers, totals, metric) = (
            self.center_rows(),
            readable(&self.totals),
            self.source.conversion.metric,
        );
        let (moved, summary) = (writable(&mut self.moved), writable(&mut self.summary));
        self.stream
            .enqueue(|work| move_centers(work, centers, totals, metric, moved, summary))
    }

    /// Waits for the move.
    pub(super) fn summary(&self) -> Result<Summary> {
        let [inertia, changed, shift, empty] = self.summary.to_vec()?[0];
        Ok(Summary {
            inertia,
            changed: changed as u64,
            shift,
            empty_clusters: empty as usize,
        })
    }

    /// Enqueues each point's squared distance to its own center.
    pub(super) fn measure(&mut self) -> Result<()> {
        self.pass(|work, labeling| labeling.measure(work))
    }

    /// Enqueues each point's share of the inertia, by the last measure.
    pub(super) fn shares(&self, work: &mut Work<'_>) -> Result<GlobalMut<f64>> {
        shares(work, readable(&self.distances), self.source.stored.weights)
    }

    /// The `count` largest shares and their points, or all if there are fewer.
    pub(super) fn farthest(&self, count: usize) -> Result<(Vec<f64>, Vec<u32>)> {
        self.stream.enqueue(|work| {
            let shares = self.shares(work)?;
            let sorted = sort_numbered(
                work,
                shares.cast(),
                order::<f64>(true, FloatOrder::Total),
                64,
            )?;
            let points = sorted.values.take(count as u64);
            let largest = copy_rows(work, column(shares.read_only()), points.read_only())?;
            Ok((work.read_all(largest)?, work.read_all(points)?))
        })
    }
}
