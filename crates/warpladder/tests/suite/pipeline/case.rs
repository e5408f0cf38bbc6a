//! What the cases of these primitives have in common.

use anyhow::Context;
use proptest::prelude::*;
use proptest::sample::select;
use warpladder::{Counted, FloatOrder, KeyOptions, Segments, Slice, Tuning};
use warpladder_oracle::pipeline::Ranking;
use warpladder_oracle::strategy::{Layout, Pattern, Recipe, layouts, recipes_of};

use crate::folds::operations::Data;
use crate::harness::{Machine, Outcome, Placed, Rig, property, scratch_fills, slice_offsets};

pub type Check = fn(&Rig, &Case) -> Outcome;

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub input: Recipe,
    pub layout: Layout,
    pub offsets: [usize; 2],
    /// The length is a count on the device, and the buffers have this many items more.
    pub spare_items: Option<usize>,
    pub ranking: Ranking,
    /// Chooses whatever else a check varies.
    pub choice: usize,
}

/// Checks the subjects in turn, on inputs of up to a few `tile`s.
pub fn check_each<C: Fn(&Rig, &Case) -> Outcome>(subjects: &[(&str, C)], tile: usize) -> Outcome {
    let numbers = Vec::from_iter(0..subjects.len());
    let cases = |draw: crate::harness::Draw| {
        let patterns = prop_oneof![3 => select(Pattern::ALL), 1 => Just(Pattern::NansAndZeros)];
        let lengths = draw.lengths(tile, 4 * tile, &[128, 1024]);
        let call = (
            [slice_offsets(), slice_offsets()],
            select(&[None, None, None, Some(0), Some(5), Some(9000)][..]),
            any::<[bool; 2]>(),
            any::<u16>(),
        );
        let case = (recipes_of(patterns, lengths), layouts(3 * tile, 3000), call).prop_map(
            |(input, layout, (offsets, spare_items, [descending, numpy], choice))| Case {
                input,
                layout,
                offsets,
                spare_items,
                ranking: Ranking { descending, numpy },
                choice: choice.into(),
            },
        );
        let knobs = (
            select(&[1, 2, 16][..]),
            select(&[16, 1 << 18][..]),
            select(&[(0, 1), (0, 1), (1 << 24, 1), (1 << 24, 1 << 14)][..]),
            scratch_fills(),
        );
        (Just(*draw.in_turn(&numbers)), case, knobs, Machine::any())
    };
    property(
        cases,
        |&(number, case, (sweep_group, top_k_least_sample, shortlist, scratch_fill), machine),
         _| {
            let tuning = Tuning {
                sweep_group,
                few_segments_turns: case.choice as u32 / 256 % 3 * 4,
                top_k_least_sample,
                top_k_shortlist_up_to_len: shortlist.0,
                top_k_least_part: shortlist.1,
                scratch_fill,
                ..Tuning::default()
            };
            let (name, check) = &subjects[number];
            check(&Rig::on(machine, tuning)?, &case).context(name.to_string())
        },
    )
    .map(drop)
}

/// Every byte depends on the index, so that a value which moves in part shows.
pub fn values<V: Data>(len: usize) -> Vec<V> {
    let mut values = vec![V::zeroed(); len];
    let random = Recipe::new(len * size_of::<V>(), Pattern::Bits, 5).items::<u32>();
    for (byte, bits) in bytemuck::cast_slice_mut(&mut values).iter_mut().zip(random) {
        *byte = bits as u8;
    }
    values
}

/// What an output holds until it is written.
pub fn untouched<T: Data>() -> T {
    let mut item = T::zeroed();
    bytemuck::bytes_of_mut(&mut item).fill(0xa5);
    item
}

/// Fails unless `output` starts with `expected`, and nothing after that was written.
pub fn must_start_with<T: Data>(
    output: &Placed<'_, T>,
    expected: impl IntoIterator<Item = T>,
    what: &'static str,
) -> Outcome {
    let mut expected = Vec::from_iter(expected);
    expected.resize(output.slice().len(), untouched());
    output.must_hold(&expected, what)
}

/// Evaluates `$call` with `$items`, a [`Loaded`], as a slice or counted.
macro_rules! with_input {
    ($items:ident => $call:expr) => {
        match $items.counted() {
            Some($items) => $call,
            None => {
                let $items = $items.slice();
                $call
            }
        }
    };
}

pub(super) use with_input;

pub struct Loaded<'a, T: Data> {
    items: Placed<'a, T>,
    count: Option<Placed<'a, u64>>,
}

impl<T: Data> Loaded<'_, T> {
    pub fn counted(&self) -> Option<Counted<'_, Slice<'_, T>>> {
        (self.count.as_ref()).map(|count| Counted::new(self.slice(), count.slice()))
    }

    pub fn slice(&self) -> Slice<'_, T> {
        self.items.slice()
    }
}

/// The case's segments on the device.
pub struct Bounds<'a> {
    pub ranges: Vec<std::ops::Range<usize>>,
    begins: Placed<'a, i64>,
    ends: Placed<'a, i64>,
}

impl Bounds<'_> {
    pub fn segments(&self) -> Segments<'_, i64> {
        Segments::ranges(self.begins.slice(), self.ends.slice())
    }
}

impl Case {
    pub fn capacity(&self) -> usize {
        self.input.len + self.spare_items.unwrap_or(0)
    }

    pub fn load<'a, T: Data>(&self, rig: &'a Rig, items: &[T]) -> Outcome<Loaded<'a, T>> {
        let spare = vec![untouched(); self.spare_items.unwrap_or(0)];
        let count = self
            .spare_items
            .map(|_| rig.place(&[items.len() as u64], 1));
        Ok(Loaded {
            items: rig.place(&[items, &spare].concat(), self.offsets[0])?,
            count: count.transpose()?,
        })
    }

    /// Room for as many results as the input has.
    pub fn output<'a, T: Data>(&self, rig: &'a Rig) -> Outcome<Placed<'a, T>> {
        rig.blank(self.capacity(), self.offsets[1])
    }

    pub fn bounds<'a>(&self, rig: &'a Rig) -> Outcome<Bounds<'a>> {
        let ranges = self.layout.ranges(self.input.len);
        let (begins, ends): (Vec<_>, Vec<_>) = ranges
            .iter()
            .map(|it| (it.start as i64, it.end as i64))
            .unzip();
        Ok(Bounds {
            ranges,
            begins: rig.place(&begins, 0)?,
            ends: rig.place(&ends, 1)?,
        })
    }

    pub fn float_order(&self) -> FloatOrder {
        if self.ranking.numpy {
            FloatOrder::Numpy
        } else {
            FloatOrder::Total
        }
    }

    pub fn key_options(&self) -> KeyOptions {
        KeyOptions::new().float_order(self.float_order())
    }
}
