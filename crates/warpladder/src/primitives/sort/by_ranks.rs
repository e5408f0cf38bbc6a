//! The launches of the merge sort by ranks.

use warpladder_device::warp::LANES;
use warpladder_kernels::catalogue::{Key, Value};
use warpladder_kernels::order::Order;
use warpladder_kernels::sort::by_ranks::{FIRST_RUN, MergeRuns, Runs, SortRuns};

use super::widths::Pairs;
use crate::Result;
use crate::stream::Work;

pub(super) fn launch<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    order: Order<K>,
) -> Result<()> {
    let (len, items) = (pairs.len, pairs.len.capacity());
    let runs_bits = items.div_ceil(FIRST_RUN.into()).next_power_of_two().ilog2();
    let merges = match runs_bits <= LANES.ilog2() {
        true => runs_bits.min(1),
        false => runs_bits.div_ceil(work.tuning.runs_in_merge.ilog2()),
    };
    let spare = match merges {
        0 => pairs.output,
        _ => pairs.with_spare(work).spare,
    };
    let after = |merges_left: u32| [pairs.output, spare][merges_left as usize % 2];

    let mut runs = Runs {
        from: pairs.input,
        to: after(merges),
        len,
        order,
        run_len: 1,
        merged_len: FIRST_RUN,
    };
    work.launch_threads(items, SortRuns(runs))?;
    for left in (0..merges).rev() {
        (runs.from, runs.to, runs.run_len) = (runs.to, after(left), runs.merged_len);
        runs.merged_len = FIRST_RUN << (runs_bits - runs_bits * left / merges);
        work.launch(items.div_ceil(LANES.into()), MergeRuns(runs))?;
    }
    Ok(())
}
