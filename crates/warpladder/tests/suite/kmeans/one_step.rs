//! One iteration of each variant, where every number can be checked against a derived bound.

use anyhow::ensure;
use warpladder::{KMeans, LloydStep, Points, Tuning, Variant};
use warpladder_oracle::kmeans::{Precision, nearest, squared_distance, verify_label, verify_means};

use super::case::{Case, Kind, Noise, Value, with_type_of};
use crate::harness::{Machine, Outcome, Reached, Rig, only_on_the_simulator, property, simulator};

const PRODUCTS: usize = 40_000;

#[test]
fn naive_matches_the_oracle() -> Outcome {
    check_variant(Variant::Naive, PRODUCTS / 2).map(drop)
}

#[test]
fn shared_matches_the_oracle() -> Outcome {
    check_variant(Variant::Shared, PRODUCTS).map(drop)
}

#[test]
fn tuned_matches_the_oracle() -> Outcome {
    let reached = check_variant(Variant::Tuned, 2 * PRODUCTS)?;
    if crate::harness::settings().gpu.is_some() {
        return Ok(());
    }
    let typed =
        ["fused_4", "fused_8", "round"].map(|it| [format!("{it}_f32"), format!("{it}_f64")]);
    let screens = ["narrow", "wide", "long"].map(|it| format!("screen_{it}"));
    let kernels = typed.as_flattened().iter().chain(&screens);
    reached.require(kernels.map(|kernel| format!("kmeans_tuned_{kernel}")))
}

fn check_variant(variant: Variant, products: usize) -> Outcome<Reached> {
    property(
        |draw| Case::any(draw, products),
        |case, reached| with_type_of!(check(case, variant, reached)),
    )
}

fn check<T: Value>(case: &Case, variant: Variant, reached: &Reached) -> Outcome {
    let (rig, d, (points, centers)) = (case.rig()?, case.d, case.data::<T>());
    if case.offset > 0 {
        return check_predict(&rig, case, variant, &points, &centers);
    }
    let mut step = LloydStep::new(rig.upload(&points)?, d, &centers)?;
    step.enqueue(variant)?;
    let (labels, moved, inertia) = step.results()?;
    rig.take_profiles()
        .iter()
        .for_each(|profile| reached.note(profile.kernel.replace("_sm80", "")));

    let exact: f64 = check_labels(case, &points, &centers, &labels)?.iter().sum();
    verify_means(&points, d, &labels, (&centers, &moved), 1024)?;
    let allowed = inertia_error::<T>(case, exact);
    ensure!(
        (inertia - exact).abs() <= allowed,
        "the inertia is {inertia:e}, not {exact:e}"
    );
    Ok(())
}

/// Up to four distances are added in `T`, and the rest of the sum is in `f64`.
pub fn inertia_error<T: Value>(case: &Case, inertia: f64) -> f64 {
    let terms = (case.n * case.d) as f64;
    T::distance_error(inertia, case.d + 4)
        + terms * (f64::EPSILON * inertia + <T as Precision>::MIN_POSITIVE)
}

fn check_predict<T: Value>(
    rig: &Rig,
    case: &Case,
    variant: Variant,
    points: &[T],
    centers: &[T],
) -> Outcome {
    let placed = rig.place(points, case.offset)?;
    let assignment = KMeans::new(case.k)
        .variant(variant)
        .predict(Points::new(placed.slice(), case.d)?, centers)?;
    let exact = check_labels(case, points, centers, &assignment.labels()?)?;
    for (found, exact) in assignment.squared_distances()?.into_iter().zip(exact) {
        let found: f64 = found.into();
        ensure!(
            (found - exact).abs() <= T::distance_error(exact, case.d),
            "a distance is {found:e}, not {exact:e}"
        );
    }
    placed.must_hold(points, "the points")
}

/// Returns each point's squared distance to its center.
pub fn check_labels<T: Value>(
    case: &Case,
    points: &[T],
    centers: &[T],
    labels: &[u32],
) -> Outcome<Vec<f64>> {
    ensure!(labels.len() == case.n, "there are {} labels", labels.len());
    let check = |(index, (point, &label)): (usize, (&[T], &u32))| {
        if case.kind == Kind::Lattice {
            // Nothing rounds, so even ties have one right answer.
            ensure!(
                label == nearest(point, centers).0,
                "point {index} has label {label}"
            );
        } else {
            verify_label(index, point, centers, label)?;
        }
        Ok(squared_distance(
            point,
            &centers[label as usize * case.d..][..case.d],
        ))
    };
    points
        .chunks(case.d)
        .zip(labels)
        .enumerate()
        .map(check)
        .collect()
}

/// The bound of `verify_label` lets a near-tie go either way, but the variants must all go the same.
#[test]
fn the_variants_settle_near_ties_alike() -> Outcome {
    fn check<T: Value>(case: &Case) -> Outcome {
        let (rig, (points, centers)) = (
            case.rig()?,
            Case {
                kind: Kind::NearTies,
                ..case.clone()
            }
            .data::<T>(),
        );
        let placed = rig.place(&points, case.offset)?;
        let points = Points::new(placed.slice(), case.d)?;
        let labels = |variant| {
            KMeans::new(case.k)
                .variant(variant)
                .predict(points, &centers)?
                .labels()
        };
        let other = if case.seed.is_multiple_of(2) {
            Variant::Naive
        } else {
            Variant::Shared
        };
        ensure!(
            labels(Variant::Tuned)? == labels(other)?,
            "tuned and {other} differ"
        );
        Ok(())
    }
    property(
        |draw| Case::any(draw, PRODUCTS / 4),
        |case, _| with_type_of!(check(case)),
    )
    .map(drop)
}

/// Two centers, each a hair off an `f16` value in the direction that fools the screen most. Center
/// 0 is the nearer to the point, but after rounding center 1 leads by most of the doubt.
#[test]
fn the_screen_survives_roundings_that_all_point_one_way() -> Outcome {
    let ulp = 2f32.powi(-10);
    for (d, kmeans_warpgroup_clusters) in [(32, 3), (128, 3), (160, 3), (160, 0)] {
        let tuning = Tuning {
            kmeans_warpgroup_clusters,
            ..Tuning::default()
        };
        let rig = Rig::on(Machine::scheduled(0), tuning)?;
        let center = |raised: usize, hair: f32| {
            (0..d).map(move |i| 0.5 + (f32::from(i < raised) + hair) * ulp / 2.0)
        };
        let centers: Vec<f32> = center(0, 0.49).chain(center(d * 9 / 10, -0.49)).collect();
        // The second point puts the mean at the origin.
        let points = rig.upload(&[vec![1.0f32; d], vec![-1.0; d]].concat())?;
        let labels = KMeans::new(2)
            .predict(Points::new(&points, d)?, &centers)?
            .labels()?;
        assert_eq!(labels, [0, 1], "d = {d}");
    }
    Ok(())
}

/// A screen that was never sure would still be right, and slow.
#[test]
fn the_screen_leaves_little_to_settle() -> Outcome {
    only_on_the_simulator!();
    let device = warpladder::Device::simulator_with(Machine::scheduled(0).config().count(true));
    let (n, d, k, mut noise) = (1024, 32, 64, Noise(1));
    let values: Vec<f32> = (0..n * d).map(|_| 1000.0 + noise.next() as f32).collect();
    let points = device.upload(&values)?;
    let direct_work = |variant| -> Outcome<u64> {
        KMeans::new(k)
            .variant(variant)
            .predict(Points::new(&points, d)?, &values[..k * d])?;
        let direct = device.take_profiles().into_iter().filter(|profile| {
            ["shared_tiles", "duels", "open"]
                .iter()
                .any(|name| profile.kernel.contains(name))
        });
        Ok(direct.map(|profile| profile.totals.warp_instructions).sum())
    };
    let (tuned, shared) = (direct_work(Variant::Tuned)?, direct_work(Variant::Shared)?);
    assert!(tuned * 8 < shared, "{tuned} instructions against {shared}");
    Ok(())
}

#[test]
fn only_the_naive_variant_stores_distances() -> Outcome {
    only_on_the_simulator!();
    let (n, d, k) = (1024, 8, 256);
    let values = super::case::blobs::<f32>(n, d, k, 1);
    for variant in Variant::ALL {
        let device = simulator(n * k * size_of::<f32>());
        let mut step = LloydStep::new(device.upload(&values)?, d, &values[..k * d])?;
        assert_eq!(
            step.enqueue(variant).is_ok(),
            variant != Variant::Naive,
            "{variant}"
        );
    }
    Ok(())
}
