//! The warp and block layers by themselves, in blocks of odd sizes, and the compiler's hazards.

use proptest::prelude::*;
use proptest::sample::select;
use warpladder::Tuning;
use warpladder_device::{Global, GlobalMut, Kernel};
use warpladder_fixtures::hazards::{
    BarrierBetweenBranches, CallBetweenBranches, ShuffleBetweenBranches,
};
use warpladder_fixtures::layers::{BlockFolds, Shuffles, Value, Votes, WarpFolds};
use warpladder_fixtures::operators::Heisenberg;
use warpladder_oracle::strategy::{Pattern, Recipe, recipes_of};
use warpladder_oracle::{Prefix, Scanned, scan};

use crate::folds::operations::{Data, in_a_plain_loop, triples};
use crate::harness::{FIXTURES, Machine, Outcome, Rig, property};

/// Runs a kernel that has one thread per item, and compares what each thread saw.
fn check<T: Data, R: Data, K: Kernel>(
    machine: Machine,
    name: &'static str,
    kernel: impl Fn(Global<T>, GlobalMut<R>) -> K,
    items: &[T],
    expected: impl Iterator<Item = R>,
) -> Outcome {
    let rig = Rig::on(machine, Tuning::default())?;
    let (input, mut output) = (rig.place(items, 1)?, rig.blank(items.len(), 1)?);
    let kernel = kernel(
        input.slice().as_global(),
        output.slice_mut().as_global_mut(),
    );
    // SAFETY: each caller names its kernel's entry, whose threads touch only their own items.
    unsafe { rig.launch(&FIXTURES, name, items.len() as u32 / K::THREADS, kernel)? };
    output.must_hold(&Vec::from_iter(expected), name)
}

fn inputs(patterns: &'static [Pattern], len: u32) -> impl Strategy<Value = (Recipe, Machine)> {
    (
        recipes_of(select(patterns), Just(len as usize)),
        Machine::any(),
    )
}

fn folded(values: &[Value], prefix: Prefix) -> Scanned<Value> {
    scan(in_a_plain_loop::<Heisenberg>(), values, None, prefix)
}

#[test]
fn shuffles_move_whole_values_within_each_warp() -> Outcome {
    let values = triples(Recipe::new(Shuffles::THREADS as usize, Pattern::Bits, 0));
    (0..32usize).try_for_each(|by| {
        let expected = values.chunks(32).flat_map(|warp| {
            (0..32usize).map(move |lane| {
                let down = if lane + by < 32 { lane + by } else { lane };
                [lane.checked_sub(by).unwrap_or(lane), down, lane ^ by, by]
                    .map(|source| warp[source])
            })
        });
        let kernel = |input, output| Shuffles {
            input,
            output,
            by: by as u32,
        };
        check(
            Machine::scheduled(by as u64),
            "shuffles",
            kernel,
            &values,
            expected,
        )
    })
}

#[test]
fn votes_are_counted_per_warp_and_per_block() -> Outcome {
    let threads = Votes::THREADS;
    let reached = property(
        |_| inputs(&[Pattern::Sparse], 2 * threads),
        |&(recipe, machine), reached| {
            let items = recipe.items::<u32>();
            let expected = items.chunks(threads as usize).flat_map(|block| {
                let any = block.iter().any(|&item| item != 0);
                reached.note(any);
                block.chunks(32).flat_map(move |warp| {
                    let ballot = (0..32).map(|lane| u32::from(warp[lane] != 0) << lane).sum();
                    (0..32).map(move |lane| [ballot, (1 << lane) - 1, any.into()])
                })
            });
            check(
                machine,
                "votes",
                |input, output| Votes { input, output },
                &items,
                expected,
            )
        },
    )?;
    reached.require([false, true])
}

#[test]
fn a_warp_folds_in_lane_order() -> Outcome {
    let check_case = |&(recipe, machine): &_, _: &_| {
        let values = triples(recipe);
        let expected = values.chunks(32).flat_map(|warp| {
            let exclusive = folded(warp, Prefix::Exclusive);
            let inclusive = folded(warp, Prefix::Inclusive);
            (0..32).map(move |lane| {
                [
                    exclusive.total,
                    exclusive.values[lane],
                    exclusive.total,
                    inclusive.values[lane],
                ]
            })
        });
        check(
            machine,
            "warp_folds",
            |input, output| WarpFolds { input, output },
            &values,
            expected,
        )
    };
    property(|_| inputs(Pattern::ALL, WarpFolds::THREADS), check_case).map(drop)
}

#[test]
fn a_block_of_any_number_of_warps_folds_in_thread_order() -> Outcome {
    fn check_block<const WARPS: u32>(
        name: &'static str,
        values: &[Value],
        machine: Machine,
    ) -> Outcome {
        let expected = values.chunks(32 * WARPS as usize).flat_map(|block| {
            let Scanned { values, total, .. } = folded(block, Prefix::Exclusive);
            values.into_iter().map(move |before| [total, before, total])
        });
        check(
            machine,
            name,
            |input, output| BlockFolds::<WARPS> { input, output },
            values,
            expected,
        )
    }

    let cases = |draw: crate::harness::Draw| {
        let warps = *draw.in_turn(&[1, 3, 6, 17, 32]);
        (
            Just(warps),
            inputs(
                &[Pattern::Counting, Pattern::Sparse, Pattern::Bits],
                2 * 32 * warps,
            ),
        )
    };
    let check_case = |&(warps, (recipe, machine)): &_, _: &_| match warps {
        1 => check_block::<1>("block_folds_1", &triples(recipe), machine),
        3 => check_block::<3>("block_folds_3", &triples(recipe), machine),
        6 => check_block::<6>("block_folds_6", &triples(recipe), machine),
        17 => check_block::<17>("block_folds_17", &triples(recipe), machine),
        _ => check_block::<32>("block_folds_32", &triples(recipe), machine),
    };
    property(cases, check_case).map(drop)
}

/// A copied barrier can hang a GPU, so the PTX is read before it is run.
fn check_not_copied<K: Kernel>(
    name: &'static str,
    kernel: fn(GlobalMut<u32>) -> K,
    opcode: &str,
) -> Outcome {
    let entry = warpladder_fixtures::PTX
        .split(".entry ")
        .find(|entry| entry.starts_with(name));
    let copies = entry
        .expect("the kernel is exported")
        .lines()
        .filter(|line| line.trim().starts_with(opcode));
    assert_eq!(copies.count(), 1, "`{opcode}` in {name}");

    let rig = Rig::new()?;
    let mut output = rig.blank(2, 0)?;
    // SAFETY: each caller names its kernel's entry, in which one thread writes two items.
    unsafe {
        rig.launch(
            &FIXTURES,
            name,
            1,
            kernel(output.slice_mut().as_global_mut()),
        )?
    };
    output.must_hold(&[7, K::THREADS - 1], name)
}

#[test]
fn a_barrier_between_two_branches_is_not_copied_into_them() -> Outcome {
    check_not_copied(
        "barrier_between_branches",
        BarrierBetweenBranches,
        "bar.sync",
    )
}

#[test]
fn a_shuffle_between_two_branches_is_not_copied_into_them() -> Outcome {
    check_not_copied("shuffle_between_branches", ShuffleBetweenBranches, "shfl")
}

#[test]
fn a_call_that_holds_a_barrier_is_not_copied_either() -> Outcome {
    check_not_copied("call_between_branches", CallBetweenBranches, "bar.sync")
}
