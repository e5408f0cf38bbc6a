//! Finds where each bucket belongs, and which size of block is to sort it.

use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Kernel, Shared, block, grid, shared, thread};

use super::cuts::{CutRun, Cuts};
use super::fallback::Fallback;
use super::jobs::{Job, Jobs};
use super::strands::Strands;

/// Lists the buckets of every run that was cut evenly enough, and refuses the other runs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListBuckets {
    /// The cut into buckets.
    pub cuts: Cuts,
    /// Gets the buckets of up to `usual_len` keys,
    pub usual: Jobs,
    /// and the larger ones.
    pub large: Jobs,
    /// Gets the runs with a bucket that is too large even for those.
    pub fallback: Fallback,
    /// What a block of the usual size can sort.
    pub usual_len: u32,
}

impl Kernel for ListBuckets {
    const THREADS: u32 = Cuts::MOST_PARTS;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(self) {
        let (slots, first_place) = (shared![u32; Self::THREADS / LANES], shared![u32; 1]);
        let mut number = block::index();
        while number < self.cuts.count() {
            self.list(self.cuts.runs.read(number.into()), slots, first_place);
            number += grid::blocks();
        }
    }
}

impl ListBuckets {
    /// A thread takes each bucket.
    #[inline(always)]
    fn list(self, run: CutRun, slots: Shared<u32>, first_place: Shared<u32>) {
        let part = thread::index();
        let (begin, len) = if part < run.parts {
            self.cuts.extent(run, part)
        } else {
            (0, 0)
        };
        if block::sync_any(u64::from(len) > self.fallback.largest_bucket) {
            return self.fallback.refuse(run.segment());
        }
        let job = Job {
            from: Strands {
                len,
                ..self.cuts.strands(run, part, 0..run.tiles)
            },
            to: run.start + u64::from(begin),
            run: run.number.into(),
        };

        // The usual buckets stay in order, since neighbours read the same sectors.
        let is_usual = (1..=self.usual_len).contains(&len);
        let scanned =
            block::exclusive_scan::<Sum<u32>>(is_usual.into(), Self::THREADS / LANES, slots);
        if part == 0 {
            first_place.write(0, self.usual.claim(scanned.total));
        }
        block::sync();
        if is_usual {
            self.usual
                .list
                .write((first_place.read(0) + scanned.before).into(), job);
        } else if len > 0 {
            self.large.list.write(self.large.claim(1).into(), job);
        }
    }
}
