//! The launches of the two sorters that give a segment one block. Both sorts use them.

use std::marker::PhantomData;

use warpladder_device::{Global, GlobalMut, Kernel};
use warpladder_kernels::segsort::segments::{Picks, Segments};
use warpladder_kernels::segsort::shared::RadixSort;
use warpladder_kernels::segsort::tuned::BlockSort;
use warpladder_kernels::sort::columns::{Buffers, NoValue};
use warpladder_kernels::sort::key::{BitRange, Key, Order, RADIX};
use warpladder_kernels::sort::tile::ROW_GROUP;

use super::SEGSORT;
use crate::primitives::sort::key::entry;
use crate::primitives::sort::onesweep::{THREAD_STEP, fit_tile};
use crate::stream::Work;
use crate::{Item, Result, Shape};

/// The radix sort, for segments of any length.
#[derive(Clone, Copy)]
pub(crate) struct BlockRadix<K, V> {
    shape: Shape,
    pair: PhantomData<(K, V)>,
}

impl<K: Key, V: Item> BlockRadix<K, V> {
    pub(crate) fn new(work: &Work<'_>) -> Self {
        Self::fitted(work, work.tuning.block_radix_shape)
    }

    /// A block that holds `len` pairs in one tile, if there is one and it is worth using.
    pub(crate) fn for_one_tile(work: &Work<'_>, len: u64) -> Option<Self> {
        let len = u32::try_from(len)
            .ok()
            .filter(|&len| len <= work.tuning.one_block_up_to_len)?;
        // Padding is ranked like any key, so the tightest tile is the fastest.
        (RADIX / THREAD_STEP..=RadixSort::<K, V>::THREADS / THREAD_STEP)
            .rev()
            .map(|steps| steps * THREAD_STEP)
            .map(|threads| Shape {
                threads,
                items_per_thread: len.div_ceil(threads).next_multiple_of(ROW_GROUP),
            })
            .map(|shape| Self::fitted(work, shape))
            .filter(|sorter| sorter.shape.items() >= len)
            .min_by_key(|sorter| sorter.shape.items())
    }

    fn fitted(work: &Work<'_>, wanted: Shape) -> Self {
        let most = Shape {
            threads: RadixSort::<K, V>::THREADS,
            items_per_thread: RadixSort::<K, V>::ROWS,
        };
        Self {
            shape: fit_tile(work, wanted, most, RadixSort::<K, V>::shared_bytes_for),
            pair: PhantomData,
        }
    }

    /// Sorts the picked segments, of which there are at most `most_segments`.
    pub(crate) fn launch(
        self,
        work: &mut Work<'_>,
        buffers: Buffers<K, V>,
        picks: Picks,
        most_segments: u64,
        order: Order<K>,
        bits: BitRange,
    ) -> Result<()> {
        let kernel = RadixSort {
            buffers,
            picks,
            order,
            bits,
            threads: self.shape.threads,
            tile_len: self.shape.items(),
        };
        work.launch_resident(
            entry::<K, V>(&SEGSORT, "segsort_shared"),
            most_segments,
            kernel,
        )
    }
}

/// The faster sorter for keys without values, with the list of the segments that it leaves over.
#[derive(Clone, Copy)]
pub(crate) struct KeySorter<K> {
    left_over: GlobalMut<u64>,
    left_over_count: GlobalMut<u64>,
    key: PhantomData<K>,
}

impl<K: Key> KeySorter<K> {
    /// Whether the device can run a block of `threads`.
    pub(crate) fn fits(work: &Work<'_>, threads: u32) -> bool {
        threads <= BlockSort::<K>::THREADS
            && BlockSort::<K>::shared_bytes_for(threads) <= work.info.shared_bytes_per_block
    }

    /// Takes scratch that must be [zeroed](Work::zeroed).
    pub(crate) fn new(work: &mut Work<'_>, most_segments: u64) -> Self {
        Self {
            left_over: work.scratch(most_segments),
            left_over_count: work.scratch(1),
            key: PhantomData,
        }
    }

    pub(crate) fn launch(
        self,
        work: &mut Work<'_>,
        keys: GlobalMut<K>,
        picks: Picks,
        order: Order<K>,
        threads: u32,
    ) -> Result<()> {
        let Self {
            left_over,
            left_over_count,
            ..
        } = self;
        let kernel = BlockSort {
            keys,
            picks,
            left_over,
            left_over_count,
            order,
            threads,
        };
        work.launch_resident(
            entry::<K, NoValue>(&SEGSORT, "segsort_tuned_block"),
            left_over.len(),
            kernel,
        )
    }

    /// Sorts what all the earlier launches left over. `V` has no bytes.
    pub(crate) fn launch_left_over<V: Item>(
        self,
        work: &mut Work<'_>,
        buffers: Buffers<K, V>,
        segments: Segments,
        order: Order<K>,
    ) -> Result<()> {
        let picks = Picks {
            segments,
            list: self.left_over.read_only(),
            first: Global::EMPTY,
            end: self.left_over_count.read_only(),
        };
        BlockRadix::new(work).launch(
            work,
            buffers,
            picks,
            self.left_over.len(),
            order,
            BitRange::all::<K>(),
        )
    }
}
