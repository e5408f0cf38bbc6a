//! The first centers.

use anyhow::ensure;
use warpladder::{KMeans, Points, Tuning};
use warpladder_oracle::kmeans::{Settings, first_centers};

use super::case::{Value, blobs};
use super::fits::seeding;
use crate::harness::{Machine, Outcome, Rig, only_on_the_simulator};

/// In one part the candidates stay on the device, and in several they pass through the host.
fn check<T: Value>(schedule: u64, points: &[T], d: usize, settings: &Settings) -> Outcome {
    let expected = first_centers(points, d, settings);
    let options = KMeans::new(settings.k).seeding(seeding(settings));
    let parts = if settings.k < 10 { 2 } else { 1 };
    for parts in 1..=parts {
        let tuning = Tuning {
            kmeans_part_points: (points.len() / d).div_ceil(parts) as u32,
            ..Tuning::default()
        };
        let rig = Rig::on(Machine::scheduled(schedule), tuning)?;
        let found =
            (options.seed(settings.seed)).first_centers(Points::new(&rig.upload(points)?, d)?)?;
        let found: Vec<f64> = found.into_iter().map(Into::into).collect();
        ensure!(found == expected, "{found:?}\nshould be\n{expected:?}");
    }
    Ok(())
}

/// With few points all are candidates. The shapes reach one block and several, rows with and
/// without vectors, and rounds of one heat and of several.
#[test]
fn seeds_are_the_oracles() -> Outcome {
    for (seed, (n, d, k)) in (0..).zip([(1, 1, 1), (40, 36, 21), (400, 3, 4), (200, 9, 3)]) {
        for from_random_points in [false, true] {
            let settings = Settings {
                seed,
                from_random_points,
                ..Settings::new(k)
            };
            check(seed, &blobs::<f32>(n, d, k, seed), d, &settings)?;
            check(seed, &blobs::<f64>(n, d, k, seed), d, &settings)?;
        }
    }
    Ok(())
}

#[test]
fn seeds_are_the_oracles_among_few_values_and_far_outliers() -> Outcome {
    let few: Vec<f32> = (0..300u16).map(|index| f32::from(index % 3)).collect();
    check(0, &few, 1, &Settings::new(5))?;
    // Neighbors that agree in every column, or in all but the last.
    let runs = (0..200u16).flat_map(|index| [7.0, f64::from(index / 25)]);
    check(2, &runs.collect::<Vec<_>>(), 2, &Settings::new(5))?;
    let far = (1..=5).map(|power| 1000f64.powi(power));
    let points: Vec<f64> = blobs(300, 1, 2, 1).into_iter().chain(far).collect();
    check(1, &points, 1, &Settings::new(7))
}

/// Several tiles of trials, lists that overflow and lists that serve, and two laps for the kernels
/// of one block. With k = n, the last rounds' winners are nearly all the same.
#[test]
fn seeds_are_the_oracles_in_rounds_of_many_heats() -> Outcome {
    check(2, &blobs::<f32>(290, 2, 40, 2), 2, &Settings::new(280))?;
    check(3, &blobs::<f64>(20, 5, 3, 3), 5, &Settings::new(20))
}

/// Each point outweighs all that are nearer, so a round yields one center.
#[test]
fn seeding_goes_on_when_the_planned_rounds_fall_short() -> Outcome {
    let points: Vec<f64> = (0..48).map(|power| 100f64.powi(power)).collect();
    check(4, &points, 1, &Settings::new(40))
}

/// The second stage's rounds are all enqueued before the host first waits for them.
#[test]
fn rounds_grow_with_the_logarithm_of_k() -> Outcome {
    only_on_the_simulator!();
    let rig = Rig::new()?;
    let values = rig.upload(&blobs::<f32>(150, 2, 1, 1))?;
    let mut counts = Vec::new();
    for k in [16, 64] {
        KMeans::new(k).first_centers(Points::new(&values, 2)?)?;
        let profiles = rig.take_profiles();
        let rounds = profiles.iter().filter(|it| it.kernel.contains("judge"));
        counts.push(rounds.count());
    }
    assert_eq!(counts, [15, 29]);
    Ok(())
}

#[test]
fn passes_over_the_points_do_not_grow_with_k() -> Outcome {
    only_on_the_simulator!();
    let rig = Rig::new()?;
    let values = rig.upload(&blobs::<f32>(600, 2, 30, 1))?;
    let mut counts = Vec::new();
    for k in [2, 24] {
        KMeans::new(k).first_centers(Points::new(&values, 2)?)?;
        let profiles = rig.take_profiles();
        let passes = profiles.iter().filter(|it| it.kernel.contains("adopt"));
        counts.push(passes.count());
    }
    assert_eq!(counts, [5, 5]);
    Ok(())
}
