//! The scratch and launches of the sample sort.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use warpladder_device::Kernel;
use warpladder_device::warp::LANES;
use warpladder_kernels::catalogue::{Key, Value};
use warpladder_kernels::columns::Buffers;
use warpladder_kernels::grid::{Length, Picks, Queue, Segments};
use warpladder_kernels::order::Order;
use warpladder_kernels::partition::{Classifier, Level, PartitionTiles, Tables};
use warpladder_kernels::sort::onesweep::Onesweep;
use warpladder_kernels::sort::sample_sort::{
    ChooseSplitters, ListBuckets, Sample, SampleSort, SortBuckets, SplitBuckets,
};

use super::batch::Batch;
use crate::Result;
use crate::stream::Work;

/// The most whole warps, up to `threads`, whose `shared_bytes` the device has room for.
fn most_threads(work: &Work<'_>, mut threads: u32, shared_bytes: fn(u32) -> u32) -> u32 {
    while threads > LANES && shared_bytes(threads) > work.info.shared_bytes_per_block {
        threads -= LANES;
    }
    threads
}

/// No input can be built against a seed that is drawn at random. A simulation must repeat, though.
pub(super) fn seed(work: &Work<'_>) -> u32 {
    static RANDOM: LazyLock<u32> = LazyLock::new(|| RandomState::new().hash_one(()) as u32);
    let unless_set = if work.info.is_simulator { 0 } else { *RANDOM };
    work.tuning.sample_seed.unwrap_or(unless_set)
}

/// The tiles and buckets that suit a device.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    is_one_level: bool,
    /// Whether onesweep is quicker than a tree, for keys with more than a few values.
    avoids_trees: bool,
    tile_len: u32,
    pub(super) most_parts: u32,
    /// The keys that a bucket should have, and the most that parts are joined up to.
    bucket_len: u32,
    joined_len: u32,
    /// What a block of the usual size sorts, and what the largest does.
    usual_len: u32,
    pub(super) large_len: u32,
}

impl Sizes {
    /// A whole array, of so many keys and levels, gets tiles and buckets that are enough to fill the
    /// device, and no more buckets than it can have parts.
    pub(super) fn new<K: Key, V: Value>(work: &Work<'_>, array: Option<(u32, u32)>) -> Self {
        let (tuning, (len, levels)) = (work.tuning, array.unwrap_or((u32::MAX, 0)));
        let (tile_rows, rows) = (PartitionTiles::<K, V>::ROWS, SortBuckets::<K, V>::ROWS);
        let fit = |threads, bytes| most_threads(work, threads, bytes);
        let share = len.div_ceil(work.info.multiprocessors);

        let tile_bytes = PartitionTiles::<K, V>::shared_bytes_for;
        let mut threads = fit(tuning.partition_threads, tile_bytes);
        threads = threads.min((share / tile_rows).max(threads / 2).next_multiple_of(LANES));
        // A stable partition has an odd number of counters for each part, and one for each warp.
        if size_of::<V>() > 0 && threads > 2 * LANES && threads.is_multiple_of(2 * LANES) {
            threads -= LANES;
        }
        let most_parts = PartitionTiles::<K, V>::most_parts(threads).min(tuning.most_parts);

        // Two blocks on a multiprocessor hide each other's waits.
        let large_len = rows * fit(tuning.bucket_threads, SortBuckets::<K, V>::shared_bytes_for);
        let (half_len, percent) = (large_len / 2, 100 + tuning.bucket_slack_percent);
        let full_len = tuning.bucket_len[usize::from(rows < 32)].min(half_len * 100 / percent);
        let fewest = len.div_ceil(most_parts.pow(levels)) * levels.min(1);
        let bucket_len = (share / 2)
            .max(tuning.smallest_bucket_len)
            .min(full_len)
            .max(fewest);
        let room_for = |len: u32| len.next_multiple_of(LANES * rows).min(large_len);
        let mut joined_len = room_for(bucket_len * percent / 100);
        let mut usual_len = joined_len;
        if levels == 1 || len <= tuning.roomy_blocks_up_to_len[usize::from(K::BITS > 32)] {
            // A short array cannot afford to wait for a second launch, of a few overlong buckets. Joining
            // fills the blocks only so far, and more threads then finish each sooner.
            usual_len = usual_len.max(room_for(half_len));
            joined_len = usual_len.min(bucket_len * 3 / 2);
        }
        Self {
            is_one_level: levels == 1,
            avoids_trees: array.is_some()
                && K::BITS == 32
                && u64::from(len) <= tuning.uneven_by_onesweep_up_to_len,
            tile_len: threads * tile_rows,
            most_parts,
            bucket_len,
            joined_len,
            usual_len,
            // Small buckets so seldom outgrow their blocks that a launch for that would not pay.
            large_len: if 3 * bucket_len <= usual_len {
                usual_len
            } else {
                large_len
            },
        }
    }

    /// A level with no queues yet.
    fn level(self, makes_groups: bool) -> Level {
        Level {
            partitions: Queue::NONE,
            tiles: Queue::NONE,
            bucket_len: self.bucket_len,
            most_parts: self.most_parts,
            makes_groups,
        }
    }
}

/// The keys to sample for each part of a level, and the threads to do so for up to `len` keys.
fn sampling<K: Key>(work: &Work<'_>, sizes: Sizes, level: Level, len: u32) -> (u32, u32) {
    let (tuning, leaves) = (work.tuning, level.leaves(len));
    let oversampling = match level.makes_groups {
        // However few the groups, it takes a sample for 64 to notice that ids repeat.
        true if sizes.avoids_trees => tuning.samples_per_group * 64u32.div_ceil(leaves),
        true => tuning.samples_per_group,
        // The less room a block has to spare, the more even the parts must be.
        false if sizes.is_one_level => {
            let (average, usual) = (len / leaves, tuning.samples_per_part);
            let spare = sizes.usual_len.saturating_sub(average).max(average / 2 + 1);
            (2 * usual * average / spare).max(usual.div_ceil(4))
        }
        false => tuning.samples_per_part,
    };
    let samples = (leaves * oversampling).next_power_of_two();
    let threads =
        (4 * samples / ChooseSplitters::<K>::ROWS).clamp(LANES, ChooseSplitters::<K>::THREADS);
    let fitting = most_threads(work, threads, ChooseSplitters::<K>::shared_bytes_for);
    (oversampling, 1 << fitting.ilog2())
}

/// The keys of a whole array that its first level would sample.
pub(super) fn sampled<K: Key, V: Value>(work: &Work<'_>, len: u32, levels: u32) -> Vec<usize> {
    let sizes = Sizes::new::<K, V>(work, Some((len, levels)));
    let level = sizes.level(levels > 1);
    let (oversampling, threads) = sampling::<K>(work, sizes, level, len);
    let wanted = (level.leaves(len) * oversampling).min(threads * ChooseSplitters::<K>::ROWS);
    let sample = Sample::new(len, wanted, seed(work));
    Vec::from_iter((0..sample.count).map(|it| sample.place(it) as usize))
}

/// Sorts the segments that take `one` level and `two`, but for what it leaves to `onesweep`, and
/// the buckets of up to `block_radix_len` that it returns.
pub(super) fn launch<K: Key, V: Value>(
    work: &mut Work<'_>,
    buffers: Buffers<K, V>,
    [one, two]: [Batch; 2],
    (onesweep, block_radix_len): (Onesweep, u64),
    order: Order<K>,
) -> Result<Batch> {
    let items = buffers.output.keys.len();
    let is_whole = one.most + two.most == 1 && one.longest.max(two.longest) == items;
    let sizes = Sizes::new::<K, V>(
        work,
        is_whole.then_some((items as u32, 1 + two.most as u32)),
    );
    let sort = scratch::<V>(work, items, [one, two], sizes, (onesweep, block_radix_len));

    let levels = [
        (sort.groups, two, buffers.output),
        (sort.buckets, one, buffers.spare),
    ];
    let mut from = buffers.input;
    for &(level, segments, to) in &levels[usize::from(two.most == 0)..] {
        let (oversampling, threads) =
            sampling::<K>(work, sizes, level, segments.longest.max(two.longest) as u32);
        let choose = ChooseSplitters {
            keys: from.keys.read_only(),
            segments: segments.picks,
            sort,
            level,
            order,
            oversampling,
            seed: seed(work),
            threads,
            avoids_trees: sizes.avoids_trees && segments.most > 0 && !onesweep.table.is_empty(),
        };
        work.launch_resident(level.partitions.items.len(), choose)?;
        let partition = PartitionTiles {
            from,
            to,
            level,
            tables: sort.tables,
            order,
        };
        work.launch_resident(level.tiles.items.len(), partition)?;
        from = to;
    }

    let lanes = sort.buckets.partitions.items.len() * u64::from(Classifier::MOST_PARTS);
    work.launch_resident(lanes / u64::from(ListBuckets::THREADS), ListBuckets(sort))?;
    work.launch_resident(sort.long.items.len(), SplitBuckets(sort))?;
    let classes = [(sort.usual, sort.usual_len), (sort.large, sort.large_len)];
    for &(jobs, len) in &classes[..1 + usize::from(sort.large_len > sort.usual_len)] {
        let kernel = SortBuckets {
            from,
            edges: sort.tables.edges.read_only(),
            splitters: sort.tables.splitters.read_only(),
            to: buffers.output,
            jobs,
            segments: Batch::none().picks,
            order,
            threads: len / SortBuckets::<K, V>::ROWS,
        };
        work.launch_resident(jobs.items.len(), kernel)?;
    }
    Ok(Batch {
        picks: Picks::all(Segments::queued(sort.block_radix, Length::of(items))),
        most: sort.block_radix.items.len(),
        longest: items,
    })
}

/// Room for the most that any keys can need.
fn scratch<V>(
    work: &mut Work<'_>,
    items: u64,
    [one, two]: [Batch; 2],
    sizes: Sizes,
    (onesweep, block_radix_len): (Onesweep, u64),
) -> SampleSort {
    let [tiles, blocks, large_blocks] =
        [sizes.tile_len, sizes.usual_len, sizes.large_len].map(|len| items / u64::from(len));
    let (mut groups, mut buckets) = (sizes.level(true), sizes.level(false));
    groups.most_parts = groups.leaves(two.longest.max(1) as u32);
    let all_groups = two.most * u64::from(groups.most_parts);
    let partitions = one.most + all_groups;
    let parts = (partitions * u64::from(sizes.most_parts))
        .min(4 * items / u64::from(sizes.bucket_len) + 4 * partitions);

    groups.partitions = work.queue_of(two.most);
    groups.tiles = work.queue_of(two.most.min(1) * tiles + two.most);
    buckets.partitions = work.queue_of(partitions);
    // A group's turns may be gaps, and another's tiles all at the tail.
    buckets.tiles = work.queue_of(groups.tiles.items.len() + all_groups + tiles + partitions);
    let rows = parts + partitions + all_groups + two.most;
    let rows_in_tile = sizes.most_parts + 2 + two.most.min(1) as u32 * groups.most_parts;
    SampleSort {
        groups,
        buckets,
        tables: Tables {
            edges: work.scratch(tiles * u64::from(rows_in_tile) + rows),
            offsets: work.scratch(rows),
            splitters: work.scratch(rows),
            taken: work.zeros(2),
            tile_len: sizes.tile_len,
        },
        usual: work.queue_of(parts + all_groups + blocks),
        large: work.queue_of(blocks),
        long: work.queue_of(blocks + all_groups),
        block_radix: work.queue_of(large_blocks),
        onesweep,
        joined_len: sizes.joined_len,
        usual_len: sizes.usual_len,
        large_len: sizes.large_len,
        block_radix_len: block_radix_len.min(u32::MAX.into()) as u32,
        is_stable: size_of::<V>() > 0,
    }
}
