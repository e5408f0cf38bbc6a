//! One whole Lloyd step (labels, sums, inertia and new centers), against PyTorch.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpladder::{Device, LloydStep, Real, Variant};
use warpladder_oracle::kmeans::{Precision, squared_distance, verify_label, verify_means};

use super::h100_ms;
use crate::data::{Sample, generate, random, unit};
use crate::native::{PeerTiming, Peers};
use crate::timer::Timing;
use crate::workload::{Problem, Rung, Work, Workload};

/// An H100's fastest arithmetic that is of use: dense `f16` on tensor cores.
const OPERATIONS_PER_SECOND: f64 = 989e12;
/// The host checks labels by itself until it has done this many multiplications.
const CHECKED_PRODUCTS: usize = 1 << 29;
/// The naive variant is timed on no more products than this.
const NAIVE_PRODUCTS: usize = 1 << 32;

pub fn workloads() -> Vec<Workload> {
    vec![
        of::<f32>(10, 3, 16).target(20.0, 60.0),
        of::<f32>(4, 32, 256).target(2.5, 7.0),
        of::<f32>(1, 128, 1024).target(1.3, 4.0),
        of::<f64>(10, 3, 16).target(20.0, 50.0),
        of::<f64>(4, 32, 256).target(2.0, 6.0),
        of::<f64>(1, 128, 1024).target(1.5, 5.0),
    ]
}

fn of<T: Sample + Real + Precision>(millions: usize, d: usize, k: usize) -> Workload {
    let name = T::NAME;
    let description = format!("One Lloyd step: {millions}M {name} points, d = {d}, k = {k}");
    let prepare = move |device: &Device, n: usize| Step::<T>::new(device, n, d, k.min(n / 4));
    let naive = Rung::new(Variant::Naive).up_to(NAIVE_PRODUCTS / (k * d));
    Workload::new(
        format!("kmeans-{name}-{d}"),
        description,
        millions * 1_000_000,
        prepare,
    )
    // PyTorch stores every distance.
    .bytes_per_item((2 * d + 2 * k + 8) * size_of::<T>())
    .simulated_items((1 << 15) / d)
    .rungs([naive, Rung::new(Variant::Shared), Rung::new(Variant::Tuned)])
}

struct Step<T: Real> {
    step: LloydStep<T>,
    points: Vec<T>,
    /// The first points.
    centers: Vec<T>,
    d: usize,
    /// What direct differences give on the device. The host checks a sample of them.
    labels: Vec<u32>,
    arithmetic_ms: f64,
}

impl<T: Sample + Real + Precision> Step<T> {
    fn new(device: &Device, n: usize, d: usize, k: usize) -> Result<Self> {
        let points = generate(n * d, |index| {
            let [radius, angle] = [0, 1].map(|sequence| unit(random(sequence, index)));
            T::nearest((-2.0 * (1.0 - radius).ln()).sqrt() * (angle * std::f64::consts::TAU).cos())
        });
        let centers = points[..k * d].to_vec();
        let mut step = LloydStep::new(device.upload(&points)?, d, &centers)?;

        step.enqueue(Variant::Shared)?;
        let labels = step.results()?.0;
        let sample = (0..n)
            .into_par_iter()
            .step_by((n * k * d).div_ceil(CHECKED_PRODUCTS));
        sample.try_for_each(|i| verify_label(i, &points[i * d..][..d], &centers, labels[i]))?;

        let arithmetic_ms = h100_ms(device, (2 * n * k * d) as f64 / OPERATIONS_PER_SECOND);
        Ok(Self {
            step,
            points,
            centers,
            d,
            labels,
            arithmetic_ms,
        })
    }
}

impl<T: Sample + Real + Precision> Problem for Step<T> {
    fn reset(&mut self, _: &Device) -> Result<()> {
        Ok(self.step.reset()?)
    }

    fn run(&mut self, _: &Device, rung: &Rung) -> Result<()> {
        Ok(self.step.enqueue(rung.variant)?)
    }

    fn verify(&mut self) -> Result<()> {
        let (
            Self {
                points, centers, d, ..
            },
            (labels, moved, inertia),
        ) = (&*self, self.step.results()?);
        ensure!(
            labels == self.labels,
            "the labels are not those of direct differences"
        );
        verify_means(points, *d, &labels, (centers, &moved), 64)?;

        let own = |(point, &label): (&[T], &u32)| {
            squared_distance(point, &centers[label as usize * d..][..*d])
        };
        let exact: f64 = points.par_chunks(*d).zip(&labels).map(own).sum();
        let allowed = T::distance_error(exact, d + 4) + labels.len() as f64 * f64::EPSILON * exact;
        ensure!(
            (inertia - exact).abs() <= allowed,
            "the inertia is {inertia}, but should be {exact}"
        );
        Ok(())
    }

    fn work(&self) -> Work {
        let bytes = size_of_val(&*self.points) + size_of_val(&*self.labels);
        Work {
            arithmetic_ms: self.arithmetic_ms,
            ..Work::moving(self.labels.len(), "points", bytes)
        }
    }

    fn time_peer(&mut self, peers: &mut Peers) -> Result<Option<PeerTiming>> {
        let Some(pytorch) = peers.pytorch() else {
            return Ok(None);
        };
        let step = pytorch.step(&self.points, self.d, self.centers.len() / self.d)?;

        // Its expanded distances flip a few near-ties, and it sums the points in their own type.
        let differing = step
            .labels
            .iter()
            .zip(&self.labels)
            .filter(|(theirs, ours)| theirs != ours)
            .count();
        ensure!(
            differing <= self.labels.len() / 1000,
            "{differing} of its labels are wrong"
        );
        verify_means(
            &self.points,
            self.d,
            &step.labels,
            (&self.centers, &step.moved),
            usize::MAX,
        )?;
        Ok(Some(PeerTiming {
            library: format!("PyTorch {}", pytorch.version),
            function: "addmm, argmin, index_add".into(),
            timing: Timing {
                ms: step.ms,
                wall_ms: None,
            },
        }))
    }
}
