//! The launches of one step's pass over the points, in the three variants.

use warpladder_device::{Global, GlobalMut, Kernel};
use warpladder_kernels::kmeans::naive::{Normed, PairwiseDistances, Relabel, SquaredNorms};
use warpladder_kernels::kmeans::tuned::duels::{Duels, List};
use warpladder_kernels::kmeans::tuned::fused::{self, Fused};
use warpladder_kernels::kmeans::tuned::pack::{Frame, Pack};
use warpladder_kernels::kmeans::tuned::screen::{Long, Narrow, ScreenKernel, Screening, Wide};
use warpladder_kernels::kmeans::{Labels, Rows, Totals, shared};

use super::points::{Real, rows, typed};
use super::update::fold_rows;
use crate::program::Entry;
use crate::stream::Work;
use crate::{Program, Result, Variant};

static SCREEN: Program = Program::new(include_str!("../../../ptx/kmeans-screen.ptx"));
static SCREEN_SM_80: Program = Program::new(include_str!("../../../ptx/kmeans-screen-sm80.ptx"));

/// Below this many columns `f16` is too coarse to screen with, and direct differences are cheap.
const FEWEST_SCREENED_COLUMNS: u32 = 8;
/// About the most points in one fused tally, which sums in the points' own type.
const POINTS_PER_TALLY: u64 = 1024;

/// One labeling of the points, ready to launch.
#[derive(Clone, Copy)]
pub(super) struct Labeling<T> {
    pub(super) points: Rows<T>,
    pub(super) centers: Rows<T>,
    pub(super) frame: Frame<T>,
    pub(super) labels: GlobalMut<u32>,
    /// The naive and the shared variant fill it.
    pub(super) distances: GlobalMut<T>,
}

impl<T: Real> Labeling<T> {
    /// Returns the count of changed labels.
    pub(super) fn launch(self, work: &mut Work<'_>, variant: Variant) -> Result<Global<u32>> {
        let counters = work.zeroed(|work| work.scratch(3))?;
        let labels = Labels {
            labels: self.labels,
            changed: counters.take(1),
        };
        let unsure = counters.skip(1);
        work.nested(|work| match (variant, self.points.width) {
            (Variant::Naive, _) => self.naive(work, labels),
            (Variant::Shared, _) | (_, ..FEWEST_SCREENED_COLUMNS) => {
                self.shared(work, labels, Global::EMPTY, Global::EMPTY)
            }
            (_, ..=32) => {
                self.screen::<Narrow<T, 75>>(work, "kmeans_tuned_screen_narrow", labels, unsure)
            }
            (_, ..=128) => {
                self.screen::<Wide<T, 75>>(work, "kmeans_tuned_screen_wide", labels, unsure)
            }
            _ => self.screen::<Long<T, 75>>(work, "kmeans_tuned_screen_long", labels, unsure),
        })?;
        Ok(labels.changed.read_only())
    }

    fn naive(self, work: &mut Work<'_>, labels: Labels) -> Result<()> {
        let centers = normed(work, self.centers)?;
        let (k, width) = (u64::from(self.centers.len), u64::from(self.points.width));
        let batch = (work.tuning.kmeans_matrix_bytes / (k * size_of::<T>() as u64)).max(1);

        for first in (0..u64::from(self.points.len)).step_by(batch as usize) {
            work.nested(|work| {
                let values = self.points.values.skip(first * width).take(batch * width);
                let points = normed(work, rows(values, width as usize))?;
                let matrix = work.scratch(u64::from(points.rows.len) * k);
                pairwise_distances(work, points, centers, matrix)?;
                let (matrix, distances) =
                    (matrix.read_only(), self.distances.skip(first).take(batch));
                let labels = Labels {
                    labels: labels.labels.skip(first),
                    ..labels
                };
                relabel(
                    work,
                    Relabel {
                        points,
                        centers,
                        matrix,
                        labels,
                        distances,
                    },
                )
            })?;
        }
        Ok(())
    }

    /// Labels the first `listed` points of `list`, or all if there is no list.
    fn shared(
        self,
        work: &mut Work<'_>,
        labels: Labels,
        list: Global<u32>,
        listed: Global<u32>,
    ) -> Result<()> {
        let Self {
            points,
            centers,
            distances,
            ..
        } = self;
        let kernel = shared::Tiles {
            points,
            centers,
            list,
            listed,
            labels,
            distances,
        };
        work.launch_resident(
            typed::<T>("kmeans_shared_tiles"),
            points.len.div_ceil(shared::TILE).into(),
            kernel,
        )
    }

    /// `K` stands for the kernel of either architecture, which have the same parameters and shape.
    fn screen<K: ScreenKernel<T>>(
        self,
        work: &mut Work<'_>,
        name: &'static str,
        labels: Labels,
        counters: GlobalMut<u32>,
    ) -> Result<()> {
        let (
            Self {
                points,
                centers,
                frame,
                ..
            },
            stages,
        ) = (self, K::STAGES);
        let groups = u64::from(centers.len.div_ceil(stages.group()));
        let chunks = u64::from(centers.width.div_ceil(stages.chunk()));
        let packed = work.scratch(groups * chunks * u64::from(stages.vectors()));
        let slacks = work.scratch(groups * u64::from(stages.group()));
        let pack = Pack {
            centers,
            frame,
            stages,
            packed,
            slacks,
        };
        work.launch_threads(typed::<T>("kmeans_tuned_pack"), slacks.len() * 32, pack)?;

        let program = if work.info.compute_capability >= (8, 0) {
            &SCREEN_SM_80
        } else {
            &SCREEN
        };
        let (packed, slacks, len) = (
            packed.read_only().cast(),
            slacks.read_only(),
            points.len.into(),
        );
        let duels = List {
            items: work.scratch(len),
            len: counters.take(1),
        };
        let open = List {
            items: work.scratch(len),
            len: counters.skip(1),
        };
        let screen = K::new(Screening {
            points,
            frame,
            packed,
            slacks,
            labels,
            duels,
            open,
        });
        work.launch_threads(Entry::new(program, name, T::SUFFIX), len, screen)?;

        let blocks = len.div_ceil(Duels::<T>::THREADS.into());
        work.launch_resident(
            typed::<T>("kmeans_tuned_duels"),
            blocks,
            Duels {
                points,
                centers,
                duels,
                labels,
            },
        )?;
        self.shared(work, labels, open.items.read_only(), open.len.read_only())
    }

    /// Labels and totals in one pass, if the points and centers are few enough. Says whether it did.
    pub(super) fn launch_fused(self, work: &mut Work<'_>, totals: GlobalMut<f64>) -> Result<bool> {
        match self.points.width {
            ..4 => self.fused::<4>(work, "kmeans_tuned_fused_4", totals),
            4..8 => self.fused::<8>(work, "kmeans_tuned_fused_8", totals),
            _ => Ok(false),
        }
    }

    fn fused<const SLOTS: usize>(
        self,
        work: &mut Work<'_>,
        name: &'static str,
        totals: GlobalMut<f64>,
    ) -> Result<bool> {
        let Self {
            points, centers, ..
        } = self;
        let one_per_warp = u64::from(centers.len * fused::WARPS) * size_of::<[T; SLOTS]>() as u64;
        let Some(fit) = (u64::from(work.tuning.kmeans_tally_bytes) / one_per_warp).checked_ilog2()
        else {
            return Ok(false);
        };
        let (labels, tallies_per_warp) = (self.labels, 1 << fit.min(5));
        let kernel = Fused::<T, SLOTS> {
            points,
            centers,
            labels,
            partials: GlobalMut::EMPTY,
            tallies_per_warp,
        };

        let fitting = work.info.shared_bytes_per_block / (kernel.shared_bytes() + 1024);
        let wave = u64::from(
            work.info.multiprocessors * fitting.clamp(1, Fused::<T, SLOTS>::RESIDENT_BLOCKS),
        );
        let per_block = u64::from(fused::WARPS * tallies_per_warp) * POINTS_PER_TALLY;
        let blocks = u64::from(points.len)
            .div_ceil(per_block)
            .next_multiple_of(wave);
        let blocks = blocks.min(points.len.div_ceil(fused::TILE).into());

        let partials = work.scratch(blocks * Totals::of(centers).size());
        work.launch(typed::<T>(name), blocks, Fused { partials, ..kernel })?;
        fold_rows(work, partials, totals)?;
        Ok(true)
    }
}

/// The size of a grid whose threads loop over the points.
pub(super) fn looping_threads(work: &Work<'_>) -> u64 {
    u64::from(work.info.multiprocessors)
        * u64::from(work.tuning.kmeans_threads_per_multiprocessor.max(1))
}

pub(super) fn squared_norms<T: Real>(
    work: &mut Work<'_>,
    rows: Rows<T>,
    norms: GlobalMut<T>,
) -> Result<()> {
    work.launch_threads(
        typed::<T>("kmeans_naive_norms"),
        norms.len(),
        SquaredNorms { rows, norms },
    )
}

pub(super) fn normed<T: Real>(work: &mut Work<'_>, rows: Rows<T>) -> Result<Normed<T>> {
    let norms = work.scratch(rows.len.into());
    squared_norms(work, rows, norms)?;
    Ok(Normed {
        rows,
        norms: norms.read_only(),
    })
}

pub(super) fn pairwise_distances<T: Real>(
    work: &mut Work<'_>,
    points: Normed<T>,
    centers: Normed<T>,
    matrix: GlobalMut<T>,
) -> Result<()> {
    let kernel = PairwiseDistances {
        points,
        centers,
        matrix,
    };
    work.launch_threads(typed::<T>("kmeans_naive_distances"), matrix.len(), kernel)
}

pub(super) fn relabel<T: Real>(work: &mut Work<'_>, kernel: Relabel<T>) -> Result<()> {
    work.launch_threads(
        typed::<T>("kmeans_naive_relabel"),
        kernel.distances.len(),
        kernel,
    )
}
