//! Decides between partitioning and onesweep, and lays out the buckets.

use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Kernel, Shared, block, shared, thread};

use crate::sort::runs::Runs;
use crate::sort::spread::Spread;

const THREADS: u32 = Runs::MOST;
const WARPS: u32 = THREADS / LANES;
const PER_THREAD: usize = 4;

/// Lists the work either of both partitions and the buckets' sort, or of onesweep. One block runs it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Plan {
    /// The map from keys to buckets, if the survey set one.
    pub spread: Global<Spread>,
    /// Each bucket's count, which becomes its cursor. Their number is a multiple of four.
    pub cursors: GlobalMut<u32>,
    /// Gets each bucket's start, and then the number of keys.
    pub offsets: GlobalMut<u32>,
    /// Gets the cursor of each group of buckets.
    pub group_cursors: GlobalMut<u32>,
    /// Zeroed. Gets the number of buckets to sort.
    pub buckets_to_sort: GlobalMut<u64>,
    /// The first partition's work: the whole input.
    pub whole: Runs,
    /// The second partition's work: the groups.
    pub groups: Runs,
    /// Onesweep's work.
    pub fallback: Runs,
    /// The number of keys.
    pub len: u32,
    /// log2 of the buckets in a group.
    pub group_bits: u32,
    /// A bucket with more keys than this takes a slower sort.
    pub bucket_capacity: u32,
    /// A bucket with more keys than this would keep one block busy long after the rest.
    pub largest_bucket: u32,
}

impl Kernel for Plan {
    const THREADS: u32 = THREADS;

    #[inline(always)]
    fn run(self) {
        let (slots, wide_slots) = (shared![u32; WARPS], shared![u64; WARPS]);
        let t = thread::index();
        let len = u64::from(self.len);

        if !(self.spread.read(0).is_set() && self.scan_counts(slots)) {
            return self.fallback.list(1, 0, len, wide_slots);
        }

        let groups = self.group_cursors.len() as u32;
        let group_start = |group: u32| {
            self.offsets
                .read((group.min(groups) << self.group_bits).into())
        };
        let (start, end) = (group_start(t), group_start(t + 1));
        self.group_cursors.set(t.into(), start);
        self.groups
            .list(groups, start.into(), end.into(), wide_slots);
        block::sync();
        self.whole.list(1, 0, len, wide_slots);
        if t == 0 {
            self.buckets_to_sort.write(0, self.cursors.len());
        }
    }
}

impl Plan {
    /// Turns the counts into offsets, and returns whether they are even enough to go ahead.
    #[inline(always)]
    fn scan_counts(self, slots: Shared<u32>) -> bool {
        let buckets = self.cursors.len() as u32;
        let (mut counted, mut in_full_buckets, mut has_giant) = (0, 0, false);

        let mut round_start = 0;
        while round_start < buckets {
            let first = round_start + thread::index() * PER_THREAD as u32;
            let mut counts = [0; PER_THREAD];
            if first < buckets {
                self.cursors.read_vector(first.into(), &mut counts);
            }
            let scanned = block::exclusive_scan::<Sum<u32>>(counts.iter().sum(), WARPS, slots);

            let mut next = counted + scanned.before;
            let starts = counts.map(|count| {
                in_full_buckets += if count > self.bucket_capacity {
                    count
                } else {
                    0
                };
                has_giant |= count > self.largest_bucket;
                next += count;
                next - count
            });
            if first < buckets {
                self.cursors.write_vector(first.into(), &starts);
                self.offsets.write_vector(first.into(), &starts);
            }
            counted += scanned.total;
            round_start += THREADS * PER_THREAD as u32;
            block::sync();
        }

        if thread::index() == 0 {
            self.offsets.write(buckets.into(), self.len);
        }
        let in_full_buckets = block::reduce::<Sum<u32>>(in_full_buckets, WARPS, slots);
        !block::sync_any(has_giant) && counted == self.len && in_full_buckets <= self.len / 2
    }
}
