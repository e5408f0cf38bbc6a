//! k-means: its options, and the loop of a fit.

mod anchors;
mod assign;
mod candidates;
mod centers;
mod codebook;
mod exchange;
mod few_columns;
mod greedy;
mod lloyd;
mod lloyd_step;
mod metric;
mod naive;
mod points;
mod results;
mod rounded;
mod screen;
mod seeding;
mod shard;
mod source;
mod steps;
mod survey;
mod underflow;
mod update;
mod walk;

use std::hash::{DefaultHasher, Hash, Hasher};

pub use codebook::Codebook;
pub use exchange::Exchange;
use exchange::Link;
use lloyd::Lloyd;
pub use lloyd_step::LloydStep;
pub use metric::Metric;
pub use points::{Coordinate, Points, Real};
use points::{MOST, Stored};
pub use results::{Assignment, Clustering, Progress};
use seeding::Random;
pub use seeding::Seeding;
use shard::Shard;
use source::{Conversion, Source};
use survey::Survey;

use crate::backend::Rehearsal;
use crate::{Error, Result, Stream, Variant};

const MOST_SHARDS: usize = 16;
const DEPENDS_ON_DATA: &str = "k-means, whose steps depend on its data,";

/// Clusters points by Lloyd's algorithm. The same points, options and devices give the same bits.
///
/// ```
/// use warpladder::{Device, KMeans, Points};
///
/// let device = Device::simulator();
/// let values = device.upload(&[0.0f32, 0.0, 0.0, 2.0, 9.0, 0.0, 9.0, 2.0])?;
/// let fit = KMeans::new(2).seed(7).fit(Points::new(&values, 2)?)?;
/// assert_eq!(fit.inertia, 4.0);
///
/// let new = device.upload(&[8.0, 1.0])?;
/// let nearest = KMeans::new(2).predict(Points::new(&new, 2)?, &fit.centers)?;
/// assert_eq!(nearest.labels()?, [fit.labels()?[2]]);
/// # Ok::<(), warpladder::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct KMeans<'a, T: Real> {
    clusters: usize,
    variant: Variant,
    metric: Metric,
    seeding: Seeding,
    seed: u64,
    restarts: u32,
    max_iterations: u32,
    tolerance: f64,
    initial_centers: Option<&'a [T]>,
    on_progress: Option<&'a dyn Fn(Progress)>,
    stop_when: Option<&'a dyn Fn() -> bool>,
    link: Link<'a>,
}

/// One run from one set of first centers.
struct Run<T> {
    centers: Vec<T>,
    inertia: f64,
    inertia_history: Vec<f64>,
    converged: bool,
    empty_clusters: usize,
}

impl<'a, T: Real> KMeans<'a, T> {
    /// `clusters` clusters, by one tuned run from k-means++ with seed 0, of at most 300 iterations
    /// and with a tolerance of 1e-4.
    pub fn new(clusters: usize) -> Self {
        Self {
            clusters,
            variant: Variant::Tuned,
            metric: Metric::Euclidean,
            seeding: Seeding::PlusPlus,
            seed: 0,
            restarts: 1,
            max_iterations: 300,
            tolerance: 1e-4,
            initial_centers: None,
            on_progress: None,
            stop_when: None,
            link: Link(None),
        }
    }

    /// Chooses the kernels.
    pub fn variant(self, variant: Variant) -> Self {
        Self { variant, ..self }
    }

    /// Says what is measured.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Says how the first centers are chosen.
    pub fn seeding(self, seeding: Seeding) -> Self {
        Self { seeding, ..self }
    }

    /// Seeds the random numbers that choose the first centers.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs this many times in all, each from new first centers, and keeps the least inertia.
    pub fn restarts(self, restarts: u32) -> Self {
        Self { restarts, ..self }
    }

    /// Stops a run after this many iterations, of which it needs at least one.
    pub fn max_iterations(self, max_iterations: u32) -> Self {
        Self {
            max_iterations,
            ..self
        }
    }

    /// Stops a run when the centers' squared moves add up to no more than this, times the mean
    /// variance of the dimensions. A run also stops when no label changes.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Makes one run, from these centers, stored one after another.
    pub fn initial_centers(self, centers: &'a [T]) -> Self {
        Self {
            initial_centers: Some(centers),
            ..self
        }
    }

    /// Calls `report` after every iteration.
    pub fn on_progress(self, report: &'a dyn Fn(Progress)) -> Self {
        Self {
            on_progress: Some(report),
            ..self
        }
    }

    /// Asks `must_stop` before every iteration, and ends the fit with [`Error::Interrupted`] if it says so.
    pub fn stop_when(self, must_stop: &'a dyn Fn() -> bool) -> Self {
        Self {
            stop_when: Some(must_stop),
            ..self
        }
    }

    /// Fits this process's points together with those of the others.
    pub fn exchange(self, exchange: &'a dyn Exchange) -> Self {
        Self {
            link: Link(Some(exchange)),
            ..self
        }
    }

    /// Clusters the points on their own stream, and waits for it.
    ///
    /// # Errors
    ///
    /// If there are no clusters or more than points, a value is NaN or infinite, or the values are
    /// so far apart or so close that their squared distances overflow or all vanish.
    pub fn fit(self, points: Points<'_, T>) -> Result<Clustering<T>> {
        self.fit_shards(&[points])
    }

    /// [`fit`](Self::fit), for points that are spread over 1 to 16 streams, on any devices. The
    /// shards may differ in size, and be empty.
    pub fn fit_shards(self, shards: &[Points<'_, T>]) -> Result<Clustering<T>> {
        let mut lloyd = self.prepare(shards)?;
        if self.variant == Variant::Tuned {
            (lloyd.shards.iter_mut()).try_for_each(Shard::keep_rounded)?;
            (lloyd.shards.iter_mut()).try_for_each(Shard::allow_shortcuts)?;
        }
        let mut random = Random(self.seed);

        let mut run = |restart| {
            let centers = self.start(&mut lloyd, &mut random)?;
            self.run(&mut lloyd, &centers, restart)
        };
        let (mut best, mut is_last) = (run(1)?, true);
        for restart in (2..=self.restarts).take_while(|_| self.initial_centers.is_none()) {
            let next = run(restart)?;
            is_last = next.inertia < best.inertia;
            best = if is_last { next } else { best };
        }
        if is_last {
            lloyd.shards.iter_mut().try_for_each(Shard::measure)?;
        } else {
            self.label(&mut lloyd, &best.centers)?;
        }

        let Run {
            centers,
            inertia,
            inertia_history,
            converged,
            empty_clusters,
        } = best;
        underflow::check_apart(&centers, lloyd.survey.mean.len())?;
        let (assignment, iterations) = (
            Assignment::of(lloyd.shards)?,
            inertia_history.len() as u32 - 1,
        );
        Ok(Clustering {
            centers,
            assignment,
            inertia,
            iterations,
            converged,
            inertia_history,
            empty_clusters,
        })
    }

    /// The centers that the first run of [`fit`](Self::fit) would start from.
    pub fn first_centers(self, points: Points<'_, T>) -> Result<Vec<T>> {
        let mut lloyd = self.prepare(&[points])?;
        if self.initial_centers.is_none() && self.seeding == Seeding::PlusPlus {
            (lloyd.shards.iter_mut()).try_for_each(Shard::keep_rounded)?;
        }
        self.start(&mut lloyd, &mut Random(self.seed))
    }

    /// Finds each point's nearest of `centers`, which has one for each cluster. Of the options, only
    /// the variant and the metric matter.
    pub fn predict(self, points: Points<'_, T>, centers: &[T]) -> Result<Assignment<T>> {
        Rehearsal::refuse(DEPENDS_ON_DATA)?;
        self.check_centers(Some(centers), points.dimensions())?;
        let (mut parts, link) = (
            Source::parts(points.stream, points.stored, self.conversion(points.stored))?,
            Link(None),
        );
        let survey = Survey::new(&mut parts, link)?;
        let mut lloyd = Lloyd::new(parts, survey, self.clusters, self.variant, link)?;
        let centers = self.metric.adapt(centers, points.dimensions());
        self.label(&mut lloyd, &centers)?;
        underflow::check_apart(&centers, points.dimensions())?;
        Assignment::of(lloyd.shards)
    }

    /// Prepares `centers`, which has one for each cluster, for labeling points on `stream` again and
    /// again. Of the options, only the metric matters.
    pub fn codebook(
        self,
        stream: &Stream,
        centers: &[T],
        dimensions: usize,
    ) -> Result<Codebook<T>> {
        Rehearsal::refuse("making a codebook")?;
        points::check_dimensions(dimensions)?;
        self.check_centers(Some(centers), dimensions)?;
        Codebook::new(stream, centers, dimensions, self.metric)
    }

    fn conversion(self, stored: Stored<'_, T>) -> Conversion {
        Conversion::of(stored, self.metric, self.variant)
    }

    fn start(self, lloyd: &mut Lloyd<'_, T>, random: &mut Random) -> Result<Vec<T>> {
        match self.initial_centers {
            Some(centers) => Ok(self.metric.adapt(centers, lloyd.survey.mean.len()).into()),
            None => lloyd.seed(self.seeding, random),
        }
    }

    fn label(self, lloyd: &mut Lloyd<'_, T>, centers: &[T]) -> Result<()> {
        lloyd.start(centers)?;
        lloyd
            .shards
            .iter_mut()
            .try_for_each(|shard| shard.label_and_measure(self.variant))
    }

    fn run(self, lloyd: &mut Lloyd<'_, T>, centers: &[T], restart: u32) -> Result<Run<T>> {
        lloyd.start(centers)?;
        let (mut inertia_history, mut converged) = (Vec::new(), false);
        for iteration in 1..=self.max_iterations {
            if self.stop_when.is_some_and(|must_stop| must_stop()) {
                return Err(Error::Interrupted);
            }
            let step = lloyd.step()?;
            let refilled = step.empty_clusters > 0 && lloyd.fill_empty_clusters()?;
            lloyd.advance();

            inertia_history.push(step.inertia);
            if let Some(report) = self.on_progress {
                report(Progress {
                    restart,
                    iteration,
                    inertia: step.inertia,
                    changed: step.changed,
                });
            }
            converged = !refilled
                && (step.changed == 0 || step.shift <= self.tolerance * lloyd.survey.variance);
            if converged {
                break;
            }
        }

        // The centers have moved since the points were labeled.
        let last = lloyd.step()?;
        inertia_history.push(last.inertia);
        let centers = lloyd.shards[0].centers.to_vec()?;
        Ok(Run {
            centers,
            inertia: last.inertia,
            inertia_history,
            converged,
            empty_clusters: last.empty_clusters,
        })
    }

    /// Checks everything, surveys the points and allocates.
    fn prepare<'b>(self, shards: &[Points<'b, T>]) -> Result<Lloyd<'b, T>>
    where
        'a: 'b,
    {
        Rehearsal::refuse(DEPENDS_ON_DATA)?;
        let dimensions = self.check_options(shards)?;
        let mut digest = DefaultHasher::new();
        (
            self.metric,
            self.seeding,
            self.seed,
            // A process alone has nobody to agree with.
            (self.link.0.and(self.initial_centers)).map(bytemuck::cast_slice::<T, u8>),
        )
            .hash(&mut digest);
        self.link.check_agreement(&[
            ("the number of dimensions", dimensions as f64),
            ("the number of bits in a value", 8.0 * size_of::<T>() as f64),
            ("the number of clusters", self.clusters as f64),
            ("the number of restarts", self.restarts.into()),
            ("the limit of iterations", self.max_iterations.into()),
            ("the tolerance", self.tolerance),
            (
                "the checksum of the metric, the seeding, the seed and the initial centers",
                (digest.finish() as u32).into(),
            ),
        ])?;

        let mut parts = Vec::new();
        for shard in shards {
            parts.extend(Source::parts(
                shard.stream,
                shard.stored,
                self.conversion(shard.stored),
            )?);
        }
        self.survey(parts)
    }

    fn survey<'b>(self, mut parts: Vec<Source<'b, T>>) -> Result<Lloyd<'b, T>>
    where
        'a: 'b,
    {
        let survey = Survey::new(&mut parts, self.link)?;
        let dimensions = survey.mean.len();
        let (k, n) = (self.clusters, survey.len);
        require(k as u64 <= n, || match n {
            1 => format!("cannot make k = {k} clusters of n = 1 point of {dimensions} dimensions"),
            _ => format!("cannot make k = {k} clusters of n = {n} points"),
        })?;
        require(survey.weight > 0.0, || "every weight is 0".into())?;
        Lloyd::new(parts, survey, k, self.variant, self.link)
    }

    /// Returns the number of dimensions.
    fn check_options(self, shards: &[Points<'_, T>]) -> Result<usize> {
        let Self { tolerance, .. } = self;
        let count = shards.len();
        require((1..=MOST_SHARDS).contains(&count), || {
            format!("k-means takes 1 to {MOST_SHARDS} shards, not {count}")
        })?;
        let dimensions = shards[0].dimensions();
        for (index, other) in shards.iter().map(Points::dimensions).enumerate() {
            require(other == dimensions, || {
                format!("shard 0 has {dimensions} dimensions, but shard {index} has {other}")
            })?;
        }
        require(self.restarts > 0, || {
            "the number of restarts counts every run, and must be at least 1".into()
        })?;
        require(self.max_iterations > 0, || {
            "the limit of iterations must be at least 1".into()
        })?;
        require(tolerance >= 0.0 && tolerance.is_finite(), || {
            format!("the tolerance must be finite and at least 0, not {tolerance}")
        })?;
        self.check_centers(self.initial_centers, dimensions)?;
        Ok(dimensions)
    }

    fn check_centers(self, centers: Option<&[T]>, dimensions: usize) -> Result<()> {
        let k = self.clusters;
        require((1..=MOST).contains(&k), || {
            format!("k must be from 1 to {MOST}, not {k}")
        })?;
        let Some(centers) = centers else {
            return Ok(());
        };
        require(centers.len() == k * dimensions, || {
            let (needed, given) = (k * dimensions, centers.len());
            format!(
                "{k} centers of {dimensions} dimensions have {needed} values, but {given} were given"
            )
        })?;
        let is_finite =
            |center: &[T]| (center.iter()).fold(true, |all, &value| all & value.into().is_finite());
        match centers
            .chunks(dimensions)
            .position(|center| !is_finite(center))
        {
            Some(index) => require(false, || {
                format!("center {index} is NaN or infinite (counting from 0)")
            }),
            None => Ok(()),
        }
    }
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::InvalidArgument(complaint()))
    }
}

impl<T: Real> std::fmt::Debug for KMeans<'_, T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (formatter.debug_struct("KMeans"))
            .field("clusters", &self.clusters)
            .field("variant", &self.variant)
            .field("metric", &self.metric)
            .field("seeding", &self.seeding)
            .field("seed", &self.seed)
            .field("restarts", &self.restarts)
            .field("max_iterations", &self.max_iterations)
            .field("tolerance", &self.tolerance)
            .finish_non_exhaustive()
    }
}
