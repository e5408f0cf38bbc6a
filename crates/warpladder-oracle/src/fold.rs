//! Reduce and scan.

use std::fmt::Debug;

use crate::Depth;

/// An operation on items of type `T`: one of [`op`](crate::op).
pub trait Reference<T>: Copy {
    /// The type of the result.
    type Value: Copy + Debug;

    /// Whether an empty input has a result without an initial value.
    const REDUCES_EMPTY: bool = true;

    /// Turns the item at `index` into a value.
    fn lift(self, index: usize, item: T) -> Self::Value;

    /// The fold of no values.
    fn start(self) -> impl Tally<Value = Self::Value>;
}

/// The fold of the values so far.
pub trait Tally {
    /// What is folded.
    type Value;

    /// Takes in the next value.
    fn push(&mut self, value: Self::Value);

    /// The result. Floats are carried in about 106 bits, and rounded only here.
    fn value(&self) -> Self::Value;

    /// Whether some grouping of the values, no deeper than `depth`, may give `found`.
    fn admits(&self, found: Self::Value, depth: Depth) -> bool;
}

/// Whether each position of a scan takes in its own item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    /// It does.
    Inclusive,
    /// It does not, so the first result is the initial value.
    Exclusive,
}

/// The result of [`scan`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scanned<V> {
    /// One running total for each item.
    pub values: Vec<V>,
    /// The fold of the initial value and every item.
    pub total: V,
}

/// Folds `items` in order. With no `init`, an empty input has no minimum or maximum.
pub fn reduce<T: Copy, Op: Reference<T>>(
    op: Op,
    items: &[T],
    init: Option<Op::Value>,
) -> Option<Op::Value> {
    has_result::<T, Op>(items, init)
        .then(|| walk(op, items, init, Prefix::Inclusive, &mut |_, _| ()).value())
}

/// The running totals of `items`, from `init` or the operation's identity.
pub fn scan<T: Copy, Op: Reference<T>>(
    op: Op,
    items: &[T],
    init: Option<Op::Value>,
    prefix: Prefix,
) -> Scanned<Op::Value> {
    let mut values = Vec::with_capacity(items.len());
    let total = walk(op, items, init, prefix, &mut |_, tally| {
        values.push(tally.value())
    })
    .value();
    Scanned { values, total }
}

pub(crate) fn has_result<T, Op: Reference<T>>(items: &[T], init: Option<Op::Value>) -> bool {
    Op::REDUCES_EMPTY || init.is_some() || !items.is_empty()
}

type Visitor<'a, V> = dyn FnMut(usize, &dyn Tally<Value = V>) + 'a;

/// Shows `visit` the tally at each position, and returns the last.
pub(crate) fn walk<T: Copy, Op: Reference<T>>(
    op: Op,
    items: &[T],
    init: Option<Op::Value>,
    prefix: Prefix,
    visit: &mut Visitor<'_, Op::Value>,
) -> impl Tally<Value = Op::Value> + use<T, Op> {
    let mut tally = op.start();
    if let Some(init) = init {
        tally.push(init);
    }
    for (index, &item) in items.iter().enumerate() {
        if prefix == Prefix::Exclusive {
            visit(index, &tally);
        }
        tally.push(op.lift(index, item));
        if prefix == Prefix::Inclusive {
            visit(index, &tally);
        }
    }
    tally
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::op;

    #[test]
    fn integers_wrap_unless_widened() {
        assert_eq!(reduce(op::Sum, &[u32::MAX, 2], None), Some(1));
        assert_eq!(
            reduce(op::WideSum, &[u32::MAX, 2], None),
            Some(4_294_967_297)
        );
        assert_eq!(
            reduce(op::WideSum, &[i32::MIN, -1], None),
            Some(-2_147_483_649)
        );
        assert_eq!(reduce(op::Product, &[1i32 << 30, 6], None), Some(i32::MIN));
        assert_eq!(
            reduce(op::AbsMax, &[i32::MIN, 5], None),
            Some(2_147_483_648)
        );
    }

    #[test]
    fn an_empty_input_gives_the_initial_value_or_the_identity_or_nothing() {
        let none: &[f32] = &[];
        assert_eq!(reduce(op::Sum, none, None), Some(0.0));
        assert_eq!(reduce(op::Product, none, None), Some(1.0));
        assert_eq!(reduce(op::Min, none, None), None);
        assert_eq!(reduce(op::AbsMax, none, None), None);
        assert_eq!(reduce(op::Max, none, Some(-3.0)), Some(-3.0));
    }

    #[test]
    fn nan_wins_and_zeros_keep_their_order() {
        for items in [
            [f32::NAN, 2.0, 5.0],
            [2.0, -f32::NAN, 5.0],
            [2.0, 5.0, f32::NAN],
        ] {
            assert!(reduce(op::Max, &items, None).is_some_and(f32::is_nan));
            assert!(reduce(op::Min, &items, None).is_some_and(f32::is_nan));
        }
        assert!(reduce(op::Min, &[0.0, -0.0, 0.0], None).is_some_and(f64::is_sign_negative));
        assert!(reduce(op::Max, &[-0.0, 0.0, -0.0], None).is_some_and(f64::is_sign_positive));
    }

    #[test]
    fn scans_start_from_the_initial_value_or_the_identity() {
        let scanned = scan(op::Sum, &[4u32, 1, 3], Some(10), Prefix::Inclusive);
        assert_eq!((scanned.values, scanned.total), (vec![14, 15, 18], 18));
        let scanned = scan(op::Min, &[4i32, 1, 3], None, Prefix::Exclusive);
        assert_eq!((scanned.values, scanned.total), (vec![i32::MAX, 4, 1], 1));
    }

    #[test]
    fn an_operation_of_your_own_is_folded_in_order() {
        let digits = op::Exact::new(
            (1, 0),
            |_, digit: u32| (10, digit),
            |a, b| (a.0 * b.0, a.1 * b.0 + b.1),
        );
        assert_eq!(
            reduce(digits, &[1, 2, 3], Some((10, 9))),
            Some((10_000, 9123))
        );
    }
}
