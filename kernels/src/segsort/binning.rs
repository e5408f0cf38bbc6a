//! Logarithmic radix binning (Fox, Tripathy and Green, 2019), and the check of the offsets.
//!
//! A segment's bin is the number of leading zeros in its length. So the lengths in a bin are within
//! a factor of two, and the longest segments come first.
//!
//! ```text
//! CountBins (its last block scans the counts) -> Rebin
//! ```

use warpladder_device::control::Control;
use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, Kernel, Shared, block, grid, shared, thread};

use crate::grid::{Fault, Report, Segment, Segments};

/// The number of bins: a 64-bit length has from 0 to 64 leading zeros.
pub const BINS: u32 = 65;

const THREADS: u32 = 512;
const SEGMENTS_PER_THREAD: usize = 4;

/// What the two kernels share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Binning {
    /// The segments.
    pub segments: Segments,
    /// Zeroed. Each bin's count, and then its cursor in the list.
    pub cursors: GlobalMut<u64>,
    /// Gets each bin's start in the list, and then the list's length.
    pub starts: GlobalMut<u64>,
    /// Zeroed. Gets the number of segments if all are valid, so that otherwise nothing is sorted.
    pub valid_segments: GlobalMut<u64>,
    /// Zeroed. The complement of the first bad segment's number, so that zero means none.
    pub first_bad: GlobalMut<u64>,
    /// Only this many bins are listed. Shorter segments are left out.
    pub bins: u32,
    /// Whether to bin by the length less one, which puts a power of two with the lengths below it.
    pub rounds_down: bool,
}

/// A segment in a thread's hands.
#[derive(Clone, Copy)]
struct Loaded {
    number: u64,
    segment: Segment,
    next_begin: u64,
    /// Past the end, a thread holds the last segment again.
    is_real: bool,
}

impl Binning {
    /// The segments that a block looks at in one round.
    pub const TILE: u64 = THREADS as u64 * SEGMENTS_PER_THREAD as u64;

    #[inline(always)]
    fn bin(self, segment: Segment) -> u32 {
        segment
            .items()
            .saturating_sub(self.rounds_down.into())
            .leading_zeros()
    }

    /// Visits this thread's segments, a tile at a time.
    #[inline(always)]
    fn for_each_tile(self, mut visit: impl FnMut([Loaded; SEGMENTS_PER_THREAD])) {
        let segments = self.segments;
        let mut start = u64::from(block::index()) * Self::TILE;
        while start < segments.count.get() {
            let first = start + u64::from(thread::index());
            let ahead = |k: usize| k as u64 * u64::from(THREADS);
            // Two copies of the work, so that the usual offsets take no 64-bit arithmetic.
            match segments
                .as_narrow_csr()
                .filter(|_| start + Self::TILE <= segments.count.get())
            {
                Some(offsets) => visit(core::array::from_fn(|k| {
                    let own = offsets.skip(first);
                    let (begin, end) = (own.read(ahead(k)).into(), own.read(ahead(k) + 1).into());
                    Loaded {
                        number: first + ahead(k),
                        segment: Segment { begin, end },
                        next_begin: end,
                        is_real: true,
                    }
                })),
                None => visit(core::array::from_fn(|k| {
                    let number = (first + ahead(k)).min(segments.count.get() - 1);
                    Loaded {
                        number,
                        segment: segments.get(number),
                        next_begin: segments.next_begin(number),
                        is_real: number == first + ahead(k),
                    }
                })),
            }
            start += u64::from(grid::blocks()) * Self::TILE;
        }
    }
}

#[inline(always)]
fn clear(counts: Shared<u32>) {
    if thread::index() < BINS {
        counts.write(thread::index(), 0);
    }
    block::sync();
}

/// Checks every segment, and counts the segments in each bin.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountBins {
    /// The segments and their bins.
    pub binning: Binning,
    /// Hears of the first bad segment.
    pub error: Report,
    /// Tells the last block that it is the last.
    pub control: Control,
}

impl Kernel for CountBins {
    const THREADS: u32 = THREADS;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(mut self) {
        self.binning.segments = self.binning.segments.counted();
        let (counts, slots) = (shared![u32; BINS], shared![u64; THREADS / LANES]);
        let (binning, t) = (self.binning, thread::index());
        clear(counts);

        let mut first_bad = u64::MAX;
        binning.for_each_tile(
            #[inline(always)]
            |tile| {
                for own in &tile {
                    let (Segment { begin, end }, bin) = (own.segment, binning.bin(own.segment));
                    if begin > end || end > own.next_begin.min(binning.segments.items.get()) {
                        first_bad = first_bad.min(own.number);
                    } else if own.is_real && bin < binning.bins {
                        counts.atomic_add(bin, 1);
                    }
                }
            },
        );
        if first_bad != u64::MAX {
            binning.first_bad.atomic_max(0, !first_bad);
        }
        block::sync();
        if t < binning.bins && counts.read(t) > 0 {
            binning.cursors.atomic_add(t.into(), counts.read(t).into());
        }

        if self.control.arrive_last() {
            match binning.first_bad.read(0) {
                0 => self.scan_counts(slots),
                complement => self.report(!complement),
            }
        }
    }
}

impl CountBins {
    #[inline(always)]
    fn scan_counts(self, slots: Shared<u64>) {
        let (binning, bin) = (self.binning, u64::from(thread::index()));
        let count = binning.cursors.get(bin).unwrap_or(0);
        let start = block::exclusive_scan::<Sum<u64>>(count, THREADS / LANES, slots).before;
        binning.cursors.set(bin, start);
        binning.starts.set(bin, start);
        binning
            .valid_segments
            .set(bin, binning.segments.count.get());
    }

    #[inline(always)]
    fn report(self, number: u64) {
        if thread::index() == 0 {
            let segments = self.binning.segments;
            let Segment { begin, end } = segments.get(number);
            let details = [
                number,
                begin,
                end,
                segments.next_begin(number),
                segments.items.get(),
            ];
            self.error.file(Fault::Segment, details);
        }
    }
}

/// Lists the segments' numbers bin by bin, in no particular order within a bin.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Rebin {
    /// The segments and their bins.
    pub binning: Binning,
    /// The list.
    pub list: GlobalMut<u64>,
}

impl Kernel for Rebin {
    const THREADS: u32 = THREADS;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(mut self) {
        self.binning.segments = self.binning.segments.counted();
        let (counts, claimed) = (shared![u32; BINS], shared![u64; BINS]);
        let (binning, t) = (self.binning, thread::index());
        if binning.valid_segments.read(0) == 0 || binning.starts.read(binning.bins.into()) == 0 {
            return;
        }

        binning.for_each_tile(
            #[inline(always)]
            |tile| {
                clear(counts);
                let places: [_; SEGMENTS_PER_THREAD] = core::array::from_fn(|k| {
                    let bin = binning.bin(tile[k].segment);
                    (tile[k].is_real && bin < binning.bins).then(|| (bin, counts.fetch_add(bin, 1)))
                });
                block::sync();
                if t < binning.bins && counts.read(t) > 0 {
                    claimed.write(
                        t,
                        binning.cursors.fetch_add(t.into(), counts.read(t).into()),
                    );
                }
                block::sync();
                for (k, &place) in places.iter().enumerate() {
                    if let Some((bin, rank)) = place {
                        self.list
                            .write(claimed.read(bin) + u64::from(rank), tile[k].number);
                    }
                }
            },
        );
    }
}
