//! Each rung launches its own kernels, and improves the count that it is there to improve.

use warpladder::sim::{Counters, Profile};
use warpladder::{Buffer, Item, ReduceOptions, ScanForm, ScanOptions, Variant, op};
use warpladder_oracle::strategy::{Pattern, Recipe};

use crate::harness::{Outcome, Rig, only_on_the_simulator};

const LEN: usize = 1 << 15;

/// The launches of one call.
pub struct Rung {
    launches: Vec<Profile>,
    input_bytes: usize,
}

impl Rung {
    pub fn of<T: Item>(
        items: &[T],
        call: impl FnOnce(&Rig, &mut Buffer<T>) -> warpladder::Result<()>,
    ) -> Outcome<Self> {
        let rig = Rig::new()?;
        call(&rig, &mut rig.upload(items)?)?;
        Ok(Self {
            launches: rig.take_profiles(),
            input_bytes: size_of_val(items),
        })
    }

    pub fn launches(&self) -> &[Profile] {
        &self.launches
    }

    pub fn kernels(&self) -> Vec<&str> {
        self.launches
            .iter()
            .map(|launch| launch.kernel.trim_end_matches("_sum_u32"))
            .collect()
    }

    pub fn counts(&self) -> Counters {
        self.launches.iter().map(|launch| launch.totals).sum()
    }

    /// How many times over it moves the input's bytes through global memory, to a tenth.
    pub fn passes(&self) -> f64 {
        (self.counts().sectors_moved * 32 * 10 / self.input_bytes as u64) as f64 / 10.0
    }
}

fn input() -> Vec<u32> {
    Recipe::new(LEN, Pattern::Uniform, 0).items()
}

#[test]
fn reduce_saves_traffic_and_then_instructions() -> Outcome {
    only_on_the_simulator!();
    let reduce = |variant| {
        Rung::of(&input(), |rig, items| {
            rig.reduce_with(op::Sum, &*items, ReduceOptions::new().variant(variant))
                .map(drop)
        })
    };
    let naive = reduce(Variant::Naive)?;
    let shared = reduce(Variant::Shared)?;
    let tuned = reduce(Variant::Tuned)?;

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
        Rung::of(&input(), |rig, items| {
            rig.scan_in_place(
                op::Sum,
                items,
                ScanOptions::new().variant(variant).form(form),
            )
        })
    };
    let naive = scan(Variant::Naive, ScanForm::default())?;
    let tuned = scan(Variant::Tuned, ScanForm::default())?;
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
