//! Many blocks for each huge segment.

use warpladder_device::warp::LANES;
use warpladder_device::{Kernel, shared, thread};

use crate::segsort::segments::Picks;
use crate::sort::runs::Runs;

/// Lists the huge segments as the runs of one onesweep. One block runs it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListHuge {
    /// At most [`Runs::MOST`] segments.
    pub picks: Picks,
    /// Onesweep's work.
    pub runs: Runs,
}

impl Kernel for ListHuge {
    const THREADS: u32 = Runs::MOST;

    #[inline(always)]
    fn run(self) {
        let slots = shared![u64; Self::THREADS / LANES];
        let places = self.picks.places();
        let place = places.start + u64::from(thread::index());
        let segment = self.picks.segment_or_empty(place, places.end);
        self.runs.list(
            (places.end - places.start) as u32,
            segment.begin,
            segment.end,
            slots,
        );
    }
}
