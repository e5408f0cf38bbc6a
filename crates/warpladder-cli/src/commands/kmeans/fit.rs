//! Runs k-means on the devices that were named, or in the oracle.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use warpladder::{Device, KMeans, Points, Progress, Real};
use warpladder_oracle::kmeans as oracle;

use super::{Args, Data};
use crate::device::{Choice, Work, fast_simulator};
use crate::message::note;
use crate::mpi::Job;
use crate::number::{Exact, Number};

/// Of n x d x k x restarts, which an iteration of every run goes through.
const SIMULATOR_LIMITS: [usize; 3] = [1 << 22, 1 << 22, 1 << 24];
const MOST_DEVICES: usize = 16;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

pub struct Fit<T> {
    pub centers: Vec<T>,
    pub labels: Vec<u32>,
    pub inertia: f64,
    pub iterations: u32,
    pub converged: bool,
    pub inertia_history: Vec<f64>,
    pub empty_clusters: usize,
}

impl<T: Real> Data<T> {
    /// Whether the points differ, but by so little that in the oracle's `f64` all would tie.
    fn distances_vanish(&self) -> bool {
        let first = &self.points[..self.dimensions];
        let points = || self.points.chunks(self.dimensions);
        points().all(|point| oracle::squared_distance(point, first) < f64::MIN_POSITIVE)
            && points().any(|point| point != first)
    }
}

impl Args {
    pub(super) fn fit<T: Number + Real>(
        &self,
        data: &Data<T>,
        job: Option<&dyn Job>,
    ) -> Result<Fit<T>> {
        match self.device[..] {
            [Choice::Cpu] if job.is_some() => bail!("--mpi needs a GPU or --device sim"),
            [Choice::Cpu] => self.fit_on_host(data),
            _ => self.fit_on_devices(data, &self.open_devices(data.points.len(), job)?, job),
        }
    }

    fn open_devices(&self, values: usize, job: Option<&dyn Job>) -> Result<Vec<Device>> {
        let count = self.device.len();
        ensure!(
            count <= MOST_DEVICES,
            "--device names {count} devices; the limit is {MOST_DEVICES}"
        );
        let runs = if self.init.is_some() {
            1
        } else {
            self.restarts as usize
        };
        let size = values.saturating_mul(self.k as usize).saturating_mul(runs);
        let work = Work {
            size,
            unit: "terms (n x d x k x restarts)",
            limits: SIMULATOR_LIMITS,
        };
        let open = |choice: &Choice| {
            // The ranks on one machine take its GPUs in turn.
            let choice = match (choice, job.map(|job| (job, Device::cuda_count()))) {
                (Choice::Auto, Some((job, Ok(gpus @ 1..)))) => {
                    Choice::Cuda(job.local_rank() % gpus)
                }
                _ => *choice,
            };
            let device = choice
                .open(fast_simulator())?
                .context("--device cpu cannot be part of a list")?;
            work.admit(&device, self.variant)?;
            Ok(device)
        };
        self.device.iter().map(open).collect()
    }

    fn fit_on_devices<T: Number + Real>(
        &self,
        data: &Data<T>,
        devices: &[Device],
        job: Option<&dyn Job>,
    ) -> Result<Fit<T>> {
        let (d, n) = (data.dimensions, data.points.len() / data.dimensions);
        let start = |shard: usize| n * shard / devices.len() * d;
        let upload = |(shard, device): (usize, &Device)| {
            device.upload(&data.points[start(shard)..start(shard + 1)])
        };
        let buffers = devices
            .iter()
            .enumerate()
            .map(upload)
            .collect::<Result<Vec<_>, _>>()?;
        let shards = buffers
            .iter()
            .map(|buffer| Points::new(buffer, d))
            .collect::<Result<Vec<_>, _>>()?;

        let last_report = Cell::new(Instant::now());
        let report = |Progress {
                          restart,
                          iteration,
                          inertia,
                          changed,
                          ..
                      }| {
            if job.is_none_or(|job| job.rank() == 0)
                && last_report.get().elapsed() >= PROGRESS_INTERVAL
            {
                last_report.set(Instant::now());
                note(format!(
                    "run {restart} of {}, iteration {iteration}: inertia {inertia:?}, {changed} labels changed",
                    self.restarts
                ));
            }
        };
        let mut kmeans = KMeans::new(self.k as usize)
            .variant(self.variant)
            .seed(self.seed)
            .restarts(self.restarts)
            .max_iterations(self.max_iter)
            .tolerance(self.tol)
            .on_progress(&report);
        if let Some(centers) = &data.initial_centers {
            kmeans = kmeans.initial_centers(centers);
        }
        if let Some(job) = job {
            kmeans = kmeans.exchange(job);
        }
        let fit = kmeans.fit_shards(&shards)?;
        Ok(Fit {
            labels: fit.labels()?,
            centers: fit.centers,
            inertia: fit.inertia,
            iterations: fit.iterations,
            converged: fit.converged,
            inertia_history: fit.inertia_history,
            empty_clusters: fit.empty_clusters,
        })
    }

    fn fit_on_host<T: Number + Real>(&self, data: &Data<T>) -> Result<Fit<T>> {
        ensure!(
            !data.distances_vanish(),
            "the points are so close together that their squared distances vanish; scale them up"
        );
        let mut settings = oracle::Settings::new(self.k as usize);
        settings.initial_centers = data
            .initial_centers
            .as_ref()
            .map(|centers| centers.iter().map(|&value| value.into()).collect());
        (settings.seed, settings.restarts) = (self.seed, self.restarts);
        (settings.max_iterations, settings.tolerance) = (self.max_iter, self.tol);

        let fit = oracle::fit(&data.points, data.dimensions, &settings);
        ensure!(
            fit.inertia_history
                .iter()
                .all(|inertia| inertia.is_finite()),
            "the points are so far apart that their squared distances overflow"
        );
        // A mean of values of `T` can fail to fit only by being too small.
        let narrow = |&value| T::from_exact(Exact::Float(value)).unwrap_or(T::zeroed());
        Ok(Fit {
            centers: fit.centers.iter().map(narrow).collect(),
            labels: fit.labels,
            inertia: fit.inertia,
            iterations: fit.iterations,
            converged: fit.converged,
            inertia_history: fit.inertia_history,
            empty_clusters: fit.empty_clusters,
        })
    }
}
