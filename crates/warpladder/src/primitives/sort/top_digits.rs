//! The launches of the sort from the top digits down, with onesweep queued behind as its fallback.

use warpladder_device::Kernel;
use warpladder_device::warp::LANES;
use warpladder_kernels::segsort::segments::{Offsets, Picks, Segments};
use warpladder_kernels::segsort::tuned::BlockSort;
use warpladder_kernels::sort::columns::{Buffers, NoValue};
use warpladder_kernels::sort::key::{BitRange, Key, Order, RADIX};
use warpladder_kernels::sort::runs::Runs;
use warpladder_kernels::sort::spread::Spread;
use warpladder_kernels::sort::top_digits::{CountBuckets, Partition, Plan, Survey};

use super::SORT;
use super::key::entry;
use super::onesweep::{Onesweep, onesweep_shape};
use crate::Result;
use crate::primitives::segsort::KeySorter;
use crate::program::Entry;
use crate::stream::Work;

/// One bucket may hold this fraction of the keys before its block would finish long after the rest.
const LARGEST_BUCKET_SHARE: u32 = 1024;

const PARTITION_THREADS_PER_PART: u32 = 4;

/// How an input is cut into groups of buckets.
#[derive(Clone, Copy)]
pub(super) struct TopDigits<K> {
    len: u32,
    groups: u32,
    /// log2 of the buckets in a group.
    group_bits: u32,
    /// The threads that sort a bucket.
    bucket_threads: u32,
    key: std::marker::PhantomData<K>,
}

impl<K: Key> TopDigits<K> {
    /// `None` if there are too few keys to gain, or too many for the buckets to fit in blocks.
    pub(super) fn for_len(work: &Work<'_>, len: u64) -> Option<Self> {
        let len = i32::try_from(len)
            .ok()
            .map(i32::cast_unsigned)
            .filter(|&len| len >= work.tuning.top_digits_from_len)?;
        let countable = work.info.shared_bytes_per_block / CountBuckets::<K>::BYTES_PER_BUCKET;
        let most_buckets = (1u32 << countable.ilog2()).min(Spread::MOST_BINS);
        let buckets = len.div_ceil(work.tuning.bucket_len).clamp(1, most_buckets);
        let group_bits = buckets.next_power_of_two().ilog2().div_ceil(2).max(2);
        let groups = buckets.div_ceil(1 << group_bits);

        let roomy =
            len.div_ceil(groups << group_bits) * (100 + work.tuning.bucket_slack_percent) / 100;
        let bucket_threads = roomy
            .div_ceil(BlockSort::<K>::KEYS_PER_THREAD)
            .next_multiple_of(LANES);
        KeySorter::<K>::fits(work, bucket_threads).then_some(Self {
            len,
            groups,
            group_bits,
            bucket_threads,
            key: std::marker::PhantomData,
        })
    }

    /// A tile writes one run of keys to each part, and every run costs a read of the sector that it
    /// starts in. So more parts call for larger tiles; with fewer, more blocks overlap better.
    fn partition_tile_len(self, work: &Work<'_>) -> u32 {
        let threads = (PARTITION_THREADS_PER_PART << self.group_bits)
            .clamp(RADIX, work.tuning.partition_threads);
        let mut tile_len = threads * Partition::<K>::ROWS;
        while Partition::<K>::shared_bytes_for(tile_len) > work.info.shared_bytes_per_block {
            tile_len /= 2;
        }
        tile_len
    }

    pub(super) fn launch(
        self,
        work: &mut Work<'_>,
        buffers: Buffers<K, NoValue>,
        order: Order<K>,
    ) -> Result<()> {
        let Self {
            len,
            groups,
            group_bits,
            bucket_threads,
            ..
        } = self;
        let (wide_len, buckets) = (u64::from(len), groups << group_bits);
        let step = |name| entry::<K, NoValue>(&SORT, name);
        let tile_len = self.partition_tile_len(work);
        let fallback_shape = onesweep_shape::<K, NoValue>(work, wide_len);

        let (spread, plan, onesweep, finish) = work.zeroed(|work| {
            let mut runs = |most: u32, tile_len| {
                Runs::listed(
                    work.scratch(most.into()),
                    work.scratch(1),
                    wide_len,
                    tile_len,
                )
            };
            let (whole, groups_listed, fallback) = (
                runs(1, tile_len),
                runs(groups, tile_len),
                runs(1, fallback_shape.items()),
            );
            let (spread, bucket_capacity) = (
                work.scratch(1),
                bucket_threads * BlockSort::<K>::KEYS_PER_THREAD,
            );
            let plan = Plan {
                spread: spread.read_only(),
                cursors: work.scratch(buckets.into()),
                offsets: work.scratch((buckets + 1).into()),
                group_cursors: work.scratch(groups.into()),
                buckets_to_sort: work.scratch(1),
                whole,
                groups: groups_listed,
                fallback,
                len,
                group_bits,
                bucket_capacity,
                largest_bucket: (len / LARGEST_BUCKET_SHARE).max(8 * bucket_capacity),
            };
            (
                spread,
                plan,
                Onesweep::new(work, fallback, fallback_shape),
                KeySorter::new(work, buckets.into()),
            )
        })?;

        let keys = buffers.input.keys.read_only();
        work.launch(
            step("sort_tuned_survey"),
            1,
            Survey {
                keys,
                spread,
                order,
                buckets,
            },
        )?;
        let count = CountBuckets {
            keys,
            spread: plan.spread,
            counts: plan.cursors,
            order,
        };
        work.launch_resident(
            step("sort_tuned_count"),
            wide_len.div_ceil(count.threads().into()),
            count,
        )?;
        work.launch(Entry::new(&SORT, "sort_tuned_plan", ""), 1, plan)?;

        let into_groups = Partition {
            from: keys,
            to: buffers.spare.keys,
            runs: plan.whole,
            spread: plan.spread,
            cursors: plan.group_cursors,
            order,
            shift: group_bits,
            part_bits: RADIX.ilog2(),
        };
        let into_buckets = Partition {
            from: buffers.spare.keys.read_only(),
            to: buffers.output.keys,
            runs: plan.groups,
            cursors: plan.cursors,
            shift: 0,
            part_bits: group_bits,
            ..into_groups
        };
        for partition in [into_groups, into_buckets] {
            work.launch_resident(
                step("sort_tuned_partition"),
                partition.runs.most_tiles(),
                partition,
            )?;
        }

        let from = |first| Offsets {
            address: plan.offsets.address_of(first),
            is_wide: false,
            is_signed: false,
        };
        let segments = Segments {
            begins: from(0),
            ends: from(1),
            count: buckets.into(),
            items: wide_len,
        };
        let picks = Picks::leading(segments, plan.buckets_to_sort.read_only());
        finish.launch(work, buffers.output.keys, picks, order, bucket_threads)?;
        finish.launch_left_over(
            work,
            Buffers {
                input: buffers.output,
                ..buffers
            },
            segments,
            order,
        )?;

        onesweep.launch(work, buffers, order, BitRange::all::<K>())
    }
}
