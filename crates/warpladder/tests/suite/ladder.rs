//! Each rung launches its own kernels, and improves the count that it is there to improve.

use warpladder::sim::{Counters, Profile};
use warpladder::{ReduceOptions, ScanForm, ScanOptions, Variant, op};
use warpladder_oracle::strategy::{Pattern, Recipe};

use crate::harness::{Outcome, Rig, only_on_the_simulator};

const LEN: usize = 1 << 15;

/// The 32-byte sectors that the input fills.
const INPUT_SECTORS: u64 = LEN as u64 * 4 / 32;

/// The launches of one call.
struct Rung(Vec<Profile>);

impl Rung {
    fn of(
        call: impl FnOnce(&Rig, &mut warpladder::Buffer<u32>) -> warpladder::Result<()>,
    ) -> Outcome<Self> {
        let rig = Rig::new()?;
        call(
            &rig,
            &mut rig.upload(&Recipe::new(LEN, Pattern::Uniform, 0).items())?,
        )?;
        Ok(Self(rig.take_profiles()))
    }

    fn kernels(&self) -> Vec<&str> {
        self.0
            .iter()
            .map(|profile| profile.kernel.trim_end_matches("_sum_u32"))
            .collect()
    }

    fn counts(&self) -> Counters {
        self.0.iter().map(|profile| profile.totals).sum()
    }

    /// How many times over it moves the input's bytes through global memory, to a tenth.
    fn passes(&self) -> f64 {
        (self.counts().sectors_moved * 10 / INPUT_SECTORS) as f64 / 10.0
    }
}

#[test]
fn reduce_saves_traffic_and_then_instructions() -> Outcome {
    only_on_the_simulator!();
    let reduce = |variant| {
        Rung::of(|rig, items| {
            rig.reduce_with(op::Sum, &*items, ReduceOptions::new().variant(variant))
                .map(drop)
        })
    };
    let (naive, shared, tuned) = (
        reduce(Variant::Naive)?,
        reduce(Variant::Shared)?,
        reduce(Variant::Tuned)?,
    );

    assert_eq!(
        naive.kernels(),
        ["reduce_naive_halve"; LEN.ilog2() as usize]
    );
    assert_eq!(shared.kernels(), ["reduce_shared_tiles"; 2]);
    assert_eq!(tuned.kernels(), ["reduce_tuned"]);

    assert!(naive.passes() >= 3.0, "{}", naive.passes());
    assert_eq!((shared.passes(), tuned.passes()), (1.0, 1.0));
    let (shared, tuned) = (shared.counts(), tuned.counts());
    assert_eq!((shared.bank_conflicts, tuned.bank_conflicts), (0, 0));
    assert!(
        tuned.warp_instructions * 2 < shared.warp_instructions,
        "{tuned:?} against {shared:?}"
    );
    assert!(
        tuned.barriers * 10 < shared.barriers,
        "{tuned:?} against {shared:?}"
    );
    Ok(())
}

#[test]
fn scan_moves_less_data_on_each_rung() -> Outcome {
    only_on_the_simulator!();
    let scan = |variant, form| {
        Rung::of(|rig, items| {
            rig.scan_in_place(
                op::Sum,
                items,
                ScanOptions::new().variant(variant).form(form),
            )
        })
    };
    let (naive, tuned) = (
        scan(Variant::Naive, ScanForm::default())?,
        scan(Variant::Tuned, ScanForm::default())?,
    );
    let blelloch = scan(Variant::Shared, ScanForm::Blelloch)?;
    let then_add = scan(Variant::Shared, ScanForm::ScanThenAdd)?;
    let then_scan = scan(Variant::Shared, ScanForm::ReduceThenScan)?;

    assert_eq!(
        naive.kernels(),
        [
            &["scan_naive_step"; LEN.ilog2() as usize][..],
            &["scan_naive_finish"]
        ]
        .concat()
    );
    assert_eq!(
        blelloch.kernels(),
        [
            "scan_shared_blelloch",
            "scan_shared_blelloch",
            "scan_shared_add"
        ]
    );
    assert_eq!(
        then_add.kernels(),
        ["scan_shared_tiles", "scan_shared_tiles", "scan_shared_add"]
    );
    assert_eq!(
        then_scan.kernels(),
        [
            "reduce_shared_tiles",
            "scan_shared_tiles",
            "scan_shared_tiles"
        ]
    );
    assert_eq!(tuned.kernels(), ["scan_tuned"]);

    assert!(
        naive.passes() > 2.0 * f64::from(LEN.ilog2()),
        "{}",
        naive.passes()
    );
    assert_eq!(
        [&blelloch, &then_add, &then_scan, &tuned].map(Rung::passes),
        [4.0, 4.0, 3.0, 2.0]
    );
    assert!(then_add.counts().barriers < blelloch.counts().barriers);
    assert!(tuned.counts().barriers * 10 < then_scan.counts().barriers);
    Ok(())
}
