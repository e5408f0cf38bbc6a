//! The launches that give each segment one block.

use warpladder_device::warp::LANES;
use warpladder_device::{Global, Kernel};
use warpladder_kernels::catalogue::{Key, Value};
use warpladder_kernels::columns::Buffers;
use warpladder_kernels::order::Order;
use warpladder_kernels::sort::block_radix::RadixSort;
use warpladder_kernels::sort::sample_sort::SortBuckets;

use super::batch::Batch;
use super::onesweep::fit_tile;
use super::widths::Pairs;
use crate::stream::Work;
use crate::{Result, Shape};

/// Sorts segments that each fit in a block.
pub(super) fn sort<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    batch: Batch,
    order: Order<K>,
) -> Result<()> {
    if batch.most == 0 {
        return Ok(());
    }
    let warps = (batch.longest as u32).div_ceil(LANES * SortBuckets::<K, V>::ROWS);
    let kernel = SortBuckets {
        from: pairs.input,
        edges: Global::EMPTY,
        splitters: Global::EMPTY,
        to: pairs.output,
        jobs: work.queue_of(0),
        segments: batch.picks,
        order,
        threads: warps * LANES,
    };
    work.launch_resident(batch.most, kernel)
}

/// The radix sort, for segments of any length. Its tile is at most `wanted`.
pub(crate) fn radix_sort<K: Key, V: Value>(
    work: &mut Work<'_>,
    buffers: Buffers<K, V>,
    batch: Batch,
    order: Order<K>,
    wanted: Shape,
) -> Result<()> {
    let most = Shape {
        threads: RadixSort::<K, V>::THREADS,
        items_per_thread: RadixSort::<K, V>::ROWS,
    };
    let shape = fit_tile(work, wanted, most, RadixSort::<K, V>::shared_bytes_for);
    let kernel = RadixSort {
        buffers,
        picks: batch.picks,
        order,
        threads: shape.threads,
        tile_len: shape.items(),
    };
    work.launch_resident(batch.most, kernel)
}
