//! The launches of the walk through neighboring centers, and when a fit tries it.

use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Kernel};
use warpladder_kernels::kmeans::tuned::neighbors::{LISTED, ListNeighbors, Neighbors};
use warpladder_kernels::kmeans::tuned::pack::Transposed;
use warpladder_kernels::kmeans::tuned::walk::{MOST_COLUMNS, STRIDE, Scatter, Walk};
use warpladder_kernels::kmeans::{Labels, List};

use super::assign::Labeling;
use super::points::{Real, rows};
use super::shard::{readable, writable};
use super::source::{batch_bytes, copy_rows};
use crate::stream::Work;
use crate::{Buffer, Result, Stream, Variant};

/// Points that walk, and how far.
#[derive(Clone, Copy)]
pub(super) struct Walkers {
    pub(super) points: Global<u32>,
    pub(super) count: Global<u32>,
    pub(super) guesses: Global<u32>,
    /// If there are fewer, all are lost at once.
    pub(super) least: u32,
    /// About the most centers that each measures.
    pub(super) steps: u32,
}

impl<T: Real> Labeling<T> {
    /// Whether a walk could save more than listing the neighbors costs.
    pub(super) fn can_walk(self, work: &Work<'_>) -> bool {
        let [n, k, d] = [self.points.len, self.centers.len, self.points.width].map(u64::from);
        d <= MOST_COLUMNS.into()
            && n >= k * u64::from(work.tuning.kmeans_walk_points_per_center)
            && self.is_large(work)
    }

    /// About how many centers each point could measure in the time of a labeling that leaves `open`
    /// points open. On an H100 the screen is as quick as k / 128, and an open point as k / 2.
    fn steps_of_screen(self, open: u32) -> u32 {
        let [n, k] = [self.points.len, self.centers.len].map(u64::from);
        match self.has_few_columns() {
            // They have no screen, but a walk measures them far more slowly than a batch does.
            true => self.centers.len / 32,
            false => (k / 128 + k * u64::from(open) / (2 * n)) as u32,
        }
    }

    /// Labels the walkers that it can, and adds the others to `lost`.
    pub(super) fn walk(
        self,
        work: &mut Work<'_>,
        transposed: Transposed<T>,
        walkers: Walkers,
        labels: Labels,
        lost: List<u32>,
    ) -> Result<()> {
        let (points, centers, k) = (self.points, self.centers, u64::from(self.centers.len));
        let neighbors = Neighbors {
            labels: work.scratch(k * u64::from(LISTED)),
            gaps: work.scratch(k * u64::from(LISTED)),
            demand: walkers.count,
            least_demand: walkers.least,
            horizon: (walkers.steps.next_multiple_of(STRIDE)).clamp(STRIDE, LISTED - STRIDE),
        };
        let list = ListNeighbors {
            centers: transposed,
            neighbors,
            len: centers.len,
            width: centers.width,
        };
        work.launch_threads(k * u64::from(LANES), list)?;

        let kernel = Walk {
            points,
            centers,
            neighbors,
            walkers: walkers.points,
            guesses: walkers.guesses,
            labels,
            lost,
        };
        work.launch_resident(points.len.div_ceil(Walk::<T>::THREADS).into(), kernel)
    }

    /// Labels only some of the points, by way of copies, a batch at a time.
    fn label_some(self, work: &mut Work<'_>, some: Global<u32>, labels: Labels) -> Result<()> {
        let width = u64::from(self.points.width);
        let batch = (batch_bytes(work) / (width * size_of::<T>() as u64)).max(1);
        (0..some.len())
            .step_by(batch as usize)
            .try_for_each(|first| {
                work.nested(|work| {
                    let points = some.skip(first).take(batch);
                    let copies = copy_rows(work, self.points, points)?;

                    let (found, ignored) = (work.zeros(points.len()), work.zeros(1));
                    let of_copies = Self {
                        points: rows(copies.read_only(), width as usize).into(),
                        rounded: None,
                        labels: found,
                        ..self
                    };
                    of_copies.launch(work, Variant::Tuned, ignored)?;
                    let scatter = Scatter {
                        points,
                        found: found.read_only(),
                        labels,
                    };
                    work.launch_threads(points.len(), scatter)
                })
            })
    }
}

/// What lets one batch of points walk from their old labels, ahead of the screen.
pub(super) struct Shortcut {
    /// The points, sorted by their old labels.
    order: Buffer<u32>,
    lost: Buffer<u32>,
    counters: Buffer<u32>,
    /// The steps to come before the next walk.
    rest: u32,
    /// The rest after a walk that loses too many. It grows, so unclustered data pays for few.
    next_rest: u32,
    /// The points that the last screen of them all left open, or none if they are still to be read.
    open: Option<u32>,
    has_begun: bool,
    /// Whether the points lay close to their centers, compared with their spread.
    pub(super) looks_clustered: bool,
}

/// The counters, a cache line apart.
const WALKERS: usize = 0;
const CHANGED: usize = 32;
const LOST: usize = 64;
const OPEN: usize = 96;

/// The part of a step that follows its walk, if it had one.
#[derive(Clone, Copy)]
pub(super) struct Remainder {
    /// The count of changed labels so far.
    pub(super) changed: GlobalMut<u32>,
    /// The points that still need a label, unless it is better to label all.
    lost: Option<Global<u32>>,
    /// Receives the number of points that the screen leaves open.
    open: GlobalMut<u32>,
    /// Receives the points in the order of their labels, if the next step walks.
    pub(super) order: GlobalMut<u32>,
}

impl Shortcut {
    pub(super) fn new(stream: &Stream, len: usize) -> Result<Self> {
        Ok(Self {
            order: stream.uninitialized(len)?,
            lost: stream.uninitialized(len)?,
            counters: stream.zeros(OPEN + 1)?,
            rest: 1,
            next_rest: 4,
            open: None,
            has_begun: false,
            looks_clustered: false,
        })
    }

    /// The next step has no labels to start from.
    pub(super) fn restart(&mut self) {
        (self.rest, self.next_rest) = (1, 4);
    }

    fn back_off(&mut self) {
        (self.rest, self.next_rest) = (self.next_rest, self.next_rest.saturating_mul(4));
    }

    fn counter(&mut self, which: usize) -> GlobalMut<u32> {
        writable(&mut self.counters).skip(which as u64).take(1)
    }

    /// Begins a step unless it has begun, and enqueues its walk if one is due.
    pub(super) fn begin<T: Real>(&mut self, stream: &Stream, labeling: Labeling<T>) -> Result<()> {
        if std::mem::replace(&mut self.has_begun, true) {
            return Ok(());
        }
        let n = labeling.points.len;
        let mut steps = 0;
        if self.rest == 0 {
            let open = match self.open {
                Some(open) => open,
                None => *self.open.insert(self.counters.to_vec()?[OPEN]),
            };
            steps = labeling.steps_of_screen(open);
            let least = stream.enqueue(|work| Ok(work.tuning.kmeans_walk_least_steps))?;
            if steps < least || !(self.looks_clustered || open > n / 8) {
                self.back_off();
            }
        }
        let mut counters = [0; OPEN + 1];
        counters[WALKERS] = n;
        self.counters.copy_from(&counters)?;
        if self.rest > 0 {
            return Ok(());
        }

        let walkers = Walkers {
            points: readable(&self.order),
            count: self.counter(WALKERS).read_only(),
            guesses: labeling.labels.read_only(),
            least: 0,
            steps,
        };
        let labels = Labels {
            labels: labeling.labels,
            changed: self.counter(CHANGED),
        };
        let lost = List {
            items: writable(&mut self.lost),
            len: self.counter(LOST),
        };
        stream.enqueue(|work| {
            let pack = Labeling {
                rounded: None,
                ..labeling
            }
            .pack(work, false)?;
            labeling.walk(work, pack.transposed, walkers, labels, lost)
        })
    }

    /// Waits for the walk, if there was one, and says what is left of the step. If that is more than
    /// a few points it calls `anchor`, which says whether the screen has anchors. Copies have none.
    pub(super) fn remainder(&mut self, anchor: impl FnOnce() -> Result<bool>) -> Result<Remainder> {
        self.has_begun = false;
        let (mut lost, len) = (None, self.order.len());
        if self.rest > 0 {
            self.rest -= 1;
            anchor()?;
        } else {
            let count = self.counters.to_vec()?[LOST] as usize;
            if count <= len / 64 || (!anchor()? && count <= len / 2) {
                lost = Some(readable(&self.lost).take(count as u64));
            } else {
                self.back_off();
            }
        }
        self.open = lost.and(self.open);
        Ok(Remainder {
            changed: self.counter(CHANGED),
            lost,
            open: self.counter(OPEN),
            order: writable(&mut self.order).take(if self.rest == 0 { u64::MAX } else { 0 }),
        })
    }
}

impl Remainder {
    /// All of a step that takes no shortcut.
    pub(super) fn whole(work: &mut Work<'_>) -> Self {
        Self {
            changed: work.zeros(1),
            lost: None,
            open: work.zeros(1),
            order: GlobalMut::EMPTY,
        }
    }

    pub(super) fn label<T: Real>(
        self,
        work: &mut Work<'_>,
        labeling: Labeling<T>,
        variant: Variant,
    ) -> Result<()> {
        let labels = Labels {
            labels: labeling.labels,
            changed: self.changed,
        };
        match self.lost {
            Some(lost) => labeling.label_some(work, lost, labels),
            None => labeling.launch_counting(work, variant, labels, self.open),
        }
    }
}
