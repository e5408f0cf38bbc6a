//! Whole fits. In `f64` and on blobs no near-tie flips, so they must follow the oracle step by step.

use std::cell::RefCell;

use anyhow::ensure;
use warpladder::{Clustering, KMeans, Points, Tuning, Variant};
use warpladder_oracle::kmeans::{Fit, Settings, fit};

use super::case::blobs;
use crate::harness::{Machine, Outcome, Rig};

pub fn options(settings: &Settings) -> KMeans<'_, f64> {
    let options = (KMeans::new(settings.k)
        .seed(settings.seed)
        .restarts(settings.restarts))
    .max_iterations(settings.max_iterations)
    .tolerance(settings.tolerance);
    settings
        .initial_centers
        .as_ref()
        .map_or(options, |centers| options.initial_centers(centers))
}

/// `labels` are those of all the points.
pub fn must_follow(found: &Clustering<f64>, labels: &[u32], expected: &Fit) -> Outcome {
    let agree = |a: &[f64], b: &[f64]| {
        a.len() == b.len()
            && a.iter()
                .zip(b)
                .all(|(a, b)| (a - b).abs() <= 1e-11 * b.abs().max(1.0))
    };
    ensure!(
        agree(&found.centers, &expected.centers)
            && agree(&found.inertia_history, &expected.inertia_history)
            && agree(&[found.inertia], &[expected.inertia])
            && labels == expected.labels
            && (found.iterations, found.converged, found.empty_clusters)
                == (
                    expected.iterations,
                    expected.converged,
                    expected.empty_clusters
                ),
        "{found:?}\nshould be\n{expected:?}"
    );
    Ok(())
}

/// Starts from centers of which every other is too far away to get a point.
pub fn with_empty_clusters(points: &[f64], d: usize, k: usize) -> Settings {
    let centers = points[..k * d]
        .iter()
        .enumerate()
        .map(|(i, value)| value + 100.0 * (i / d % 2) as f64);
    Settings {
        initial_centers: Some(centers.collect()),
        ..Settings::new(k)
    }
}

#[test]
fn every_option_has_the_oracles_effect() -> Outcome {
    let rig = Rig::new()?;
    for (variant, n, d, k) in [
        (Variant::Naive, 90, 2, 5),
        (Variant::Shared, 150, 3, 4),
        (Variant::Tuned, 600, 2, 8),
        (Variant::Tuned, 140, 9, 6),
    ] {
        let points = blobs(n, d, k, n as u64);
        let values = rig.upload(&points)?;
        for settings in [
            Settings {
                seed: 3,
                restarts: 3,
                ..Settings::new(k)
            },
            Settings {
                seed: 4,
                max_iterations: 1,
                ..Settings::new(k + 2)
            },
            Settings {
                seed: 5,
                tolerance: 0.0,
                ..Settings::new(k + 1)
            },
            Settings {
                seed: 5,
                tolerance: 0.1,
                ..Settings::new(k + 1)
            },
            with_empty_clusters(&points, d, k),
        ] {
            let found = options(&settings)
                .variant(variant)
                .fit(Points::new(&values, d)?)?;
            must_follow(&found, &found.labels()?, &fit(&points, d, &settings))?;
            let sum: f64 = found.squared_distances()?.iter().sum();
            assert!((sum - found.inertia).abs() <= 1e-12 * sum);
        }
    }
    Ok(())
}

#[test]
fn progress_reports_every_iteration_of_every_run() -> Outcome {
    let (rig, reports) = (Rig::new()?, RefCell::new(Vec::new()));
    let values = rig.upload(&[0.0f32, 1.0, 10.0, 11.0])?;
    let record = |progress: warpladder::Progress| {
        reports
            .borrow_mut()
            .push((progress.restart, progress.iteration, progress.changed))
    };
    KMeans::new(2)
        .restarts(2)
        .on_progress(&record)
        .fit(Points::new(&values, 1)?)?;
    assert_eq!(reports.take(), [(1, 1, 4), (1, 2, 0), (2, 1, 4), (2, 2, 0)]);
    Ok(())
}

#[test]
fn every_schedule_gives_the_same_bits() -> Outcome {
    for (variant, n, d) in [
        (Variant::Naive, 300, 2),
        (Variant::Shared, 300, 2),
        (Variant::Tuned, 3000, 3),
        (Variant::Tuned, 400, 10),
    ] {
        let points = blobs::<f32>(n, d, 5, 9);
        let run = |schedule| -> Outcome<_> {
            let rig = Rig::on(Machine::scheduled(schedule), Tuning::default())?;
            let values = rig.upload(&points)?;
            let fit = KMeans::new(5)
                .variant(variant)
                .max_iterations(2)
                .fit(Points::new(&values, d)?)?;
            Ok((fit.labels()?, fit.centers, fit.inertia_history))
        };
        let first = run(0)?;
        for schedule in 1..4 {
            assert_eq!(run(schedule)?, first, "{variant}");
        }
    }
    Ok(())
}
