//! The launches of the counting sort.

use warpladder_device::Kernel;
use warpladder_kernels::catalogue::{Key, Value};
use warpladder_kernels::grid::Length;
use warpladder_kernels::order::Order;
use warpladder_kernels::sort::counting::{CountValues, CountingSort, WriteValues};

use super::widths::Pairs;
use crate::Result;
use crate::stream::Work;

/// Sorts lone keys if they have few values. Returns how many arrays are left to sort: one or none.
pub(super) fn launch<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    order: Order<K>,
) -> Result<Length> {
    let values = CountingSort::<K>::most_values(work.info.shared_bytes_per_block);
    let sort = CountingSort {
        from: pairs.input.keys.read_only(),
        to: pairs.output.keys,
        len: pairs.len,
        counts: work.zeros(values.into()),
        window: work.zeros(1),
        left: work.zeros(1),
        control: work.control(0),
        order,
        seed: super::sample_sort::seed(work),
    };
    let (items, threads) = (pairs.len.capacity(), CountValues::<K>::THREADS);
    work.launch_resident(items.div_ceil(threads.into()), CountValues(sort))?;
    work.launch_resident(items.div_ceil(WriteValues::<K>::TILE), WriteValues(sort))?;
    Ok(Length::on_device(sort.left.read_only(), 1))
}
