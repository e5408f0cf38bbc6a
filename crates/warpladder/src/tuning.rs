//! Sizes and thresholds, as data. Tests lower them so that small inputs reach every path.

pub use warpladder_device::tile::Shape;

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
    /// The tuned sort takes up to this many items in one block.
    pub one_block_up_to_len: u32,
    /// From this many keys up, that block tries bins before the radix sort.
    pub bins_first_from_len: u32,
    /// Onesweep's tile, cut down to fit the registers and the card.
    pub onesweep_shape: Shape,
    /// The most tiles between two checkpoints of onesweep's look-back.
    pub onesweep_chain_tiles: u32,
    /// How far ahead onesweep prefetches, in thousandths of the L2 cache.
    pub onesweep_prefetch_permille: u32,
    /// From this many keys up, the tuned sort tries the top digits first.
    pub top_digits_from_len: u32,
    /// Up to this many keys, or a segment of so many, are cut only once.
    pub one_cut_up_to_len: u32,
    /// From this many keys up, those within a narrow window are sorted by counting.
    pub counting_from_len: u32,
    /// The fewest keys that it samples before it cuts twice.
    pub fewest_samples: u32,
    /// The keys that it aims to have in a bucket.
    pub bucket_len: u32,
    /// How much more than the average bucket a block can sort quickly.
    pub bucket_slack_percent: u32,
    /// The most threads in a block that cuts tiles.
    pub cut_threads: u32,
    /// The tile of the radix sort that gives a segment one block, cut down like onesweep's.
    pub block_radix_shape: Shape,
    /// Segments of up to this many items are sorted by one block each, if it has room.
    pub block_sort_up_to_len: u64,
    /// A segment gets many blocks if it is longer than this, and than a thousandth of the input.
    pub huge_segment_over_len: u64,
    /// The tuned galaxy's grid, in blocks per multiprocessor.
    pub galaxy_blocks_per_multiprocessor: u32,
    /// k-means splits a device's points into parts of at most this many, to index them in 32 bits.
    pub kmeans_part_points: u32,
    /// The most that k-means holds of the naive distance matrix, or of the screen's rounded points.
    pub kmeans_batch_bytes: u64,
    /// How far ahead the k-means screen prefetches, in thousandths of the L2 cache.
    pub kmeans_prefetch_permille: u32,
    /// The most shared memory for a fused k-means block's tallies.
    pub kmeans_tally_bytes: u32,
    /// The grid of the k-means kernels that loop over the points, in threads per multiprocessor.
    pub kmeans_threads_per_multiprocessor: u32,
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
            // For 12,288 keys, one block's radix sort: 0.029, onesweep: 0.035. No tile holds more.
            one_block_up_to_len: 12_288,
            // For 4,864 keys, bins: 0.013, radix sort: 0.019. Below, the radix sort is within 7% of
            // CUB whatever the keys, while crowded ones would pay for both.
            bins_first_from_len: 4097,
            // For pairs, 384 x 32: 9.78, 768 x 24: 8.25, 768 x 32: 8.10.
            onesweep_shape: Shape {
                threads: 768,
                items_per_thread: 32,
            },
            // 64: 5.65, as long as the counts allow: 5.42.
            onesweep_chain_tiles: u32::MAX,
            // For pairs, 0: 8.06, 20: 8.04, 80: 8.26. For keys, 0: 5.40, 40: 5.13.
            onesweep_prefetch_permille: 20,
            // Against onesweep, 2^19 keys: 0.052 and 0.050; 2^20 keys: 0.047 and 0.056.
            top_digits_from_len: 3 << 18,
            // For 2^22 keys, once: 0.074, twice: 0.098. More would gain too, but crowded keys, which
            // only the survey of two cuts finds, already take 0.203 here against onesweep's 0.114.
            one_cut_up_to_len: 1 << 22,
            // For 2^23 keys below 65,536, counted: 0.120, cut: 0.153.
            counting_from_len: 1 << 23,
            // For 2^23 normal f32, 8,192: 0.232, 16,384: 0.184.
            fewest_samples: 16_384,
            // 3,640: 3.23, 6,450: 3.03, 7,400: 3.11, 14,900: 3.20. From 7,400 up, the blocks' shared
            // memory leaves the L1 cache only 28 KB.
            bucket_len: 6450,
            // In blocks of one size, normal f32, 10: 3.36, 16: 3.36; uniform keys, 6: 2.98, 10: 3.00.
            bucket_slack_percent: 10,
            // For 2^24 keys, 224: 0.241, 448: 0.250. For 2^28, half the threads took 8% longer.
            cut_threads: 448,
            // For 2^26 keys in segments of 16,384 on average, 256 threads: 1.74, 384: 1.51, 768: 1.55.
            block_radix_shape: Shape {
                threads: 384,
                items_per_thread: 32,
            },
            // For segsort-16k, 16,384: 0.595, 32,768: 0.431. No block holds more.
            block_sort_up_to_len: 32768,
            // For 2^22 clustered keys in segments of 32,768 on average, 8,192: 0.265, 32,768: 0.367,
            // 131,072: 0.366. But less would keep segments of even keys from the blocks above.
            huge_segment_over_len: 32768,
            // For 2^17 points, 3: 4.81, 6: 4.83, 12: 4.84, 48: 4.89. Three are resident at once.
            galaxy_blocks_per_multiprocessor: 3,
            // A limit: it leaves a point's 32-bit index room for rounding up and for a grid's stride.
            kmeans_part_points: 1 << 29,
            // The naive variant for 2^19 x 32 f32 and k = 256, 16 MB: 21.3, 256: 18.9, 1024: 18.7.
            // The tuned for 400k x 256 and k = 1024, 1 MB: 1.43, 64: 1.38, 256: 1.32.
            kmeans_batch_bytes: 256 << 20,
            // For kmeans-f64-32, 0: 1.14, 20: 1.07, 80: 1.07. For kmeans-f64-128: 1.55, 1.55, 1.58.
            kmeans_prefetch_permille: 20,
            // For kmeans-f64-3, 16 KB: 0.202, 32: 0.182, 64: 0.176. For 1M x 3 f32 and k = 256,
            // 64 KB: 0.132, 200: 0.225.
            kmeans_tally_bytes: 64 << 10,
            // For kmeans-f32-32, 512: 1.023, 1536: 1.006, 2048: 1.015, 6144: 1.027.
            kmeans_threads_per_multiprocessor: 1536,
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
        let rules = [
            (
                ranks_digits(self.onesweep_shape) && ranks_digits(self.block_radix_shape),
                "radix tiles of 256 to 1024 threads in steps of 128, and items in steps of 4",
            ),
            (
                (64..=448).contains(&self.cut_threads) && self.cut_threads.is_multiple_of(32),
                "cuts by 2 to 14 warps",
            ),
            (
                self.onesweep_chain_tiles > 0 && self.bucket_len > 0,
                "chains and buckets that are not empty",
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
                self.reduce_blocks_per_multiprocessor > 0,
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
