//! Inputs that have broken other libraries' reduce and scan, with answers that need no oracle.

use warpladder::op::{self, ReduceOp, ScanOp};
use warpladder::{ReduceOptions, ScanOptions, Variant};

use crate::folds::EVERY_SCAN;
use crate::folds::operations::{AFFINE, Data, LAST_NON_ZERO};
use crate::harness::{Outcome, Rig};

/// Compares what values print as, under which NaN equals NaN and -0.0 differs from 0.0.
fn check_reduce<T: Data, Op: ReduceOp<T, Value: Data>>(
    op: Op,
    items: &[T],
    expected: Option<Op::Value>,
) -> Outcome {
    let rig = Rig::new()?;
    let input = rig.place(items, 0)?;
    for variant in Variant::ALL {
        let found = rig.reduce_with(op, input.slice(), ReduceOptions::new().variant(variant))?;
        assert_eq!(
            format!("{found:?}"),
            format!("{expected:?}"),
            "{variant} on {items:?}"
        );
    }
    Ok(())
}

/// Scans into a slice that starts one item into its buffer.
fn check_scan<T: Data, Op: ScanOp<T, Value: Data>>(
    op: Op,
    items: &[T],
    expected: &[Op::Value],
) -> Outcome {
    let rig = Rig::new()?;
    let input = rig.place(items, 0)?;
    for (variant, form) in EVERY_SCAN {
        let mut output = rig.blank(items.len(), 1)?;
        rig.scan(
            op,
            input.slice(),
            output.slice_mut(),
            ScanOptions::new().variant(variant).form(form),
        )?;
        assert_eq!(
            format!("{:?}", output.read()?),
            format!("{expected:?}"),
            "{variant}, {form:?}"
        );
    }
    Ok(())
}

#[test]
fn no_finite_number_serves_as_an_identity() -> Outcome {
    check_reduce(op::Min, &[f32::INFINITY; 2], Some(f32::INFINITY))?;
    check_reduce(op::Max, &[-7f32, -2.0, -5.0], Some(-2.0))?;
    check_scan(
        op::Max,
        &[f64::NEG_INFINITY, -7.0, -9.0],
        &[f64::NEG_INFINITY, -7.0, -7.0],
    )
}

#[test]
fn magnitudes_do_not_start_from_zero_or_overflow() -> Outcome {
    check_reduce(op::AbsMin, &[-4i32, 3, -9], Some(3))?;
    check_reduce(op::AbsMin, &[-4f32, 3.0, -9.0], Some(3.0))?;
    check_reduce(op::AbsMax, &[i32::MIN, 5], Some(2_147_483_648))?;
    check_reduce(op::AbsMax, &[i64::MIN, 5], Some(1 << 63))
}

#[test]
fn nan_wins_from_any_position() -> Outcome {
    const NAN: f32 = f32::NAN;
    for items in [[NAN, 2.0, 5.0], [2.0, NAN, 5.0], [2.0, 5.0, NAN]] {
        check_reduce(op::Max, &items, Some(NAN))?;
        check_reduce(op::Min, &items.map(f64::from), Some(f64::NAN))?;
        check_reduce(op::AbsMin, &items, Some(NAN))?;
    }
    check_scan(op::Max, &[2.0, NAN, 5.0], &[2.0, NAN, NAN])
}

#[test]
fn negative_zero_is_the_lesser() -> Outcome {
    check_reduce(op::Min, &[0.0f32, -0.0, 0.0], Some(-0.0))?;
    check_reduce(op::Max, &[-0.0f64, 0.0, -0.0], Some(0.0))
}

#[test]
fn an_empty_input_has_a_sum_and_a_product_but_no_extremes() -> Outcome {
    let none: &[i32] = &[];
    check_reduce(op::Sum, none, Some(0))?;
    check_reduce(op::Product, none, Some(1))?;
    check_reduce(op::Min, none, None)?;
    check_reduce(op::Max, none, None)?;
    check_reduce(op::AbsMin, none, None)?;
    check_reduce(op::AbsMax, none, None)?;
    check_scan(op::Sum, none, &[])
}

#[test]
fn integers_wrap_unless_widened() -> Outcome {
    check_reduce(op::Sum, &[i32::MAX, 1], Some(i32::MIN))?;
    check_reduce(op::WideSum, &[i32::MIN, -1], Some(-2_147_483_649))?;
    check_reduce(op::WideSum, &[1e8f32, 1.0], Some(100_000_001.0))
}

#[test]
fn operands_are_not_reordered() -> Outcome {
    check_scan(LAST_NON_ZERO, &[0, 4, 0, 9, 0], &[0, 4, 4, 9, 9])?;
    check_reduce(AFFINE, &[[2, 1], [3, 0], [1, 5]], Some([6, 8]))
}

#[test]
fn a_widening_scan_may_write_to_an_unaligned_slice() -> Outcome {
    check_scan(op::WideSum, &[4u32, 1, 3, 2], &[4u64, 5, 8, 10])
}

#[test]
fn an_exclusive_scan_of_ones_in_place_counts() -> Outcome {
    let rig = Rig::new()?;
    for (variant, form) in EVERY_SCAN {
        let len = if variant == Variant::Tuned {
            50_001
        } else {
            5001
        };
        let options = ScanOptions::new().variant(variant).form(form);
        let mut items = rig.place(&vec![1u32; len as usize], 0)?;
        rig.scan_in_place(op::Sum, items.slice_mut(), options.exclusive())?;
        items.must_hold(&Vec::from_iter(0..len), "the counts")?;
    }
    Ok(())
}
