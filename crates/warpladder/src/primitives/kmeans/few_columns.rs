//! The launches of the tuned labeling, for points that a thread keeps whole in registers.

use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, Kernel};
use warpladder_kernels::catalogue::Listed;
use warpladder_kernels::kmeans::tuned::batch::{TILE, WARPS};
use warpladder_kernels::kmeans::tuned::fused::Fused;
use warpladder_kernels::kmeans::tuned::unfused::Unfused;
use warpladder_kernels::kmeans::{Labels, Totals};

use super::assign::Labeling;
use super::points::Real;
use super::update::fold_rows;
use crate::Result;
use crate::stream::Work;

/// A point takes 4 or 8 slots, of which one counts.
pub(super) const FEW_COLUMNS: u32 = 7;
/// About the most points in one tally. It is a limit on rounding, since a tally sums in the points'
/// own type.
const POINTS_PER_TALLY: u64 = 1024;
/// With one tally for each warp, labeling and then sorting is faster: 0.498 ms against 0.563 for 1M
/// `f32` points, d = 3 and k = 1024. With two, at k = 512, it is slower: 0.295 against 0.251.
const FEWEST_TALLIES: u64 = 2;

impl<T: Real> Labeling<T> {
    pub(super) fn has_few_columns(self) -> bool {
        self.points.width <= FEW_COLUMNS
    }

    /// The tallies of every cluster that each warp has room for.
    fn fitting_tallies(self, work: &Work<'_>) -> u64 {
        let room = (work.tuning.kmeans_tally_bytes).min(work.info.shared_bytes_per_block / 2);
        let slots = if self.points.width < 4 { 4 } else { 8 };
        u64::from(room) / (u64::from(self.centers.len * WARPS) * slots * size_of::<T>() as u64)
    }

    pub(super) fn is_fused(self, work: &Work<'_>) -> bool {
        self.has_few_columns()
            && self.weights.is_empty()
            && self.fitting_tallies(work) >= FEWEST_TALLIES
    }

    /// Labels and totals in one pass, if the points and centers are few enough. Says whether it did.
    pub(super) fn launch_fused(self, work: &mut Work<'_>, totals: GlobalMut<f64>) -> Result<bool> {
        match self.points.width {
            _ if !self.is_fused(work) => Ok(false),
            ..4 => self.fused::<4>(work, totals),
            _ => self.fused::<8>(work, totals),
        }
    }

    fn fused<const SLOTS: usize>(self, work: &mut Work<'_>, totals: GlobalMut<f64>) -> Result<bool>
    where
        Fused<T, SLOTS>: Listed,
    {
        let Self {
            points,
            centers,
            labels,
            ..
        } = self;
        let tallies_per_warp = 1 << self.fitting_tallies(work).min(LANES.into()).ilog2();
        let kernel = Fused::<T, SLOTS> {
            points: points.rows(),
            centers,
            labels,
            partials: GlobalMut::EMPTY,
            tallies_per_warp,
        };

        let fitting = work.info.shared_bytes_per_block / (kernel.shared_bytes() + 1024);
        let wave = work.info.multiprocessors * fitting.clamp(1, Fused::<T, SLOTS>::RESIDENT_BLOCKS);
        let per_block = u64::from(WARPS * tallies_per_warp) * POINTS_PER_TALLY;
        let blocks = u64::from(points.len)
            .div_ceil(per_block)
            .next_multiple_of(wave.into());
        let blocks = blocks.min(points.len.div_ceil(TILE).into());

        let partials = work.scratch(blocks * Totals::of(centers).size());
        work.launch(blocks, Fused { partials, ..kernel })?;
        fold_rows(work, partials, totals)?;
        Ok(true)
    }

    pub(super) fn unfused(self, work: &mut Work<'_>, labels: Labels) -> Result<()> {
        match self.points.width {
            ..4 => self.unfused_in::<4>(work, labels),
            _ => self.unfused_in::<8>(work, labels),
        }
    }

    fn unfused_in<const SLOTS: usize>(self, work: &mut Work<'_>, labels: Labels) -> Result<()>
    where
        Unfused<T, SLOTS>: Listed,
    {
        let Self {
            points, centers, ..
        } = self;
        let kernel = Unfused::<T, SLOTS> {
            points: points.rows(),
            centers,
            labels,
        };
        work.launch(points.len.div_ceil(TILE).into(), kernel)
    }
}
