//! The launches of the naive and shared sorts.

use warpladder_kernels::catalogue::{Key, Value};
use warpladder_kernels::columns::Columns;
use warpladder_kernels::grid::Length;
use warpladder_kernels::order::{Digit, Order};
use warpladder_kernels::sort::{naive, shared};

use super::widths::{Pairs, copy};
use crate::primitives::scan::scan_to;
use crate::program::Entry;
use crate::stream::Work;
use crate::{Result, op};

pub(super) fn naive<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    order: Order<K>,
) -> Result<()> {
    let len = pairs.len;
    let marks = work.scratch(len.capacity());
    digit_by_digit(work, pairs, order, 1, |work, from, to, bit| {
        let mark = naive::Mark {
            keys: from.keys.read_only(),
            marks,
            len,
            order,
            bit,
        };
        work.launch_items(len, mark)?;
        scan_to(work, op::Sum, marks.read_only(), marks, len, false)?;
        let split = naive::Split {
            from,
            to,
            ones_so_far: marks.read_only(),
            len,
            order,
            bit,
        };
        work.launch_items(len, split)
    })
}

pub(super) fn shared<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    order: Order<K>,
) -> Result<()> {
    let len = pairs.len;
    let tiles = len.capacity().div_ceil(shared::TILE.into());
    let counts = work.scratch(tiles * u64::from(shared::RADIX));
    let counts_len = work.scratch(len.is_on_device().into());
    let scanned = match len.is_on_device() {
        true => Length::on_device(counts_len.read_only(), counts.len()),
        false => Length::of(counts.len()),
    };
    digit_by_digit(
        work,
        pairs,
        order,
        shared::DIGIT_BITS,
        |work, from, to, digit| {
            let count = shared::CountDigits {
                keys: from.keys.read_only(),
                counts,
                counts_len,
                len,
                order,
                digit,
            };
            work.launch_strided(Entry::of::<shared::CountDigits<K>>(), len, tiles, count)?;
            let starts = counts.read_only();
            scan_to(work, op::Sum, starts, counts, scanned, true)?;
            let scatter = shared::Scatter {
                from,
                to,
                starts,
                len,
                order,
                digit,
            };
            work.launch_strided(Entry::of::<shared::Scatter<K, V>>(), len, tiles, scatter)
        },
    )
}

fn digit_by_digit<K: Key, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    order: Order<K>,
    digit_bits: u32,
    pass: impl Fn(&mut Work<'_>, Columns<K, V>, Columns<K, V>, Digit<K>) -> Result<()>,
) -> Result<()> {
    let (buffers, passes) = (pairs.with_spare(work), order.digits(digit_bits));
    let moves = buffers.moves(passes);
    for step in 0..moves {
        let (from, to) = buffers.route(step, moves);
        if step < passes {
            pass(work, from, to, order.digit(step, digit_bits))?;
        } else {
            copy(work, from.keys, to.keys, pairs.len)?;
            copy(work, from.values, to.values, pairs.len)?;
        }
    }
    Ok(())
}
