//! Which algorithm sorts which segments. A whole array is one segment.
//!
//! | Items, on an H100 | Algorithm | Moves |
//! | --- | --- | --- |
//! | up to 16,384, or 32,768 lone 32-bit keys | one block | 1 |
//! | up to 1 or 2 million | sample sort, in one level | 2 |
//! | up to 0.8 to 2.1 billion | sample sort, in two levels | 3 |
//! | more, or keys that differ in only two digits | onesweep | 1 for each digit |
//!
//! A whole array has its shortcuts:
//!
//! | Array | Algorithm |
//! | --- | --- |
//! | up to 131,072 items, or 98,304 with 64-bit keys | a merge by ranks |
//! | more, with keys of 8 or 16 bits | onesweep, with no wider copy |
//! | up to half a million 32-bit keys, or 8 million with values | onesweep |
//! | 2 to 12 million 32-bit keys, if the sample is uneven and has over a dozen values | onesweep |
//! | from 8 million lone keys up, if they have at most 65,536 values in a row | counting sort |
//!
//! Where the data decides, everything that may be needed is enqueued, and what is not exits at once. So
//! the host never waits.

use warpladder_device::warp::LANES;
use warpladder_kernels::catalogue::{Key, Value};
use warpladder_kernels::grid::Length;
use warpladder_kernels::order::{DIGIT_BITS, Order};
use warpladder_kernels::sort::onesweep::FEW_DIGITS;
use warpladder_kernels::sort::sample_sort::SortBuckets;

use super::batch::Batch;
use super::key::SortKey;
use super::options::{SortMethod, SortOptions};
use super::sample_sort::{self, Sizes};
use super::widths::{Pairs, Sort, copy, with_word};
use super::{blocks, by_ranks, counting, launches, onesweep};
use crate::stream::Work;
use crate::{Item, Result, Stream, Variant};

/// The longest segment that each algorithm takes.
#[derive(Clone, Copy, Debug)]
struct Plan {
    block: u64,
    one_level: u64,
    two_levels: u64,
}

impl Plan {
    fn new<K: Key, V: Value>(work: &Work<'_>, order: Order<K>) -> Self {
        let sizes = Sizes::new::<K, V>(work, None);
        let (parts, room) = (u64::from(sizes.most_parts), u64::from(sizes.large_len));
        let block = 1 << room.min(work.tuning.block_sort_up_to_len).ilog2();
        let (one_level, two_levels) = if order.digits(DIGIT_BITS) <= FEW_DIGITS {
            (0, 0)
        } else {
            // A part must have room to be longer than the average. Past the second limit, so many
            // would be left for the radix sort that onesweep is the faster.
            (
                (parts * room * 5 / 16).min(work.tuning.one_level_up_to_len),
                (parts * parts * room * 3 / 4).min(i32::MAX as u64),
            )
        };
        Self {
            block,
            one_level: one_level.max(block),
            two_levels: two_levels.max(one_level).max(block),
        }
    }
}

impl Stream {
    /// The positions that a sort of `len` pairs would sample first, so that tests can mislead it.
    #[doc(hidden)]
    pub fn sampled_positions<T: SortKey, V: Item>(&self, len: usize) -> Result<Vec<usize>> {
        self.enqueue(|work| {
            with_word!(V as W => {
                let (plan, len) = (Plan::new::<T::Bits, W>(work, Order::PLAIN), len as u64);
                let levels = 1 + u32::from(len > plan.one_level);
                let is_sampled = (plan.block + 1..=plan.two_levels).contains(&len);
                let sampled = || sample_sort::sampled::<T::Bits, W>(work, len as u32, levels);
                Ok(is_sampled.then(sampled).unwrap_or_default())
            }, Ok(Vec::new()))
        })
    }
}

impl Sort for &SortOptions {
    fn launch<T: SortKey, V: Value>(self, work: &mut Work<'_>, pairs: Pairs<T, V>) -> Result<()> {
        let (how, len) = ((self.variant, self.method), pairs.len);
        if const { size_of::<T>() < size_of::<T::Bits>() } {
            // Only onesweep takes keys of 8 or 16 bits as they are.
            let widened_up_to = match how {
                (Variant::Tuned, SortMethod::Auto) => work.tuning.by_ranks_up_to_len[0].into(),
                (Variant::Tuned, SortMethod::Onesweep) => 0,
                _ => u64::MAX,
            };
            let order = self.order::<T::Stored, V>(T::FORMAT)?;
            if order.bits > 0 && len.capacity() > widened_up_to {
                return onesweep::sort_whole(work, pairs.cast::<_, V>(), order);
            }
        }
        let order = self.order::<T::Bits, V>(T::FORMAT)?;
        pairs.widened(work, |work, pairs| match how {
            _ if len.capacity() == 0 || order.bits == 0 => {
                copy(work, pairs.input.keys, pairs.output.keys, len)?;
                copy(work, pairs.input.values, pairs.output.values, len)
            }
            (Variant::Naive, _) => launches::naive(work, pairs, order),
            (Variant::Shared, _) => launches::shared(work, pairs, order),
            (Variant::Tuned, SortMethod::Onesweep) => onesweep::sort_whole(work, pairs, order),
            (Variant::Tuned, SortMethod::Auto) => sort_whole(work, pairs, order),
        })
    }
}

/// Sorts a whole array by one or more bits.
pub(super) fn sort_whole<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    order: Order<K>,
) -> Result<()> {
    let (len, tuning) = (pairs.len.capacity(), work.tuning);
    let is_stable = size_of::<V>() > 0 || order.is_lossy();
    if len <= tuning.by_ranks_up_to_len[usize::from(K::BITS > 32)].into() {
        return by_ranks::launch(work, pairs, order);
    }
    if K::BITS == 32 && len <= tuning.narrow_by_onesweep_up_to_len[usize::from(is_stable)] {
        return onesweep::sort_whole(work, pairs, order);
    }
    let left = match !is_stable && (tuning.counting_from_len..=i32::MAX as u64).contains(&len) {
        true => counting::launch(work, pairs, order)?,
        false => Length::of(1),
    };
    let between = |over, up_to| match (over + 1..=up_to).contains(&len) {
        true => Batch::whole(pairs.len, left),
        false => Batch::none(),
    };
    sort_segments(work, pairs, order, &between, &|_, _| ())
}

/// Sorts the segments that `between` gives for each range of lengths: over one, and up to another.
/// Before it takes scratch for the long ones, it tells `sorted_up_to` what length is done with.
pub(crate) fn sort_segments<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    order: Order<K>,
    between: &dyn Fn(u64, u64) -> Batch,
    sorted_up_to: &dyn Fn(&mut Work<'_>, u64),
) -> Result<()> {
    // Lone keys that tie on a range of bits must keep their order, as pairs do.
    if size_of::<V>() == 0 && order.is_lossy() {
        launch::<K, V, u32>(work, pairs, order, between, sorted_up_to)
    } else {
        launch::<K, V, V>(work, pairs, order, between, sorted_up_to)
    }
}

/// Blocks and sample sort run the kernels for values of type `W`.
fn launch<K: Key, V: Value, W: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    order: Order<K>,
    between: &dyn Fn(u64, u64) -> Batch,
    sorted_up_to: &dyn Fn(&mut Work<'_>, u64),
) -> Result<()> {
    let (plan, tuning) = (Plan::new::<K, W>(work, order), work.tuning);
    let (mut over, mut up_to) = (
        0,
        plan.block.min((LANES * SortBuckets::<K, W>::ROWS).into()),
    );
    while over < plan.block {
        blocks::sort::<K, W>(work, pairs.cast(), between(over, up_to), order)?;
        (over, up_to) = (up_to, 2 * up_to);
    }
    sorted_up_to(work, plan.block);

    let one = between(plan.block, plan.one_level);
    let two = between(plan.one_level, plan.two_levels);
    let longest = between(plan.two_levels, u64::MAX);
    if one.most + two.most + longest.most == 0 {
        return Ok(());
    }
    let (buffers, items) = (pairs.with_spare(work), pairs.len.capacity());

    // Onesweep also gets what the sample sort finds to have few digits, or leaves too long for a block.
    let block_radix_len = match one.longest.max(two.longest) > tuning.onesweep_standby_over_len {
        true => tuning.block_radix_up_to_len,
        false => items,
    };
    let segments = longest.most + two.most + items / (block_radix_len + 1);
    let onesweep = onesweep::prepare::<K, V>(work, items, segments);
    if one.most + two.most > 0 {
        work.nested(|work| {
            let (stable, radix) = (buffers.with_values::<W>(), (onesweep, block_radix_len));
            let left = sample_sort::launch(work, stable, [one, two], radix, order)?;
            // They are few, so the largest block is the quickest.
            blocks::radix_sort(work, buffers.in_place(), left, order, tuning.onesweep_shape)
        })?;
    }
    onesweep::launch(work, onesweep, buffers, longest, order)
}
