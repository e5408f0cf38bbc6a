//! Inputs that have broken other libraries, on every variant and through every tuned kernel.

use anyhow::ensure;
use warpladder::{Clustering, KMeans, Points, Variant};

use crate::harness::{Outcome, Rig};

/// Fits points on a line, padded with dimensions in which they all are 0.
fn check(
    points: &[f32],
    centers: &[f32],
    options: KMeans<'_, f32>,
    is_right: impl Fn(&Clustering<f32>, &[u32]) -> bool,
) -> Outcome {
    let rig = Rig::new()?;
    let tuned = [5, 8, 33, 129].map(|d| (Variant::Tuned, d));
    for (variant, d) in Variant::ALL
        .map(|variant| (variant, 1))
        .into_iter()
        .chain(tuned)
    {
        let pad = |values: &[f32]| -> Vec<f32> {
            (0..values.len() * d)
                .map(|i| if i % d == 0 { values[i / d] } else { 0.0 })
                .collect()
        };
        let (values, centers) = (rig.upload(&pad(points))?, pad(centers));
        let options = if centers.is_empty() {
            options
        } else {
            options.initial_centers(&centers)
        };
        let mut fit = options.variant(variant).fit(Points::new(&values, d)?)?;
        ensure!(
            fit.centers.iter().all(|value| value.is_finite()),
            "{variant}, d = {d}: {fit:?}"
        );
        fit.centers = fit.centers.iter().step_by(d).copied().collect();
        ensure!(
            is_right(&fit, &fit.labels()?),
            "{variant}, d = {d}: {fit:?}"
        );
    }
    Ok(())
}

#[test]
fn an_empty_cluster_takes_the_farthest_point() -> Outcome {
    check(
        &[0.0, 1.0, 10.0, 13.0],
        &[0.0, 11.0, 100.0],
        KMeans::new(3),
        |fit, _| fit.inertia == 0.5 && fit.centers == [0.5, 10.0, 13.0],
    )
}

#[test]
fn fewer_distinct_points_than_clusters() -> Outcome {
    check(&[1.0, 1.0, 1.0, 8.0, 8.0], &[], KMeans::new(3), |fit, _| {
        fit.inertia == 0.0 && fit.empty_clusters == 1 && fit.converged
    })?;
    check(
        &[0.1; 3],
        &[7.0, 9.0],
        KMeans::new(2).tolerance(0.0),
        |fit, _| fit.inertia == 0.0 && fit.empty_clusters == 1 && fit.converged,
    )
}

#[test]
fn as_many_clusters_as_points() -> Outcome {
    check(&[2.0, 5.0, 9.0], &[], KMeans::new(3), |fit, _| {
        fit.inertia == 0.0 && fit.empty_clusters == 0
    })
}

#[test]
fn cancellation_far_from_the_origin() -> Outcome {
    let points = [100_000.0, 100_001.0, 100_010.0, 100_011.0];
    check(
        &points,
        &[100_000.0, 100_011.0],
        KMeans::new(2),
        |fit, labels| labels == [0, 0, 1, 1] && fit.inertia == 1.0,
    )
}

#[test]
fn cancellation_that_centering_cannot_cure() -> Outcome {
    let points = [
        0.0, 1.0, 10.0, 11.0, 100_000.0, 100_001.0, 100_010.0, 100_011.0,
    ];
    check(
        &points,
        &[0.0, 11.0, 100_000.0, 100_011.0],
        KMeans::new(4),
        |fit, labels| labels == [0, 0, 1, 1, 2, 2, 3, 3] && fit.inertia == 2.0,
    )
}

#[test]
fn labels_are_not_stale() -> Outcome {
    check(
        &[0.0, 2.0, 3.0, 10.0],
        &[0.0, 3.0],
        KMeans::new(2).max_iterations(1),
        |fit, labels| {
            fit.centers == [0.0, 5.0]
                && labels == [0, 0, 1, 1]
                && fit.inertia == 33.0
                && !fit.converged
        },
    )
}
