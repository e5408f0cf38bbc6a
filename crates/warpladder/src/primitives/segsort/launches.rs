//! The launches of the three segmented sorts.

use warpladder_kernels::catalogue::{Key, Value};
use warpladder_kernels::columns::Columns;
use warpladder_kernels::grid::Segments;
use warpladder_kernels::order::Order;
use warpladder_kernels::segsort::naive::MergeSort;
use warpladder_kernels::segsort::tuned::{ThreadSort, WarpSort};

use super::bins::Bins;
use crate::primitives::sort::batch::Batch;
use crate::primitives::sort::widths::Pairs;
use crate::primitives::sort::{blocks, plan};
use crate::stream::Work;
use crate::{Error, Result, Variant};

pub(super) fn launch<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    (segments, longest): (Segments, u64),
    order: Order<K>,
    variant: Variant,
) -> Result<()> {
    if variant == Variant::Tuned {
        return sort_segments_to(work, pairs.output, (segments, longest), order);
    }
    if variant == Variant::Shared && segments.items.capacity() > u32::MAX.into() {
        return Err(Error::Unsupported(
            "the shared segmented sort takes fewer than 2^32 items; use the tuned one".into(),
        ));
    }

    let (buffers, bins) = (pairs.with_spare(work), Bins::none(work, segments));
    bins.count(work)?;
    let picks = bins.if_valid();
    if variant == Variant::Naive {
        let kernel = MergeSort {
            buffers,
            picks,
            order,
        };
        work.launch_items(segments.count, kernel)
    } else {
        let batch = Batch {
            picks,
            most: segments.count.capacity(),
            longest,
        };
        blocks::radix_sort(work, buffers, batch, order, work.tuning.block_radix_shape)
    }
}

/// The tuned sort, which is also a step of other primitives: the binning, the networks for short
/// segments, and the sort's own plan for the rest. Nothing is enqueued for segments over `longest`.
pub(crate) fn sort_segments_to<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Columns<K, V>,
    (segments, longest): (Segments, u64),
    order: Order<K>,
) -> Result<()> {
    work.nested(|work| {
        let (count, items) = (segments.count.capacity(), segments.items.capacity());
        let most_longer_than = |len: u64| count.min(items / (len + 1)) * u64::from(longest > len);
        let tiny = ThreadSort::<K, V>::MOST_ITEMS;
        let short = work.tuning.warp_sort_up_to_len[usize::from(size_of::<V>() > 0)];

        let bins = Bins::longer_than(work, segments, tiny);
        bins.count(work)?;
        let by_threads = ThreadSort {
            pairs,
            picks: bins.if_valid(),
            order,
        };
        work.launch_items(segments.count, by_threads)?;
        let list = work.scratch(most_longer_than(tiny));
        if list.is_empty() {
            return Ok(());
        }

        bins.fill(work, list)?;
        let by_warps = WarpSort {
            pairs,
            segments,
            list: list.read_only(),
            bin_starts: bins.starts_up_to(short.into()),
            order,
            longest: short,
        };
        work.launch_resident(list.len(), by_warps)?;

        // The bins end at powers of two, and so must the plan's ranges.
        let bin_end = |len: u64| 1 << len.max(short.into()).ilog2();
        let between = |over, up_to| match (bin_end(over), bin_end(up_to)) {
            (over, up_to) if over < up_to && most_longer_than(over) > 0 => Batch {
                picks: bins.between(list, over, up_to),
                most: most_longer_than(over),
                longest: up_to.min(longest),
            },
            _ => Batch::none(),
        };
        // The list starts with the longest segments, so the rest of it can make room for their spare.
        let sorted_up_to =
            |work: &mut Work<'_>, len| work.free_after(list.take(most_longer_than(bin_end(len))));
        let pairs = Pairs::in_place(pairs.keys, pairs.values, segments.items);
        plan::sort_segments(work, pairs, order, &between, &sorted_up_to)
    })
}
