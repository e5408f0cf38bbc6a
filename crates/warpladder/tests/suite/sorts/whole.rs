//! Sorts of a whole buffer: keys, pairs and argsort.

use std::ops::Range;

use proptest::prelude::*;
use warpladder::{FloatOrder, Item, Offset, SortMethod, SortOptions, Tuning, Variant};
use warpladder_kernels::sort::shared;
use warpladder_oracle::strategy::{Pattern, Recipe, recipes_of};
use warpladder_oracle::{self as oracle, Order, gather};

use super::paths::{self, Path};
use super::{
    Key, KeyType, Payload, direction, float_orders, in_float_order, options, patterns, tunings,
    values, with_key_type,
};
use crate::harness::{
    Draw, Machine, Outcome, Reached, Rig, Sizes, property, settings, skip, slice_offsets,
};

const EVERY_PAYLOAD: [Payload; 5] = [
    Payload::None,
    Payload::Values32,
    Payload::Values64,
    Payload::Positions32,
    Payload::Positions64,
];

#[derive(Clone, Debug)]
struct Case {
    how: (Variant, SortMethod),
    key: KeyType,
    payload: Payload,
    input: Recipe,
    descending: bool,
    /// A range of bits goes only with the total order.
    bits: Option<Range<u32>>,
    floats: FloatOrder,
    /// Whether the keys that the sample sort looks at are decoys.
    misleads: bool,
    into_second_buffer: bool,
    /// Of the keys, the values, and their outputs.
    offsets: [usize; 4],
    tuning: Tuning,
    machine: Machine,
}

impl Case {
    fn tile(how: (Variant, SortMethod), tuning: &Tuning) -> usize {
        match how.0 {
            Variant::Naive => 256,
            Variant::Shared => shared::TILE as usize,
            Variant::Tuned => tuning.onesweep_shape.items() as usize,
        }
    }

    fn run(&self) -> Outcome<Vec<Path>> {
        let rig = Rig::on(self.machine, self.tuning.clone())?;
        with_key_type!(self.key, T => match self.payload {
            Payload::None => self.sort_keys::<T>(&rig),
            Payload::Values32 => self.sort_pairs::<T, f32>(&rig),
            Payload::Values64 => self.sort_pairs::<T, u64>(&rig),
            Payload::Positions32 => self.argsort::<T, u32>(&rig),
            Payload::Positions64 => self.argsort::<T, u64>(&rig),
        })?;
        Ok(paths::taken(&rig.take_profiles()))
    }

    fn options_and_order(&self) -> (SortOptions, Order) {
        let options = if self.descending {
            options(self.how).descending()
        } else {
            options(self.how)
        };
        match self.bits.clone() {
            Some(bits) => (
                options.bits(bits.clone()),
                direction(self.descending).bits(bits),
            ),
            None => (
                options.float_order(self.floats),
                in_float_order(direction(self.descending), self.floats),
            ),
        }
    }

    fn keys<T: Key, V: Item>(&self, rig: &Rig) -> Outcome<Vec<T>> {
        Ok(match self.misleads {
            true => self
                .input
                .items_against(rig.sampled_positions::<T, V>(self.input.len)?),
            false => self.input.items(),
        })
    }

    fn sort_keys<T: Key>(&self, rig: &Rig) -> Outcome {
        let ((options, order), mut keys) = (self.options_and_order(), self.keys::<T, ()>(rig)?);
        let mut placed = rig.place(&keys, self.offsets[0])?;
        if self.into_second_buffer {
            let mut output = rig.blank(keys.len(), self.offsets[2])?;
            rig.sort_into(placed.slice(), output.slice_mut(), options)?;
            placed.must_hold(&keys, "the input")?;
            placed = output;
        } else {
            rig.sort_with(placed.slice_mut(), options)?;
        }
        if self.bits.is_none() && self.floats == FloatOrder::Numpy {
            return Ok(oracle::verify_unstable_sort(&keys, order, &placed.read()?)?);
        }
        oracle::sort(&mut keys, order);
        placed.must_hold(&keys, "the keys")
    }

    fn sort_pairs<T: Key, V: Key>(&self, rig: &Rig) -> Outcome {
        let (options, order) = self.options_and_order();
        let (keys, values) = (self.keys::<T, V>(rig)?, values::<V>(self.input.len));
        let mut pairs = (
            rig.place(&keys, self.offsets[0])?,
            rig.place(&values, self.offsets[1])?,
        );
        if self.into_second_buffer {
            let mut output = (
                rig.blank(keys.len(), self.offsets[2])?,
                rig.blank(keys.len(), self.offsets[3])?,
            );
            rig.sort_pairs_into(
                pairs.0.slice(),
                pairs.1.slice(),
                output.0.slice_mut(),
                output.1.slice_mut(),
                options,
            )?;
            pairs.0.must_hold(&keys, "the input keys")?;
            pairs.1.must_hold(&values, "the input values")?;
            pairs = output;
        } else {
            rig.sort_pairs(pairs.0.slice_mut(), pairs.1.slice_mut(), options)?;
        }
        let positions = oracle::argsort(&keys, order);
        pairs.0.must_hold(&gather(&keys, &positions), "the keys")?;
        pairs
            .1
            .must_hold(&gather(&values, &positions), "the values")
    }

    fn argsort<T: Key, P: Key + Offset + From<u32>>(&self, rig: &Rig) -> Outcome {
        let ((options, order), keys) = (self.options_and_order(), self.keys::<T, P>(rig)?);
        let (placed, mut positions) = (
            rig.place(&keys, self.offsets[0])?,
            rig.blank::<P>(keys.len(), self.offsets[3])?,
        );
        rig.argsort(placed.slice(), positions.slice_mut(), options)?;
        let expected = oracle::argsort(&keys, order)
            .into_iter()
            .map(|position| P::from(position as u32));
        positions.must_hold(&Vec::from_iter(expected), "the positions")?;
        placed.must_hold(&keys, "the input")
    }
}

/// What sets one property apart from the others.
#[derive(Clone, Copy)]
struct Plan {
    how: (Variant, SortMethod),
    payloads: &'static [Payload],
    /// The share of the cases that sort by a range of bits.
    bit_ranges: f64,
    adjust: fn(Tuning) -> Tuning,
    small_limit: usize,
}

impl Plan {
    fn of(variant: Variant, method: SortMethod) -> Self {
        Self {
            how: (variant, method),
            payloads: &EVERY_PAYLOAD,
            bit_ranges: 0.4,
            adjust: |it| it,
            small_limit: 0,
        }
    }

    fn cases(self, draw: Draw) -> impl Strategy<Value = Case> {
        let (key, payload) = *draw.in_turn(&KeyType::with_each(self.payloads));
        let ends = (0..=key.bits(), 0..=key.bits(), 0.0..1.0);
        let bits = ends.prop_map(move |(a, b, chance)| {
            (1.0 - chance < self.bit_ranges).then(|| a.min(b)..a.max(b))
        });
        let inputs = tunings()
            .prop_map(self.adjust)
            .prop_ind_flat_map2(move |tuning| {
                let boundaries = [tuning.block_sort_up_to_len as usize, 1024];
                recipes_of(
                    patterns(),
                    draw.lengths(Case::tile(self.how, &tuning), self.small_limit, &boundaries),
                )
            });
        (
            inputs,
            (bits, float_orders(), prop::bool::weighted(0.3)),
            any::<[bool; 2]>(),
            [(); 4].map(|()| slice_offsets()),
            Machine::any(),
        )
            .prop_map(
                move |(
                    (tuning, input),
                    (bits, floats, misleads),
                    [descending, into_second_buffer],
                    offsets,
                    machine,
                )| {
                    Case {
                        how: self.how,
                        key,
                        payload,
                        input,
                        descending,
                        bits,
                        floats,
                        misleads,
                        into_second_buffer,
                        offsets,
                        tuning,
                        machine,
                    }
                },
            )
    }

    fn check(self, paths: &[Path]) -> Outcome<Reached> {
        let reached = property(
            |draw| self.cases(draw),
            |case, reached| {
                let tiles = case.input.len / Case::tile(self.how, &case.tuning);
                reached.note_if(tiles >= 3, "three tiles");
                reached.note_if(tiles >= 3, &format!("{:?}", (case.key, case.payload)));
                reached.note_if(
                    tiles > case.tuning.onesweep_chain_tiles as usize,
                    "a checkpoint",
                );
                case.run()?.into_iter().for_each(|path| reached.note(path));
                Ok(())
            },
        )?;
        reached.require_a_third("three tiles")?;
        reached.require(
            KeyType::with_each(self.payloads)
                .iter()
                .map(|types| format!("{types:?}")),
        )?;
        paths::require(&reached, paths)?;
        Ok(reached)
    }
}

#[test]
fn naive_matches_the_oracle() -> Outcome {
    // It takes three launches for each bit.
    Plan {
        bit_ranges: 0.7,
        ..Plan::of(Variant::Naive, SortMethod::Auto)
    }
    .check(&[])
    .map(drop)
}

#[test]
fn shared_matches_the_oracle() -> Outcome {
    Plan::of(Variant::Shared, SortMethod::Auto)
        .check(&[])
        .map(drop)
}

#[test]
fn onesweep_matches_the_oracle() -> Outcome {
    let plan = Plan {
        small_limit: 12_000,
        ..Plan::of(Variant::Tuned, SortMethod::Onesweep)
    };
    plan.check(&[Path::Onesweep, Path::OnesweepCopy])?
        .require(["a checkpoint"])
}

#[test]
fn tuned_matches_the_oracle() -> Outcome {
    Plan::of(Variant::Tuned, SortMethod::Auto)
        .check(&[Path::Ranks, Path::Block, Path::Partition, Path::Onesweep])
        .map(drop)
}

fn check_sample_sort(payloads: &'static [Payload], paths: &[Path]) -> Outcome {
    use Path::*;
    let plan = Plan {
        how: (Variant::Tuned, SortMethod::Auto),
        payloads,
        bit_ranges: 0.2,
        adjust: |tuning| Tuning {
            by_ranks_up_to_len: [0; 2],
            narrow_by_onesweep_up_to_len: [0; 2],
            block_sort_up_to_len: 1,
            bucket_threads: 64,
            ..tuning
        },
        small_limit: 20_000,
    };
    let always = [
        Partition,
        SecondLevel,
        LongBucket,
        LargeBucket,
        BlockRadix,
        Onesweep,
    ];
    plan.check(&[&always, paths].concat()).map(drop)
}

#[test]
fn sample_sort_matches_the_oracle() -> Outcome {
    check_sample_sort(&[Payload::None], &[Path::Counted])
}

#[test]
fn sample_sort_keeps_pairs_in_order() -> Outcome {
    check_sample_sort(&EVERY_PAYLOAD[1..], &[])
}

/// Sorts whole keys in place by the tuned variant's own choice.
fn sort_plainly(key: KeyType, payload: Payload, input: Recipe) -> Outcome {
    let (how, machine) = (
        (Variant::Tuned, SortMethod::Auto),
        Machine::scheduled(settings().seed),
    );
    let (tuning, offsets) = (Tuning::default(), [0; 4]);
    Case {
        how,
        key,
        payload,
        input,
        descending: false,
        bits: None,
        floats: FloatOrder::Total,
        misleads: false,
        into_second_buffer: false,
        offsets,
        tuning,
        machine,
    }
    .run()
    .map(drop)
}

/// The properties lower the thresholds. This crosses them where they stand.
#[test]
fn every_pattern_sorts_at_the_shipped_thresholds() -> Outcome {
    if settings().gpu.is_none() || settings().sizes == Sizes::Small {
        return skip("it needs a GPU and large sizes");
    }
    let shipped = Tuning::default();
    let lens = [
        shipped.by_ranks_up_to_len[0].into(),
        shipped.counting_from_len,
    ]
    .map(|len| len as usize + 12_345);
    let payloads = [
        Payload::None,
        Payload::Positions32,
        Payload::None,
        Payload::Values64,
        Payload::None,
    ];
    for (turn, &pattern) in Pattern::ALL.iter().enumerate() {
        let (key, payload) = (KeyType::ALL[turn % 6], payloads[turn % 5]);
        for (len, payload) in lens.into_iter().zip([Payload::None, payload]) {
            let input = Recipe::new(len, pattern, settings().seed);
            sort_plainly(key, payload, input)
                .map_err(|error| error.context(format!("{key:?}, {payload:?}, {input:?}")))?;
        }
    }
    Ok(())
}

#[test]
fn runs_that_are_too_many_for_one_merge_take_two() -> Outcome {
    sort_plainly(
        KeyType::F32,
        Payload::Values32,
        Recipe::new(8193, Pattern::Zipf, 0),
    )
}
