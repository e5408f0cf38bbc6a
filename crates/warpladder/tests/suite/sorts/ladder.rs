//! Each rung of both sorts launches its own kernels, and improves the count that it is there for.

use warpladder::{SegmentSortOptions, Segments, SortMethod, Tuning, Variant};
use warpladder_oracle::strategy::{Pattern, Recipe};

use super::paths::onesweep_passes;
use super::{EVERY_SORT, options};
use crate::harness::{Outcome, only_on_the_simulator};
use crate::ladder::Rung;

fn assert_own_kernels(rung: &Rung, own: &str, helpers: &[&str]) {
    let kernels = rung.kernels();
    assert!(
        kernels.iter().any(|kernel| kernel.starts_with(own)),
        "{kernels:?}"
    );
    let is_allowed = |kernel: &&str| {
        helpers
            .iter()
            .chain([&own])
            .any(|prefix| kernel.starts_with(prefix))
    };
    assert!(kernels.iter().all(is_allowed), "{kernels:?}");
}

fn random<T: warpladder_oracle::Element>(len: usize) -> Vec<T> {
    Recipe::new(len, Pattern::Bits, 0).items()
}

#[test]
fn sort_moves_less_data_on_each_rung() -> Outcome {
    only_on_the_simulator!();
    let keys = random::<u64>(1 << 14);
    let [naive, shared, onesweep, sample_sort] = EVERY_SORT.map(|how| {
        Rung::of(&keys, |rig, keys| {
            rig.set_tuning(Tuning {
                by_ranks_up_to_len: [0; 2],
                narrow_by_onesweep_up_to_len: [0; 2],
                block_sort_up_to_len: 1,
                ..Tuning::default()
            })?;
            rig.sort_with(keys, options(how))
        })
    });
    let rungs = [naive?, shared?, onesweep?, sample_sort?];

    assert_own_kernels(&rungs[0], "sort_naive", &["scan_tuned"]);
    assert_own_kernels(&rungs[1], "sort_shared", &["scan_tuned"]);
    assert_own_kernels(&rungs[2], "sort_tuned", &[]);
    assert_own_kernels(&rungs[3], "sort_tuned", &["sort_block_radix"]);
    assert_eq!(
        (
            onesweep_passes(rungs[2].launches()),
            onesweep_passes(rungs[3].launches())
        ),
        (8, 0)
    );

    let passes = rungs.each_ref().map(Rung::passes);
    assert!(
        passes.windows(2).all(|pair| pair[0] > 1.5 * pair[1]),
        "{passes:?}"
    );
    Ok(())
}

#[test]
fn a_small_input_takes_two_launches() -> Outcome {
    only_on_the_simulator!();
    assert_eq!(
        Rung::of(&random::<f32>(5000), |rig, keys| rig.sort(keys))?
            .kernels()
            .len(),
        2
    );
    Ok(())
}

#[test]
fn digits_on_which_all_keys_agree_are_skipped() -> Outcome {
    only_on_the_simulator!();
    for (varying, passes) in [(0, 0), (0xff00, 1), (0x0100_00ff_0000_0001, 3)] {
        let keys = Vec::from_iter(
            random::<u64>(3000)
                .into_iter()
                .map(|key| key & varying | 0x5a << 16),
        );
        let rung = Rung::of(&keys, |rig, keys| {
            rig.sort_with(keys, options((Variant::Tuned, SortMethod::Onesweep)))
        })?;
        assert_eq!(onesweep_passes(rung.launches()), passes, "{varying:#x}");
    }
    Ok(())
}

#[test]
fn segmented_sort_saves_traffic_and_then_instructions() -> Outcome {
    only_on_the_simulator!();
    let offsets = Vec::from_iter((0..=4096u32).step_by(64));
    let [naive, shared, tuned] = Variant::ALL.map(|variant| {
        let options = SegmentSortOptions::new().variant(variant);
        Rung::of(&random::<u32>(4096), |rig, keys| {
            rig.sort_segments(keys, Segments::host_csr(&offsets), options)
        })
    });
    let (naive, shared, tuned) = (naive?, shared?, tuned?);

    assert_own_kernels(&naive, "segsort_naive", &["segsort_count_bins"]);
    assert_own_kernels(&shared, "sort_block_radix", &["segsort_count_bins"]);
    assert_own_kernels(
        &tuned,
        "segsort_tuned",
        &["segsort_count_bins", "segsort_rebin", "sort_tuned_buckets"],
    );
    assert!(
        naive.passes() > 10.0 * shared.passes(),
        "{} against {}",
        naive.passes(),
        shared.passes()
    );
    let (shared, tuned) = (shared.counts(), tuned.counts());
    assert!(
        shared.warp_instructions > 10 * tuned.warp_instructions,
        "{shared:?} against {tuned:?}"
    );
    Ok(())
}
