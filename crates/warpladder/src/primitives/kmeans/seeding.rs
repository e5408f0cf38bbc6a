//! The first centers. The host only deals out random numbers: each falls on a process, then on one
//! of its shards, and there the device finds the point.

use std::collections::BTreeSet;

use warpladder_kernels::grid::Length;
use warpladder_kernels::kmeans::Points;
use warpladder_kernels::kmeans::greedy::{SPLITMIX_STEP, random_fraction};
use warpladder_kernels::kmeans::seed::{Adopt, Draw};

use super::assign::Labeling;
use super::candidates::Candidates;
use super::exchange::add_up;
use super::greedy::choose;
use super::lloyd::Lloyd;
use super::points::{Real, rows};
use super::shard::{Shard, readable};
use super::source::Source;
use super::update::weigh_labels;
use crate::primitives::reduce::reduce_to;
use crate::primitives::scan::scan_to;
use crate::{Result, Variant, op};

/// How [`KMeans`](super::KMeans) chooses its first centers among the points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Seeding {
    /// Greedy k-means++, on candidates that a few rounds of k-means|| draw.
    #[default]
    PlusPlus,
    /// Any k of the points, all equally likely. It measures nothing, and can miss small groups.
    Random,
}

/// A round draws this many more than k, so that a small k too has enough to choose from.
const SPARE_DRAWS: usize = 32;
const ROUNDS: usize = 4;
/// A round whose draws fall on a few outliers finds little, and others make up for it.
const MOST_ROUNDS: usize = 12;

/// SplitMix64, so that a seed means the same on every machine.
pub(super) struct Random(pub(super) u64);

impl Random {
    /// A number from 0 up to 1.
    pub(super) fn fraction(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(SPLITMIX_STEP);
        random_fraction(self.0)
    }

    /// `count` different numbers below `end`, by Floyd's algorithm.
    fn sample(&mut self, count: u64, end: u64) -> BTreeSet<u64> {
        let mut sample = BTreeSet::new();
        for last in end - count..end {
            if !sample.insert((self.fraction() * (last + 1) as f64) as u64) {
                sample.insert(last);
            }
        }
        sample
    }
}

impl<T: Real> Lloyd<'_, T> {
    /// Chooses the first centers.
    pub(super) fn seed(&mut self, seeding: Seeding, random: &mut Random) -> Result<Vec<T>> {
        let (k, n) = (self.layout.clusters as usize, self.survey.len);
        let (candidates, counts) = match seeding {
            Seeding::Random => return self.fetch(random.sample(k as u64, n)),
            Seeding::PlusPlus if n <= (ROUNDS * (k + SPARE_DRAWS)) as u64 => {
                let weights =
                    self.by_number(0..n, 1, |source, rows| source.gather_weights(rows))?;
                (
                    self.nominate(0..n)?,
                    weights.into_iter().map(Into::into).collect(),
                )
            }
            Seeding::PlusPlus => self.find_candidates(random)?,
        };
        let stream = &self.shards[0].stream;
        let values = candidates.on_device(stream)?;
        let candidates = rows(readable(&values), self.layout.width as usize);
        choose(stream, candidates, &counts, k, random)
    }

    /// k-means||. Returns the candidates, and the weight of the points that are nearest to each.
    fn find_candidates(&mut self, random: &mut Random) -> Result<(Candidates<T>, Vec<f64>)> {
        let draws = self.layout.clusters as usize + SPARE_DRAWS;
        let scale = self.survey.scale(&[])?;
        let mut drawn = self.nominate(random.sample(1, self.survey.len))?;

        let mut candidates = self.nominate([])?;
        for round in 0..=MOST_ROUNDS {
            for shard in &mut self.shards {
                shard.adopt(&drawn, candidates.len(), scale)?;
            }
            candidates.extend(&drawn);
            if round == MOST_ROUNDS || candidates.len() > 1 + (ROUNDS - 1) * draws {
                break;
            }
            drawn = self.draw(draws, random)?;
            drawn.dedup(&self.shards[0].stream)?;
            if drawn.len() == 0 {
                break;
            }
        }

        let len = candidates.len();
        let counts = self.shards.iter_mut().map(|shard| shard.weigh_owned(len));
        let counts = add_up(len, counts.collect::<Result<Vec<_>>>()?);
        Ok((candidates, self.link.sum(counts)?))
    }

    /// All the points of the fit, if they lie together on its one stream.
    fn all_points(&self) -> Option<Points<T>> {
        match (&self.shards[..], self.link.0) {
            ([only], None) => Some(only.source.whole()?.points),
            _ => None,
        }
    }

    /// [`fetch`](Self::fetch), as candidates.
    fn nominate(&mut self, numbers: impl IntoIterator<Item = u64>) -> Result<Candidates<T>> {
        Ok(match self.all_points() {
            Some(all) => Candidates::among(all, numbers.into_iter().map(|it| it as u32).collect()),
            None => Candidates::copied(self.fetch(numbers)?, self.layout.width as usize),
        })
    }

    /// The points with these numbers, which ascend.
    fn fetch(&mut self, numbers: impl IntoIterator<Item = u64>) -> Result<Vec<T>> {
        self.by_number(numbers, self.layout.width as usize, |source, rows| {
            source.gather(rows)
        })
    }

    /// The `width` values that `take` gives for each of some points.
    fn by_number(
        &mut self,
        numbers: impl IntoIterator<Item = u64>,
        width: usize,
        take: impl Fn(&mut Source<'_, T>, &[u32]) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let lens: Vec<f64> = self.shards.iter().map(|shard| shard.len() as f64).collect();
        let targets = |_| numbers.into_iter().map(|number| number as f64).collect();
        self.deal(&lens, targets, width, |shard, places| {
            let rows: Vec<u32> = places.iter().map(|&place| place as u32).collect();
            take(&mut shard.source, &rows)
        })
    }

    /// One point from each of `draws` equal parts of the inertia, or none if that is zero.
    fn draw(&mut self, draws: usize, random: &mut Random) -> Result<Candidates<T>> {
        let width = self.layout.width as usize;
        let weights = self
            .shards
            .iter()
            .map(Shard::inertia)
            .collect::<Result<Vec<_>>>()?;
        let mut targets = |total: f64| -> Vec<f64> {
            let target = |part| (part as f64 + random.fraction()) / draws as f64 * total;
            (0..draws).take_while(|_| total > 0.0).map(target).collect()
        };
        if let Some(all) = self.all_points() {
            let numbers = self.shards[0].draw(&targets(weights[0]))?;
            return Ok(Candidates::among(all, numbers));
        }
        let values = self.deal(&weights, targets, width, |shard, targets| {
            let rows = shard.draw(targets)?;
            shard.source.gather(&rows)
        })?;
        Ok(Candidates::copied(values, width))
    }

    /// Lays the weights of all processes' shards end to end, and returns `width` values for each point on
    /// which some ascending `targets` fall. `take` gets how far into a shard they do.
    fn deal(
        &mut self,
        weights: &[f64],
        targets: impl FnOnce(f64) -> Vec<f64>,
        width: usize,
        take: impl Fn(&mut Shard<'_, T>, &[f64]) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let of_ranks = self.link.gather(vec![weights.iter().sum()])?;
        let targets = targets(of_ranks.iter().sum());

        let (mut before, mut dealt) = (0, vec![Vec::new(); weights.len()]);
        for &target in &targets {
            let (rank, rest) = locate(&of_ranks, target);
            before += usize::from(rank < self.link.rank());
            if rank == self.link.rank() {
                let (shard, rest) = locate(weights, rest);
                dealt[shard].push(rest);
            }
        }

        let mut points = Vec::new();
        for (shard, dealt) in self.shards.iter_mut().zip(dealt) {
            if !dealt.is_empty() {
                points.extend(take(shard, &dealt)?);
            }
        }
        self.link
            .join(points, before * width, targets.len() * width)
    }
}

/// Which of `weights`, laid end to end, `target` falls on, and how far into it.
pub(super) fn locate(weights: &[f64], mut target: f64) -> (usize, f64) {
    let last = weights
        .iter()
        .rposition(|&weight| weight > 0.0)
        .unwrap_or(0);
    for (index, &weight) in weights[..last].iter().enumerate() {
        if target < weight {
            return (index, target);
        }
        target -= weight;
    }
    (last, target)
}

/// While seeding, a shard's labels and distances are those of the nearest candidates.
impl<T: Real> Shard<'_, T> {
    /// Enqueues one pass over the points, for some candidates that follow `earlier` ones.
    fn adopt(&mut self, candidates: &Candidates<T>, earlier: usize, scale: T) -> Result<()> {
        self.scale = scale;
        let uploaded = candidates.on_device(&self.stream)?;
        let candidates = rows(readable(&uploaded), self.source.stored.width);
        if candidates.len > 1 {
            self.anchor(candidates)?;
        }
        self.pass(|work, own| {
            let labeling = Labeling {
                centers: candidates,
                labels: work.zeros(own.labels.len()),
                ..own
            };
            if candidates.len > 1 {
                let changed = work.zeros(1);
                labeling.launch(work, Variant::Tuned, changed)?;
            }
            let kernel = Adopt {
                points: own.points,
                candidates,
                nearest: labeling.labels.read_only(),
                owners: own.labels,
                weights: own.distances,
                earlier: earlier as u32,
            };
            work.launch_threads(own.labels.len(), kernel)
        })
    }

    fn inertia(&self) -> Result<f64> {
        self.stream.enqueue(|work| {
            let (shares, total) = (self.shares(work)?, work.scratch(1));
            reduce_to(work, op::Sum, shares.read_only(), total)?;
            work.read_back(total)
        })
    }

    fn draw(&self, targets: &[f64]) -> Result<Vec<u32>> {
        self.stream.enqueue(|work| {
            let shares = self.shares(work)?.read_only();
            let (cumulative, len) = (work.scratch(shares.len()), Length::of(shares.len()));
            scan_to(work, op::Sum, shares, cumulative, len, false)?;
            let kernel = Draw {
                cumulative: cumulative.read_only(),
                targets: work.upload(targets)?,
                drawn: work.scratch(targets.len() as u64),
            };
            work.launch_threads(kernel.drawn.len(), kernel)?;
            work.read_all(kernel.drawn)
        })
    }

    fn weigh_owned(&mut self, candidates: usize) -> Result<Vec<f64>> {
        if self.len() == 0 {
            return Ok(Vec::new());
        }
        let labeling = self.labeling();
        self.stream.enqueue(|work| {
            let weights = weigh_labels(work, labeling, candidates as u32)?;
            work.read_all(weights)
        })
    }
}
