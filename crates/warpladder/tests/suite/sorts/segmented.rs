//! Segmented sort, with good offsets and bad.

use std::ops::Range;

use anyhow::{bail, ensure};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use warpladder::{Error, FloatOrder, Offset, SegmentSortOptions, Segments, Tuning, Variant};
use warpladder_oracle::strategy::{Layout, Pattern, Recipe, Spacing, layouts, recipes_of};
use warpladder_oracle::{self as oracle, BadSegments, gather};

use super::paths::{self, Path, assert_taken};
use super::{
    Key, KeyType, Payload, direction, float_orders, in_float_order, lowered, patterns, tunings,
    values, with_key_type,
};
use crate::harness::{
    Draw, Machine, Outcome, Reached, Rig, Sizes, property, settings, slice_offsets,
};

const PAYLOADS: [Payload; 4] = [
    Payload::None,
    Payload::Values32,
    Payload::None,
    Payload::Values64,
];

/// How the offsets reach the library.
#[derive(Clone, Copy, Debug, Default)]
struct Form {
    wide: bool,
    signed: bool,
    on_host: bool,
    /// As begins and ends, even where CSR offsets would do.
    separate: bool,
}

/// A change to one offset, which may well leave them valid.
#[derive(Clone, Copy, Debug)]
enum Damage {
    Add(i8),
    PastTheEnd,
    Zero,
    /// -1, or the greatest offset of an unsigned type.
    AllOnes,
    /// The same low 32 bits.
    AddFourBillion,
}

#[derive(Clone, Debug)]
struct Case {
    variant: Variant,
    key: KeyType,
    payload: Payload,
    input: Recipe,
    layout: Layout,
    form: Form,
    damage: Vec<(Index, Damage)>,
    descending: bool,
    floats: FloatOrder,
    /// Of the slices of keys, values and segment offsets.
    offsets: [usize; 3],
    tuning: Tuning,
    machine: Machine,
}

type Verdict = Result<oracle::Segments, BadSegments>;

impl Case {
    /// Returns the paths that it took, and whether the offsets were valid.
    fn run(&self) -> Outcome<(Vec<Path>, Verdict)> {
        let rig = Rig::on(self.machine, self.tuning.clone())?;
        let verdict = with_key_type!(self.key, T => match self.payload {
            Payload::Values64 => self.sort::<T, i64>(&rig),
            _ => self.sort::<T, u32>(&rig),
        })?;
        Ok((paths::taken(&rig.take_profiles()), verdict))
    }

    fn sort<T: Key, V: Key>(&self, rig: &Rig) -> Outcome<Verdict> {
        let has_values = self.payload != Payload::None;
        let (keys, values) = (
            self.input.items::<T>(),
            values::<V>(if has_values { self.input.len } else { 0 }),
        );
        let mut placed = (
            rig.place(&keys, self.offsets[0])?,
            rig.place(&values, self.offsets[1])?,
        );
        let options = SegmentSortOptions::new()
            .variant(self.variant)
            .float_order(self.floats);
        let options = if self.descending {
            options.descending()
        } else {
            options
        };

        macro_rules! with_offsets_of {
            ($type:ty) => {
                self.call(
                    rig,
                    |offset| offset as $type,
                    &mut |segments| match has_values {
                        true => rig.sort_segment_pairs(
                            placed.0.slice_mut(),
                            placed.1.slice_mut(),
                            segments,
                            options,
                        ),
                        false => rig.sort_segments(placed.0.slice_mut(), segments, options),
                    },
                )
            };
        }
        let verdict = match (self.form.wide, self.form.signed) {
            (false, false) => with_offsets_of!(u32),
            (false, true) => with_offsets_of!(i32),
            (true, false) => with_offsets_of!(u64),
            (true, true) => with_offsets_of!(i64),
        }?;

        let order = in_float_order(direction(self.descending), self.floats);
        // Lone keys that tie may come in any order, so only which keys each segment has is held to.
        if let (Ok(segments), false, FloatOrder::Numpy) = (&verdict, has_values, self.floats) {
            let found = placed.0.read()?;
            for range in segments.ranges() {
                oracle::verify_unstable_sort(&keys[range.clone()], order, &found[range.clone()])?;
            }
            return Ok(verdict);
        }
        let positions = match &verdict {
            Ok(segments) => oracle::argsort_segments(&keys, segments, order),
            Err(_) => Vec::from_iter(0..keys.len()),
        };
        placed.0.must_hold(&gather(&keys, &positions), "the keys")?;
        placed
            .1
            .must_hold(&gather(&values, &positions[..values.len()]), "the values")?;
        Ok(verdict)
    }

    /// Makes the call and waits for it. It must fail just when the oracle does, at the same segment.
    fn call<O: Offset + Key>(
        &self,
        rig: &Rig,
        narrow: fn(i64) -> O,
        sort: &mut dyn FnMut(Segments<'_, O>) -> warpladder::Result<()>,
    ) -> Outcome<Verdict> {
        let (offsets, count) = self.damaged_offsets();
        let offsets = Vec::from_iter(offsets.into_iter().map(narrow));
        let (begins, ends) = (..count, offsets.len() - count..);
        let verdict =
            oracle::Segments::new(&offsets[begins], &offsets[ends.clone()], self.input.len);

        let placed = rig.place(&offsets, self.offsets[2])?;
        let called = sort(match (self.is_csr(), self.form.on_host) {
            (true, true) => Segments::host_csr(&offsets),
            (true, false) => Segments::csr(placed.slice()),
            (false, true) => Segments::host_ranges(&offsets[begins], &offsets[ends]),
            (false, false) => {
                Segments::ranges(placed.slice().slice(begins)?, placed.slice().slice(ends)?)
            }
        });
        // The host's offsets are refused by the call, and the device's by the next wait.
        let outcome = if self.form.on_host {
            called
        } else {
            called.map(|()| rig.synchronize())?
        };
        match (outcome, verdict.as_ref().err()) {
            (Ok(()), None) => {}
            (Err(Error::InvalidSegment { segment, .. }), Some(bad)) => {
                ensure!(
                    bad.segment() == Some(segment as usize),
                    "segment {segment} is blamed, but {bad}"
                );
            }
            (Ok(()), Some(bad)) => bail!("the offsets passed, but {bad}"),
            (Err(error), _) => return Err(error.into()),
        }
        placed.must_hold(&offsets, "the offsets")?;
        Ok(verdict)
    }

    fn is_csr(&self) -> bool {
        !self.form.separate && !self.layout.gaps
    }

    /// The CSR offsets, or the begins and then the ends; and the number of segments.
    fn damaged_offsets(&self) -> (Vec<i64>, usize) {
        let ranges = self.layout.ranges(self.input.len);
        let (begins, ends) = (
            ranges.iter().map(|it| it.start as i64),
            ranges.iter().map(|it| it.end as i64),
        );
        let mut offsets: Vec<i64> = match self.is_csr() {
            true => begins
                .chain([ranges.last().map_or(0, |last| last.end as i64)])
                .collect(),
            false => begins.chain(ends).collect(),
        };
        for (place, damage) in self.damage.iter().filter(|_| !ranges.is_empty()) {
            let offset = place.get_mut(&mut offsets);
            *offset = match *damage {
                Damage::Add(by) => *offset + i64::from(by),
                Damage::PastTheEnd => self.input.len as i64 + 1,
                Damage::Zero => 0,
                Damage::AllOnes => -1,
                Damage::AddFourBillion => *offset + (1 << 32),
            };
        }
        (offsets, ranges.len())
    }
}

/// The items that one block takes at a time, or for the naive variant its threads.
fn tile(variant: Variant, tuning: &Tuning) -> usize {
    if variant == Variant::Naive {
        256
    } else {
        tuning.block_radix_shape.items() as usize
    }
}

/// The longest segment and the most segments. Each of the lower rungs is very slow on one of them.
fn limits(variant: Variant, draw: Draw) -> (usize, usize) {
    match (variant, settings().sizes) {
        (Variant::Naive, _) => (if draw.is_long() { 300 } else { 70 }, 100_000),
        (Variant::Shared, Sizes::Small) => (5000, 16),
        (Variant::Shared, Sizes::Large) => (1 << 17, 3000),
        (Variant::Tuned, Sizes::Small) => (8000, 5000),
        (Variant::Tuned, Sizes::Large) => (1 << 21, 1 << 22),
    }
}

fn cases(
    draw: Draw,
    variant: Variant,
    damaged_offsets: Range<usize>,
) -> impl Strategy<Value = Case> {
    let (key, payload) = *draw.in_turn(&KeyType::with_each(&PAYLOADS));
    let (longest, most_segments) = limits(variant, draw);
    let inputs = tunings().prop_ind_flat_map2(move |tuning| {
        let small_limit = if variant == Variant::Tuned { 12_000 } else { 0 };
        recipes_of(
            patterns(),
            draw.lengths(tile(variant, &tuning), small_limit, &[]),
        )
    });
    let forms = any::<[bool; 4]>().prop_map(|[wide, signed, on_host, separate]| Form {
        wide,
        signed,
        on_host,
        separate,
    });
    let kinds = [
        Damage::PastTheEnd,
        Damage::Zero,
        Damage::AllOnes,
        Damage::AddFourBillion,
    ];
    let damage = prop_oneof![
        select(&[1, -1, 1, -1, 7, -7][..]).prop_map(Damage::Add),
        select(kinds.to_vec())
    ];
    let damage = proptest::collection::vec((any::<Index>(), damage), damaged_offsets);
    let offsets = [(); 3].map(|()| slice_offsets());

    (
        inputs,
        layouts(longest, most_segments),
        forms,
        damage,
        (any::<bool>(), float_orders()),
        offsets,
        Machine::any(),
    )
        .prop_map(
            move |(
                (tuning, input),
                layout,
                form,
                damage,
                (descending, floats),
                offsets,
                machine,
            )| Case {
                variant,
                key,
                payload,
                input,
                layout,
                form,
                damage,
                descending,
                floats,
                offsets,
                tuning,
                machine,
            },
        )
}

fn check_variant(variant: Variant, paths: &[Path]) -> Outcome<Reached> {
    let reached = property(
        |draw| cases(draw, variant, 0..1),
        |case, reached| {
            let is_long = case.input.len >= 3 * tile(variant, &case.tuning);
            reached.note_if(is_long, "three tiles");
            reached.note_if(is_long, &format!("{:?}", (case.key, case.payload)));
            let (paths, segments) = case.run()?;
            paths.into_iter().for_each(|path| reached.note(path));
            let mut sizes = Vec::from_iter(
                segments?
                    .ranges()
                    .iter()
                    .map(|it| it.len().next_power_of_two()),
            );
            sizes.sort_unstable();
            sizes.dedup();
            sizes.into_iter().for_each(|size| reached.note(size));
            Ok(())
        },
    )?;
    reached.require_a_third("three tiles")?;
    reached.require(
        KeyType::with_each(&PAYLOADS)
            .iter()
            .map(|types| format!("{types:?}")),
    )?;
    paths::require(&reached, paths)?;
    Ok(reached)
}

#[test]
fn naive_matches_the_oracle() -> Outcome {
    check_variant(Variant::Naive, &[]).map(drop)
}

#[test]
fn shared_matches_the_oracle() -> Outcome {
    check_variant(Variant::Shared, &[Path::BlockRadix]).map(drop)
}

#[test]
fn tuned_matches_the_oracle() -> Outcome {
    use Path::*;
    let reached = check_variant(
        Variant::Tuned,
        &[Thread, Warp, Block, Partition, SecondLevel, LongBucket],
    )?;
    reached.require((0..=12).map(|bin| 1 << bin))
}

#[test]
fn bad_offsets_name_the_first_bad_segment_and_change_nothing() -> Outcome {
    let cases = |draw: Draw| cases(draw.short(), *draw.in_turn(&Variant::ALL), 1..4);
    let reached = property(cases, |case, reached| {
        let kind = match case.run()?.1 {
            Err(BadSegments::Backwards { .. }) => "backwards",
            Err(BadSegments::Outside { .. }) => "outside",
            Err(_) => "overlapping",
            Ok(_) => "valid",
        };
        reached.note(format!(
            "{kind} on the {}",
            if case.form.on_host { "host" } else { "device" }
        ));
        Ok(())
    })?;
    let kinds = ["backwards", "outside", "overlapping"];
    reached.require(kinds.iter().flat_map(|kind| {
        [
            format!("{kind} on the host"),
            format!("{kind} on the device"),
        ]
    }))
}

/// Sorts by the tuned variant, and says which sorters it used.
fn sort_plainly(
    payload: Payload,
    input: Recipe,
    layout: Layout,
    tuning: Tuning,
) -> Outcome<Vec<Path>> {
    let (variant, key, machine) = (
        Variant::Tuned,
        KeyType::I32,
        Machine::scheduled(settings().seed),
    );
    let (form, damage) = (Form::default(), Vec::new());
    let case = Case {
        variant,
        key,
        payload,
        input,
        layout,
        form,
        damage,
        descending: false,
        floats: FloatOrder::Total,
        offsets: [0; 3],
        tuning,
        machine,
    };
    Ok(case.run()?.0)
}

#[test]
fn each_length_goes_to_the_sorter_of_its_size() -> Outcome {
    use Path::*;
    let rows: [(_, _, &[Path]); 11] = [
        (16, Payload::None, &[Thread]),
        (17, Payload::None, &[Warp]),
        (257, Payload::None, &[Block]),
        (512, Payload::Values32, &[Warp]),
        (513, Payload::Values32, &[Block]),
        (2048, Payload::None, &[Block]),
        (2048, Payload::Values64, &[Block]),
        (2049, Payload::None, &[Partition]),
        (4096, Payload::Values64, &[Partition]),
        (4097, Payload::None, &[Partition, SecondLevel]),
        (4097, Payload::Values32, &[Partition, SecondLevel]),
    ];
    for (len, payload, expected) in rows {
        let (input, layout) = (
            Recipe::new(3 * len, Pattern::Bits, 1),
            Layout::new(Spacing::Equal, len, 0),
        );
        let tuning = Tuning {
            block_sort_up_to_len: 2048,
            bucket_threads: 128,
            one_level_up_to_len: 4096,
            ..lowered()
        };
        assert_taken(&sort_plainly(payload, input, layout, tuning)?, expected);
    }
    Ok(())
}
