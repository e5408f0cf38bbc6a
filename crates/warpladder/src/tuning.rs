//! Sizes and thresholds, as data. Tests lower them so that small inputs reach every path.

use std::ops::RangeInclusive;

pub use warpladder_device::tile::Shape;
use warpladder_kernels::grid::look_back::WIDEST_GROUP;

use crate::{Error, Result};

/// The sizes and thresholds that a stream's primitives use.
///
/// It serves this project's tests and benchmarks, and may change in any release.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    /// The tile of the shared reduce and scan.
    pub shared_shape: Shape,
    /// The tuned reduce's grid, in blocks per multiprocessor.
    pub reduce_blocks_per_multiprocessor: u32,
    /// How many tiles the tuned scan looks back, up to its number of threads.
    pub scan_window: u32,
    /// How far ahead the tuned scan prefetches, in thousandths of the L2 cache.
    pub scan_prefetch_permille: u32,
    /// Some lanes of a warp sort a segment of up to this many items: without values, and with.
    pub warp_sort_up_to_len: [u32; 2],
    /// A whole array of up to this many items is merged by ranks: with keys of 32 bits, and of 64.
    pub by_ranks_up_to_len: [u32; 2],
    /// Where one merge cannot take all its runs, each takes this many.
    pub runs_in_merge: u32,
    /// One block sorts a segment of up to this many, if it has room.
    pub block_sort_up_to_len: u64,
    /// The sample sort takes up to this many items in one level, if it has parts enough.
    pub one_level_up_to_len: u64,
    /// From this many lone keys up, the counting sort is tried first.
    pub counting_from_len: u64,
    /// A bucket that is too long to sort in shared memory goes to one block's radix sort up to this
    /// length, and to onesweep beyond.
    pub block_radix_up_to_len: u64,
    /// But onesweep stands by only behind a sample sort of more items than this.
    pub onesweep_standby_over_len: u64,
    /// It then gets a whole array of up to this many uneven 32-bit keys.
    pub uneven_by_onesweep_up_to_len: u64,
    /// So do this many 32-bit keys that are not merged, whatever they are: without values, and with.
    pub narrow_by_onesweep_up_to_len: [u64; 2],
    /// The keys that the sample sort aims to have in a bucket, of lone 32-bit keys and of others,
    pub bucket_len: [u32; 2],
    /// and the fewest, for an array that is too short to fill the device.
    pub smallest_bucket_len: u32,
    /// How much more than that a block of the usual size can sort.
    pub bucket_slack_percent: u32,
    /// For a whole array of up to this many items, it can sort half as many as the largest block: for
    /// 32-bit keys, and for 64-bit ones.
    pub roomy_blocks_up_to_len: [u32; 2],
    /// The most threads in a block that sorts a bucket.
    pub bucket_threads: u32,
    /// The most threads in a block that partitions tiles.
    pub partition_threads: u32,
    /// The most parts that it makes.
    pub most_parts: u32,
    /// The keys that are sampled for each group,
    pub samples_per_group: u32,
    /// and for each part of the last level. If that is the only one, it is this many where a block has
    /// room for three parts of the average length.
    pub samples_per_part: u32,
    /// Chooses which keys are sampled. Without one, each process that has a GPU draws its own.
    pub sample_seed: Option<u32>,
    /// Onesweep's tile, cut down to fit the registers and the card.
    pub onesweep_shape: Shape,
    /// The most tiles between two checkpoints of onesweep's look-back.
    pub onesweep_chain_tiles: u32,
    /// How far ahead onesweep prefetches, in thousandths of the L2 cache.
    pub onesweep_prefetch_permille: u32,
    /// The tile of the shared segmented sort, cut down like onesweep's.
    pub block_radix_shape: Shape,
    /// The tiles in a group of the look-back of a select or a fold of runs.
    pub sweep_group: u32,
    /// How far ahead those prefetch, in thousandths of the L2 cache.
    pub sweep_prefetch_permille: u32,
    /// A fold's check needs no memset if one block can read all the segments in this many turns.
    pub few_segments_turns: u32,
    /// The grid of an argmin of a whole array, in blocks per multiprocessor.
    pub argmin_blocks_per_multiprocessor: u32,
    /// Top-k first guesses from a sample of at least this many items, if a row is 16 times as long.
    pub top_k_least_sample: u64,
    /// For a k of up to 128 and a fifth of a row, blocks keep shortlists of rows that are no longer than this.
    pub top_k_shortlist_up_to_len: u32,
    /// For any k of up to 256, they do if all the rows have no more items than this.
    pub top_k_long_shortlist_up_to_items: u32,
    /// A block then gets at least this many items of a row, or all.
    pub top_k_least_part: u32,
    /// The tuned galaxy's grid, in blocks per multiprocessor.
    pub galaxy_blocks_per_multiprocessor: u32,
    /// k-means splits a device's points into parts of at most this many, to index them in 32 bits.
    pub kmeans_part_points: u32,
    /// The most that k-means holds of the naive distance matrix, or of a batch of points.
    pub kmeans_batch_bytes: u64,
    /// The largest `f16` copy of its points that a k-means fit keeps, where the device has room.
    pub kmeans_kept_bytes: u64,
    /// From this many clusters on, k-means screens by warpgroups on the cards that have them.
    pub kmeans_warpgroup_clusters: u32,
    /// The most that those blocks' tiles of points should fill, in thousandths of the L2 cache.
    pub kmeans_tiles_permille: u32,
    /// Where the k-means screen needs origins near the points, it takes at most one for this many.
    pub kmeans_points_per_anchor: u32,
    /// How far ahead the k-means screen prefetches, in thousandths of the L2 cache.
    pub kmeans_prefetch_permille: u32,
    /// The most shared memory for a fused k-means block's tallies.
    pub kmeans_tally_bytes: u32,
    /// The grid of the k-means kernels that loop over the points, in threads per multiprocessor.
    pub kmeans_threads_per_multiprocessor: u32,
    /// k-means lists the centers' neighbors only for at least this many points to a center.
    pub kmeans_walk_points_per_center: u32,
    /// A fit walks in place of the screen only if that takes as long as measuring this many centers.
    pub kmeans_walk_least_steps: u32,
    /// The least n k d for which k-means walks, looks for anchors, or seeks twins among its centers.
    pub kmeans_walk_products: u64,
    /// Fills scratch with this byte before every call, to show that no kernel relies on it.
    pub scratch_fill: Option<u8>,
}

/// The times that chose each value are in ms on an H100, for 2^28 random u32 unless they say
/// otherwise. Each comparison is from one run.
impl Default for Tuning {
    fn default() -> Self {
        Self {
            // `warpladder bench --sweep` compares the others.
            shared_shape: Shape {
                threads: 256,
                items_per_thread: 4,
            },
            // With this loop in CUDA C++, 2: 0.3477, 4: 0.3463, 8: 0.3452, 16: 0.3465.
            reduce_blocks_per_multiprocessor: 8,
            // 64: 0.757, 96: 0.747, 128: 0.748. For u64: 1.462, 1.470, 1.475.
            scan_window: 96,
            // 0: 0.876, 40: 0.801, 160: 0.771, 320: 0.980, with a window of 256.
            scan_prefetch_permille: 160,
            // Without values, a block is faster beyond 256. No warp holds more than 512.
            warp_sort_up_to_len: [256, 512],
            // On an H200, for 2^17 edges with values, by ranks: 0.075; for 150,000 by sample sort: 0.065.
            by_ranks_up_to_len: [1 << 17, 3 << 15],
            runs_in_merge: 8,
            // For segsort-16k, 16,384: 0.595, 32,768: 0.431. No block holds more.
            block_sort_up_to_len: 32768,
            // For 2^22 even keys one level would be quicker, but skewed ones then overfill their
            // buckets: 0.192 on an H200, against CUB's 0.157.
            one_level_up_to_len: 1 << 21,
            // On an H200, sample sort took 0.098 for 2^20 Zipf ids and 0.252 for 2^22. CUB took 0.074
            // and 0.180. Without values, it took 0.066 on an H100 for 2^18 skewed keys, and CUB 0.057.
            narrow_by_onesweep_up_to_len: [1 << 19, 1 << 23],
            // For 2^23 keys below 65,536, counted: 0.120, partitioned: 0.153.
            counting_from_len: 1 << 23,
            // On an H200, blocks took 1.60 for 512 buckets of 2^17 keys.
            block_radix_up_to_len: 1 << 16,
            // Its idle launches take 7 us. On an H200, with them and without, 1.5 million normal f32:
            // 0.092, 0.061; 1.8 million skewed keys: 0.091, 0.092; 2^21 of those: 0.096, 0.110.
            onesweep_standby_over_len: 7 << 18,
            // On an H200, sample sort took 0.245 for 9 million Zipf ids, against CUB's 0.230. For
            // 2^24 it took 0.347 against 0.374.
            uneven_by_onesweep_up_to_len: 3 << 22,
            // 3,640: 3.23, 6,450: 3.03, 7,400: 3.11, 14,900: 3.20. From 7,400 up, the blocks' shared
            // memory leaves the L1 cache only 28 KB.
            // On an H200, for sort-zipf-pairs, 3,700: 1.80, 4,600: 1.78, 6,450: 1.84.
            bucket_len: [6450, 4600],
            smallest_bucket_len: 2048,
            // In blocks of one size, normal f32, 10: 3.36, 16: 3.36; uniform keys, 6: 2.98, 10: 3.00.
            bucket_slack_percent: 10,
            // On an H200, without and with, 2^22 edges: 0.269, 0.246; 8 million: 0.400, 0.385. But
            // uniform keys: 0.098, 0.108 and 0.141, 0.155. More uneven 32-bit keys go to onesweep.
            roomy_blocks_up_to_len: [7 << 18, 1 << 22],
            bucket_threads: 1024,
            // For 2^24 keys, 224: 0.241, 448: 0.250. For 2^28, half the threads took 8% longer.
            partition_threads: 448,
            most_parts: 512,
            samples_per_group: 32,
            // On an H200, for 2^20 skewed keys, with room for eight parts, 8: 0.084, 4: 0.077, 2: 0.073.
            // For 2^20 edges with values, with room for two, 8: 0.146, 16: 0.104, 32: 0.114.
            samples_per_part: 8,
            sample_seed: None,
            // For pairs, 384 x 32: 9.78, 768 x 24: 8.25, 768 x 32: 8.10.
            onesweep_shape: Shape {
                threads: 768,
                items_per_thread: 32,
            },
            // 64: 5.65, as long as the counts allow: 5.42.
            onesweep_chain_tiles: u32::MAX,
            // For pairs, 0: 8.06, 20: 8.04, 80: 8.26. For keys, 0: 5.40, 40: 5.13.
            onesweep_prefetch_permille: 20,
            // For 2^26 keys in segments of 16,384 on average, 256 threads: 1.74, 384: 1.51, 768: 1.55.
            block_radix_shape: Shape {
                threads: 384,
                items_per_thread: 32,
            },
            // Not measured. Smaller groups only make the chain of prefixes longer.
            sweep_group: WIDEST_GROUP,
            // For segscan-16k, 60: 0.211, 90: 0.209, 120: 0.209, 180: 0.215.
            sweep_prefetch_permille: 120,
            // Not measured. On an H200 a memset and the gap after it take some 6 us.
            few_segments_turns: 4,
            // On an H200, for argmax-28, 2: 0.243, 4: 0.244, 8: 0.246. The reduce prefers more on an H100.
            argmin_blocks_per_multiprocessor: 4,
            // A shorter row is read again from the cache in less time than a guess takes to launch.
            top_k_least_sample: 1 << 18,
            // On an H200, k = 100 of 2^24 f32: 0.088, against 0.075 in a dozen launches. Of 16 x 2^22: 0.189, 0.213.
            top_k_shortlist_up_to_len: 1 << 24,
            // There k = 256 of 2^20: 0.066 against 0.037, whose launches take the host longer. Of 2^24: 0.175, 0.075.
            top_k_long_shortlist_up_to_items: 1 << 20,
            // A second launch takes as long as two or three tiles.
            top_k_least_part: 1 << 14,
            // For 2^17 points, 3: 4.81, 6: 4.83, 12: 4.84, 48: 4.89. Three are resident at once.
            galaxy_blocks_per_multiprocessor: 3,
            // A limit: it leaves a point's 32-bit index room for rounding up and for a grid's stride.
            kmeans_part_points: 1 << 29,
            // The naive variant for 2^19 x 32 f32 and k = 256, 16 MB: 21.3, 256: 18.9, 1024: 18.7.
            kmeans_batch_bytes: 256 << 20,
            // No limit: the copy spares every step a pass over the points.
            kmeans_kept_bytes: u64::MAX,
            // Over half of a group. For kmeans-f32-32 the screen takes 0.382, against 0.418 by warps.
            kmeans_warpgroup_clusters: 129,
            // Not measured. Each half of an H100's cache keeps its own copy of what it reads.
            kmeans_tiles_permille: 250,
            // Not measured. An anchor wastes half a tile, which is 3% of these.
            kmeans_points_per_anchor: 2048,
            // For kmeans-f64-32, 0: 1.14, 20: 1.07, 80: 1.07. For kmeans-f64-128: 1.55, 1.55, 1.58.
            kmeans_prefetch_permille: 20,
            // For kmeans-f64-3, 16 KB: 0.202, 32: 0.182, 64: 0.176. For 1M x 3 f32 and k = 256,
            // 64 KB: 0.132, 200: 0.225.
            kmeans_tally_bytes: 64 << 10,
            // For kmeans-f32-32, 512: 1.023, 1536: 1.006, 2048: 1.015, 6144: 1.027.
            kmeans_threads_per_multiprocessor: 1536,
            // Not measured. Listing takes k k d direct products, and the screen n k d that are
            // some twenty times cheaper.
            kmeans_walk_points_per_center: 32,
            // No walk is shorter.
            kmeans_walk_least_steps: 8,
            // Not measured. Below it, a step is too short to pay for three launches and a wait.
            kmeans_walk_products: 1 << 32,
            scratch_fill: None,
        }
    }
}

impl Tuning {
    pub(crate) fn validate(&self) -> Result<()> {
        let Shape {
            threads,
            items_per_thread,
        } = self.shared_shape;
        let ranks_digits = |shape: Shape| {
            (256..=1024).contains(&shape.threads)
                && shape.threads.is_multiple_of(128)
                && shape.items_per_thread > 0
                && shape.items_per_thread.is_multiple_of(4)
        };
        let has_warps =
            |threads: u32, most| (64..=most).contains(&threads) && threads.is_multiple_of(32);
        let is_power = |number: u32, range: RangeInclusive<u32>| {
            number.is_power_of_two() && range.contains(&number)
        };
        let rules = [
            (
                is_power(self.sweep_group, 1..=WIDEST_GROUP)
                    && self.sweep_prefetch_permille <= 1000
                    && self.top_k_least_sample > 0,
                "groups of 1, 2, 4, 8 or 16 tiles, a sample that is not empty, and a prefetch within the cache",
            ),
            (
                self.top_k_shortlist_up_to_len <= 1 << 31,
                "shortlists of rows of up to 2^31 items",
            ),
            (
                ranks_digits(self.onesweep_shape) && ranks_digits(self.block_radix_shape),
                "radix tiles of 256 to 1024 threads in steps of 128, and items in steps of 4",
            ),
            (
                has_warps(self.partition_threads, 448) && has_warps(self.bucket_threads, 1024),
                "2 to 14 warps to partition a tile, and 2 to 32 to sort a bucket",
            ),
            (
                self.warp_sort_up_to_len
                    .iter()
                    .all(|&len| is_power(len, 16..=512))
                    && is_power(self.most_parts, 4..=512),
                "powers of two up to 512 for a warp's segments, from 16, and for the parts, from 4",
            ),
            (
                is_power(self.runs_in_merge, 2..=32),
                "a merge of 2 to 32 runs, a power of two",
            ),
            (
                self.block_sort_up_to_len > 0 && self.block_radix_up_to_len >= 512,
                "a block to sort at least one item, and to radix sort at least 512",
            ),
            (
                [
                    self.onesweep_chain_tiles,
                    self.bucket_len[0].min(self.bucket_len[1]),
                    self.smallest_bucket_len,
                    self.samples_per_group,
                    self.samples_per_part,
                ]
                .iter()
                .all(|&it| it > 0),
                "chains, buckets and samples that are not empty",
            ),
            (
                threads.is_power_of_two() && (32..=1024).contains(&threads),
                "32 to 1024 threads, a power of two",
            ),
            (
                items_per_thread.is_power_of_two() && items_per_thread <= 64,
                "1 to 64 items per thread, a power of two",
            ),
            (
                self.reduce_blocks_per_multiprocessor > 0
                    && self.argmin_blocks_per_multiprocessor > 0,
                "at least one block per multiprocessor",
            ),
            (self.scan_window > 0, "a window of at least one tile"),
        ];
        match rules.iter().find(|(holds, _)| !holds) {
            Some((_, rule)) => Err(Error::InvalidArgument(format!("tuning needs {rule}"))),
            None => Ok(()),
        }
    }
}
