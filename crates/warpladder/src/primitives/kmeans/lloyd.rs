//! Lloyd's step over all the shards of a fit.

use warpladder_kernels::kmeans::Totals;

use super::exchange::{Link, add_up};
use super::points::Real;
use super::shard::{Shard, Summary, readable};
use super::source::{Source, column, gather};
use super::survey::Survey;
use crate::{Result, Variant};

/// Points look clustered if no more than this much of their spread is left as inertia. At a third,
/// a typical center is within a typical point's reach, and a walk must rule out nearly all.
const CLUSTERED: f64 = 0.2;

/// This process's shards, which all hold the same centers.
pub(super) struct Lloyd<'a, T: Real> {
    pub(super) shards: Vec<Shard<'a, T>>,
    pub(super) survey: Survey<T>,
    pub(super) link: Link<'a>,
    pub(super) variant: Variant,
    pub(super) layout: Totals,
}

impl<'a, T: Real> Lloyd<'a, T> {
    pub(super) fn new(
        parts: Vec<Source<'a, T>>,
        survey: Survey<T>,
        clusters: usize,
        variant: Variant,
        link: Link<'a>,
    ) -> Result<Self> {
        let shards = parts
            .into_iter()
            .map(|part| Shard::new(part, clusters, &survey.mean))
            .collect::<Result<_>>()?;
        let layout = Totals {
            clusters: clusters as u32,
            width: survey.mean.len() as u32,
        };
        Ok(Self {
            shards,
            survey,
            link,
            variant,
            layout,
        })
    }

    pub(super) fn start(&mut self, centers: &[T]) -> Result<()> {
        let scale = self.survey.scale(centers)?;
        self.shards
            .iter_mut()
            .try_for_each(|shard| shard.start(centers, scale))
    }

    /// Labels the points, and works out where the centers would move. With one shard, one
    /// process and no shortcut, it only enqueues.
    pub(super) fn enqueue_step(&mut self) -> Result<()> {
        // Every device is set to work before the host waits for any.
        self.shards.iter_mut().try_for_each(Shard::begin_step)?;
        self.shards
            .iter_mut()
            .try_for_each(|shard| shard.label_and_total(self.variant))?;
        if self.shards.len() > 1 || self.link.0.is_some() {
            let totals: Vec<_> = self
                .shards
                .iter()
                .map(|shard| shard.totals.to_vec())
                .collect::<Result<_>>()?;
            let totals = self.link.sum(add_up(self.layout.size() as usize, totals))?;
            self.shards
                .iter_mut()
                .try_for_each(|shard| shard.totals.copy_from(&totals))?;
        }
        self.shards.iter_mut().try_for_each(Shard::move_centers)
    }

    /// [`enqueue_step`](Self::enqueue_step), and what came of it.
    pub(super) fn step(&mut self) -> Result<Summary> {
        self.enqueue_step()?;
        let summary = self.shards[0].summary()?;
        let spread = self.survey.variance * f64::from(self.layout.width) * self.survey.weight;
        for shard in &mut self.shards {
            shard.advise(summary.inertia <= CLUSTERED * spread);
        }
        Ok(summary)
    }

    /// Takes the moved centers for the current ones.
    pub(super) fn advance(&mut self) {
        for shard in &mut self.shards {
            std::mem::swap(&mut shard.centers, &mut shard.moved);
        }
    }

    /// Redoes the step's move, after giving each empty cluster one of the points that are farthest
    /// from their centers. Says whether any point was off its center, and so could be given.
    pub(super) fn fill_empty_clusters(&mut self) -> Result<bool> {
        let (layout, width) = (self.layout, self.layout.width as usize);
        let (mut totals, mut centers) = (
            self.shards[0].totals.to_vec()?,
            self.shards[0].centers.to_vec()?,
        );
        let is_empty = |cluster: &u32| totals[layout.count(*cluster) as usize] == 0.0;
        let empty: Vec<u32> = (0..layout.clusters).filter(is_empty).collect();

        let outliers = self.outliers(empty.len())?;
        for (&cluster, outlier) in empty.iter().zip(&outliers) {
            let (old, weight, point) = (outlier[1] as u32, outlier[2], &outlier[3..]);
            for (column, &value) in point.iter().enumerate() {
                let center: f64 = centers[old as usize * width + column].into();
                totals[layout.sum(old, column as u32) as usize] -= weight * (value - center);
                centers[cluster as usize * width + column] = T::nearest(value);
            }
            // What is left where the last weight has gone is only rounding.
            let count = &mut totals[layout.count(old) as usize];
            *count = Some(*count - weight)
                .filter(|&left| left > 1e-12 * weight)
                .unwrap_or(0.0);
        }
        for shard in &mut self.shards {
            shard.totals.copy_from(&totals)?;
            shard.centers.copy_from(&centers)?;
            shard.move_centers()?;
        }
        Ok(!outliers.is_empty())
    }

    /// Up to `count` points, farthest first: each one's share of the inertia, label, weight and coordinates.
    fn outliers(&mut self, count: usize) -> Result<Vec<Vec<f64>>> {
        let width = self.layout.width as usize;
        let keep_farthest = |mut outliers: Vec<Vec<f64>>| {
            outliers.retain(|outlier| outlier[0] > 0.0);
            outliers.sort_by(|a, b| b[0].total_cmp(&a[0]));
            outliers.truncate(count);
            outliers
        };

        self.shards.iter_mut().try_for_each(Shard::measure)?;
        let mut outliers = Vec::new();
        for shard in self.shards.iter_mut().filter(|shard| shard.len() > 0) {
            let (shares, rows) = shard.farthest(count)?;
            let labels = gather(&shard.stream, column(readable(&shard.labels)), &rows)?;
            let (weights, points) = (
                shard.source.gather_weights(&rows)?,
                shard.source.gather(&rows)?,
            );
            for (i, point) in points.chunks(width).enumerate() {
                let about = [shares[i], labels[i].into(), weights[i].into()];
                let coordinates = point.iter().map(|&value| value.into());
                outliers.push(about.into_iter().chain(coordinates).collect());
            }
        }

        let mut mine = keep_farthest(outliers).concat();
        mine.resize(count * (width + 3), 0.0);
        Ok(keep_farthest(
            self.link
                .gather(mine)?
                .chunks(width + 3)
                .map(<[f64]>::to_vec)
                .collect(),
        ))
    }
}
