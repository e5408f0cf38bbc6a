//! The way out, to onesweep.

use warpladder_device::{GlobalMut, thread};

use crate::segsort::segments::Segment;
use crate::sort::runs::Runs;

/// Where runs go that are too uneven to cut.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Fallback {
    /// Onesweep's work.
    pub runs: Runs,
    /// Empty, or a zeroed word if the runs are groups. A group is in no one place until it is sorted,
    /// so to refuse one is to set this and refuse them all.
    pub veto: GlobalMut<u32>,
    /// The keys in the whole input.
    pub len: u64,
    /// A bucket with more keys than this would keep one block busy long after the rest.
    pub largest_bucket: u64,
}

impl Fallback {
    /// Has thread 0 hand a run to onesweep.
    #[inline(always)]
    pub(crate) fn refuse(self, run: Segment) {
        if thread::index() != 0 {
            return;
        }
        if self.veto.is_empty() {
            self.runs.push(run);
        } else {
            self.refuse_all();
        }
    }

    /// Has thread 0 hand the whole input to onesweep.
    #[inline(always)]
    pub(crate) fn refuse_all(self) {
        if thread::index() == 0 && self.veto.fetch_add(0, 1) == 0 {
            self.runs.push(Segment {
                begin: 0,
                end: self.len,
            });
        }
    }
}
