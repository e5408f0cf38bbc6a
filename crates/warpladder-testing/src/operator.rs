//! The check of an operator: its laws on the host, and then every reduce and scan.

use std::fmt::Debug;

use proptest::prelude::*;
use proptest::sample::select;
use warpladder::op::Custom;
use warpladder::{
    Device, Item, Operator, ReduceOptions, ScanForm, ScanOptions, Shape, Tuning, Variant,
};
use warpladder_kernels::scan::tuned;
use warpladder_oracle::strategy::lengths;

use crate::vectors::of_lengths;
use crate::{Check, Failure};

/// Small, so that a thousand items need a spine of several levels.
const SHARED_SHAPE: Shape = Shape {
    threads: 32,
    items_per_thread: 1,
};

/// The longest input of the variants whose tiles are small.
const LONGEST_BELOW_TUNED: usize = 1100;

impl<V: Item + Debug> Check<V> {
    /// Checks an operator on inputs made of `item`, from none to several tiles. `running_totals` is
    /// the oracle: it gives an input's inclusive scan.
    ///
    /// First `Op` must keep its laws on the host: associativity, the identity, and commutativity if
    /// it claims that. Then each variant and form of reduce and scan gets its own cases.
    ///
    /// # Errors
    ///
    /// The first law that is broken or result that disagrees, with a shrunk input.
    pub fn operator<Op: Operator<Input: Debug, Value = V>>(
        &self,
        op: Custom<Op>,
        item: impl Strategy<Value = Op::Input>,
        running_totals: impl Fn(&[Op::Input]) -> Vec<V>,
    ) -> Result<(), Failure> {
        self.for_all([&item; 3], |items| items, |items| self.laws::<Op>(*items))?;

        let tile = tuned::Scan::<Op>::TILE as usize;
        let shared = ScanForm::ALL.map(|form| (Variant::Shared, form));
        let others = [Variant::Naive, Variant::Tuned].map(|variant| (variant, ScanForm::default()));
        for (variant, form) in others.into_iter().chain(shared) {
            let longest = match variant {
                Variant::Tuned => 3 * tile + 1,
                _ => LONGEST_BELOW_TUNED,
            };
            let any_length = lengths(0..=longest, &[32, tile]);
            let long = lengths(longest * 3 / 4..=longest, &[]);
            let items = of_lengths(&item, prop_oneof![3 => any_length, 1 => long]);
            let call = move |(exclusive, offset, items)| Call {
                variant,
                form,
                exclusive,
                offset,
                items,
            };
            let calls = (any::<bool>(), select(&[0, 1][..]), items).prop_map(call);
            self.on_simulators(calls, |device, call| {
                self.call(device, op, call, running_totals(&call.items))
            })?;
        }
        Ok(())
    }

    fn laws<Op: Operator<Value = V>>(&self, items: [Op::Input; 3]) -> Result<(), String> {
        let [a, b, c] = [0, 1, 2].map(|index| Op::lift(index as u64, items[index]));
        let combine = Op::combine;
        let laws = [
            (
                "`IDENTITY` changes a later value",
                combine(Op::IDENTITY, a),
                a,
            ),
            (
                "`IDENTITY` changes an earlier value",
                combine(a, Op::IDENTITY),
                a,
            ),
            (
                "`combine` is not associative",
                combine(a, combine(b, c)),
                combine(combine(a, b), c),
            ),
        ];
        let swapped = (
            "`COMMUTATIVE` is true, but the order matters",
            combine(b, a),
            combine(a, b),
        );
        let mut laws = laws.into_iter().chain(Op::COMMUTATIVE.then_some(swapped));
        match laws.find(|(_, left, right)| !self.agree(left, right)) {
            Some((broken, left, right)) => Err(format!("{broken}: {left:?} against {right:?}")),
            None => Ok(()),
        }
    }

    fn call<Op: Operator<Value = V>>(
        &self,
        device: &Device,
        op: Custom<Op>,
        call: &Call<Op::Input>,
        inclusive: Vec<V>,
    ) -> Result<(), String> {
        let total = inclusive.last().copied().unwrap_or(Op::IDENTITY);
        let mut expected = inclusive;
        if call.exclusive {
            expected.insert(0, Op::IDENTITY);
            expected.pop();
        }
        let (scanned, reduced) = call.run(device, op).map_err(|error| error.to_string())?;
        self.compare(&format!("the {} scan", call.variant), &scanned, &expected)?;
        self.compare(
            &format!("the {} reduce", call.variant),
            reduced.as_slice(),
            &[total],
        )
    }
}

/// One scan and one reduce.
#[derive(Debug)]
struct Call<T> {
    variant: Variant,
    form: ScanForm,
    exclusive: bool,
    /// How far into its buffer the input starts.
    offset: usize,
    items: Vec<T>,
}

impl<T: Item> Call<T> {
    fn run<V: Item, Op: Operator<Input = T, Value = V>>(
        &self,
        device: &Device,
        op: Custom<Op>,
    ) -> warpladder::Result<(Vec<V>, Option<V>)> {
        device.set_tuning(Tuning {
            shared_shape: SHARED_SHAPE,
            scan_window: 2,
            ..Tuning::default()
        })?;
        let mut input = device.zeros(self.offset + self.items.len())?;
        let mut output = device.zeros(self.items.len())?;
        input.slice_mut(self.offset..)?.copy_from(&self.items)?;
        let input = input.slice(self.offset..)?;

        let mut options = ScanOptions::new().variant(self.variant).form(self.form);
        if self.exclusive {
            options = options.exclusive();
        }
        device.scan(op, input, &mut output, options)?;
        let reduced = device.reduce_with(op, input, ReduceOptions::new().variant(self.variant))?;
        Ok((output.to_vec()?, reduced))
    }
}
