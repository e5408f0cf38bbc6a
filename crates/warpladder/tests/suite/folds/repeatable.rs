//! Float results have the same bits whatever the schedule, the alignment and the calls before.

use anyhow::Context;
use warpladder::{Operator, ReduceOptions, ScanOptions, Tuning, Variant, op};
use warpladder_kernels::scan::tuned;
use warpladder_oracle::strategy::{Pattern, Recipe};
use warpladder_oracle::verify_bits;

use crate::harness::{Machine, Outcome, Rig, Sizes, settings};

const TILE: usize = tile::<<op::Sum as op::ReduceOp<f32>>::Operator>();

const fn tile<Op: Operator>() -> usize {
    tuned::Scan::<Op>::TILE as usize
}

/// The scan of `items`, and then their sum.
fn sums(items: &[f32], variant: Variant, window: u32, run: u64) -> Outcome<Vec<f32>> {
    let rig = Rig::on(
        Machine::scheduled(run),
        Tuning {
            scan_window: window,
            ..Tuning::default()
        },
    )?;
    let input = rig.place(items, run as usize % 2)?;
    let mut output = rig.blank(items.len(), 0)?;
    rig.scan(
        op::Sum,
        input.slice(),
        output.slice_mut(),
        ScanOptions::new().variant(variant),
    )?;
    let mut sums = output.read()?;
    sums.extend(rig.reduce_with(
        op::Sum,
        input.slice(),
        ReduceOptions::new().variant(variant),
    )?);
    Ok(sums)
}

fn check(items: &[f32], variant: Variant, window: u32, runs: u64) -> Outcome {
    let first = sums(items, variant, window, 0)?;
    (1..runs).try_for_each(|run| {
        verify_bits(&first, &sums(items, variant, window, run)?)
            .with_context(|| format!("{variant}, run {run}"))
    })
}

#[test]
fn terms_that_cancel_a_tile_apart_give_the_same_bits() -> Outcome {
    let mut items = vec![0.0; 5 * TILE + 1];
    for (tile, term) in [1e8, 1.0, -1e8, 1.0, 1e8, 5.0].into_iter().enumerate() {
        items[tile * TILE] = term;
    }
    check(&items, Variant::Tuned, u32::MAX, 8)?;
    check(&items, Variant::Tuned, 2, 8)
}

#[test]
fn every_variant_gives_the_same_bits() -> Outcome {
    for variant in Variant::ALL {
        let (len, runs) = match settings().sizes {
            // More tiles than a GPU holds at once, or than the look-back's window.
            Sizes::Large => (700 * TILE + 3, 8),
            Sizes::Small if variant == Variant::Tuned => (4 * TILE + 3, 4),
            Sizes::Small => (4099, 3),
        };
        check(
            &Recipe::new(len, Pattern::Uniform, 3).items(),
            variant,
            u32::MAX,
            runs,
        )?;
    }
    Ok(())
}
