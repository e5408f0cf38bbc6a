//! The `half` crate's floats, with no cast.

use half::{bf16, f16};
use warpladder::op::{self, ReduceOp};
use warpladder::{Coordinate, KMeans, Keep, Points, SortKey};

use crate::harness::{Outcome, Rig};

/// Both types hold each of these exactly, in bits that mean something else to the other.
const ITEMS: [f32; 4] = [2.5, -0.75, 96.0, -8.0];

fn check<T>(narrow: fn(f32) -> T) -> Outcome
where
    T: SortKey + Coordinate<f32> + PartialEq + std::fmt::Debug,
    op::Sum: ReduceOp<T, Value = f32>,
{
    let rig = Rig::new()?;
    let mut items = rig.upload(&ITEMS.map(narrow))?;
    assert_eq!(rig.reduce(op::Sum, &items)?, Some(89.75));

    let mut wide = rig.zeros::<f32>(4)?;
    rig.convert(&items, &mut wide)?;
    assert_eq!(wide.to_vec()?, ITEMS);

    let (mut kept, mut count) = (rig.zeros::<u32>(4)?, rig.zeros::<u32>(1)?);
    rig.select_positions(Keep::above(&items, narrow(-1.0)), &mut kept, &mut count)?;
    assert_eq!(
        (kept.to_vec()?, count.to_vec()?),
        (vec![0, 1, 2, 0], vec![3])
    );

    let fit = KMeans::new(1).fit(Points::<f32>::stored_as(&items, 2)?)?;
    assert_eq!(fit.centers, [49.25, -4.375]);

    rig.sort(&mut items)?;
    assert_eq!(items.to_vec()?, [-8.0, -0.75, 2.5, 96.0].map(narrow));
    Ok(())
}

#[test]
fn both_are_items_keys_and_coordinates() -> Outcome {
    check(f16::from_f32)?;
    check(bf16::from_f32)
}
