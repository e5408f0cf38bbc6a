//! Points and centers of the kinds that break k-means, at the sizes where its kernels change.

use proptest::prelude::*;
use proptest::sample::select;
use warpladder::{Real, Tuning};
use warpladder_oracle::kmeans::Precision;

use crate::harness::{Draw, Machine, Outcome, Rig};

/// `f32` or `f64`.
pub trait Value: Real + Precision {}

impl<T: Real + Precision> Value for T {}

/// Numbers from -1 to 1. A case stores their seed, and so shrinks by its sizes.
pub struct Noise(pub u64);

impl Noise {
    pub fn next(&mut self) -> f64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 ^ self.0 >> 29) as i64 as f64 / 2f64.powi(63)
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.next().abs() * end as f64) as usize % end
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Uniform,
    /// Few distinct values, so that distances tie exactly and points repeat.
    Lattice,
    FarFromOrigin,
    /// Two groups far from each other, which centering cannot cure.
    FarApart,
    /// Points within a rounding or a few thousand of half-way between two centers.
    NearTies,
    /// One point dwarfs the rest.
    Outlier,
    Huge,
    Tiny,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub n: usize,
    pub d: usize,
    pub k: usize,
    pub kind: Kind,
    pub is_f64: bool,
    /// How many items past an aligned address the points start.
    pub offset: usize,
    pub knobs: Knobs,
    pub machine: Machine,
    pub seed: u64,
}

/// Calls a function that is generic over [`Value`] with the type of its first argument, a case.
macro_rules! with_type_of {
    ($check:ident($case:expr $(, $argument:expr)*)) => {
        if $case.is_f64 {
            $check::<f64>($case $(, $argument)*)
        } else {
            $check::<f32>($case $(, $argument)*)
        }
    };
}
pub(super) use with_type_of;

#[derive(Clone, Copy, Debug)]
pub struct Knobs {
    part_points: u32,
    batch_bytes: u64,
    tally_bytes: u32,
    threads_per_multiprocessor: u32,
    walks: bool,
    keeps_copy: bool,
    by_warpgroups: bool,
}

impl Knobs {
    fn any() -> impl Strategy<Value = Self> {
        let parts = select(&[1 << 29, 1 << 29, 1 << 29, 150][..]);
        (
            parts,
            select(&[1 << 20, 4096][..]),
            select(&[64 << 10, 4096, 0][..]),
            select(&[512, 32][..]),
            any::<[bool; 3]>(),
        )
            .prop_map(
                |(part_points, batch_bytes, tally_bytes, threads_per_multiprocessor, flags)| Self {
                    part_points,
                    batch_bytes,
                    tally_bytes,
                    threads_per_multiprocessor,
                    walks: flags[0],
                    keeps_copy: flags[1],
                    by_warpgroups: flags[2],
                },
            )
    }
}

impl Case {
    /// Cases of up to about `products` for n k d.
    pub fn any(draw: Draw, products: usize) -> impl Strategy<Value = Self> {
        use Kind::*;
        let kind = *draw.in_turn(&[
            Uniform,
            Lattice,
            FarFromOrigin,
            FarApart,
            NearTies,
            Outlier,
            Huge,
            Tiny,
        ]);
        let d = prop_oneof![
            1..4usize,
            4..8usize,
            8..34usize,
            select(&[8, 32, 36, 127, 128, 129, 132, 161][..])
        ];
        let k = prop_oneof![1..6usize, 1..20usize, select(&[31, 33, 64, 65, 130][..])];
        let n = if draw.is_long() {
            500..2600usize
        } else {
            1..140
        };
        let offset = select(&[0, 0, 1, 2][..]);
        (
            n,
            d,
            k,
            offset,
            any::<(bool, u64)>(),
            Knobs::any(),
            Machine::any(),
        )
            .prop_map(move |(n, d, k, offset, (is_f64, seed), knobs, machine)| {
                let k = k.min((products / d).isqrt());
                let n = n.min(products / (k.max(8) * d)).max(k);
                Self {
                    n,
                    d,
                    k,
                    kind,
                    is_f64,
                    offset,
                    knobs,
                    machine,
                    seed,
                }
            })
    }

    pub fn rig(&self) -> Outcome<Rig> {
        let tuning = Tuning {
            kmeans_part_points: self.knobs.part_points,
            kmeans_batch_bytes: self.knobs.batch_bytes,
            kmeans_tally_bytes: self.knobs.tally_bytes,
            kmeans_threads_per_multiprocessor: self.knobs.threads_per_multiprocessor,
            kmeans_walk_points_per_center: 0,
            kmeans_walk_least_steps: 0,
            kmeans_walk_products: if self.knobs.walks { 0 } else { u64::MAX },
            kmeans_points_per_anchor: 16,
            kmeans_kept_bytes: if self.knobs.keeps_copy { u64::MAX } else { 0 },
            kmeans_warpgroup_clusters: if self.knobs.by_warpgroups {
                0
            } else {
                u32::MAX
            },
            ..Tuning::default()
        };
        Rig::on(self.machine, tuning)
    }

    /// The points, and the centers.
    pub fn data<T: Value>(&self) -> (Vec<T>, Vec<T>) {
        let (mut noise, &Self { n, d, k, kind, .. }) = (Noise(self.seed), self);
        let far = if size_of::<T>() == 4 { 1e5 } else { 1e13 };
        let mut value = |index: usize| match kind {
            Kind::Uniform | Kind::NearTies => noise.next(),
            Kind::Lattice => (noise.next() * 1.4).round(),
            Kind::FarFromOrigin => far + noise.next(),
            Kind::FarApart => far * (index / d % 2) as f64 + noise.next(),
            Kind::Outlier => {
                noise.next()
                    * if index / d == k + n / 2 {
                        far * far
                    } else {
                        1.0
                    }
            }
            Kind::Huge => noise.next() * far.powi(3),
            Kind::Tiny => noise.next() / far.powi(2),
        };
        let mut values: Vec<f64> = (0..(k + n) * d).map(&mut value).collect();

        if kind == Kind::NearTies {
            let (centers, points) = values.split_at_mut(k * d);
            for point in points.chunks_mut(d) {
                let (a, b, nudge) = (
                    noise.below(k) * d,
                    noise.below(k) * d,
                    0.1f64.powi(noise.below(9) as i32 + 1),
                );
                (0..d).for_each(|i| {
                    point[i] = (centers[a + i] + centers[b + i]) / 2.0 + nudge * point[i]
                });
            }
        }
        let mut values: Vec<T> = values.into_iter().map(T::nearest).collect();
        (values.split_off(k * d), values)
    }
}

/// `n` points in `k` blobs that overlap a little.
pub fn blobs<T: Value>(n: usize, d: usize, k: usize, seed: u64) -> Vec<T> {
    let mut noise = Noise(seed);
    let middles: Vec<f64> = (0..k * d).map(|_| 2.0 * noise.next()).collect();
    let mut point = |_| {
        let middle = &middles[noise.below(k) * d..][..d];
        middle
            .iter()
            .map(|middle| T::nearest(middle + noise.next()))
            .collect::<Vec<_>>()
    };
    (0..n).flat_map(&mut point).collect()
}
