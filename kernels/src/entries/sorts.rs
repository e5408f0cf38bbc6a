//! The entry points of both sorts, one set for each size of key and of value.

use crate::entry;
use crate::sort::columns::NoValue;

macro_rules! for_pairs {
    ($name:literal, $($kernel:ident)::+) => {
        entry!(concat!($name, "_k32"), $($kernel)::+<u32, NoValue>);
        entry!(concat!($name, "_k64"), $($kernel)::+<u64, NoValue>);
        entry!(concat!($name, "_k32_v32"), $($kernel)::+<u32, u32>);
        entry!(concat!($name, "_k32_v64"), $($kernel)::+<u32, u64>);
        entry!(concat!($name, "_k64_v32"), $($kernel)::+<u64, u32>);
        entry!(concat!($name, "_k64_v64"), $($kernel)::+<u64, u64>);
    };
}

#[cfg(feature = "sort")]
mod sort {
    use super::{NoValue, entry};
    use crate::sort::{counting, naive, onesweep, shared, top_digits};

    macro_rules! for_keys {
        ($name:literal, $($kernel:ident)::+) => {
            entry!(concat!($name, "_k32"), $($kernel)::+<u32>);
            entry!(concat!($name, "_k64"), $($kernel)::+<u64>);
        };
    }

    for_keys!("argsort_number", naive::Number);
    for_keys!("sort_naive_mark", naive::Mark);
    for_pairs!("sort_naive_split", naive::Split);
    for_keys!("sort_shared_count", shared::CountDigits);
    for_pairs!("sort_shared_scatter", shared::Scatter);
    for_keys!("sort_tuned_histogram", onesweep::Histogram);
    for_pairs!("sort_tuned_pass", onesweep::Pass);
    for_keys!("sort_tuned_survey", top_digits::Survey);
    for_keys!("sort_tuned_segments", top_digits::OpenSegments);
    entry!("sort_tuned_groups", top_digits::OpenGroups);
    for_pairs!("sort_tuned_cut", top_digits::CutTiles);
    entry!("sort_tuned_list", top_digits::ListBuckets);
    for_pairs!("sort_tuned_buckets", top_digits::SortBuckets);
    for_keys!("sort_tuned_count", counting::CountValues);
    entry!("sort_tuned_scan", counting::ScanCounts);
    for_keys!("sort_tuned_write", counting::WriteValues);
}

#[cfg(feature = "segsort")]
mod segsort {
    use super::{NoValue, entry};
    use crate::segsort::{binning, naive, shared, tuned};

    entry!("segments_count_bins", binning::CountBins);
    entry!("segments_rebin", binning::Rebin);
    for_pairs!("segsort_naive", naive::MergeSort);
    for_pairs!("segsort_shared", shared::RadixSort);
    for_pairs!("segsort_tuned_thread", tuned::ThreadSort);
    for_pairs!("segsort_tuned_warp", tuned::WarpSort);
    for_pairs!("segsort_tuned_block", tuned::BlockSort);
    entry!("segsort_tuned_block_tall_k32", tuned::BlockSort<u32, NoValue, 32>);
}
