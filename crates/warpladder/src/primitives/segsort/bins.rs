//! The launches that check and bin segments.

use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::grid::{Picks, Segments};
use warpladder_kernels::segsort::binning::{BINS, Binning, CountBins, Rebin};

use crate::Result;
use crate::stream::Work;

/// The bookkeeping of one binning.
#[derive(Clone, Copy)]
pub(super) struct Bins(Binning);

/// The first bin of the segments with at most `items` items, a power of two, when rounding down.
fn first_bin_up_to(items: u64) -> u32 {
    (items - 1).leading_zeros()
}

impl Bins {
    /// Every segment, by the leading zeros of its length.
    pub(super) fn by_length(
        work: &mut Work<'_>,
        segments: Segments,
        starts: GlobalMut<u64>,
    ) -> Self {
        Self(Binning {
            segments,
            cursors: work.zeros(BINS.into()),
            starts,
            valid_segments: work.zeros(1),
            first_bad: work.zeros(1),
            bins: BINS,
            rounds_down: false,
        })
    }

    /// The segments of more than `items` items, in bins that each end at a power of two.
    pub(super) fn longer_than(work: &mut Work<'_>, segments: Segments, items: u64) -> Self {
        let starts = work.zeros((BINS + 1).into());
        let mut bins = Self::by_length(work, segments, starts);
        (bins.0.bins, bins.0.rounds_down) = (first_bin_up_to(items), true);
        bins
    }

    /// No bins: only the check.
    pub(super) fn none(work: &mut Work<'_>, segments: Segments) -> Self {
        let mut bins = Self::by_length(work, segments, GlobalMut::EMPTY);
        bins.0.bins = 0;
        bins
    }

    fn tiles(self) -> u64 {
        self.0.segments.count.capacity().div_ceil(Binning::TILE)
    }

    /// Checks the segments and counts each bin.
    pub(super) fn count(self, work: &mut Work<'_>) -> Result<()> {
        let kernel = CountBins {
            binning: self.0,
            error: work.deferred_error(),
            control: work.control(0),
        };
        work.launch_resident(self.tiles().max(1), kernel)
    }

    /// Lists the segments' numbers, bin by bin.
    pub(super) fn fill(self, work: &mut Work<'_>, list: GlobalMut<u64>) -> Result<()> {
        let kernel = Rebin {
            binning: self.0,
            list,
        };
        work.launch_resident(self.tiles(), kernel)
    }

    /// All the segments, or none if any is bad.
    pub(super) fn if_valid(self) -> Picks {
        Picks::leading(self.0.segments, self.0.valid_segments.read_only())
    }

    /// The start in the list of the segments with at most `items` items, and of each later bin.
    pub(super) fn starts_up_to(self, items: u64) -> Global<u64> {
        self.0
            .starts
            .read_only()
            .skip(first_bin_up_to(items).into())
    }

    /// The listed segments of more than `over` items and at most `up_to`, both powers of two.
    pub(super) fn between(self, list: GlobalMut<u64>, over: u64, up_to: u64) -> Picks {
        let (first, end) = (self.starts_up_to(up_to), self.starts_up_to(over));
        Picks {
            segments: self.0.segments,
            list: list.read_only(),
            first,
            end,
        }
    }
}
