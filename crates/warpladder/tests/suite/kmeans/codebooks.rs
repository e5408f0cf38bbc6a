//! Labeling new points by centers that stay on the device.

use anyhow::ensure;
use warpladder::{Codebook, Error, KMeans, Metric, Points, Tuning, Variant};

use super::case::{Case, Value, with_type_of};
use super::sources::{f16, sixteenths};
use crate::harness::{Machine, Outcome, Rig, only_on_the_simulator, property};

/// Some kinds of case have points far outside the centers' frame.
#[test]
fn a_codebook_labels_as_predict_does() -> Outcome {
    fn check<T: Value>(case: &Case) -> Outcome {
        let (rig, (points, centers)) = (case.rig()?, case.data::<T>());
        let placed = rig.place(&points, case.offset)?;
        let points = Points::new(placed.slice(), case.d)?;
        let options = KMeans::new(case.k).variant(Variant::Shared);
        let (mut labels, mut distances) = (rig.uninitialized(case.n)?, rig.uninitialized(case.n)?);
        let codebook = options.codebook(&rig, &centers, case.d)?;
        codebook.assign_with_distances(points, &mut labels, &mut distances)?;
        let expected = options.predict(points, &centers)?;
        ensure!(labels.to_vec()? == expected.labels()?, "the labels differ");
        ensure!(
            distances.to_vec()? == expected.squared_distances()?,
            "the distances differ"
        );
        Ok(())
    }
    property(
        |draw| Case::any(draw, 5_000),
        |case, _| with_type_of!(check(case)),
    )
    .map(drop)
}

#[test]
fn a_codebook_takes_narrow_points_and_angles_in_batches() -> Outcome {
    let tuning = Tuning {
        kmeans_batch_bytes: 1024,
        ..Tuning::default()
    };
    let (rig, d) = (Rig::on(Machine::scheduled(0), tuning)?, 11);
    let wide = sixteenths(50, d, 4);
    let (options, centers) = (KMeans::new(4).metric(Metric::Cosine), &wide[..4 * d]);
    let halves = rig.upload(&wide.iter().map(f16).collect::<Vec<_>>())?;
    let mut labels = rig.uninitialized(50)?;
    (options.codebook(&rig, centers, d)?).assign(Points::stored_as(&halves, d)?, &mut labels)?;
    let expected = options.predict(Points::on_host(&rig, &wide, d)?, centers)?;
    assert_eq!(labels.to_vec()?, expected.labels()?);
    Ok(())
}

#[test]
fn a_point_at_no_finite_distance_gets_no_center() -> Outcome {
    let tuning = Tuning {
        kmeans_walk_points_per_center: 0,
        kmeans_walk_products: 0,
        ..Tuning::default()
    };
    let rig = Rig::on(Machine::scheduled(0), tuning)?;
    for d in [2, 8, 130] {
        let rows = |firsts: &[f32]| -> Vec<f32> {
            let value = |index: usize| {
                if index.is_multiple_of(d) {
                    firsts[index / d]
                } else {
                    0.0
                }
            };
            (0..firsts.len() * d).map(value).collect()
        };
        let codebook = KMeans::new(2).codebook(&rig, &rows(&[0.0, 9.0]), d)?;
        let values = rig.upload(&rows(&[f32::NAN, 8.0, f32::INFINITY, 1e6, -1e30, -1e6]))?;
        let (mut labels, mut distances) = (rig.uninitialized(6)?, rig.uninitialized(6)?);
        codebook.assign_with_distances(Points::new(&values, d)?, &mut labels, &mut distances)?;
        let none = Codebook::<f32>::NO_CENTER;
        assert_eq!(labels.to_vec()?, [none, 1, none, 1, none, 0], "d = {d}");
        assert_eq!(distances.to_vec()?[..2], [f32::INFINITY, 1.0]);
    }
    Ok(())
}

/// A rehearsal refuses whatever depends on a wait.
#[test]
fn assigning_only_enqueues_five_kernels() -> Outcome {
    only_on_the_simulator!();
    let (rig, values) = (Rig::new()?, sixteenths(5, 16, 2));
    let codebook = KMeans::new(4).codebook(&rig, &values[16..], 16)?;
    let (point, mut label) = (rig.upload(&values[32..48])?, rig.uninitialized(1)?);
    let point = Points::new(&point, 16)?;
    rig.reserve_for(|| codebook.assign(point, &mut label))?;
    let reserved = rig.scratch_bytes();
    rig.take_profiles();
    codebook.assign(point, &mut label)?;
    assert_eq!(label.to_vec()?, [1]);
    assert_eq!(
        (rig.take_profiles().len(), rig.scratch_bytes()),
        (5, reserved)
    );
    Ok(())
}

#[test]
fn a_codebook_refuses_points_that_do_not_suit_it() -> Outcome {
    let (rig, other, values) = (Rig::new()?, Rig::new()?, [0.0f32, 1.0]);
    let codebook = KMeans::new(2).codebook(&rig, &values, 1)?;
    let (ours, theirs) = (rig.upload(&values)?, other.upload(&values)?);
    let mut labels = rig.zeros(2)?;
    for (points, cause) in [
        (
            Points::new(&ours, 2)?,
            "2 dimensions, but the centers have 1".into(),
        ),
        (
            Points::new(ours.slice(..1)?, 1)?,
            "the buffer of labels".into(),
        ),
        (
            Points::on_host(&rig, &values, 1)?,
            "points on the device".into(),
        ),
        (Points::new(&theirs, 1)?, Error::WrongStream.to_string()),
    ] {
        let error = codebook.assign(points, &mut labels).err();
        let message = error.map(|it| it.to_string()).unwrap_or_default();
        ensure!(message.contains(&cause), "`{message}`");
    }
    Ok(())
}
