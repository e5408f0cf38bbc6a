//! A right kernel or operator passes, and each kind of wrong one is named.

use proptest::prelude::*;
use warpladder::op::Custom;
use warpladder::{Device, Operator, Program};
use warpladder_fixtures::layers::Votes;
use warpladder_fixtures::operators::LastNonZero;
use warpladder_testing::{Check, Failure, vectors};

static FIXTURES: Program = Program::new(warpladder_fixtures::PTX);

// SAFETY: the fixtures export this operator under this name.
static LAST_NON_ZERO: Custom<LastNonZero> = unsafe { Custom::new(&FIXTURES, "last_non_zero") };

fn carried_forward(items: &[u32]) -> Vec<u32> {
    let mut last = 0;
    let carry = |&item: &u32| {
        last = if item == 0 { last } else { item };
        last
    };
    items.iter().map(carry).collect()
}

#[track_caller]
fn assert_fails(outcome: Result<(), Failure>, words: &[&str]) {
    let report = outcome.expect_err("the check passed").to_string();
    assert!(words.iter().all(|word| report.contains(word)), "{report}");
}

#[test]
fn a_right_operator_passes() -> Result<(), Failure> {
    Check::exact().cases(12).operator(
        LAST_NON_ZERO,
        (0..3u32).prop_filter("not 1", |&it| it != 1),
        carried_forward,
    )
}

#[test]
fn a_disagreement_in_a_late_tile_is_found_and_shrunk() {
    let wrong_from_17_000 = |items: &[u32]| {
        let mut totals = carried_forward(items);
        totals.iter_mut().skip(17_000).for_each(|total| *total += 1);
        totals
    };
    let outcome = Check::exact()
        .cases(16)
        .operator(LAST_NON_ZERO, 0..3u32, wrong_from_17_000);
    assert_fails(
        outcome,
        &["in the tuned scan, value 17000 of 17001", " ...\n"],
    );
}

#[test]
fn a_broken_law_is_named_before_any_kernel_runs() {
    /// Law 0 is the identity, law 1 associativity, and law 2 commutativity.
    #[derive(Clone, Copy)]
    struct Breaks<const LAW: usize>;

    impl<const LAW: usize> Operator for Breaks<LAW> {
        type Input = u32;
        type Value = u32;
        const IDENTITY: u32 = 0;
        const COMMUTATIVE: bool = true;

        fn lift(_: u64, item: u32) -> u32 {
            item
        }

        fn combine(earlier: u32, later: u32) -> u32 {
            [
                earlier.min(later),
                earlier.abs_diff(later),
                LastNonZero::combine(earlier, later),
            ][LAW]
        }
    }

    fn check<const LAW: usize>() -> Result<(), Failure> {
        // SAFETY: the program has no kernels of this name, so none can run.
        let op = unsafe { Custom::<Breaks<LAW>>::new(&FIXTURES, "absent") };
        Check::exact().operator(op, 0..100u32, carried_forward)
    }

    assert_fails(
        check::<0>(),
        &[
            "`IDENTITY` changes a later value: 0 against 1",
            "shrunk input: [1, 0, 0]",
        ],
    );
    assert_fails(check::<1>(), &["not associative"]);
    assert_fails(check::<2>(), &["`COMMUTATIVE` is true"]);
}

/// Whether each item's block holds one other than zero. The kernel does not check its bounds.
fn any_in_block(device: &Device, items: &[u32]) -> warpladder::Result<Vec<u32>> {
    let (input, mut output) = (device.upload(items)?, device.zeros(items.len())?);
    let kernel = Votes {
        input: input.slice(..)?.as_global(),
        output: output.slice_mut(..)?.as_global_mut(),
    };
    // SAFETY: this is the kernel's entry, and the simulator stops a stray access.
    unsafe { device.launch(&FIXTURES, "votes", items.len().div_ceil(96) as u32, kernel)? };
    Ok(output
        .to_vec()?
        .into_iter()
        .map(|[_, _, any]| any)
        .collect())
}

#[test]
fn a_kernel_is_checked_for_its_answers_and_its_faults() -> Result<(), Failure> {
    let check = |len, value| {
        Check::exact().kernel(
            vectors(1..5u32, len),
            |device, items| any_in_block(device, items),
            move |items| vec![value; items.len()],
        )
    };
    check(192..=192, 1)?;
    assert_fails(
        check(192..=192, 0),
        &[
            "value 0 of 192 is 1, but the oracle gives 0",
            "simulated H100",
        ],
    );
    assert_fails(
        check(0..=500, 1),
        &["out-of-bounds", "layers.rs:", "shrunk input: ["],
    );
    Ok(())
}
