//! The launches of the segmented sort's three variants.

use warpladder_device::GlobalMut;
use warpladder_kernels::segsort::naive::MergeSort;
use warpladder_kernels::segsort::segments::Segments;
use warpladder_kernels::segsort::tuned::{BlockSort, ListHuge, ThreadSort, WarpSort};
use warpladder_kernels::sort::columns::{Buffers, Columns};
use warpladder_kernels::sort::key::{BitRange, Key, Order};
use warpladder_kernels::sort::onesweep::Histogram;
use warpladder_kernels::sort::runs::Runs;

use super::bins::Bins;
use super::{BlockRadix, KeySorter, SEGSORT};
use crate::primitives::sort::key::entry;
use crate::primitives::sort::onesweep::{Onesweep, onesweep_shape};
use crate::primitives::sort::scratch_columns;
use crate::program::Entry;
use crate::stream::Work;
use crate::{Error, Item, Result, Variant};

/// The most counts that onesweep may keep for all the huge segments together: 8 MB.
const MOST_HUGE_COUNTS: u32 = 1 << 20;

/// One sort of one or more segments, ready to launch.
#[derive(Clone, Copy)]
pub(super) struct SegmentSorting<K, V> {
    pub(super) pairs: Columns<K, V>,
    pub(super) segments: Segments,
    pub(super) order: Order<K>,
}

impl<K: Key, V: Item> SegmentSorting<K, V> {
    pub(super) fn launch(self, work: &mut Work<'_>, variant: Variant) -> Result<()> {
        let Self {
            pairs,
            segments,
            order,
        } = self;
        let buffers = Buffers {
            input: pairs,
            output: pairs,
            spare: scratch_columns(work, segments.items),
        };
        if variant == Variant::Tuned {
            return self.tuned(work, buffers);
        }

        let bins = work.zeroed(|work| Bins::none(work, segments))?;
        bins.count(work)?;
        let picks = bins.if_valid();
        if variant == Variant::Naive {
            work.launch_threads(
                entry::<K, V>(&SEGSORT, "segsort_naive"),
                segments.count,
                MergeSort {
                    buffers,
                    picks,
                    order,
                },
            )
        } else if segments.items > u32::MAX.into() {
            Err(Error::Unsupported(
                "the shared segmented sort takes fewer than 2^32 items; use the tuned one".into(),
            ))
        } else {
            BlockRadix::new(work).launch(
                work,
                buffers,
                picks,
                segments.count,
                order,
                BitRange::all::<K>(),
            )
        }
    }

    /// The most segments that can have more than `items` items. A class with none gets no launch.
    fn most_longer_than(self, items: u64) -> u64 {
        self.segments.count.min(self.segments.items / (items + 1))
    }

    /// A segment with more items than this gets many blocks. It grows with the input, so that the
    /// huge segments are few, and no single block's segment holds up the rest.
    fn huge_over(self, work: &Work<'_>) -> u64 {
        let most_huge = Runs::MOST.min(MOST_HUGE_COUNTS / Histogram::<K>::COUNTS_PER_RUN);
        let share = self.segments.items.div_ceil(most_huge.into());
        share
            .max(work.tuning.huge_segment_over_len)
            .max(WarpSort::<K, V>::MOST_ITEMS)
            .next_power_of_two()
    }

    fn tuned(self, work: &mut Work<'_>, buffers: Buffers<K, V>) -> Result<()> {
        let Self {
            pairs,
            segments,
            order,
        } = self;
        let (tiny, short, huge) = (
            ThreadSort::<K, V>::MOST_ITEMS,
            WarpSort::<K, V>::MOST_ITEMS,
            self.huge_over(work),
        );
        let huge_shape = onesweep_shape::<K, V>(work, segments.items);

        let list = work.scratch(self.most_longer_than(tiny));
        let (bins, key_sorter, many_blocks) = work.zeroed(|work| {
            let many_blocks = (self.most_longer_than(huge) > 0).then(|| {
                let table = work.scratch(self.most_longer_than(huge));
                let runs = Runs::listed(table, work.scratch(1), segments.items, huge_shape.items());
                (runs, Onesweep::new(work, runs, huge_shape))
            });
            (
                Bins::longer_than(work, segments, tiny),
                KeySorter::new(work, self.most_longer_than(short)),
                many_blocks,
            )
        })?;

        bins.count(work)?;
        let by_threads = ThreadSort {
            pairs,
            picks: bins.if_valid(),
            order,
        };
        work.launch_threads(
            entry::<K, V>(&SEGSORT, "segsort_tuned_thread"),
            segments.count,
            by_threads,
        )?;
        if list.is_empty() {
            return Ok(());
        }

        bins.fill(work, list)?;
        let by_warps = WarpSort {
            pairs,
            segments,
            list: list.read_only(),
            bin_starts: bins.starts_up_to(short),
            order,
        };
        work.launch_resident(
            entry::<K, V>(&SEGSORT, "segsort_tuned_warp"),
            list.len(),
            by_warps,
        )?;

        let sorted_up_to = self.sort_keys_by_blocks(work, buffers, bins, list, key_sorter)?;
        let (long, most_long) = (
            bins.between(list, sorted_up_to, huge),
            self.most_longer_than(sorted_up_to),
        );
        BlockRadix::new(work).launch(
            work,
            buffers,
            long,
            most_long,
            order,
            BitRange::all::<K>(),
        )?;

        let Some((runs, onesweep)) = many_blocks else {
            return Ok(());
        };
        let picks = bins.between(list, huge, u64::MAX);
        work.launch(
            Entry::new(&SEGSORT, "segsort_tuned_huge", ""),
            1,
            ListHuge { picks, runs },
        )?;
        onesweep.launch(work, buffers, order, BitRange::all::<K>())
    }

    /// Gives each bin that the sorter for keys can take a block of its own size. Returns the length
    /// up to which segments are then sorted.
    fn sort_keys_by_blocks(
        self,
        work: &mut Work<'_>,
        buffers: Buffers<K, V>,
        bins: Bins,
        list: GlobalMut<u64>,
        sorter: KeySorter<K>,
    ) -> Result<u64> {
        let mut over = WarpSort::<K, V>::MOST_ITEMS;
        if size_of::<V>() > 0 {
            return Ok(over);
        }
        let most = self.huge_over(work).min(work.tuning.key_sorter_up_to_len);
        while 2 * over <= most && self.most_longer_than(over) > 0 {
            let threads = 2 * over as u32 / BlockSort::<K>::KEYS_PER_THREAD;
            if !KeySorter::<K>::fits(work, threads) {
                break;
            }
            sorter.launch(
                work,
                self.pairs.keys,
                bins.between(list, over, 2 * over),
                self.order,
                threads,
            )?;
            over *= 2;
        }
        sorter.launch_left_over(work, buffers, self.segments, self.order)?;
        Ok(over)
    }
}
