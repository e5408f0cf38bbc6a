//! Whole k-means fits and the default seeding, against the fused peers, and `predict`.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use half::f16;
use rayon::prelude::*;
use warpladder::{Assignment, Buffer, Clustering, Device, KMeans, Points};
use warpladder_oracle::kmeans::{squared_distance, verify_label};

use super::kmeans::{CHECKED_PRODUCTS, OPERATIONS_PER_SECOND};
use crate::native::{PeerTiming, Peers};
use crate::pytorch::Dimensions;
use crate::random::{generate, normal, random, unit};
use crate::timer::Repeatable;
use crate::workload::{Problem, Rung, Work, Workload, h100_ms};

const POINTS: usize = 1_000_000;
const ITERATIONS: u32 = 20;

/// Makes `n` points of `d` values. They are independent, so the first k are a random k.
type Recipe = fn(usize, usize) -> Vec<f32>;

fn normal_points(n: usize, d: usize) -> Vec<f32> {
    generate(n * d, |index| normal(random(0, index)))
}

fn blobs(n: usize, d: usize) -> Vec<f32> {
    around_middles(n, d, 256, 4.0)
}

fn far_groups(n: usize, d: usize) -> Vec<f32> {
    around_middles(n, d, 16, 1000.0)
}

/// `count` middles of `spread` z, and each point one of them plus z.
fn around_middles(n: usize, d: usize, count: usize, spread: f32) -> Vec<f32> {
    let middles = generate(count * d, |index| spread * normal(random(1, index)));
    generate(n * d, |index| {
        let middle = random(2, index / d) as usize % count;
        middles[middle * d + index % d] + normal(random(0, index))
    })
}

/// Normal points, of which a third are missing and filled with zeros.
fn duplicates(n: usize, d: usize) -> Vec<f32> {
    generate(n * d, |index| match random(2, index / d) % 3 {
        0 => 0.0,
        _ => normal(random(0, index)),
    })
}

/// Unit vectors around topics of very unequal sizes, with a falling spectrum and a common offset.
fn embeddings(n: usize, d: usize) -> Vec<f32> {
    let mut points = normal_points(n, d);
    (points.par_chunks_mut(d).enumerate()).for_each(|(row, point)| {
        let topic = 20_000f64.powf(unit(random(2, row))) as usize;
        for (column, value) in point.iter_mut().enumerate() {
            let noisy = normal(random(1, topic * d + column)) + 0.7 * *value;
            *value = noisy / (column as f32 + 1.0).sqrt() + 0.1;
        }
        let length = point.iter().map(|value| value * value).sum::<f32>().sqrt();
        point.iter_mut().for_each(|value| *value /= length);
    });
    points
}

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Fit,
    FitHalves,
    Seed,
    Predict,
}

pub fn workloads() -> Vec<Workload> {
    let sets: [(&str, &str, Recipe, usize, usize); 4] = [
        ("normal", "normal points", normal_points, 128, 1024),
        ("blobs", "points in 256 blobs", blobs, 128, 1024),
        ("embeddings", "embeddings", embeddings, 768, 4096),
        ("lists", "embeddings", embeddings, 128, 16_384),
    ];
    let of = |task, (id, what, recipe, d, k): (&str, &str, Recipe, usize, usize)| {
        let (id, job, dtype) = match task {
            Task::Fit => (format!("fit-{id}"), "20 iterations", "f32"),
            Task::FitHalves => (format!("fit-{id}-f16"), "20 iterations", "f16"),
            Task::Seed => (
                format!("seed-{id}"),
                "Seeding, against the peer's 20 iterations",
                "f32",
            ),
            Task::Predict => (format!("predict-{id}"), "Labels and distances", "f32"),
        };
        let prepare = move |device: &Device, n: usize| {
            // Only a whole card's worth of points has room for so many clusters.
            let k = (k * n / POINTS).max(2);
            Fit::new(device, task, recipe(n, d), Dimensions { n, d, k })
        };
        let description = format!("{job}: 1M {dtype} {what}, d = {d}, k = {k}");
        Workload::new(format!("kmeans-{id}"), description, POINTS, prepare)
            .bytes_per_item(16 * d)
            .simulated_items((1 << 12) / d)
            .tuned_only()
    };
    let hard: [(&str, &str, Recipe, usize, usize); 2] = [
        (
            "groups",
            "points in 16 tight, far groups",
            far_groups,
            128,
            1024,
        ),
        (
            "duplicates",
            "points, a third of them zero",
            duplicates,
            128,
            1024,
        ),
    ];
    let fits = sets.into_iter().chain(hard).map(|set| of(Task::Fit, set));
    let seeds = sets[1..].iter().map(|&set| of(Task::Seed, set));
    let halves = sets[1..].iter().map(|&set| of(Task::FitHalves, set));
    let predictions = [sets[0], hard[0]].map(|set| of(Task::Predict, set));
    fits.chain(halves).chain(seeds).chain(predictions).collect()
}

/// A fit of a user's points, from `k` that are evenly spaced among them.
pub fn of(values: Vec<f32>, d: usize, k: usize) -> Workload {
    let len = values.len() / d;
    let prepare = move |device: &Device, n: usize| {
        let (mut values, k) = (values[..n * d].to_vec(), k.min(n));
        for center in 0..k {
            (0..d).for_each(|column| values.swap(center * d + column, center * n / k * d + column));
        }
        Fit::new(device, Task::Fit, values, Dimensions { n, d, k })
    };
    let description = format!("20 iterations: {len} f32 points, d = {d}, k = {k}");
    Workload::new("kmeans-fit", description, len, prepare)
        .bytes_per_item(16 * d)
        .simulated_items(((1 << 12) / d).max(1))
        .tuned_only()
}

/// What a task's last run gave.
enum Answer {
    Fit(Clustering<f32>),
    Seeds(Vec<f32>),
    Prediction(Assignment<f32>),
}

struct Fit {
    task: Task,
    values: Rc<Vec<f32>>,
    /// The bits of the values, in the task's type.
    points: Buffer<u16>,
    dimensions: Dimensions,
    arithmetic_ms: f64,
    answer: Option<Answer>,
}

impl Fit {
    fn new(
        device: &Device,
        task: Task,
        mut values: Vec<f32>,
        dimensions: Dimensions,
    ) -> Result<Self> {
        let Dimensions { n, d, k } = dimensions;
        // Bounds can skip nearly all the products, so the floor counts only one labeling.
        let seconds = (2 * n * k * d) as f64 / OPERATIONS_PER_SECOND;
        let points = if task == Task::FitHalves {
            let narrow = |value: &mut f32| {
                let half = f16::from_f32(*value);
                *value = half.to_f32();
                half.to_bits()
            };
            device.upload(&values.par_iter_mut().map(narrow).collect::<Vec<_>>())?
        } else {
            device.upload(bytemuck::cast_slice(&values))?
        };
        Ok(Self {
            task,
            points,
            values: Rc::new(values),
            dimensions,
            arithmetic_ms: h100_ms(device, seconds),
            answer: None,
        })
    }

    fn points(&self) -> Result<Points<'_, f32>> {
        Ok(match self.task {
            Task::FitHalves => Points::stored_as(self.points.cast::<f16>()?, self.dimensions.d)?,
            _ => Points::new(self.points.cast()?, self.dimensions.d)?,
        })
    }

    fn first_points(&self) -> &[f32] {
        &self.values[..self.dimensions.k * self.dimensions.d]
    }

    fn fit_from(&self, centers: &[f32]) -> Result<Clustering<f32>> {
        let options = KMeans::new(self.dimensions.k).initial_centers(centers);
        Ok((options.max_iterations(ITERATIONS).tolerance(0.0)).fit(self.points()?)?)
    }

    fn seeds(&self) -> Result<Vec<f32>> {
        Ok(KMeans::new(self.dimensions.k).first_centers(self.points()?)?)
    }

    fn predict(&self, centers: &[f32]) -> Result<Assignment<f32>> {
        Ok(KMeans::new(self.dimensions.k).predict(self.points()?, centers)?)
    }

    /// Checks a sample of the labels, and the inertia of all.
    fn check(&self, centers: &[f32], labels: Vec<u32>, inertia: f64) -> Result<()> {
        let (Dimensions { n, d, k }, values) = (self.dimensions, &self.values[..]);
        let sample = (0..n).into_par_iter();
        (sample.step_by((n * k * d).div_ceil(CHECKED_PRODUCTS)))
            .try_for_each(|i| verify_label(i, &values[i * d..][..d], centers, labels[i]))?;

        let direct = KMeans::new(k).variant(warpladder::Variant::Shared);
        ensure!(
            direct.predict(self.points()?, centers)?.labels()? == labels,
            "the labels are not those of direct differences"
        );
        let own = |(point, &label): (&[f32], &u32)| {
            squared_distance(point, &centers[label as usize * d..][..d])
        };
        let exact: f64 = values.par_chunks(d).zip(&labels).map(own).sum();
        ensure!(
            (inertia - exact).abs() <= 1e-6 * exact,
            "the inertia is {inertia}, but should be {exact}"
        );
        Ok(())
    }
}

fn inertia_of(assignment: &Assignment<f32>) -> Result<f64> {
    let distances = assignment.squared_distances()?;
    Ok(distances.into_iter().map(f64::from).sum())
}

impl Repeatable for Fit {
    fn reset(&mut self, _: &Device) -> Result<()> {
        self.answer = None;
        Ok(())
    }
}

impl Problem for Fit {
    fn run(&mut self, _: &Device, _: &Rung) -> Result<()> {
        self.answer = Some(match self.task {
            Task::Fit | Task::FitHalves => Answer::Fit(self.fit_from(self.first_points())?),
            Task::Seed => Answer::Seeds(self.seeds()?),
            Task::Predict => Answer::Prediction(self.predict(self.first_points())?),
        });
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        let check_fit =
            |fit: &Clustering<f32>| self.check(&fit.centers, fit.labels()?, fit.inertia);
        match self.answer.as_ref().context("there is no result")? {
            Answer::Fit(fit) => check_fit(fit),
            Answer::Seeds(seeds) => {
                let (k, own) = (self.dimensions.k, self.predict(seeds)?);
                let on_seeds = own.squared_distances()?.into_iter().filter(|&it| it == 0.0);
                ensure!(on_seeds.count() == k, "the seeds are not {k} of the points");
                check_fit(&self.fit_from(seeds)?)
            }
            Answer::Prediction(own) => {
                self.check(self.first_points(), own.labels()?, inertia_of(own)?)
            }
        }
    }

    fn work(&self) -> Work {
        Work {
            arithmetic_ms: self.arithmetic_ms,
            ..Work::moving(self.dimensions.n, "points", 2 * self.points.len())
        }
    }

    fn time_peer(&mut self, peers: &mut Peers) -> Result<Option<PeerTiming>> {
        if self.task == Task::Predict {
            return Ok(None);
        }
        let wants_wall_time = peers.timer.wall;
        let bits = if self.task == Task::FitHalves { 16 } else { 32 };
        let fit = |pytorch: &mut crate::pytorch::PyTorch| {
            pytorch.fit(&self.values, self.dimensions, ITERATIONS, bits)
        };
        let Some(Some(theirs)) = peers.pytorch().map(fit).transpose()? else {
            return Ok(None);
        };
        // Its centers are judged by exact labels, as ours are.
        let inertia = inertia_of(&self.predict(&theirs.centers)?)?;
        let from_the_same = self.fit_from(self.first_points())?.inertia;
        let ours = match self.task {
            Task::Seed => self.fit_from(&self.seeds()?)?.inertia,
            _ => from_the_same,
        };
        ensure!(
            inertia <= 2.0 * from_the_same,
            "its inertia is {inertia}, where exact labels reach {from_the_same}"
        );
        Ok(Some(PeerTiming {
            library: theirs.library,
            function: format!("batch_kmeans_Euclid (inertia {inertia:.4e}, ours {ours:.4e})"),
            timing: crate::timer::Timing {
                ms: theirs.ms,
                wall_ms: wants_wall_time.then_some(theirs.ms),
            },
        }))
    }
}
