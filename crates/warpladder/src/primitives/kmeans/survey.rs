//! The two passes over the points that come before a fit.

use warpladder_device::Global;
use warpladder_kernels::kmeans::inspect;
use warpladder_kernels::kmeans::tuned::pack::{Frame, MIN_SLACK};

use super::assign::looping_threads;
use super::exchange::{Link, add_up};
use super::metric::Metric;
use super::points::Real;
use super::require;
use super::shard::shares;
use super::source::{Batch, Source};
use super::update::fold_rows;
use crate::primitives::reduce::reduce_to;
use crate::{Error, Result, Stream, op};

/// What all the points of a fit, on every process, are like.
pub(super) struct Survey<T> {
    pub(super) len: u64,
    pub(super) weight: f64,
    pub(super) mean: Vec<T>,
    /// The mean of the columns' variances. Like the mean, it goes by weight.
    pub(super) variance: f64,
    /// The largest distance from the mean along any axis.
    reach: f64,
}

impl<T: Real> Survey<T> {
    /// Fails if a value is not finite.
    pub(super) fn new(parts: &mut [Source<'_, T>], link: Link<'_>) -> Result<Self> {
        let width = parts[0].stored.width;
        let len = link.sum(vec![
            parts.iter().map(|part| part.stored.len).sum::<usize>() as f64,
        ])?[0];
        let weight = link.sum(vec![total_weight(parts)?])?[0];
        let divisor = if weight > 0.0 { weight } else { 1.0 };

        let (sums, _) = offsets(parts, &vec![0.0; width], link)?;
        let mean: Vec<T> = sums[..width]
            .iter()
            .map(|sum| T::nearest(sum / divisor))
            .collect();
        let origin: Vec<f64> = mean.iter().map(|&mean| mean.into()).collect();
        let (sums, reach) = offsets(parts, &origin, link)?;
        let reach = if origin.iter().all(|mean| mean.is_finite()) {
            reach
        } else {
            f64::INFINITY
        };

        let variances = (0..width)
            .map(|column| sums[width + column] / divisor - (sums[column] / divisor).powi(2));
        let variance = variances.sum::<f64>().max(0.0) / width as f64;
        let survey = Self {
            len: len as u64,
            weight,
            mean,
            variance,
            // A center of length 1 need not lie among the points.
            reach: if parts[0].conversion.metric == Metric::Cosine {
                reach.max(2.0)
            } else {
                reach
            },
        };
        survey.scale(&[])?;
        Ok(survey)
    }

    /// For points that are not known yet, and are taken to be like the centers.
    pub(super) fn of_centers(centers: &[T], width: usize) -> Self {
        let share = |center: &[T]| -> Vec<f64> {
            let len = (centers.len() / width) as f64;
            center.iter().map(|&value| value.into() / len).collect()
        };
        let mean = add_up(width, centers.chunks(width).map(share));
        Self {
            len: 0,
            weight: 1.0,
            mean: mean.into_iter().map(T::nearest).collect(),
            variance: 0.0,
            reach: 0.0,
        }
    }

    /// The scale of a [`Frame`] that holds the points and `centers`, and so all later centers too.
    /// Fails if their squared distances could overflow, or would all vanish.
    pub(super) fn scale(&self, centers: &[T]) -> Result<T> {
        // Column by column, so that no comparison waits for the one before.
        let mut reaches = vec![self.reach; self.mean.len()];
        for center in centers.chunks(self.mean.len()) {
            for ((reach, &value), &mean) in reaches.iter_mut().zip(center).zip(&self.mean) {
                let offset = (value.into() - mean.into()).abs();
                *reach = if offset > *reach { offset } else { *reach };
            }
        }
        let reach = reaches.into_iter().fold(0.0, f64::max);

        let largest = (2.0 * reach).powi(2) * self.mean.len() as f64;
        let refuse = |fate: &str, direction: &str| {
            let or_widen = if size_of::<T>() == 4 {
                "use f64 or "
            } else {
                ""
            };
            Err(Error::InvalidArgument(format!(
                "the values lie up to {reach:.1e} from their mean, and their squared distances {fate} {}; \
                 {or_widen}scale them {direction}",
                std::any::type_name::<T>()
            )))
        };
        if largest * 8.0 > T::MAX.into() || (largest * self.weight).is_infinite() {
            return refuse("overflow", "down");
        }
        if !centers.is_empty() && reach > 0.0 && largest < T::MIN_POSITIVE.into() {
            return refuse("are too small for", "up");
        }
        // Each column of a direct distance may lose up to the least subnormal.
        let lost = (self.mean.len() as f64).log2() + (T::MIN_POSITIVE * T::EPSILON).into().log2();
        let greatest = (f64::from(MIN_SLACK).log2() - lost) / 2.0;
        let exponent = (Frame::<T>::REACH / reach).log2().min(greatest).floor();
        Ok(T::nearest(2f64.powi(exponent as i32)))
    }
}

/// Fails if a weight is negative or not finite.
fn total_weight<T: Real>(parts: &[Source<'_, T>]) -> Result<f64> {
    let mut total = 0.0;
    for Source { stream, stored, .. } in parts {
        if stored.weights.is_empty() {
            total += stored.len as f64;
            continue;
        }
        let (sum, least) = stream.enqueue(|work| {
            let (sum, least) = (work.scratch(1), work.scratch(1));
            let wide = shares(work, stored.weights, Global::EMPTY)?.read_only();
            reduce_to(work, op::Sum, wide, sum)?;
            reduce_to(work, op::Min, wide, least)?;
            Ok((work.read_back::<f64>(sum)?, work.read_back::<f64>(least)?))
        })?;
        require(least >= 0.0, || {
            format!("a weight is {least}, but each must be at least 0")
        })?;
        require(sum.is_finite(), || {
            "a weight is infinite, or their sum is".into()
        })?;
        total += sum;
    }
    Ok(total)
}

/// Each column's sum of offsets from `origin`, then each one's sum of squares; and the largest.
fn offsets<T: Real>(
    parts: &mut [Source<'_, T>],
    origin: &[f64],
    link: Link<'_>,
) -> Result<(Vec<f64>, f64)> {
    let width = origin.len();
    let (mut sums, mut reach, mut before) = (Vec::new(), 0.0, 0);
    for part in parts {
        let stream = part.stream.clone();
        part.for_each_batch(|batch| {
            let (of_batch, its_reach, fault) = offsets_of_batch(&stream, batch, origin)?;
            if fault != u64::MAX {
                let (row, column) = (before + fault as usize / width, fault as usize % width);
                return Err(Error::InvalidArgument(format!(
                    "point {row} is NaN or infinite in dimension {column} (counting from 0)"
                )));
            }
            sums.push(of_batch);
            reach = its_reach.max(reach);
            before += batch.points.len as usize;
            Ok(())
        })?;
    }
    let reach = link.gather(vec![reach])?.into_iter().fold(0.0, f64::max);
    Ok((link.sum(add_up(2 * width, sums))?, reach))
}

fn offsets_of_batch<T: Real>(
    stream: &Stream,
    batch: Batch<T>,
    origin: &[f64],
) -> Result<(Vec<f64>, f64, u64)> {
    let (points, width) = (batch.points, origin.len() as u64);
    stream.enqueue(|work| {
        let threads = (looping_threads(work) / width).clamp(1, points.len.into()) * width;
        let (sums, squares) = (work.scratch(threads), work.scratch(threads));
        let (reaches, faults) = (work.scratch(threads), work.scratch(threads));
        let kernel = inspect::Survey {
            points,
            weights: batch.weights,
            origin: work.upload(origin)?,
            sums,
            squares,
            reaches,
            faults,
        };
        work.launch_threads(threads, kernel)?;

        let (columns, reach, fault) = (work.scratch(2 * width), work.scratch(1), work.scratch(1));
        fold_rows(work, sums, columns.take(width))?;
        fold_rows(work, squares, columns.skip(width))?;
        reduce_to(work, op::Max, reaches.read_only(), reach)?;
        reduce_to(work, op::Min, faults.read_only(), fault)?;
        Ok((
            work.read_all(columns)?,
            work.read_back(reach)?,
            work.read_back(fault)?,
        ))
    })
}
