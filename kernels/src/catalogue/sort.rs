//! The kernels of both sorts.

use warpladder_device::Item;

use crate::columns::NoValue;
use crate::key;
use crate::partition::PartitionTiles;
use crate::segsort::{self, binning};
use crate::sort::{block_radix, by_ranks, counting, naive, onesweep, sample_sort, shared};

axis! {
    /// The bits of a key of any width.
    pub trait AnyKey: key::Key { u8 => "_k8", u16 => "_k16", u32 => "_k32", u64 => "_k64" }
}

axis! {
    /// The bits of a key that every sort takes. Narrower keys are widened for those.
    pub trait Key: AnyKey { u32 => "_k32", u64 => "_k64" }
}

axis! {
    /// The bits of a value, which kernels only move.
    pub trait Value: Item { NoValue => "", u32 => "_v32", u64 => "_v64" }
}

families! {
    chained: true;
    "sort_naive_mark": naive::Mark<K> where K: Key;
    "sort_naive_split": naive::Split<K, V> where K: Key, V: Value;
    "sort_shared_count": shared::CountDigits<K> where K: Key;
    "sort_shared_scatter": shared::Scatter<K, V> where K: Key, V: Value;
    "sort_block_radix": block_radix::RadixSort<K, V> where K: Key, V: Value;
    "sort_tuned_admit": onesweep::Admit;
    "sort_tuned_histogram": onesweep::Histogram<K> where K: AnyKey;
    "sort_tuned_pass": onesweep::Pass<K, V> where K: AnyKey, V: Value;
    "sort_tuned_runs": by_ranks::SortRuns<K, V> where K: Key, V: Value;
    "sort_tuned_merge": by_ranks::MergeRuns<K, V> where K: Key, V: Value;
    "sort_tuned_splitters": sample_sort::ChooseSplitters<K> where K: Key;
    "sort_tuned_partition": PartitionTiles<K, V> where K: Key, V: Value;
    "sort_tuned_list": sample_sort::ListBuckets;
    "sort_tuned_long": sample_sort::SplitBuckets;
    "sort_tuned_buckets": sample_sort::SortBuckets<K, V> where K: Key, V: Value;
    "sort_tuned_count": counting::CountValues<K> where K: Key;
    "sort_tuned_write": counting::WriteValues<K> where K: Key;

    "segsort_count_bins": binning::CountBins;
    "segsort_rebin": binning::Rebin;
    "segsort_naive": segsort::naive::MergeSort<K, V> where K: Key, V: Value;
    "segsort_tuned_thread": segsort::tuned::ThreadSort<K, V> where K: Key, V: Value;
    "segsort_tuned_warp": segsort::tuned::WarpSort<K, V> where K: Key, V: Value;
}
